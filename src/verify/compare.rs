//! Weighs a run of the tests against the starting tree's.

use std::collections::{BTreeMap, BTreeSet};

use crate::types::failure::{Code, Result};
use crate::types::percent::Percent;
use crate::types::reply::Reply;
use crate::types::status::{Counts, Status};
use crate::verdict::{NamedTest, TestList, TestOutcome};

/// One run of the test command, or of a command that it needs and that failed.
#[derive(Clone, Default)]
pub struct SuiteRun {
    pub reply: Reply,
    pub list: TestList,
}

impl SuiteRun {
    /// A timeout and the like is a run that did not pass. Only a cancel is an error.
    pub fn new(result: Result<Reply>, list: Option<TestList>) -> Result<Self> {
        let reply = match result {
            Ok(reply) => reply,
            Err(failure) if failure.code == Code::Cancelled => return Err(failure),
            Err(failure) => *failure.reply,
        };
        Ok(Self { reply, list: list.unwrap_or_default() })
    }

    pub fn has_passed(&self) -> bool {
        self.reply.data.status == Some(Status::Passed)
    }

    pub(super) fn counts(&self) -> Counts {
        self.reply.data.counts.unwrap_or_default()
    }

    /// Whether every test was loaded and named.
    pub(super) fn is_whole(&self) -> bool {
        self.list.is_complete && !self.list.tests.iter().any(|test| test.is_suite)
    }

    pub(super) fn coverage(&self) -> Option<f64> {
        self.reply.data.coverage.map(Percent::points)
    }

    /// How many tests of each name passed, and how many failed. Ignored tests are listed as skipped.
    fn tally(&self) -> BTreeMap<(&str, &str), (usize, usize)> {
        let mut tally: BTreeMap<_, (usize, usize)> = BTreeMap::new();
        for test in self.list.tests.iter().filter(|test| !test.is_suite) {
            let (passed, failed) = tally.entry(test.key()).or_default();
            match test.outcome {
                TestOutcome::Passed => *passed += 1,
                // One test may fail twice: in several cases, or in its body and its teardown.
                TestOutcome::Failed | TestOutcome::Error => *failed = 1,
                TestOutcome::Skipped => {}
            }
        }
        tally
    }

    /// The tests of this, the starting run, that `later` left out or newly skipped.
    pub(super) fn missing_from(&self, later: &Self, is_ignored: impl Fn(&str) -> bool) -> Vec<String> {
        let now = later.tally();
        let has_failed: BTreeSet<_> = self.failures().map(NamedTest::key).collect();
        let is_missing = |(key, (passed, failed)): &((&str, &str), (usize, usize))| {
            // With pytest, whose names are unique, a failed teardown comes on top of a pass.
            let wanted =
                if has_failed.contains(key) && key.1.contains("::") { *passed.max(failed) } else { passed + failed };
            now.get(key).map_or(0, |(passed, failed)| passed + failed) < wanted && !is_ignored(key.1)
        };
        let mut missing: Vec<_> =
            self.tally().into_iter().filter(is_missing).map(|(key, _)| key.1.to_owned()).collect();
        // Node counts a file that ends before its first test as one test that passed.
        let unloaded = self.list.tests.iter().filter(|test| test.is_suite);
        missing.extend(unloaded.filter(|file| now.contains_key(&file.key())).map(|file| file.name.clone()));
        missing
    }

    pub(super) fn failures(&self) -> impl Iterator<Item = &NamedTest> {
        self.list.tests.iter().filter(|test| matches!(test.outcome, TestOutcome::Failed | TestOutcome::Error))
    }
}
