//! Node's TAP reporter. It turns whatever a test prints into comments, so only it can write a plan or a result.

use std::mem;

use super::shared::{NodeSummary, OpenSuites, SummaryLine, UncaughtError};
use crate::text::pattern;
use crate::verdict::location::SourceLocation;
use crate::verdict::runner_parser::{ParseContext, RunnerParser};
use crate::verdict::runs::Evidence;
use crate::verdict::test_results::{RunnerKind, TestFailure, TestResults};

#[derive(Default)]
pub struct Tap {
    first_line: Option<usize>,
    /// The top level's `1..N` has come, and no result since.
    planned: bool,
    summary: NodeSummary,
    open_suites: OpenSuites,
    uncaught: UncaughtError,
    result: Option<TapDetails>,
    results: TestResults,
}

/// The YAML under a result.
#[derive(Default)]
struct TapDetails {
    /// `None` for a test that did not fail.
    failure: Option<TestFailure>,
    /// The name of a test that did not fail, and whether it ran. `None` for a suite.
    other: Option<(String, bool)>,
    indent: usize,
    key: String,
    declared_at: Option<SourceLocation>,
    whole_file: bool,
}

impl RunnerParser for Tap {
    fn read(&mut self, line: &str, context: &mut ParseContext) -> bool {
        if line.starts_with("TAP version ") {
            *self = Self { first_line: Some(context.line), ..Self::default() };
            return true;
        }
        let Some(first_line) = self.first_line else { return false };
        let text = line.trim_start_matches(' ');
        let indent = line.len() - text.len();
        if let Some(details) = &mut self.result {
            if text.is_empty() || (indent >= details.indent && (text, indent) != ("...", details.indent)) {
                details.read(line.get(details.indent..).unwrap_or_default(), context);
                return true;
            }
            self.end_result();
        }
        if let Some(name) = text.strip_prefix("# Subtest: ") {
            self.open_suites.open(indent / 4, name);
        } else if let Some(comment) = text.strip_prefix("# ") {
            match self.summary.read(comment, context.line) {
                SummaryLine::Last if self.planned => {
                    let Self { summary, results, .. } = mem::take(self);
                    let results = TestResults { counts: summary.counts, ..results };
                    context.report(RunnerKind::Node, first_line, Evidence::Corroborated, results);
                }
                SummaryLine::None => return self.uncaught.read(comment, &context.root),
                _ => {}
            }
        } else if let Some(found) = pattern!(r"^(not )?ok [0-9]+ - (.*?)( # (?:SKIP|TODO).*)?$").captures(text) {
            let name =
                self.open_suites.name(indent / 4, &found[2], &context.root).replace("\\#", "#").replace("\\\\", "\\");
            let (failed, counted) = (found.get(1).is_some(), found.get(3).is_none());
            let failure = (counted && failed).then(|| TestFailure::new(&name));
            let other = failure.is_none().then_some((name, counted));
            self.result = Some(TapDetails { failure, other, indent: indent + 2, ..TapDetails::default() });
            self.planned = false;
        } else {
            self.planned |= line.starts_with("1..");
            return text.starts_with("1..") || text == "...";
        }
        true
    }
}

impl Tap {
    fn end_result(&mut self) {
        match self.result.as_mut().and_then(|details| details.other.take()) {
            Some((name, true)) => self.results.pass("", &name),
            Some((name, false)) => self.results.skip("", &name),
            None => {}
        }
        if let Some(TapDetails { failure: Some(mut failure), declared_at, whole_file, .. }) = self.result.take() {
            failure.fill_location(declared_at);
            if whole_file {
                self.uncaught.explain(&mut failure);
            }
            self.results.fail(failure);
        }
        self.uncaught = UncaughtError::default();
    }
}

impl TapDetails {
    fn read(&mut self, line: &str, context: &ParseContext) {
        self.other.take_if(|_| line == "type: 'suite'");
        let Some(failure) = &mut self.failure else { return };
        let value = match line.strip_prefix("  ") {
            Some(continued) => continued,
            None => {
                let Some((key, value)) = line.split_once(':') else { return };
                key.clone_into(&mut self.key);
                let value = value.trim_start();
                let quoted = ['\'', '"', '`'].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
                quoted.unwrap_or(value.trim_start_matches("|-"))
            }
        };
        match &*self.key {
            "error" => failure.add_message(value),
            "name" if value != "Error" && !failure.message.starts_with(value) && value.len() < 100 => {
                failure.message.insert_str(0, &format!("{value}: "));
                self.key.clear();
            }
            "stack" => failure.add_outer_frame(context.root.script_frame(value)),
            "location" => self.declared_at = context.root.position(value),
            "exitCode" => self.whole_file = true,
            "failureType" if value == "subtestsFailed" => self.failure = None,
            _ => {}
        }
    }
}
