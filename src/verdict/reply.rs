//! Findings, worded for a model: the most useful first, and no longer than they need to be.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::exit::Exit;
use super::findings::{Counts, Diagnostic, Failed, Findings, Kind, Runner};
use super::memory::Memory;
use super::page::Page;
use super::place::Place;
use crate::types::limits::DATA_ITEMS;
use crate::types::reply::{Reply, clipped, counted};

/// For what the tests printed, in a green run and beside failures.
const GREEN_PRINTED_BYTES: usize = 240;
const RED_PRINTED_BYTES: usize = 600;
/// For the log's ends, when they are all there is to show and the exit status says that all is well.
const QUIET_LOG_BYTES: usize = 4096;
/// For the rest of the log beside a compiler's errors.
const BESIDE_ERRORS_BYTES: usize = 1500;
/// In `data`, so many messages may be long; the others are brief.
const LONG_MESSAGES: usize = 20;
const LONG_BYTES: usize = 1000;
const BRIEF_BYTES: usize = 200;
/// Both of Python's runners exit with this when they find no test.
const PYTHON_NO_TESTS: i32 = 5;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Passed,
    Failed,
    NoTests,
}

pub fn test_reply(findings: &Findings, exit: Exit, select: &[String], memory: &mut Memory, max_output: usize) -> Reply {
    let Findings { runners, results, .. } = findings;
    let status = status(findings, exit);
    let errors = if status == Status::Failed { &findings.errors[..] } else { &[] };
    let built = errors.iter().all(|error| error.place.is_none());
    let changes = memory.record(select, results, exit == Exit::Code(0), built);

    let failures = in_turns(&results.failures);
    let explained = !built || failures.iter().any(|failure| !failure.message.is_empty());

    let mut page = Page::new(headline(findings, status, exit, select), max_output);
    page.names("fixed", &changes.fixed);
    page.names("broken", &changes.broken);
    if explained || !findings.log.fits(page.room()) {
        let room = page.room() / if failures.is_empty() && explained { 1 } else { 2 };
        page.list(&Vec::from_iter(errors), 0, "error", room, error_text);
    }
    // Fewer are named than counted in a short list too, where a parent failed only through its subtests.
    let unnamed = if failures.len() < DATA_ITEMS { 0 } else { results.counts.failed.saturating_sub(failures.len()) };
    page.list(&failures, unnamed, "failure", page.room(), failure_text);

    // A pass is explained by its counts, and a failure by its messages. Otherwise only the log can say more.
    let (printed_only, bytes) = match status {
        Status::Failed if explained && runners.is_empty() => (true, BESIDE_ERRORS_BYTES),
        Status::Failed if explained => (true, RED_PRINTED_BYTES),
        Status::Failed => (false, max_output),
        Status::NoTests => (false, RED_PRINTED_BYTES),
        Status::Passed if runners.is_empty() => (false, QUIET_LOG_BYTES),
        Status::Passed => (true, GREEN_PRINTED_BYTES),
    };
    if printed_only {
        let shown = page.lines();
        // TAP puts `#` before what a test printed.
        let printed = findings.printed.filtered(|line| !shown.contains(line.trim_start_matches([' ', '#']).trim_end()));
        page.section("other output", |room| printed.within(room.min(bytes)));
    } else {
        page.section("log", |room| findings.log.within(room.min(bytes)));
    }

    let failures = failures.iter().take(DATA_ITEMS).enumerate();
    let failures = failures.map(|(nth, it)| entry(json!({ "name": it.name }), nth, &it.message, &it.place));
    let errors = errors.iter().enumerate().map(|(nth, it)| entry(json!({}), nth, &it.text, &it.place));
    let first = |names: &[String]| names[..names.len().min(DATA_ITEMS)].to_vec();
    exit.add_to(page.finish().data("status", status))
        .data("counts", results.counts)
        .data("failures", failures.collect::<Vec<_>>())
        .data("fixed", first(&changes.fixed))
        .data("broken", first(&changes.broken))
        .data("errors", errors.collect::<Vec<_>>())
        .data("runners", runners)
}

pub fn run_reply(findings: &Findings, exit: Exit, max_output: usize) -> Reply {
    let status = if exit == Exit::Code(0) { Status::Passed } else { Status::Failed };
    let mut page = Page::new(exit.to_string(), max_output);
    if status == Status::Failed && !findings.log.fits(page.room()) {
        page.list(&Vec::from_iter(&findings.errors), 0, "error", page.room() / 2, error_text);
        page.section("log", |room| findings.log.within(room));
    } else {
        page.line(&findings.log.within(page.room()));
    }
    exit.add_to(page.finish().data("status", status))
}

/// The whole log if it fits in `max_bytes`, or else its first and last lines.
pub fn log_ends(findings: &Findings, max_bytes: usize) -> String {
    findings.log.within(max_bytes)
}

fn status(findings: &Findings, exit: Exit) -> Status {
    let Counts { passed, failed, .. } = findings.results.counts;
    let python = findings.runners.iter().any(|runner| matches!(runner, Runner::Pytest | Runner::Unittest));
    match exit {
        _ if failed > 0 => Status::Failed,
        Exit::Code(0) if passed > 0 || findings.runners.is_empty() => Status::Passed,
        Exit::Code(0) => Status::NoTests,
        Exit::Code(PYTHON_NO_TESTS) if python && passed == 0 => Status::NoTests,
        _ => Status::Failed,
    }
}

fn headline(findings: &Findings, status: Status, exit: Exit, select: &[String]) -> String {
    let Counts { passed, failed, skipped } = findings.results.counts;
    let passes = if findings.results.by_package { counted(passed, "package") } else { passed.to_string() };
    let parts = [
        (failed, format!("{failed} failed")),
        (passed, format!("{passes} passed")),
        (skipped, format!("{skipped} skipped")),
    ];
    let counts = parts.into_iter().filter(|(count, _)| *count > 0).map(|(_, part)| part).collect::<Vec<_>>().join(", ");
    let counts = if counts.is_empty() { "no test ran" } else { &counts };
    let unrecognised = findings.runners.is_empty();
    match status {
        Status::Passed if unrecognised => format!("passed: {exit} (no test counts were found in the output)"),
        Status::Passed => format!("passed: {counts}"),
        Status::NoTests if select.is_empty() => format!("no_tests: {counts}, so nothing was checked"),
        Status::NoTests => format!("no_tests: {counts}, so nothing was checked. Change or drop `select`"),
        Status::Failed if unrecognised => format!("failed: {exit}"),
        Status::Failed if findings.results.stopped => format!("failed: {counts}; the run stopped early ({exit})"),
        Status::Failed if failed == 0 => format!("failed: {exit}; {counts}"),
        Status::Failed => format!("failed: {counts} ({exit})"),
    }
}

/// Each test's first failure comes before any test's second, so that one test's many cases hide no other.
fn in_turns(failures: &[Failed]) -> Vec<&Failed> {
    let mut turns = HashMap::new();
    let mut turn = |failure: &Failed| match failure.kind {
        Kind::CaseOf(test) => *turns.entry(test).and_modify(|turn| *turn += 1).or_insert(0),
        _ => 0,
    };
    let mut ordered: Vec<(usize, _)> = failures.iter().map(|failure| (turn(failure), failure)).collect();
    ordered.sort_by_key(|(turn, _)| *turn);
    ordered.into_iter().map(|(_, failure)| failure).collect()
}

fn failure_text(failure: &Failed, bytes: Option<usize>) -> String {
    let place = failure.place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
    let title = format!("FAIL {}{place}", failure.name);
    match (failure.message.lines().next(), bytes) {
        (None, _) => title,
        (Some(first), None) => format!("{title}: {}", clipped(first.trim(), BRIEF_BYTES / 2)),
        (_, Some(bytes)) => format!("{title}\n  {}", clipped(&failure.message.replace('\n', "\n  "), bytes)),
    }
}

fn error_text(error: &Diagnostic, bytes: Option<usize>) -> String {
    let first = clipped(error.text.lines().next().unwrap_or_default(), BRIEF_BYTES);
    match (bytes, &error.place) {
        (Some(bytes), _) => clipped(&error.text, bytes),
        (None, Some(place)) if !first.contains(&place.path) => format!("{place}: {first}"),
        (None, _) => first,
    }
}

fn entry(mut object: Value, nth: usize, message: &str, place: &Option<Place>) -> Value {
    object["message"] = clipped(message, if nth < LONG_MESSAGES { LONG_BYTES } else { BRIEF_BYTES }).into();
    if let Some(place) = place {
        object["path"] = place.path.as_str().into();
        if let Some(line) = place.line {
            object["line"] = line.into();
        }
    }
    object
}
