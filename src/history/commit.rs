//! The one routine that changes the workspace.

use std::collections::HashMap;
use std::sync::Arc;

use super::journal::Journal;
use super::observe::observe;
use super::record::{Commit, Entry, FORMAT_VERSION, Intent, Purpose};
use super::stage::RemovedAt;
use super::store::Store;
use super::transaction::{StepError, Transaction};
use crate::host::lock::WorkspaceLock;
use crate::host::state::SessionFolder;
use crate::jail::Jail;
use crate::policy::Permit;
use crate::types::change::{ChangeSet, Node};
use crate::types::digest::Digest;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::session_name::SessionName;
use crate::types::token::random_token;

pub struct Committer {
    pub store: Store,
    jail: Arc<Jail>,
    session: SessionName,
    removed: RemovedAt,
}

impl Committer {
    pub fn new(jail: Arc<Jail>, session: SessionName, folder: SessionFolder) -> Self {
        Self { store: Store::new(folder), jail, session, removed: RemovedAt::new() }
    }

    /// Makes the change and records `entry` with it, or does neither.
    pub fn commit(
        &mut self,
        permit: Permit<ChangeSet>,
        purpose: Purpose,
        lock: &WorkspaceLock,
        journal: &mut Journal,
        entry: &mut Entry,
    ) -> Result<()> {
        let ChangeSet { steps, contents, .. } = permit.into_effect();
        let commit = Commit { token: random_token::<8>(), purpose, steps };
        entry.commit = Some(commit.clone());
        self.store_contents(&commit, &contents)?;
        self.note_removals(&commit);
        let transaction = Transaction { jail: &self.jail, store: &self.store, commit: &commit };
        transaction.check_folders()?;
        let taken_back = match self.prepare(&transaction, lock, journal.length(), entry) {
            Err(failure) => Some((failure, transaction.remove_staged())),
            Ok(()) => {
                finish(&transaction, journal, entry).err().map(|failure| (failure, transaction.roll_back().map(drop)))
            }
        };
        if let Some((failure, Err(error))) = &taken_back {
            let outcome = format!("Rolling back failed too ({error}); it is tried again before the next change.");
            return Err(Failure::new(failure.code, format!("{failure} {outcome}")));
        }
        // If this fails, the next lock holder finds nothing left to do, and clears the intent.
        let _ = lock.clear();
        taken_back
            .map_or(Ok(()), |(failure, _)| Err(Failure::new(failure.code, format!("{failure} Nothing was changed."))))
    }

    /// Everything short of touching a path of the user's.
    fn prepare(
        &self,
        transaction: &Transaction,
        lock: &WorkspaceLock,
        journal_length: u64,
        entry: &mut Entry,
    ) -> Result<()> {
        let intent = Intent { version: FORMAT_VERSION, session: self.session.clone(), journal_length, entry: &*entry };
        lock.declare(&serde_json::to_vec(&intent).map_err(|error| unrecorded(error.into()))?).map_err(unrecorded)?;

        let (mut staged, modes) = transaction.stage_all(&self.removed)?;
        self.store.sync().map_err(|error| Failure::io("sync the state folder", error))?;
        staged.sync()?;
        for (step, mode) in entry.commit.iter_mut().flat_map(|commit| &mut commit.steps).zip(modes) {
            if let (Node::File(file), Some(mode)) = (&mut step.after, mode) {
                file.mode = mode;
            }
        }
        lock.mark_swapping().map_err(unrecorded)?;
        // Editors and other programs take no lock, so look again at the last moment.
        for step in &transaction.commit.steps {
            let now = observe(&self.jail, &step.path)
                .map_err(|error| Failure::io(format_args!("read {}", step.path), error))?;
            if !now.same_state(&step.before) {
                return Err(changed_meanwhile(&step.path));
            }
        }
        Ok(())
    }

    /// Stores both sides of every step: the old for undo and roll-back, the new for staging and `diff`.
    fn store_contents(&mut self, commit: &Commit, contents: &HashMap<Digest, Vec<u8>>) -> Result<()> {
        let old = commit.steps.iter().filter_map(|step| Some((&step.path, step.before.file()?)));
        let new = commit.steps.iter().filter_map(|step| Some((&step.path, step.after.file()?)));
        for (path, content) in old.chain(new) {
            if self.store.has(content) {
                continue;
            }
            let added = match contents.get(&content.digest) {
                Some(bytes) => self.store.add(content, bytes.as_slice()),
                None => self.jail.file(path).and_then(|(file, _)| self.store.add(content, file)),
            };
            if !added.map_err(|error| Failure::io(format_args!("keep a copy of {path} in the state folder"), error))? {
                return Err(changed_meanwhile(path));
            }
        }
        self.store.start_sync();
        Ok(())
    }

    fn note_removals(&mut self, commit: &Commit) {
        for step in commit.steps.iter().filter(|step| step.before.file().is_some() && step.after.file().is_none()) {
            if let Ok(Some(stat)) = self.jail.stat(&step.path) {
                self.removed.insert(step.path.clone(), stat.modified.0);
            }
        }
    }
}

impl From<StepError> for Failure {
    fn from(StepError { path, error }: StepError) -> Self {
        Failure::io(format_args!("change {path}"), error)
    }
}

fn finish(transaction: &Transaction, journal: &mut Journal, entry: &Entry) -> Result<()> {
    transaction.swap_in(|| journal.append_durably(entry).map_err(unrecorded))
}

fn unrecorded(error: std::io::Error) -> Failure {
    Failure::io("record the change in the state folder", error)
}

fn changed_meanwhile(path: &RelPath) -> Failure {
    Failure::new(
        Code::Stale,
        format!("another program changed {path} just now. Read it again, then repeat the change."),
    )
}
