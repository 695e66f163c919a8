//! Which of the test runs that appear in a log really happened.
//!
//! A wrapper such as `make test` may start several runners, and a test may print anything, a runner's summary
//! included. So a run counts only if no other run surrounds it, and none has better evidence.

use std::ops::RangeInclusive;

use super::test_results::{NAMED_FAILURES, NAMED_PASSES, RunnerKind, TestResults};

/// Past this many, a run that names no failure is added to an earlier one with the same runner and evidence.
const RUNS: usize = 4096;

/// How sure it is that a run really happened, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// A summary line alone, which any test could have printed.
    SummaryOnly,
    /// With the lines that its runner puts around it.
    Framed,
    /// With progress or results for single tests that agree with it.
    Corroborated,
}

#[derive(Debug)]
pub struct TestRun {
    pub runner: RunnerKind,
    pub lines: RangeInclusive<usize>,
    pub evidence: Evidence,
    pub results: TestResults,
}

#[derive(Default)]
pub struct TestRuns {
    runs: Vec<TestRun>,
    failures: usize,
    passes: usize,
}

impl TestRuns {
    pub fn add(&mut self, mut run: TestRun) {
        let (first, last) = (*run.lines.start(), *run.lines.end());
        // Runs mostly arrive as they end, so dropping the surrounded ones now leaves room for the real ones.
        while let Some(inner) = self.runs.pop_if(|inner| run.surrounds(inner)) {
            self.failures -= inner.results.failures.len();
            self.passes -= inner.results.named.len();
        }
        run.results.failures.truncate(NAMED_FAILURES.saturating_sub(self.failures));
        run.results.failures.shrink_to_fit();
        if self.passes >= NAMED_PASSES {
            (run.results.passes, run.results.named) = Default::default();
        }
        let full = self.runs.len() >= RUNS && run.results.failures.is_empty();
        let same_sort = |earlier: &&mut TestRun| (earlier.runner, earlier.evidence) == (run.runner, run.evidence);
        if full && let Some(earlier) = self.runs.iter_mut().rev().find(same_sort) {
            if !run.is_summed() {
                (earlier.lines, earlier.results.counts) = (first..=last, Default::default());
            }
            earlier.results.counts.add(run.results.counts);
            earlier.results.stopped |= run.results.stopped;
            return;
        }
        self.failures += run.results.failures.len();
        self.passes += run.results.named.len();
        self.runs.push(run);
    }

    /// The real runs, in the log's order.
    pub fn real(mut self) -> Vec<TestRun> {
        self.runs.sort_by_key(|run| *run.lines.start());
        let mut real: Vec<TestRun> = Vec::new();
        for run in self.runs {
            if !real.last().is_some_and(|outer| outer.surrounds(&run)) {
                real.push(run);
            }
        }
        let best = real.iter().map(|run| run.evidence).max();
        real.retain(|run| Some(run.evidence) == best);
        if let Some(last) = real.last().filter(|last| last.evidence < Evidence::Corroborated) {
            let (runner, end) = (last.runner, *last.lines.end());
            real.retain(|run| run.runner == runner && (run.is_summed() || *run.lines.end() == end));
        }
        real
    }
}

impl TestRun {
    fn surrounds(&self, inner: &Self) -> bool {
        self.evidence >= inner.evidence
            && self.lines.start() <= inner.lines.start()
            && inner.lines.end() < self.lines.end()
    }

    /// Cargo and Go print a summary for each binary or package.
    fn is_summed(&self) -> bool {
        self.evidence == Evidence::Corroborated || matches!(self.runner, RunnerKind::Cargo | RunnerKind::Go)
    }
}
