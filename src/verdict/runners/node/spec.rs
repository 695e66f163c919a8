//! Node's spec reporter: results as they come, the summary, then each failure again with its error.

use std::mem;

use super::shared::{NodeSummary, OpenSuites, SummaryLine, UncaughtError};
use crate::text::pattern;
use crate::verdict::location::SourceLocation;
use crate::verdict::runner_parser::{ParseContext, RunnerParser};
use crate::verdict::runners::js_error::JsError;
use crate::verdict::runs::{Evidence, TestRun};
use crate::verdict::test_results::{FailureKind, NAMED_FAILURES, RunnerKind, TestFailure, TestResults};

#[derive(Default)]
pub struct Spec {
    first_line: Option<usize>,
    /// Suites are ticked too.
    ticks: usize,
    open_suites: OpenSuites,
    summary: NodeSummary,
    uncaught: UncaughtError,
    /// Older versions show an error under its result as well.
    under_result: bool,
    results: TestResults,
    summarised: Option<SummarisedRun>,
}

/// A run whose summary has been read.
struct SummarisedRun {
    run: TestRun,
    /// The failures as they were first shown, with their suites' names.
    shown: Vec<TestFailure>,
    listing: bool,
    declared_at: Option<SourceLocation>,
    js_error: Option<JsError>,
}

impl RunnerParser for Spec {
    fn read(&mut self, line: &str, context: &mut ParseContext) -> bool {
        if let Some(summarised) = &mut self.summarised {
            if summarised.read(line, context) {
                return true;
            }
            // A coverage table may stand between the summary and the list.
            if line.starts_with('ℹ') && !line.starts_with("ℹ tests ") {
                return false;
            }
            self.finish(context);
        }
        if let Some(text) = line.strip_prefix("ℹ ") {
            let entry = self.summary.read(text, context.line);
            if let SummaryLine::Last = entry {
                self.summarise(context);
            }
            return !matches!(entry, SummaryLine::None);
        }
        let text = line.trim_start_matches(' ');
        let depth = (line.len() - text.len()) / 2;
        if let Some(suite) = text.strip_prefix("▶ ") {
            self.first_line.get_or_insert(context.line);
            self.open_suites.open(depth, suite);
        } else if let Some((mark, test, counted)) = result(text) {
            self.first_line.get_or_insert(context.line);
            let name = self.open_suites.name(depth, test, &context.root);
            let mut uncaught = mem::take(&mut self.uncaught);
            if counted && mark == "✔" {
                self.ticks += 1;
                self.results.pass("", &name);
            } else if counted && mark == "✖" {
                let mut failure = TestFailure::new(&name);
                uncaught.explain(&mut failure);
                self.results.fail(failure);
            } else {
                self.results.skip("", &name);
            }
            self.under_result = mark == "✖";
        } else {
            self.under_result &= line.is_empty() || line.starts_with("  ");
            return self.under_result || self.uncaught.read(line, &context.root);
        }
        true
    }

    fn finish(&mut self, context: &mut ParseContext) {
        if let Some(mut summarised) = self.summarised.take() {
            summarised.end_failure();
            if !summarised.listing && summarised.run.results.counts.failed > 0 {
                summarised.run.results.failures = summarised.shown;
            }
            context.runs.add(summarised.run);
        }
    }
}

impl Spec {
    fn summarise(&mut self, context: &mut ParseContext) {
        let NodeSummary { counts, suites, .. } = self.summary;
        let ticked = (counts.passed..=counts.passed.saturating_add(suites)).contains(&self.ticks);
        let Some(first_line) = self.first_line.filter(|_| ticked) else {
            return context.report(
                RunnerKind::Node,
                context.line,
                Evidence::Framed,
                TestResults { counts, ..TestResults::default() },
            );
        };
        let mut results = TestResults { counts, ..mem::take(self).results };
        let shown = mem::take(&mut results.failures);
        let run = TestRun {
            runner: RunnerKind::Node,
            lines: first_line..=context.line,
            evidence: Evidence::Corroborated,
            results,
        };
        self.summarised = Some(SummarisedRun { run, shown, listing: false, declared_at: None, js_error: None });
    }
}

impl SummarisedRun {
    /// False if the line is no part of the list of failures.
    fn read(&mut self, line: &str, context: &ParseContext) -> bool {
        if line == "✖ failing tests:" {
            self.listing = true;
        } else if !self.listing {
            return line.is_empty();
        } else if let Some(position) = line.strip_prefix("test at ") {
            self.end_failure();
            self.declared_at = context.root.position(position);
        } else if let Some((_, test, counted)) = result(line).filter(|(mark, ..)| *mark != "✔") {
            if self.js_error.is_some() {
                self.end_failure();
            }
            let wanted = counted && self.run.results.failures.len() < NAMED_FAILURES;
            self.js_error = wanted.then(|| JsError::new(TestFailure::new(&context.root.relative(test))));
        } else if line.is_empty() || line.starts_with("  ") {
            self.js_error
                .iter_mut()
                .for_each(|js_error| js_error.read(line.get(2..).unwrap_or_default(), &context.root));
        } else {
            return false;
        }
        self.run.lines = *self.run.lines.start()..=context.line;
        true
    }

    fn end_failure(&mut self) {
        let declared_at = self.declared_at.take();
        let Some(JsError { mut failure, .. }) = self.js_error.take() else { return };
        failure.fill_location(declared_at);
        let same = |shown: &TestFailure| {
            let suites = shown.name.strip_suffix(&failure.name);
            suites.is_some_and(|suites| suites.is_empty() || suites.ends_with(" > "))
        };
        if let Some(shown) = self.shown.iter().position(same).map(|at| self.shown.remove(at)) {
            if failure.message == "'test failed'" && !shown.message.is_empty() {
                (failure.message, failure.kind) = (shown.message, FailureKind::Suite);
                failure.take_place(shown.location, shown.frames);
            }
            failure.name = shown.name;
        }
        self.run.results.fail(failure);
    }
}

/// The mark, the test's name, and whether it counts as run: it is neither skipped nor to do.
fn result(text: &str) -> Option<(&str, &str, bool)> {
    if !text.starts_with(['✔', '✖', '﹣', '⚠']) {
        return None;
    }
    let found = pattern!(r"^(.) (.*?)(?: \([0-9.]+ms\)( # .*)?)?$").captures(text)?;
    Some((found.get(1)?.as_str(), found.get(2)?.as_str(), found.get(3).is_none()))
}
