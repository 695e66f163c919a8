//! The results that need not be found again. They last as long as the process, whose commands cannot change.

use std::collections::HashMap;

use super::compare::SuiteRun;
use super::inspection::Inspection;
use crate::host::unix_milliseconds;
use crate::types::path::RelPath;

/// File times come from a coarser clock than ours.
const CLOCK_LAG_MS: u64 = 10;

#[derive(Default)]
pub struct KnownRuns {
    pub has_census: bool,
    pub start: Option<StartingRun>,
    /// How long the commands of the present `verify` or `grade` have run.
    pub command_ms: u64,
    /// For each command whose last run passed and changed nothing, the session's revision then and the time.
    passes: HashMap<String, (u64, u64)>,
}

/// The starting tests on the starting tree.
#[derive(Clone)]
pub struct StartingRun {
    /// Of its commands. A detected one may change as tests are added.
    pub words: Vec<String>,
    pub run: SuiteRun,
    /// Tests and set-up that these tests write themselves.
    pub rewritten: Vec<RelPath>,
}

impl KnownRuns {
    pub fn count_time(&mut self, run: &SuiteRun) {
        self.command_ms += run.reply.data.duration_ms().unwrap_or(0);
    }

    pub fn note(&mut self, name: &str, has_passed: bool, revision: u64) {
        if has_passed {
            self.passes.insert(name.to_owned(), (revision, unix_milliseconds()));
        } else {
            self.passes.remove(name);
        }
    }

    /// Whether the command has passed, and the session has changed nothing since it began.
    pub fn has_passed_at(&self, name: &str, revision: u64) -> bool {
        self.passes.get(name).is_some_and(|(then, _)| *then == revision)
    }

    /// The same, and nobody else has changed anything either.
    pub fn has_passed(&self, name: &str, revision: u64, seen: &Inspection) -> bool {
        let is_current =
            |&(then, time): &(u64, u64)| then == revision && seen.found.last_change_ms + CLOCK_LAG_MS < time;
        self.passes.get(name).is_some_and(is_current)
    }
}
