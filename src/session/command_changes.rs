//! Tells a model what the commands of one request changed.

use std::collections::BTreeSet;

use camino::Utf8Path;

use crate::capture::CapturedChanges;
use crate::syntax::Language;
use crate::types::caches::is_cache;
use crate::types::failure::Failure;
use crate::types::limits::DATA_ITEMS;
use crate::types::path::{RelPath, listed};
use crate::types::reply::Reply;

/// The detail that a result has if someone else changed files while its command ran.
pub const CHANGED_MEANWHILE: &str = "changed_meanwhile";

/// The detail that a test run has if source code changed while it ran. That may be a person's save, and then the
/// tests did not see it.
pub const CODE_CHANGED: &str = "code_changed";

#[derive(Default)]
pub struct CommandChanges {
    has_run: bool,
    has_company: bool,
    has_changed_code: bool,
    notes: Vec<String>,
    files: BTreeSet<RelPath>,
    uncovered: Vec<RelPath>,
    set_aside: Vec<RelPath>,
    last_number: Option<u64>,
    /// The change that a hook's work is part of.
    pub joins: Option<u64>,
}

impl CommandChanges {
    pub fn joining(number: u64) -> Self {
        Self { joins: Some(number), ..Self::default() }
    }

    pub fn note_run(&mut self) {
        self.has_run = true;
    }

    pub fn note_failure(&mut self, failure: &Failure) {
        self.notes.push(format!("What the command changed may not be recorded, so do not count on `undo`: {failure}"));
    }

    /// `number` is that of the change that it made, if it made one.
    pub fn add(&mut self, captured: &CapturedChanges, number: Option<u64>, keep_folder: &Utf8Path) {
        self.has_run = true;
        self.files.extend(captured.files().cloned());
        self.has_company |= !captured.by_others.iter().all(is_cache);
        let is_code = |path: &RelPath| !is_cache(path) && Language::of(path).is_some_and(Language::is_code);
        self.has_changed_code |= captured.steps.iter().any(|step| step.has_content() && is_code(&step.path));
        self.uncovered.extend(captured.uncovered.iter().cloned());
        self.last_number = number.or(self.last_number);

        let is_named = |path: &RelPath| !is_cache(path) && (number.is_none() || !captured.undated.contains(path));
        let recorded = captured.steps.iter().filter(|step| is_named(&step.path));
        let (files, folders): (Vec<_>, Vec<_>) = recorded.partition(|step| step.has_content());
        let named = if files.is_empty() { folders } else { files };
        let names = listed(named.iter().map(|step| &step.path));
        match number {
            Some(number) if self.joins.is_some() => {
                self.notes.push(format!("Its work on {names} is part of change {number}."))
            }
            Some(number) => self.notes.push(format!("This is change {number}: the command changed {names}.")),
            None if !named.is_empty() => self.notes.push(format!("As a side effect, the command changed {names}.")),
            None => {}
        }
        if let Some(session) = captured.running_beside.as_ref().filter(|_| !named.is_empty()) {
            self.notes
                .push(format!("Session {session} is running a command here too, so some of that may be its work."));
        }

        let left: Vec<_> = captured.left.iter().filter(|path| !is_cache(path)).collect();
        if !left.is_empty() {
            let why = match &captured.running_beside {
                Some(session) => format!("more likely the work of session {session}, which is running a command here"),
                None => "changed after the shell died".to_owned(),
            };
            self.notes.push(format!("Not counted as the command's work, being {why}: {}.", listed(left)));
        }

        let aside = &captured.set_aside;
        for (paths, why) in [
            (&aside.protected, "a `protect` rule matches"),
            (&aside.out_of_scope, "outside the write scope"),
            (&aside.reserved, "claimed or owned by another agent"),
        ] {
            if !paths.is_empty() {
                let names = listed(paths);
                self.notes
                    .push(format!("Set aside in {keep_folder}, since a command may not leave them: {names} ({why})."));
                self.set_aside.extend(paths.iter().cloned());
            }
        }
        let uncovered: Vec<_> = captured.uncovered.iter().filter(|path| !is_cache(path)).collect();
        if !uncovered.is_empty() {
            let names = listed(uncovered);
            let why = Vec::from_iter(captured.causes.iter().copied()).join("; or ");
            self.notes.push(format!("The command changed {names}, but `diff` and `undo` do not cover that: {why}."));
        }
    }

    pub fn add_to(self, reply: &mut Reply) {
        reply.notes.splice(0..0, self.notes);
        if !self.has_run {
            return;
        }
        if self.has_company {
            reply.data.add_detail(CHANGED_MEANWHILE, true);
        }
        if self.has_changed_code && reply.data.counts.is_some() {
            reply.data.add_detail(CODE_CHANGED, true);
        }
        // If the list must be cut, it loses the least telling paths.
        let mut files = Vec::from_iter(self.files);
        files.sort_by_key(is_cache);
        if files.len() > DATA_ITEMS {
            reply.data.add_detail("changed_count", files.len());
        }
        for (key, mut paths) in [("changed", files), ("uncovered", self.uncovered), ("set_aside", self.set_aside)] {
            paths.truncate(DATA_ITEMS);
            if key == "changed" || !paths.is_empty() {
                reply.data.add_detail(key, paths);
            }
        }
        if let Some(number) = self.last_number {
            reply.data.add_detail("change", number);
        }
    }
}
