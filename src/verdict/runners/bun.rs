//! Bun's own runner. It prints a test's error first, and then its result.

use super::js_error::JsError;
use crate::text::pattern;
use crate::types::status::Counts;
use crate::verdict::runner_parser::{ParseContext, RunnerParser};
use crate::verdict::runs::Evidence;
use crate::verdict::test_results::{FailureKind, RunnerKind, TestFailure, TestResults, bounded_name};

#[derive(Default)]
pub struct Bun {
    session: Option<BunSession>,
}

#[derive(Default)]
struct BunSession {
    first_line: usize,
    file: String,
    /// A long run lists its failures a second time.
    repeating: bool,
    js_error: Option<JsError>,
    outside_tests: bool,
    counts: Counts,
    results: TestResults,
}

impl RunnerParser for Bun {
    fn read(&mut self, line: &str, context: &mut ParseContext) -> bool {
        if line.starts_with("bun test v") && self.session.is_none() {
            self.session = Some(BunSession { first_line: context.line, ..BunSession::default() });
            return true;
        }
        let Some(session) = &mut self.session else { return false };
        if !pattern!(r"^Ran [0-9]+ tests? across [0-9]+ files?\.").is_match(line) {
            return session.read(line, context);
        }
        if let Some(BunSession { first_line, counts, results, .. }) = self.session.take() {
            context.report(RunnerKind::Bun, first_line, Evidence::Corroborated, TestResults { counts, ..results });
        }
        true
    }
}

impl BunSession {
    fn read(&mut self, line: &str, context: &ParseContext) -> bool {
        if let Some(found) = pattern!(r"^\((pass|fail|skip|todo)\) (.*?)(?: \[[0-9.]+m?s\])?$").captures(line) {
            let name = format!("{} > {}", self.file, &found[2]);
            let error = self.js_error.take().map(|js_error| js_error.failure).unwrap_or_default();
            match &found[1] {
                _ if self.repeating => {}
                "pass" => self.results.pass("", &name),
                "fail" => self.results.fail(error.named(&name)),
                _ => self.results.skip("", &name),
            }
        } else if let Some(found) = pattern!(r"^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$").captures(line) {
            self.file = bounded_name(&found[1]);
        } else if let Some(found) = pattern!(r"^ +([0-9]+) (pass|fail|skip|todo)$").captures(line) {
            let number = found[1].parse().unwrap_or(0);
            match &found[2] {
                "pass" => self.counts.passed = number,
                "fail" => self.counts.failed = number,
                _ => self.counts.skipped = self.counts.skipped.saturating_add(number),
            }
        } else if pattern!(r"^[0-9]+ tests? (?:failed|skipped|todo):$").is_match(line) {
            self.repeating = true;
        } else if line == "# Unhandled error between tests" {
            self.outside_tests = true;
        } else if line.starts_with("-----") && self.outside_tests {
            if let Some(JsError { failure, .. }) = self.js_error.take() {
                self.results.fail(TestFailure { kind: FailureKind::Suite, ..failure.named(&self.file) });
                self.outside_tests = false;
            }
        } else {
            if pattern!(r"^(?:error|\w*Error): ").is_match(line) {
                self.js_error.get_or_insert_with(|| JsError::new(TestFailure::default()));
            }
            let is_source = pattern!(r"^ *[0-9]+ \||^ +\^$|expect\(\) calls$").is_match(line);
            return self.js_error.as_mut().map(|js_error| js_error.read(line, &context.root)).is_some() || is_source;
        }
        true
    }
}
