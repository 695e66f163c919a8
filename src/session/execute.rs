//! The one place where a request commits a change or runs a command. Each effect needs its permit.

use std::sync::Arc;
use std::time::Duration;

use super::decide::Permitted;
use super::recorder::{Recorder, Served};
use crate::action::{Answer, Inquiry};
use crate::capture::{Tracker, announce};
use crate::command::Commands;
use crate::history::record::{Entry, Purpose};
use crate::history::seen::SeenPart;
use crate::history::{Committer, recover};
use crate::host::is_same_folder;
use crate::host::lock::WorkspaceLock;
use crate::host::state::{SessionFolder, StateFolder};
use crate::jail::Jail;
use crate::policy::{FileRules, Permit};
use crate::search::Tree;
use crate::types::cancel::{Cancel, Never};
use crate::types::change::{ChangeSet, Reversal};
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::DATA_ITEMS;
use crate::types::path::RelPath;
use crate::types::reply::Reply;
use crate::types::request::Request;
use crate::types::session_name::SessionName;
use crate::verify::KnownRuns;

pub struct Executor {
    pub jail: Arc<Jail>,
    pub rules: Arc<FileRules>,
    pub session: SessionName,
    pub tracker: Tracker,
    pub tree: Tree,
    pub commands: Commands,
    pub committer: Committer,
    pub state: StateFolder,
    pub folder: SessionFolder,
    pub known: KnownRuns,
}

/// The request that an effect belongs to.
pub struct RequestScope<'a> {
    pub request: &'a Request,
    pub recorder: &'a mut Recorder,
    /// Held since before the change was planned.
    pub lock: Option<WorkspaceLock>,
    /// What is left of the session's time.
    pub time_left: Option<Duration>,
    pub cancel: &'a dyn Cancel,
}

pub enum Executed {
    /// A change and its entry are recorded together.
    Committed(Box<Served>),
    Ran(Reply),
    Answered(Answer),
    /// The request can now be decided again, and go on to its next effect.
    DecideAgain,
}

impl Executor {
    pub fn execute(&mut self, permitted: Permitted, mut scope: RequestScope) -> Result<Executed> {
        let executed = match permitted {
            Permitted::Change(permit, reply, seen) => self.commit(permit, reply, seen, &mut scope),
            Permitted::Commands(permits) => self.run_in_order(permits, &mut scope).map(Executed::Ran),
            Permitted::Verify(permits) => self.verify(permits, &mut scope).map(Executed::Ran),
            Permitted::Probe(permit) => {
                self.commands.probe(permit);
                Ok(Executed::DecideAgain)
            }
            Permitted::Inquiry(permit) => {
                let access = self.commands.read_only_access(self.state.location(), &self.tree);
                access.and_then(|access| Inquiry::answer(permit, &access, scope.cancel)).map(Executed::Answered)
            }
        };
        scope.recorder.record_memos(self.commands.take_memos());
        executed
    }

    /// Waits until no other shell is changing the workspace, and first settles what a crashed one left.
    pub fn lock_workspace(&self, cancel: &dyn Cancel) -> Result<WorkspaceLock> {
        let lock = self.state.lock_workspace(self.jail.location(), cancel)?;
        recover(&self.jail, &self.state, &lock)?;
        Ok(lock)
    }

    /// Edits reach the workspace through its handle, and commands by its name, so the two must be one folder.
    pub fn check_workspace(&self) -> Result<()> {
        let handle = self.jail.stat(&RelPath::root()).ok().flatten();
        if handle.is_some_and(|root| is_same_folder(self.jail.location(), (root.device, root.inode))) {
            return Ok(());
        }
        let message = format!(
            "the workspace {} has been moved, removed or replaced since this shell started, so the shell cannot go on. \
             Ask the user to put it back, or to start the shell again.",
            self.jail.location()
        );
        Err(Failure::new(Code::Stale, message))
    }

    /// Finishes or rolls back a change that was cut short, if there is one.
    pub fn settle_unfinished_change(&self) -> Result<()> {
        if self.state.has_intent(self.jail.location()) { self.lock_workspace(&Never).map(drop) } else { Ok(()) }
    }

    fn commit(
        &mut self,
        permit: Permit<ChangeSet>,
        mut reply: Reply,
        seen: Vec<SeenPart>,
        scope: &mut RequestScope,
    ) -> Result<Executed> {
        let lock = scope.lock.take().ok_or_else(|| Failure::new(Code::Internal, "this tool may not change files"))?;
        scope.cancel.check()?;
        let (change, recorder) = (permit.effect(), &mut *scope.recorder);
        if change.steps.iter().any(|step| matches!(step.path.name(), ".gitignore" | ".ignore")) {
            self.commands.note_scope(&self.tree);
            recorder.record_memos(self.commands.take_memos());
        }

        let files = change.steps.iter().filter(|step| step.has_content()).map(|step| &step.path);
        reply = reply.data("files", files.take(DATA_ITEMS).collect::<Vec<_>>());
        let purpose = match &change.reversal {
            None => Purpose::Change(recorder.ledger.changes.next_number()),
            Some(Reversal::Undo(scope)) => Purpose::Undo(scope.clone()),
            Some(Reversal::Redo) => Purpose::Redo,
        };
        if let Purpose::Change(number) = purpose {
            reply.notes.insert(0, format!("This is change {number}."));
            reply = reply.data("change", number);
        }

        let mut entry = Entry { seen, ..recorder.entry_for(scope.request.clone(), Ok(reply)) };
        let offset = recorder.journal.length();
        self.committer.commit(permit, purpose, &lock, &mut recorder.journal, &mut entry)?;
        announce(
            &self.state,
            self.jail.location(),
            &self.session,
            entry.commit.iter().flat_map(|commit| &commit.steps),
        );
        Ok(Executed::Committed(Box::new(recorder.absorb(entry, Some(offset)))))
    }
}
