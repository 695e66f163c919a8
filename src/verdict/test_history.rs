//! Remembers earlier test runs, to tell which tests were fixed and which broke. It is plain data that can be stored.

use std::collections::{HashSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::test_results::{FailureKind, NAMED_FAILURES, TestFailure, TestId, TestResults};

/// How many distinct `select`s are remembered. The one that ran longest ago is forgotten first.
const SELECTIONS: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestHistory {
    /// One for each distinct `select`, the most recent first.
    baselines: VecDeque<KnownResults>,
}

#[derive(Debug, Default)]
pub struct TestChanges {
    pub fixed: Vec<String>,
    pub broken: Vec<String>,
}

/// What is known of the tests that one `select` runs. A test that a run did not reach keeps its state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KnownResults {
    select: Vec<String>,
    failing: Vec<KnownFailure>,
    passes: HashSet<TestId>,
    passed: usize,
    skipped: usize,
    /// Some run has reached every test, so one that is not in `failing` was not failing.
    complete: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct KnownFailure {
    name: String,
    id: TestId,
    kind: FailureKind,
}

impl KnownFailure {
    /// The test itself, if this is only one of its cases.
    fn test(&self) -> TestId {
        if let FailureKind::CaseOf(test) = self.kind { test } else { self.id }
    }
}

impl TestHistory {
    /// `succeeded` says that the command exited with status 0; `built`, that no compiler reported an error.
    pub(super) fn record(&mut self, select: &[String], now: &TestResults, succeeded: bool, built: bool) -> TestChanges {
        let position = self.baselines.iter().position(|baseline| baseline.select == select);
        let known = position.and_then(|position| self.baselines.remove(position));
        let mut baseline = known.unwrap_or_else(|| KnownResults { select: select.to_vec(), ..KnownResults::default() });
        let changes = baseline.advance(now, succeeded, built);
        self.store(baseline);
        if position.is_some() { changes } else { TestChanges::default() }
    }

    /// That of the last run. Storing each of these in turn rebuilds the history.
    pub fn latest(&self) -> Option<&KnownResults> {
        self.baselines.front()
    }

    pub fn store(&mut self, baseline: KnownResults) {
        self.baselines.retain(|other| other.select != baseline.select);
        self.baselines.push_front(baseline);
        self.baselines.truncate(SELECTIONS);
    }
}

impl KnownResults {
    /// Compares a run with what was known, and then takes it in.
    fn advance(&mut self, now: &TestResults, succeeded: bool, built: bool) -> TestChanges {
        let mut failing = distinct_failures(now);
        let (new, gone) = (missing_from(&self.failing, &failing), missing_from(&failing, &self.failing));
        let (tests_before, tests_now) = (tests(&self.failing), tests(&failing));
        let started_failing = tests_now.difference(&tests_before).count();
        let stopped_failing = tests_before.difference(&tests_now).count();

        // How much does this run show?
        let all_named = now.failures.len() < NAMED_FAILURES && (now.counts.failed == 0 || !failing.is_empty());
        let ran = now.counts.passed > 0 || !tests_now.is_empty();
        let finished = ran && built && all_named && !now.stopped;
        let nothing_hidden = finished && new.iter().all(|failure| failure.kind != FailureKind::Suite);
        let complete = finished && failing.iter().all(|failure| failure.kind != FailureKind::Suite);

        // If passes are not named, only their number tells a fixed test from one that was skipped or removed.
        let passes_add_up = now.by_package
            || now.counts.passed.saturating_add(started_failing) >= self.passed.saturating_add(stopped_failing);
        let passes_named = !now.passes.is_empty() && now.passes.len() >= now.counts.passed;
        let skips_rose = now.counts.skipped > self.skipped && self.complete;
        let counts_show_fixes = nothing_hidden && passes_add_up && !passes_named && !skips_rose;

        let is_fixed = |failure: &&KnownFailure| match failure.kind {
            _ if now.passes.contains(&failure.test()) => true,
            FailureKind::Suite => nothing_hidden,
            FailureKind::CaseOf(test) if tests_now.contains(&test) => nothing_hidden,
            FailureKind::Test | FailureKind::CaseOf(_) => counts_show_fixes,
        };
        let (fixed, unexplained): (Vec<_>, Vec<_>) = gone.into_iter().partition(is_fixed);
        let broken = new.into_iter().filter(|failure| self.used_to_work(failure));
        let changes = TestChanges { fixed: names(fixed), broken: names(broken) };

        // A new failure may have ended the run without a word, as under `unittest -f`.
        let reached_all = succeeded || (complete && started_failing == 0 && !now.may_have_stopped);
        if !reached_all {
            failing.extend(unexplained.into_iter().cloned());
        }
        self.update_passes(now, succeeded || complete, started_failing);
        let may_lack_tests = now.may_have_stopped && passes_named;
        let knows_every_failure = all_named && failing.len() <= NAMED_FAILURES;
        self.complete = (self.complete || (complete && !may_lack_tests)) && knows_every_failure;
        failing.truncate(NAMED_FAILURES);
        self.failing = failing;
        changes
    }

    fn used_to_work(&self, failure: &KnownFailure) -> bool {
        self.complete
            || self.passes.contains(&failure.test())
            || (failure.kind == FailureKind::Suite && self.passed > 0)
    }

    /// A partial run can add to what is known, but says nothing of the tests that it did not reach.
    fn update_passes(&mut self, now: &TestResults, is_complete: bool, started_failing: usize) {
        if is_complete {
            (self.passed, self.skipped) = (now.counts.passed, now.counts.skipped);
            self.passes.clone_from(&now.passes);
        } else {
            self.passed = now.counts.passed.max(self.passed.saturating_sub(started_failing));
            self.skipped = now.counts.skipped.max(self.skipped);
            if now.passes.len() > self.passes.len() {
                self.passes.clone_from(&now.passes);
            }
        }
    }
}

fn distinct_failures(results: &TestResults) -> Vec<KnownFailure> {
    let known =
        |failure: &TestFailure| KnownFailure { name: failure.name.clone(), id: failure.id(), kind: failure.kind };
    let mut seen = HashSet::new();
    results.failures.iter().map(known).filter(|failure| seen.insert(failure.id)).collect()
}

/// Those of `failures` that `others` does not hold.
fn missing_from<'a>(others: &[KnownFailure], failures: &'a [KnownFailure]) -> Vec<&'a KnownFailure> {
    let others: HashSet<TestId> = others.iter().map(|failure| failure.id).collect();
    failures.iter().filter(|failure| !others.contains(&failure.id)).collect()
}

fn tests(failures: &[KnownFailure]) -> HashSet<TestId> {
    failures.iter().filter(|failure| failure.kind != FailureKind::Suite).map(KnownFailure::test).collect()
}

fn names<'a>(failures: impl IntoIterator<Item = &'a KnownFailure>) -> Vec<String> {
    failures.into_iter().map(|failure| failure.name.clone()).collect()
}
