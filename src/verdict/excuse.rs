//! Failures that the operator has said to pass over.

use super::findings::Findings;
use super::test_results::{FailureKind, NAMED_FAILURES, RunnerKind};
use crate::text::pattern;

impl Findings {
    /// Counts the ignored failures as skipped, and gives their names.
    pub fn excuse(&mut self, is_ignored: impl Fn(&str) -> bool) -> Vec<String> {
        let results = &mut self.results;
        if !results.failures.iter().any(|failure| is_ignored(&failure.name)) {
            return Vec::new();
        }
        let were_all_named = results.failures.len() < NAMED_FAILURES;
        let (excused, others): (Vec<_>, Vec<_>) =
            std::mem::take(&mut results.failures).into_iter().partition(|failure| is_ignored(&failure.name));
        // These also count a test that failed only through its subtests, without naming it.
        let counts_parents = self.runners.iter().any(|runner| matches!(runner, RunnerKind::Go | RunnerKind::Node));
        let is_all = others.is_empty() && were_all_named && counts_parents;
        let left = results.counts.failed.saturating_sub(excused.len()).max(others.len().min(1));
        results.counts.failed = if is_all { 0 } else { left };
        results.counts.skipped += excused.len();
        results.failures = others;
        // Cargo sums up the binaries that failed only if it went on after the first.
        let went_on = pattern!(r"(?m)^error: \d+ targets? failed").is_match(&self.log.within(usize::MAX / 2));
        results.stopped |= results.may_have_stopped && !went_on;
        // pytest runs nothing once a file does not load.
        results.stopped |= excused.iter().any(|it| it.kind == FailureKind::Suite) && results.counts.passed == 0;
        excused.into_iter().map(|failure| failure.name).collect()
    }

    /// Whether every test ran, and nothing is left to explain a failing exit status but what was excused.
    pub fn has_no_other_fault(&self) -> bool {
        let is_built = self.errors.iter().all(|error| error.location.is_none());
        self.results.counts.failed == 0 && !self.results.stopped && is_built
    }
}
