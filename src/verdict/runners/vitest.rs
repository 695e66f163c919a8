//! Vitest.

use super::js_error::JsError;
use crate::text::pattern;
use crate::types::status::Counts;
use crate::verdict::runner_parser::{ParseContext, RunnerParser, counts_in};
use crate::verdict::runs::{Evidence, TestRun};
use crate::verdict::test_results::{FailureKind, NAMED_FAILURES, RunnerKind, TestFailure, TestResults, bounded_name};

#[derive(Default)]
pub struct Vitest {
    session: Option<VitestSession>,
}

#[derive(Default)]
struct VitestSession {
    first_line: usize,
    /// The line of the last `Test Files`, which a real `Tests` follows.
    files_line: usize,
    /// The last summary, and its line: whatever tests print comes before the real one.
    summary: Option<(usize, Counts)>,
    section: Option<FailureKind>,
    /// Tests that failed with the same error are listed together above it.
    sharing: Vec<String>,
    js_error: Option<JsError>,
    /// Failures that belong to no test, and so are not in the summary's counts.
    outside_tests: usize,
    results: TestResults,
}

impl RunnerParser for Vitest {
    fn read(&mut self, line: &str, context: &mut ParseContext) -> bool {
        if line.starts_with(" RUN  v") {
            if self.session.as_ref().is_none_or(|session| session.summary.is_some()) {
                self.finish(context);
                self.session = Some(VitestSession { first_line: context.line, ..VitestSession::default() });
            }
            return true;
        }
        self.session.as_mut().is_some_and(|session| session.read(line, context))
    }

    fn finish(&mut self, context: &mut ParseContext) {
        let Some(session) = self.session.take() else { return };
        let VitestSession { first_line, summary, outside_tests, mut results, .. } = session;
        let Some((last_line, counts)) = summary else { return };
        results.counts = Counts { failed: counts.failed.saturating_add(outside_tests), ..counts };
        let lines = first_line..=last_line;
        context.runs.add(TestRun { runner: RunnerKind::Vitest, lines, evidence: Evidence::Corroborated, results });
    }
}

impl VitestSession {
    fn read(&mut self, line: &str, context: &ParseContext) -> bool {
        if line.starts_with('⎯') {
            self.end_failure();
            match line.trim_matches(['⎯', ' ']) {
                title if title.starts_with("Failed Tests") => self.section = Some(FailureKind::Test),
                title if title.starts_with("Failed Suites") => self.section = Some(FailureKind::Suite),
                title @ ("Unhandled Rejection" | "Uncaught Exception" | "Unhandled Error") => {
                    self.sharing.push(title.to_owned());
                    self.section = Some(FailureKind::Suite);
                }
                _ => {}
            }
        } else if let Some(test) = line.strip_prefix(" FAIL  ").filter(|_| self.section.is_some()) {
            if self.js_error.is_some() {
                self.end_failure();
            }
            let name = test.strip_suffix(" ]").and_then(|test| test.rsplit_once(" [ ")).map_or(test, |(file, _)| file);
            self.sharing.extend((self.sharing.len() < NAMED_FAILURES).then(|| bounded_name(name)));
        } else if line.starts_with(" Test Files  ") {
            self.end_failure();
            self.files_line = context.line;
        } else if let Some(tests) = line.strip_prefix("      Tests  ") {
            if self.files_line + 1 == context.line {
                let counts = counts_in(tests);
                let total = tests.rsplit_once('(').and_then(|(_, total)| total.trim_end_matches(')').parse().ok());
                self.results.stopped = total.is_some_and(|total: usize| counts.total() < total);
                self.summary = Some((context.line, counts));
            }
        } else if line.starts_with("No test files found") {
            self.summary = Some((context.line, Counts::default()));
            return false;
        } else if !self.sharing.is_empty() {
            self.js_error.get_or_insert_with(|| JsError::new(TestFailure::default())).read(line, &context.root);
        } else {
            return pattern!(r"^ +(?:[✓❯×↓→] |Start at  |Duration  |Errors  )|^std(?:out|err) \| ").is_match(line);
        }
        true
    }

    fn end_failure(&mut self) {
        let error = self.js_error.take().map(|js_error| js_error.failure).unwrap_or_default();
        let kind = self.section.unwrap_or_default();
        for name in self.sharing.drain(..) {
            // A test with several errors is listed for each.
            if self.results.failures.last().is_none_or(|last| last.name != name) {
                self.outside_tests += usize::from(kind == FailureKind::Suite);
                self.results.fail(TestFailure { name, kind, ..error.clone() });
            }
        }
    }
}
