//! The one place where a request commits a change or runs a command. Each effect needs its permit.

use std::sync::Arc;
use std::time::Duration;

use super::decide::Permitted;
use super::overtake::Overtaking;
use super::recorder::{Recorder, Served};
use crate::action::{Answer, Inquiry};
use crate::capture::{Tracker, announce, running_beside};
use crate::claims::{ClaimRequest, Claims};
use crate::command::{Commands, Hook, ImportProbe};
use crate::history::record::{Entry, Purpose};
use crate::history::seen::SeenPart;
use crate::history::{Committer, recover};
use crate::host::lock::WorkspaceLock;
use crate::host::notebook::NotebookFolder;
use crate::host::state::{SessionFolder, StateFolder};
use crate::jail::Jail;
use crate::policy::{FileRules, Permit};
use crate::search::Tree;
use crate::types::cancel::{Cancel, Never};
use crate::types::change::{ChangeSet, Reversal};
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::DATA_ITEMS;
use crate::types::reply::Reply;
use crate::types::request::Request;
use crate::types::session_name::SessionName;
use crate::verify::KnownRuns;
use crate::workbench::NotebookChange;

pub struct Executor {
    pub jail: Arc<Jail>,
    pub rules: Arc<FileRules>,
    pub session: SessionName,
    pub tracker: Tracker,
    pub tree: Tree,
    pub commands: Commands,
    pub claims: Claims,
    pub committer: Committer,
    pub state: StateFolder,
    pub folder: SessionFolder,
    pub notebook: NotebookFolder,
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
    pub overtaking: Option<Overtaking<'a>>,
}

/// A numbered change that is made, and whose hooks are yet to run.
pub struct Edited {
    pub number: u64,
    pub hooks: Vec<Hook>,
    pub reply: Reply,
}

pub enum Executed {
    /// A change and its entry are recorded together.
    Committed(Box<Served>),
    Edited(Edited),
    Ran(Reply),
    Answered(Answer),
    /// The request can now be decided again, and go on to its next effect.
    DecideAgain,
}

impl Executor {
    pub fn execute(&mut self, permitted: Permitted, mut scope: RequestScope) -> Result<Executed> {
        let executed = match permitted {
            Permitted::Change(permit, reply, seen) => self.commit(permit, reply, seen, &mut scope),
            Permitted::Verify(permits) => self.verify(permits, &mut scope).map(Executed::Ran),
            Permitted::Grade(permits, names) => self.grade(permits, &names, &mut scope).map(Executed::Ran),
            Permitted::Commands(permits) => self.run_commands(permits, &mut scope),
            Permitted::Claim(permit) => self.claim(permit, &scope).map(Executed::Ran),
            Permitted::Notebook(permit) => NotebookChange::apply(permit).map(Executed::Ran),
            Permitted::Probe(permit) => {
                self.probe(permit);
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

    pub(super) fn probe(&mut self, permit: Permit<ImportProbe>) {
        self.commands.probe(permit);
    }

    fn claim(&mut self, permit: Permit<ClaimRequest>, scope: &RequestScope) -> Result<Reply> {
        let lock = scope.lock.as_ref().ok_or_else(|| Failure::new(Code::Internal, "a claim needs the lock"))?;
        let is_claim = !permit.effect().release;
        let reply = self.claims.apply(permit, lock)?;
        let running = is_claim.then(|| running_beside(&self.state, self.jail.location(), &self.session)).flatten();
        Ok(reply.notes(running.map(|session| {
            format!("Session {session} is running a command that began before this claim, and may still write there.")
        })))
    }

    /// Waits until no other shell is changing the workspace, and first settles what a crashed one left.
    pub fn lock_workspace(&self, cancel: &dyn Cancel) -> Result<WorkspaceLock> {
        let lock = self.state.lock_workspace(self.jail.location(), cancel)?;
        recover(&self.jail, &self.state, &lock)?;
        Ok(lock)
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

        let edited = match purpose {
            Purpose::Change(number) => Some((number, self.hooks_after(change.steps.iter()))),
            _ => None,
        };
        let edited = edited.filter(|(_, hooks)| !hooks.is_empty());
        let edited = edited.map(|(number, hooks)| Edited { number, hooks, reply: reply.clone() });
        let mut entry =
            Entry { seen, awaits_hooks: edited.is_some(), ..recorder.entry_for(scope.request.clone(), Ok(reply)) };
        let offset = recorder.journal.length();
        self.committer.commit(permit, purpose, &lock, &mut recorder.journal, &mut entry)?;
        announce(
            &self.state,
            self.jail.location(),
            &self.session,
            entry.commit.iter().flat_map(|commit| &commit.steps),
        );
        if let Some(edited) = edited {
            recorder.absorb_edit(entry);
            return Ok(Executed::Edited(edited));
        }
        Ok(Executed::Committed(Box::new(recorder.absorb(entry, Some(offset)))))
    }
}
