//! What the output of Node's TAP and spec reporters has in common.

use crate::text::pattern;
use crate::types::status::Counts;
use crate::verdict::location::WorkspacePrefix;
use crate::verdict::runners::js_error::JsError;
use crate::verdict::test_results::{FailureKind, TestFailure, bounded_name};

/// Suites nested deeper are left out of a test's name.
const DEPTH: usize = 16;

/// The closing lines, such as `tests 8`, which come in a fixed order.
#[derive(Default)]
pub struct NodeSummary {
    pub counts: Counts,
    pub suites: usize,
    /// The line that must come next.
    next_line: usize,
}

/// Whether a line is part of the summary.
pub enum SummaryLine {
    None,
    Partial,
    Last,
}

impl NodeSummary {
    pub fn read(&mut self, text: &str, line: usize) -> SummaryLine {
        let Some((key, value)) = text.split_once(' ') else { return SummaryLine::None };
        if key == "tests" {
            *self = Self::default();
        } else if line != self.next_line {
            return SummaryLine::None;
        }
        let count = match key {
            "pass" => &mut self.counts.passed,
            "fail" | "cancelled" => &mut self.counts.failed,
            "skipped" | "todo" => &mut self.counts.skipped,
            "suites" => &mut self.suites,
            "tests" => &mut 0,
            "duration_ms" => return SummaryLine::Last,
            _ => return SummaryLine::None,
        };
        *count = count.saturating_add(value.parse().unwrap_or(0));
        self.next_line = line + 1;
        SummaryLine::Partial
    }
}

/// The suites that are open, outermost first.
#[derive(Default)]
pub struct OpenSuites(Vec<String>);

impl OpenSuites {
    pub fn open(&mut self, depth: usize, name: &str) {
        self.0.truncate(depth);
        self.0.extend((depth < DEPTH).then(|| bounded_name(name)));
    }

    pub fn name(&self, depth: usize, test: &str, root: &WorkspacePrefix) -> String {
        let suites = self.0.iter().take(depth).map(String::as_str);
        let names: Vec<&str> = suites.chain([test]).collect();
        root.relative(&names.join(" > "))
    }
}

/// A file that does not load is reported only as "test failed"; its error is among what it printed before.
#[derive(Default)]
pub struct UncaughtError(Option<JsError>);

impl UncaughtError {
    /// True if the line is part of such an error's stack.
    pub fn read(&mut self, line: &str, root: &WorkspacePrefix) -> bool {
        if line.contains("Error") && pattern!(r"^\w*Error(?: \[\w+\])?: ").is_match(line) {
            self.0 = Some(JsError::new(TestFailure::default()));
        }
        self.0.iter_mut().for_each(|js_error| js_error.read(line, root));
        self.0.is_some() && line.starts_with("    at ")
    }

    pub fn explain(&mut self, failure: &mut TestFailure) {
        if let Some(JsError { failure: error, .. }) = self.0.take() {
            failure.message = error.message;
            failure.take_place(error.location, error.frames);
        }
        failure.kind = FailureKind::Suite;
    }
}
