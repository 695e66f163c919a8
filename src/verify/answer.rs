//! The verdict of `verify`, and its words.

use super::compare::SuiteRun;
use super::site::Premises;
use super::sorting::{Fate, Sorting};
use crate::command::Invocation;
use crate::settings::verify::VerifySettings;
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::DATA_ITEMS;
use crate::types::path::{RelPath, listed};
use crate::types::reply::{Reply, clipped, counted, first_few};
use crate::types::status::Status;
use crate::verdict::RunnerKind;

/// How many tests a sentence names.
const NAMES_SHOWN: usize = 5;

/// All that was found, once the gates have passed.
pub struct Verification<'a> {
    pub premises: &'a Premises<'a>,
    pub settings: &'a VerifySettings,
    pub test: &'a Invocation,
    pub sorting: &'a Sorting,
    /// The starting tests on the starting tree, and on the new source.
    pub start: &'a SuiteRun,
    pub proof: &'a SuiteRun,
    /// The tests as they are now.
    pub gate: &'a SuiteRun,
    /// Tests and set-up that the run on the new source changed, or did not build again.
    pub disturbed: Vec<RelPath>,
}

impl Verification<'_> {
    pub fn failed_gate(name: &str, run: SuiteRun) -> Reply {
        let mut reply = answer("failed", format!("the gate `{name}` does not pass.\n{}", run.reply.output));
        reply.notes = run.reply.notes;
        reply.data("gate", name)
    }

    /// For when the runs that a proof needs cannot be made.
    pub fn impossible(why: &str) -> Reply {
        answer("unproved", format!("the gates pass, but {why}")).data("reasons", [why])
    }

    /// For a failure of our own on the way, such as a full disk.
    pub fn hindered(failure: Failure) -> Result<Reply> {
        if failure.code == Code::Cancelled {
            return Err(failure);
        }
        Ok(Self::impossible(&format!("the starting tests could not be run: {}", failure.reply.output)))
    }

    pub fn reply(&self) -> Reply {
        let is_ignored = |name: &str| self.settings.ignores(name);
        let changes = self.visible(self.sorting.with(|it| matches!(it, Fate::LeftOut | Fate::PartlyLeftOut(_))));
        let missing = if self.names_tests() { self.start.missing_from(self.gate, is_ignored) } else { Vec::new() };
        let mut fixed: Vec<String> = self.start.failures().map(|test| test.name.clone()).collect();
        fixed.dedup();
        let reasons = self.reasons(&changes);
        let drop = self.coverage_drop();
        let limit = self.settings.max_coverage_drop.filter(|limit| drop.is_some_and(|drop| drop > limit.0));

        let mut reply = if let (Some(limit), Some(drop)) = (limit, drop) {
            let advice = "Add tests for the code that none runs now";
            answer("failed", format!("coverage fell by {drop} points, and may fall by {}. {advice}.", limit.0))
        } else if reasons.is_empty() {
            let passes = match self.proof.counts().passed {
                _ if !self.names_tests() => "the test command passes, with its tests and set-up unchanged".to_owned(),
                1 => "the 1 starting test passes on the new source".to_owned(),
                count => format!("the {count} starting tests pass on the new source"),
            };
            answer("proved", format!("the gates pass, and {passes}."))
        } else {
            let lines: String = reasons.iter().map(|reason| format!("\n- {reason}")).collect();
            answer("unproved", format!("the gates pass, but that does not show that the work is done.{lines}"))
        };
        let is_proved = limit.is_none() && reasons.is_empty();
        if !is_proved {
            fixed.clear();
        }
        self.add_findings(&mut reply.output, is_proved, &fixed, &changes, &missing);
        let lost = self.visible(self.sorting.with(|fate| *fate == Fate::Lost));
        let strays = self.visible(self.sorting.with(|fate| *fate == Fate::Stray));
        reply = reply.data("test_changes", first(&[changes, lost].concat())).data("missing", first(&missing));
        reply = reply.data("ignored_changes", first(&strays)).data("fixed", first(&fixed)).data("reasons", &reasons);
        drop.into_iter().fold(reply, |reply, drop| reply.data("coverage_drop", drop))
    }

    fn add_findings(
        &self,
        text: &mut String,
        is_proved: bool,
        fixed: &[String],
        changes: &[RelPath],
        missing: &[String],
    ) {
        if !fixed.is_empty() {
            *text += &format!("\nFixed: {}.", some_of(fixed));
        } else if is_proved && self.start.has_passed() {
            *text += "\nThey passed at the start too, so this shows only that nothing broke.";
        }
        if !missing.is_empty() {
            *text += &format!("\nStarting tests that the gate no longer runs: {}.", some_of(missing));
        }
        let names = listed(changes);
        if is_proved && !changes.is_empty() {
            *text += &format!("\nThe proof does not rest on these changes to tests and set-up: {names}.");
        } else if !changes.is_empty() {
            *text += &format!("\nChanges to tests and set-up, which were left out: {names}.");
        }
        if !self.proof.has_passed() {
            if !changes.is_empty() {
                *text += "\nThe pass rests on those. Make the source pass the tests as they were; \
                    or, if the task needs them changed, say so, for a person to review.";
            }
            *text += &format!("\nThe starting tests on the new source:\n{}", self.proof.reply.output);
        }
    }

    /// Why it is not proved. Empty if it is.
    fn reasons(&self, changes: &[RelPath]) -> Vec<String> {
        let mut reasons = Vec::from_iter(self.fault_in_runs(changes));
        let lost = self.sorting.with(|fate| *fate == Fate::Lost);
        if !lost.is_empty() {
            let why = "what they held at the start was not recorded, so they cannot be left out";
            let advice = "A new session would start from them as they are";
            reasons.push(format!("These changes may bear on the tests, and {why}: {}. {advice}.", self.show(lost)));
        }
        if !self.disturbed.is_empty() {
            let names = self.show(self.disturbed.clone());
            reasons.push(format!("The run on the new source did not keep the tests and set-up as they were: {names}."));
        }
        let dropped = self.sorting.with(|fate| matches!(fate, Fate::Stray | Fate::Rebuilt | Fate::MustBeRebuilt));
        if !self.proof.has_passed() && changes.is_empty() && !dropped.is_empty() {
            let advice = "If a command makes them, the user can name it in the test command's `needs`";
            reasons.push(format!("Ignored files from this session were left out: {}. {advice}.", self.show(dropped)));
        }
        if self.settings.max_coverage_drop.is_some() && self.coverage_drop().is_none() {
            let run = if self.gate.coverage().is_none() { "the gate's run" } else { "the starting tree's run" };
            reasons.push(format!("`max_coverage_drop` is set, but {run} gave no coverage to compare."));
        }
        reasons
    }

    fn fault_in_runs(&self, changes: &[RelPath]) -> Option<String> {
        let (start, proof) = (self.start, self.proof);
        if proof.reply.data.status == Some(Status::NoTests) && start.reply.data.status == Some(Status::NoTests) {
            return Some("The session began with no tests, so there are none to prove it by.".to_owned());
        } else if !proof.has_passed() {
            return Some("The starting tests, with their starting set-up, do not pass on the new source.".to_owned());
        }
        let (then, now) = (start.counts(), proof.counts());
        if !self.names_tests() {
            let has_fewer = now.total() < then.passed + then.skipped + then.failed.min(1) || now.skipped > then.skipped;
            return if !changes.is_empty() {
                Some("The test command names no tests, so it proves only work that changes no test or set-up.".into())
            } else {
                let is_short = has_fewer || (start.list.is_complete && now.total() < then.total());
                is_short.then(|| "Fewer tests run on the new source than ran at the start.".to_owned())
            };
        }
        let missing = start.missing_from(proof, |name| self.settings.ignores(name));
        if !missing.is_empty() {
            return Some(format!(
                "The new source skips starting tests, or keeps them from running: {}.",
                some_of(&missing)
            ));
        } else if !proof.is_whole() {
            return Some("The run on the new source did not name every test that it ran.".to_owned());
        } else if start.is_whole() {
            return None;
        }
        // The tests that did not load at the start are not known by name, so none may be skipped now.
        let unknown = "Not every test could be run at the start";
        if matches!(self.test.runner(), Some(RunnerKind::Cargo | RunnerKind::Nextest)) {
            let files = &self.sorting.module_changes;
            return (!files.is_empty()).then(|| format!("{unknown}, and {} may have dropped some.", listed(files)));
        }
        let skipped = now.skipped.saturating_sub(then.skipped);
        (skipped > 0).then(|| format!("{unknown}, and {} may be newly skipped.", counted(skipped, "test")))
    }

    fn names_tests(&self) -> bool {
        let has_names = |run: &SuiteRun| run.list.is_complete && run.counts().passed > 0;
        self.test.is_sure_to_name_tests() || has_names(self.start) || has_names(self.proof)
    }

    fn coverage_drop(&self) -> Option<f64> {
        let drop = self.start.coverage()? - self.gate.coverage()?;
        Some((drop * 100.0).round() / 100.0)
    }

    fn visible(&self, mut paths: Vec<RelPath>) -> Vec<RelPath> {
        paths.retain(|path| self.premises.rules.hiding_rule(path, false).is_none());
        paths
    }

    fn show(&self, paths: Vec<RelPath>) -> String {
        let visible = self.visible(paths);
        if visible.is_empty() { "a hidden file".to_owned() } else { listed(&visible) }
    }
}

fn answer(proof: &str, text: String) -> Reply {
    let none: [&str; 0] = [];
    Reply::new(format!("{proof}: {text}")).data("proof", proof).data("test_changes", none).data("missing", none)
}

pub(super) fn first<T>(items: &[T]) -> &[T] {
    &items[..items.len().min(DATA_ITEMS)]
}

pub(super) fn some_of(names: &[String]) -> String {
    first_few(names, NAMES_SHOWN, |name| clipped(name, 120))
}
