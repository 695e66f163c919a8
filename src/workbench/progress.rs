//! How far a session has come: its plan, its last verdict, and the instructions that it was told of.

use std::collections::HashSet;

use crate::history::record::{Commit, Entry};
use crate::search::Tree;
use crate::settings::commands::{CommandSettings, TEST};
use crate::settings::rules::Rules;
use crate::types::caches::is_cache;
use crate::types::digest::Digest;
use crate::types::path::RelPath;
use crate::types::status::{Counts, Status};
use crate::types::workbench::{PlanStep, StepStatus, Tested};

/// All of it follows from the journal.
#[derive(Default)]
pub struct Progress {
    pub steps: Vec<PlanStep>,
    /// When the steps last changed.
    pub planned_ms: u64,
    pub named: HashSet<String>,
    pub questioned: HashSet<String>,
    last_run: Option<LastRun>,
    /// What the session has changed since that run. This covers ignored files, which `files_state` leaves out.
    changed_since: HashSet<RelPath>,
}

struct LastRun {
    status: Status,
    counts: Counts,
    tested: Tested,
}

impl Progress {
    pub fn absorb(&mut self, entry: &Entry) {
        let data = &entry.event.data;
        if let Some(steps) = data.workbench.steps.as_ref().filter(|steps| **steps != self.steps) {
            (self.steps, self.planned_ms) = (steps.clone(), entry.time_ms);
        }
        self.named.extend(data.workbench.context_named.iter().cloned());
        self.questioned.extend(data.workbench.context_questioned.iter().cloned());
        entry.commit.iter().for_each(|commit| self.absorb_commit(commit));
        if let (Some(tested), Some(status)) = (data.workbench.tested, data.status) {
            // A few passing tests say nothing new after a run of all of them on the same files.
            let adds_nothing = |last: &LastRun| last.tested == Tested { all: true, ..tested };
            if tested.all || status == Status::Failed || !self.last_run.as_ref().is_some_and(adds_nothing) {
                self.last_run = Some(LastRun { status, counts: data.counts.unwrap_or_default(), tested });
                self.changed_since.clear();
            }
        }
    }

    pub fn absorb_commit(&mut self, commit: &Commit) {
        if self.last_run.is_some() {
            let files = commit.steps.iter().filter(|step| step.has_content());
            self.changed_since.extend(files.map(|step| step.path.clone()));
        }
    }

    /// Whether all tests have passed on the files as they are now, and a sentence that says so or why not.
    pub fn verdict(
        &self,
        rules: &Rules,
        commands: &CommandSettings,
        files_now: impl FnOnce() -> Digest,
    ) -> (bool, String) {
        let Some(LastRun { status, counts, tested }) = &self.last_run else {
            return (false, "Not verified: the tests have not run.".to_owned());
        };
        let mut result = match status {
            Status::NoTests => "found no tests".to_owned(),
            status => status.to_string(),
        };
        if counts.total() > 0 {
            result += &format!(" ({} passed, {} failed)", counts.passed, counts.failed);
        }
        let is_changed = self.changed_since.iter().any(|path| bears_on_tests(path, rules));
        let is_current = !is_changed && tested.files == Some(files_now());
        let doubt = match (is_current, tested.all, status) {
            _ if tested.command != Some(test_command_state(commands)) => ", with another test command",
            (true, true, Status::Passed) => {
                return (true, format!("Verified: the tests {result}, and no file has changed since."));
            }
            _ if tested.files.is_none() => ", but files changed while it ran",
            (false, ..) => ", and files have changed since",
            (true, false, _) => ", and ran only selected tests",
            (true, true, _) => "",
        };
        (false, format!("Not verified: the last test run {result}{doubt}."))
    }
}

/// Differs after anyone has changed, added or removed a file that is not ignored.
pub fn files_state(tree: &Tree, rules: &Rules) -> Digest {
    let inventory = tree.inventory();
    let entries = inventory.entries().filter(|entry| bears_on_tests(entry.path, rules));
    let mut stamps: Vec<_> = entries.filter_map(|entry| Some((entry.path, entry.stamp?))).collect();
    stamps.sort_unstable_by_key(|(path, _)| *path);
    Digest::of_json(&stamps)
}

/// Differs if the test command, or one that it needs, is set to run other words, in another folder or with other
/// variables.
pub fn test_command_state(commands: &CommandSettings) -> Digest {
    let test = [TEST.to_owned()];
    let chain = commands.needed_before(&test).into_iter().map(|name| &commands.commands[name]);
    Digest::of_json(&Vec::from_iter(chain.map(|it| (&it.argv, &it.cwd, &it.env, &it.pass_env, &it.junit))))
}

/// Saving a fact must not spoil a verdict.
fn bears_on_tests(path: &RelPath, rules: &Rules) -> bool {
    let is_in_memory = rules.memory.folder.as_ref().is_some_and(|folder| path.parent().as_ref() == Some(&folder.0));
    !(is_cache(path) || (is_in_memory && path.name().ends_with(".md")))
}

/// A line for each step.
pub fn checklist(steps: &[PlanStep]) -> String {
    let line = |PlanStep { step, status }: &PlanStep| match status {
        StepStatus::Pending => format!("- [ ] {step}\n"),
        StepStatus::InProgress => format!("- [>] {step}\n"),
        StepStatus::Completed => format!("- [x] {step}\n"),
    };
    steps.iter().map(line).collect()
}
