//! What the parser of one test runner's output implements, and what all of them share.

use super::location::WorkspacePrefix;
use super::runs::{Evidence, TestRun, TestRuns};
use super::test_results::{RunnerKind, TestResults};
use crate::types::status::Counts;

/// Sees every line of every log, whichever runner wrote it, and reports each run that it recognises to the context.
pub trait RunnerParser: Send {
    /// True if the runner itself wrote the line, which is then left out of the reply's "other output".
    fn read(&mut self, line: &str, context: &mut ParseContext) -> bool;

    /// The log has ended.
    fn finish(&mut self, _context: &mut ParseContext) {}
}

/// Where we are in the log, and the runs that have been found so far.
pub struct ParseContext {
    pub root: WorkspacePrefix,
    /// The number of the line being read.
    pub line: usize,
    /// The line before this one was empty.
    pub after_blank: bool,
    pub runs: TestRuns,
}

impl ParseContext {
    /// Reports a run that ends on this line.
    pub fn report(&mut self, runner: RunnerKind, first_line: usize, evidence: Evidence, results: TestResults) {
        self.runs.add(TestRun { runner, lines: first_line..=self.line, evidence, results });
    }

    /// Reports a summary on this line that nothing else in the log supports.
    pub fn report_summary_only(&mut self, runner: RunnerKind, counts: Counts) {
        self.report(runner, self.line, Evidence::SummaryOnly, TestResults { counts, ..TestResults::default() });
    }
}

/// Adds up phrases such as "2 failed, 1 passed | 3 todo".
pub fn counts_in(summary: &str) -> Counts {
    let mut counts = Counts::default();
    for part in summary.split([',', ';', '|']) {
        let Some((number, word)) = part.trim().split_once(' ') else { continue };
        let count = match word.split(" (").next().unwrap_or(word) {
            "passed" | "xpassed" | "measured" => &mut counts.passed,
            "failed" | "error" | "errors" | "timed out" | "exec failed" | "subtests failed" => &mut counts.failed,
            "skipped" | "xfailed" | "ignored" | "todo" | "pending" | "expected fail" => &mut counts.skipped,
            _ => continue,
        };
        *count = count.saturating_add(number.parse().unwrap_or(0));
    }
    counts
}
