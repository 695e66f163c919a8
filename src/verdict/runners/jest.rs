//! Jest.

use std::mem;

use super::js_error::JsError;
use crate::text::pattern;
use crate::types::status::Counts;
use crate::verdict::runner_parser::{ParseContext, RunnerParser, counts_in};
use crate::verdict::runs::Evidence;
use crate::verdict::test_results::{FailureKind, RunnerKind, TestFailure, TestResults, bounded_name};

#[derive(Default)]
pub struct Jest {
    first_line: Option<usize>,
    file: String,
    files: usize,
    unloaded_files: usize,
    /// A long run lists its failures a second time.
    repeating: bool,
    js_error: Option<JsError>,
    /// The line of `Test Suites:`, its counts, and whether it says that only some ran.
    suites: Option<(usize, Counts, bool)>,
    results: TestResults,
}

impl RunnerParser for Jest {
    fn read(&mut self, line: &str, context: &mut ParseContext) -> bool {
        if let Some(js_error) = &mut self.js_error {
            if line.is_empty() || line.starts_with("    ") {
                js_error.read(line.get(4..).unwrap_or_default(), &context.root);
                return true;
            }
            self.end_failure();
        }
        if let Some(rest) = ["PASS ", "FAIL "].iter().find_map(|lead| line.strip_prefix(lead))
            && let Some(found) = pattern!(r"^(?:\./)?(.+\.\w+)(?: \(.*\))?$").captures(rest)
        {
            self.first_line.get_or_insert(context.line);
            self.files += usize::from(!self.repeating);
            self.file = bounded_name(&found[1]);
        } else if let Some(suites) = line.strip_prefix("Test Suites: ") {
            self.suites = Some((context.line, counts_in(suites), suites.contains(" of ")));
        } else if let Some(tests) = line.strip_prefix("Tests: ").filter(|tests| tests.ends_with(" total")) {
            self.summary(counts_in(tests), context);
        } else if line.starts_with("No tests found, exiting with code") {
            context.report(RunnerKind::Jest, context.line, Evidence::Framed, TestResults::default());
        } else if self.first_line.is_none() {
            return ["Snapshots:   ", "Time:        ", "Ran all test suites"].iter().any(|lead| line.starts_with(lead));
        } else if line == "Summary of all failing tests" {
            self.repeating = true;
        } else if let Some(title) = line.strip_prefix("  ● ") {
            self.js_error = match title {
                "Console" => None,
                "Test suite failed to run" => Some(TestFailure::suite(&self.file, "")),
                _ => Some(TestFailure::new(&format!("{} › {title}", self.file))),
            }
            .map(JsError::new);
        } else {
            let text = line.trim_start();
            return text.starts_with(['✓', '✕', '○', '✎']) || text.starts_with("at ") || text == "console.log";
        }
        true
    }
}

impl Jest {
    fn end_failure(&mut self) {
        let Some(JsError { failure, .. }) = self.js_error.take() else { return };
        // A test that fails in a hook as well is shown twice.
        if !self.repeating && self.results.failures.last().is_none_or(|last| last.name != failure.name) {
            self.unloaded_files += usize::from(failure.kind == FailureKind::Suite);
            self.results.fail(failure);
        }
    }

    fn summary(&mut self, mut counts: Counts, context: &mut ParseContext) {
        let Some((_, suites, partial)) = self.suites.take().filter(|(line, ..)| line + 1 == context.line) else {
            return context.report_summary_only(RunnerKind::Jest, counts);
        };
        counts.failed = counts.failed.saturating_add(self.unloaded_files);
        let saw_every_file = suites.passed.saturating_add(suites.failed) == self.files;
        let Some(first_line) = self.first_line.filter(|_| saw_every_file) else {
            let failures = self.results.failures.iter().take(counts.failed).cloned().collect();
            let results = TestResults { counts, failures, ..TestResults::default() };
            return context.report(RunnerKind::Jest, context.line, Evidence::Framed, results);
        };
        let stopped = partial && suites.skipped == 0;
        let results = TestResults { counts, stopped, ..mem::take(self).results };
        context.report(RunnerKind::Jest, first_line, Evidence::Corroborated, results);
    }
}
