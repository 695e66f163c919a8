//! Decides the status of a run, and words its findings for a model, the most useful first.

use serde_json::{Value, json};

use super::causes::{Cause, causes, interleaved};
use super::code::{CodeListing, SourceFiles};
use super::exit::Exit;
use super::findings::{Diagnostic, Findings};
use super::location::SourceLocation;
use super::message::fitted;
use super::output::{DETAILED, OutputBuilder};
use super::test_history::TestHistory;
use super::test_results::{FailureKind, RunnerKind, TestFailure};
use crate::types::limits::DATA_ITEMS;
use crate::types::reply::{Reply, clipped, counted};
use crate::types::status::Counts;
use crate::types::status::Status;

/// For what the tests printed, when all passed, and beside failures.
const PASSED_PRINTED_BYTES: usize = 240;
const FAILED_PRINTED_BYTES: usize = 600;
/// For the log's ends, when they are all there is to show and the exit status says that all is well.
const QUIET_LOG_BYTES: usize = 4096;
/// For the rest of the log beside a compiler's errors.
const BESIDE_ERRORS_BYTES: usize = 1500;
/// For the source around failures, and for a long list of failures beside it.
const CODE_BYTES: usize = 1500;
const BESIDE_CODE_BYTES: usize = 1300;
/// In `data`, so many messages may be long; the others are brief.
const LONG_MESSAGES: usize = 20;
const LONG_BYTES: usize = 1000;
const BRIEF_BYTES: usize = 200;
/// Both of Python's runners exit with this when they find no test.
const PYTHON_NO_TESTS: i32 = 5;

/// The verdict on the test command. It also records the run in `history`, to tell what was fixed and what broke.
pub fn test_reply(
    findings: &Findings,
    exit: Exit,
    select: &[String],
    history: &mut TestHistory,
    sources: &dyn SourceFiles,
    max_output: usize,
) -> Reply {
    let Findings { runners, results, .. } = findings;
    let status = status(findings, exit);
    let errors = if status == Status::Failed { &findings.errors[..] } else { &[] };
    let built = errors.iter().all(|error| error.location.is_none());
    let changes = history.record(select, results, exit == Exit::Code(0) && findings.doubt.is_none(), built);

    let failures = interleaved(&results.failures);
    let explained = !built || failures.iter().any(|failure| !failure.message.is_empty());

    let mut output = OutputBuilder::new(headline(findings, status, exit, select), max_output);
    output.names("fixed", &changes.fixed);
    output.names("broken", &changes.broken);
    if explained || !findings.log.fits(output.room()) {
        let room = output.room() / if failures.is_empty() && explained { 1 } else { 2 };
        output.list(&Vec::from_iter(errors), 0, "error", room, error_text, |_| 1);
    }
    // A short list is complete even if the count is higher: a parent that failed through its subtests is not named.
    let unnamed = if failures.len() < DATA_ITEMS { 0 } else { results.counts.failed.saturating_sub(failures.len()) };
    add_failures(&mut output, &failures, unnamed, sources);

    add_log(&mut output, findings, status, explained, max_output);

    let mut reply = finish(status, exit, output);
    reply.data.counts = Some(results.counts);
    reply
        .data("failures", failures_data(&failures))
        .data("fixed", first_names(&changes.fixed))
        .data("broken", first_names(&changes.broken))
        .data("errors", errors_data(errors))
        .data("runners", runners)
}

fn add_failures(output: &mut OutputBuilder, failures: &[&TestFailure], unnamed: usize, sources: &dyn SourceFiles) {
    let mut causes = causes(failures);
    let mut code = CodeListing::new(sources, CODE_BYTES.min(output.room() / 3));
    code.explain(&mut causes);
    let code_bytes = code.text(output.room()).len();
    let room = match output.room() - code_bytes {
        room if code_bytes > 0 && causes.len() > DETAILED => room.min(BESIDE_CODE_BYTES),
        room => room,
    };
    output.list(&Vec::from_iter(&causes), unnamed, "failure", room, Cause::text, Cause::failures);
    output.section("code", |room| code.text(room));
}

/// A pass is explained by its counts, and most failures by their messages, so a little of what the tests printed is
/// enough. Otherwise only the log can say what happened.
fn add_log(output: &mut OutputBuilder, findings: &Findings, status: Status, explained: bool, max_output: usize) {
    let runners = &findings.runners;
    let (printed_only, bytes) = match status {
        Status::Failed if explained && runners.is_empty() => (true, BESIDE_ERRORS_BYTES),
        Status::Failed if explained => (true, FAILED_PRINTED_BYTES),
        Status::Failed => (false, max_output),
        Status::NoTests => (false, FAILED_PRINTED_BYTES),
        Status::Passed if runners.is_empty() => (false, QUIET_LOG_BYTES),
        Status::Passed => (true, PASSED_PRINTED_BYTES),
    };
    if printed_only {
        let shown = output.lines();
        // TAP puts `#` before what a test printed.
        let printed = findings.printed.filtered(|line| !shown.contains(line.trim_start_matches([' ', '#']).trim_end()));
        output.section("other output", |room| printed.within(room.min(bytes)));
    } else {
        output.section("log", |room| findings.log.within(room.min(bytes)));
    }
}

/// The verdict on any other command, which goes by the exit status alone.
pub fn run_reply(findings: &Findings, exit: Exit, max_output: usize) -> Reply {
    let status = if exit == Exit::Code(0) { Status::Passed } else { Status::Failed };
    let mut output = OutputBuilder::new(exit.to_string(), max_output);
    if status == Status::Failed && !findings.log.fits(output.room()) {
        output.list(&Vec::from_iter(&findings.errors), 0, "error", output.room() / 2, error_text, |_| 1);
        output.section("log", |room| findings.log.within(room));
    } else {
        output.line(&findings.log.within(output.room()));
    }
    finish(status, exit, output)
}

/// The whole log if it fits in `max_bytes`, or else its first and last lines.
pub fn log_ends(findings: &Findings, max_bytes: usize) -> String {
    findings.log.within(max_bytes)
}

fn status(findings: &Findings, exit: Exit) -> Status {
    let Counts { passed, failed, .. } = findings.results.counts;
    let python = findings.runners.iter().any(|runner| matches!(runner, RunnerKind::Pytest | RunnerKind::Unittest));
    match exit {
        _ if failed > 0 => Status::Failed,
        Exit::Code(0) if findings.doubt.is_some() => Status::NoTests,
        Exit::Code(0) if passed > 0 || findings.runners.is_empty() => Status::Passed,
        Exit::Code(0) => Status::NoTests,
        Exit::Code(PYTHON_NO_TESTS) if python && passed == 0 => Status::NoTests,
        _ => Status::Failed,
    }
}

fn counts_text(findings: &Findings) -> String {
    let Counts { passed, failed, skipped } = findings.results.counts;
    let passes = if findings.results.by_package { counted(passed, "package") } else { passed.to_string() };
    let parts = [
        (failed, format!("{failed} failed")),
        (passed, format!("{passes} passed")),
        (skipped, format!("{skipped} skipped")),
    ];
    let parts: Vec<String> = parts.into_iter().filter(|(count, _)| *count > 0).map(|(_, part)| part).collect();
    if parts.is_empty() { "no test ran".to_owned() } else { parts.join(", ") }
}

fn headline(findings: &Findings, status: Status, exit: Exit, select: &[String]) -> String {
    let counts = counts_text(findings);
    let failed = findings.results.counts.failed;
    let unrecognised = findings.runners.is_empty();
    if let Some(why) = findings.doubt.filter(|_| status == Status::NoTests) {
        return format!("no_tests: {why}");
    }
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

fn error_text(error: &Diagnostic, bytes: Option<usize>) -> String {
    let first = clipped(error.text.lines().next().unwrap_or_default(), BRIEF_BYTES);
    match (bytes, &error.location) {
        (Some(bytes), _) => clipped(&error.text, bytes),
        (None, Some(location)) if !first.contains(&location.path) => format!("{location}: {first}"),
        (None, _) => first,
    }
}

fn failures_data(failures: &[&TestFailure]) -> Vec<Value> {
    let listed = failures.iter().take(DATA_ITEMS).enumerate();
    let data = |(nth, failure): (usize, &&TestFailure)| {
        let mut object = with_message(json!({ "name": failure.name }), nth, &failure.message, &failure.location);
        if nth < LONG_MESSAGES && failure.stack().len() > 1 {
            object["frames"] = failure.stack().iter().map(|at| json!({"path": at.path, "line": at.line})).collect();
        }
        if failure.kind == FailureKind::Suite {
            object["suite"] = true.into();
        }
        object
    };
    listed.map(data).collect()
}

fn errors_data(errors: &[Diagnostic]) -> Vec<Value> {
    let listed = errors.iter().enumerate();
    listed.map(|(nth, error)| with_message(json!({}), nth, &error.text, &error.location)).collect()
}

fn first_names(names: &[String]) -> &[String] {
    &names[..names.len().min(DATA_ITEMS)]
}

fn with_message(mut object: Value, nth: usize, message: &str, location: &Option<SourceLocation>) -> Value {
    object["message"] = fitted(message, if nth < LONG_MESSAGES { LONG_BYTES } else { BRIEF_BYTES }).into();
    if let Some(location) = location {
        object["path"] = location.path.as_str().into();
        if let Some(line) = location.line {
            object["line"] = line.into();
        }
    }
    object
}

fn finish(status: Status, exit: Exit, output: OutputBuilder) -> Reply {
    let mut reply = exit.add_to(output.finish());
    reply.data.status = Some(status);
    reply
}
