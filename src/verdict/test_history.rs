//! What changed since the last run of the same tests.

use std::collections::{HashSet, VecDeque};

use super::findings::{Kind, NAMED_FAILURES, Results, TestId};

/// Distinct `select`s; the one that ran longest ago is forgotten first.
const SELECTIONS: usize = 16;

#[derive(Default)]
pub struct Memory {
    selections: VecDeque<(Vec<String>, Baseline)>,
}

#[derive(Debug, Default)]
pub struct Changes {
    pub fixed: Vec<String>,
    pub broken: Vec<String>,
}

/// What is known of the tests. A run that did not reach a test leaves that test's state as it was.
#[derive(Default)]
struct Baseline {
    failing: Vec<Failing>,
    passes: HashSet<TestId>,
    passed: usize,
    skipped: usize,
    /// Some run has reached every test, so one that is not in `failing` was not failing.
    whole: bool,
}

struct Failing {
    name: String,
    id: TestId,
    kind: Kind,
}

impl Failing {
    fn test(&self) -> TestId {
        if let Kind::CaseOf(test) = self.kind { test } else { self.id }
    }
}

impl Memory {
    /// `clean` says that the command exited with status 0; `built`, that no compiler reported an error.
    pub(super) fn record(&mut self, select: &[String], now: &Results, clean: bool, built: bool) -> Changes {
        let known = self.selections.iter().position(|(other, _)| other == select);
        let mut baseline = known.and_then(|at| self.selections.remove(at)).map(|(_, it)| it).unwrap_or_default();
        let changes = baseline.advance(now, clean, built);
        self.selections.push_front((select.to_vec(), baseline));
        self.selections.truncate(SELECTIONS);
        if known.is_some() { changes } else { Changes::default() }
    }
}

impl Baseline {
    fn advance(&mut self, now: &Results, clean: bool, built: bool) -> Changes {
        let mut failing_now = HashSet::new();
        let failures = now.failures.iter().map(|it| Failing { name: it.name.clone(), id: it.id(), kind: it.kind });
        let mut failing: Vec<_> = failures.filter(|it| failing_now.insert(it.id)).collect();
        let failing_before: HashSet<_> = self.failing.iter().map(|it| it.id).collect();
        let new: Vec<_> = failing.iter().filter(|it| !failing_before.contains(&it.id)).collect();
        let gone: Vec<_> = self.failing.iter().filter(|it| !failing_now.contains(&it.id)).collect();

        let (tests_before, tests_now) = (tests(&self.failing), tests(&failing));
        let lost = tests_now.difference(&tests_before).count();
        let won = tests_before.difference(&tests_now).count();
        let all_named = now.failures.len() < NAMED_FAILURES && (now.counts.failed == 0 || !failing.is_empty());
        let ran = now.counts.passed > 0 || !tests_now.is_empty();
        let finished = ran && built && all_named && !now.stopped;
        let nothing_hidden = finished && new.iter().all(|it| it.kind != Kind::Suite);
        // Where passes go unnamed, only their number tells a mended test from one that was skipped, removed or not reached.
        let passes_rose = now.by_package || now.counts.passed.saturating_add(lost) >= self.passed.saturating_add(won);
        let passes_named = !now.passes.is_empty() && now.passes.len() >= now.counts.passed;
        let skips_rose = now.counts.skipped > self.skipped && self.whole;
        let inferred = nothing_hidden && passes_rose && !passes_named && !skips_rose;

        let is_fixed = |it: &Failing| match it.kind {
            _ if now.passes.contains(&it.test()) => true,
            Kind::Suite => nothing_hidden,
            Kind::CaseOf(test) if tests_now.contains(&test) => nothing_hidden,
            Kind::Test | Kind::CaseOf(_) => inferred,
        };
        let is_broken = |it: &Failing| {
            self.whole || self.passes.contains(&it.test()) || (it.kind == Kind::Suite && self.passed > 0)
        };
        let changes = Changes {
            fixed: gone.iter().filter(|it| is_fixed(it)).map(|it| it.name.clone()).collect(),
            broken: new.iter().filter(|it| is_broken(it)).map(|it| it.name.clone()).collect(),
        };

        let whole = finished && failing.iter().all(|it| it.kind != Kind::Suite);
        // A new failure may have ended the run without a word, as under `unittest -f`.
        let reached_all = clean || (whole && lost == 0 && !now.may_have_stopped);
        let unreached: HashSet<_> = gone.iter().filter(|it| !reached_all && !is_fixed(it)).map(|it| it.id).collect();
        if clean || whole {
            (self.passed, self.skipped) = (now.counts.passed, now.counts.skipped);
            self.passes.clone_from(&now.passes);
        } else {
            self.passed = now.counts.passed.max(self.passed.saturating_sub(lost));
            self.skipped = now.counts.skipped.max(self.skipped);
            if now.passes.len() > self.passes.len() {
                self.passes.clone_from(&now.passes);
            }
        }
        failing.extend(self.failing.drain(..).filter(|it| unreached.contains(&it.id)));
        self.whole = (self.whole || (whole && !(now.may_have_stopped && passes_named)))
            && all_named
            && failing.len() <= NAMED_FAILURES;
        failing.truncate(NAMED_FAILURES);
        self.failing = failing;
        changes
    }
}

fn tests(failing: &[Failing]) -> HashSet<TestId> {
    failing.iter().filter(|it| it.kind != Kind::Suite).map(Failing::test).collect()
}
