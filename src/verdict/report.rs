//! Findings, worded for a model: the most useful first, and no longer than they need to be.

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use super::findings::{Counts, Diagnostic, Failed, Findings, Runner};
use super::memory::Memory;
use super::place::Place;
use crate::limits::DATA_ITEMS;
use crate::reply::{Reply, clipped, counted};

/// Failures or errors that are shown with their whole message; later ones get a line each.
const DETAILED: usize = 5;
const DETAILS_BYTES: usize = 1800;
const LIST_BYTES: usize = 4096;
const NAMES_BYTES: usize = 400;
/// For what the tests printed, in a green run and beside failures.
const GREEN_PRINTED_BYTES: usize = 240;
const RED_PRINTED_BYTES: usize = 600;
/// For the log's ends, when they are all there is to show and the exit status says that all is well.
const QUIET_LOG_BYTES: usize = 4096;
const BRIEF_BYTES: usize = 200;
/// Both of Python's runners exit with this when they find no test.
const PYTHON_NO_TESTS: i32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    /// A signal counts as 128 plus its number, as in a shell.
    fn code(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => signal.saturating_add(128),
        }
    }

    fn add_to(self, reply: Reply, status: Status) -> Reply {
        let reply = reply.data("status", status).data("exit_code", self.code());
        if let Self::Signal(signal) = self { reply.data("signal", signal) } else { reply }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Code(code) => write!(out, "exit status {code}"),
            Self::Signal(signal) => {
                let name = match signal {
                    libc::SIGABRT => " (SIGABRT)",
                    libc::SIGBUS => " (SIGBUS)",
                    libc::SIGFPE => " (SIGFPE)",
                    libc::SIGILL => " (SIGILL)",
                    libc::SIGKILL => " (SIGKILL)",
                    libc::SIGSEGV => " (SIGSEGV)",
                    libc::SIGTERM => " (SIGTERM)",
                    _ => "",
                };
                write!(out, "killed by signal {signal}{name}")
            }
        }
    }
}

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

    let mut page = Page { text: headline(findings, status, exit, select), bytes: max_output };
    page.names("fixed", &changes.fixed);
    page.names("broken", &changes.broken);
    page.errors(errors, page.room() / if results.failures.is_empty() { 1 } else { 2 });
    let unnamed = results.counts.failed.saturating_sub(results.failures.len());
    let unnamed = if results.failures.len() < DATA_ITEMS { 0 } else { unnamed };
    page.list(&results.failures, unnamed, "failure", page.room(), failure_text);

    let explained = !built || results.failures.iter().any(|failure| !failure.message.is_empty());
    let (title, ends, bytes) = match status {
        Status::Failed if runners.is_empty() && explained => ("other output", &findings.printed, DETAILS_BYTES),
        Status::Failed if explained => ("other output", &findings.printed, RED_PRINTED_BYTES),
        Status::Failed => ("log", &findings.log, max_output),
        Status::NoTests => ("log", &findings.log, RED_PRINTED_BYTES),
        Status::Passed if runners.is_empty() => ("log", &findings.log, QUIET_LOG_BYTES),
        Status::Passed => ("other output", &findings.printed, GREEN_PRINTED_BYTES),
    };
    page.section(title, |room| ends.within(room.min(bytes)));

    let failures = results.failures.iter().take(DATA_ITEMS).enumerate();
    let failures = failures.map(|(nth, it)| entry(json!({ "name": it.name }), nth, &it.message, &it.place));
    let errors = errors.iter().enumerate().map(|(nth, it)| entry(json!({}), nth, &it.text, &it.place));
    let first = |names: &[String]| names[..names.len().min(DATA_ITEMS)].to_vec();
    exit.add_to(page.finish(), status)
        .data("counts", results.counts)
        .data("failures", failures.collect::<Vec<_>>())
        .data("fixed", first(&changes.fixed))
        .data("broken", first(&changes.broken))
        .data("errors", errors.collect::<Vec<_>>())
        .data("runners", runners)
}

pub fn run_reply(findings: &Findings, exit: Exit, max_output: usize) -> Reply {
    let status = if exit == Exit::Code(0) { Status::Passed } else { Status::Failed };
    let mut page = Page { text: exit.to_string(), bytes: max_output };
    if status == Status::Failed && !findings.log.fits(page.room()) {
        page.errors(&findings.errors, page.room() / 2);
        page.section("log", |room| findings.log.within(room));
    } else {
        page.line(&findings.log.within(page.room()));
    }
    exit.add_to(page.finish(), status)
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
    object["message"] = clipped(message, if nth < 4 * DETAILED { 1000 } else { BRIEF_BYTES }).into();
    if let Some(place) = place {
        object["path"] = place.path.as_str().into();
        if let Some(line) = place.line {
            object["line"] = line.into();
        }
    }
    object
}

/// An `output` that is being filled.
struct Page {
    text: String,
    bytes: usize,
}

impl Page {
    /// What one more line may hold.
    fn room(&self) -> usize {
        self.bytes.saturating_sub(self.text.len() + 1)
    }

    fn line(&mut self, text: &str) {
        if !text.is_empty() {
            self.text.push('\n');
            self.text.push_str(text);
        }
    }

    fn section(&mut self, title: &str, body: impl FnOnce(usize) -> String) {
        let title = format!("--- {title} ---");
        let body = body(self.room().saturating_sub(title.len() + 1));
        if !body.is_empty() {
            self.line(&title);
            self.line(&body);
        }
    }

    fn names(&mut self, title: &str, names: &[String]) {
        let Some(first) = names.first() else { return };
        let bytes = NAMES_BYTES.min(self.bytes / 8);
        let mut line = clipped(first, bytes);
        let mut left = names.len() - 1;
        for name in &names[1..] {
            if line.len() + name.len() > bytes {
                break;
            }
            line = format!("{line}, {name}");
            left -= 1;
        }
        let more = if left > 0 { format!(" and {left} more") } else { String::new() };
        self.line(&format!("{title}: {line}{more}"));
    }

    fn errors(&mut self, errors: &[Diagnostic], room: usize) {
        self.list(errors, 0, "error", room, error_text);
    }

    /// `text` gives an item with a message of so many bytes, or on one line. `unlisted` more follow `items`.
    fn list<T>(
        &mut self,
        items: &[T],
        unlisted: usize,
        noun: &str,
        room: usize,
        text: fn(&T, Option<usize>) -> String,
    ) {
        let left_out = |shown: usize| {
            let count = (items.len() - shown).saturating_add(unlisted);
            if count == 0 {
                String::new()
            } else {
                format!("… {} left out; search the log.", counted(count, &format!("more {noun}")))
            }
        };
        let mut room = room.min(LIST_BYTES).saturating_sub(left_out(0).len() + 1);
        let share = (DETAILS_BYTES.min(room * 2 / 3) / items.len().clamp(1, DETAILED)).max(BRIEF_BYTES);
        let mut shown = 0;
        for item in items {
            let detailed = (shown < DETAILED).then(|| text(item, Some(share))).filter(|whole| whole.len() < room);
            let line = detailed.unwrap_or_else(|| text(item, None));
            if line.len() >= room && (shown > 0 || room < BRIEF_BYTES / 2) {
                break;
            }
            let line = clipped(&line, room - 1);
            room -= line.len() + 1;
            self.line(&line);
            shown += 1;
        }
        self.line(&left_out(shown));
    }

    fn finish(self) -> Reply {
        Reply::new(clipped(&self.text, self.bytes))
    }
}
