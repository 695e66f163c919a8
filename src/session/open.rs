//! Starting a session, or taking one up again from its journal.

use std::io;
use std::sync::Arc;

use camino::Utf8PathBuf;

use super::execute::Executor;
use super::ledger::Ledger;
use super::recorder::Recorder;
use super::serve::Session;
use crate::capture::Tracker;
use crate::claims::Claims;
use crate::command::{Commands, Memo};
use crate::history::Committer;
use crate::history::journal::Journal;
use crate::history::record::{Entry, Launch, Purpose, Record, Start};
use crate::host::prune::PruneGoal;
use crate::host::pruner::Pruner;
use crate::host::state::{LOG_SCHEME, StateFolder};
use crate::host::{stdio, unix_milliseconds};
use crate::jail::Jail;
use crate::policy::Policy;
use crate::search::Tree;
use crate::settings::commands::CommandSettings;
use crate::settings::rules::FileSettings;
use crate::types::failure::{Code, Failure};
use crate::types::limits::{MIB, NOTE_BYTES};
use crate::types::reply::{Reply, clipped};
use crate::types::session_name::SessionName;

pub struct Setup {
    pub jail: Jail,
    pub policy: Policy,
    pub commands: CommandSettings,
    pub index: bool,
    pub state: StateFolder,
    /// `None` leaves other sessions alone.
    pub state_cap_bytes: Option<u64>,
    pub name: Option<SessionName>,
    /// False when the front makes the ids itself, so they need not be remembered.
    pub ids_may_repeat: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("session {name} belongs to the workspace {workspace}; resume it there, or choose another name")]
    OtherWorkspace { name: SessionName, workspace: Utf8PathBuf },
    #[error("cannot open session {name}: {error}{}", advice(error))]
    Unusable { name: SessionName, error: io::Error },
}

fn advice(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            ". The state folder's disk is full, even after pruning. Free some space, or choose another with --state-dir"
        }
        _ => "",
    }
}

/// On a full disk no session could start, so pruning cannot wait for one, nor for the cap to be reached.
fn make_room(state: &StateFolder, may_prune: bool) {
    const NEEDED: u64 = MIB as u64;
    const TO_FREE: u64 = 64 * MIB as u64;
    if may_prune && state.free_bytes() < NEEDED {
        let _ = state.prune(PruneGoal::Free(TO_FREE));
    }
}

/// What a journal says of the processes before this one, beyond the ledger.
#[derive(Default)]
struct Past {
    last_start: Option<Start>,
    /// A command that was running when its shell died.
    unfinished: Option<Launch>,
    /// Whether the last command lived to have its changes recorded.
    changes_are_recorded: bool,
    /// A change whose hooks had not ended when its shell died, with its number.
    unanswered: Option<(Box<Entry>, u64)>,
    memos: Vec<serde_json::Value>,
}

impl Past {
    fn recall(&mut self, record: Record, offset: u64, ledger: &mut Ledger) {
        match record {
            Record::Start(start) => self.last_start = Some(*start),
            Record::Launch(launch) => {
                ledger.absorb_launch(&launch);
                (self.unfinished, self.changes_are_recorded) = (Some(*launch), false);
            }
            Record::Ran(ran) => {
                self.changes_are_recorded = true;
                ledger.absorb_ran(&ran);
                if let (Some(Purpose::Change(number)), Some(edit)) =
                    (ran.commits.first().map(|it| it.purpose.clone()), ran.edit)
                {
                    self.unanswered = Some((edit, number));
                }
            }
            Record::Entry(entry) => {
                if !entry.during_command {
                    (self.unfinished, self.unanswered) = (None, None);
                }
                ledger.recall(&entry, offset);
            }
            Record::Memo(memo) => self.memos.push(memo),
        }
    }
}

impl Session {
    pub fn open(setup: Setup) -> Result<Self, OpenError> {
        let Setup { jail, policy, commands, index, state, state_cap_bytes, name, ids_may_repeat } = setup;
        let (jail, is_unnamed) = (Arc::new(jail), name.is_none());
        let name = name.unwrap_or_else(SessionName::generate);
        let unusable = |error| OpenError::Unusable { name: name.clone(), error };
        let folder = state.session(&name);
        let mut executor = Executor {
            tree: Tree::new(jail.clone(), policy.files.clone(), index),
            commands: Commands::new(jail.clone(), policy.files.clone(), commands, state.location())
                .for_many_runs(index)
                .quoting_source(policy.allows_freely("read")),
            committer: Committer::new(jail.clone(), name.clone(), folder.clone()),
            claims: Claims::new(state.clone(), name.clone(), jail.location(), policy.rules.files.agent.clone()),
            rules: policy.files.clone(),
            session: name.clone(),
            tracker: Tracker::default(),
            notebook: state.notebook(jail.location()),
            known: Default::default(),
            jail,
            state,
            folder,
        };
        // Before the journal is locked: finishing a change adds to the journal of the session that made it.
        if let Err(failure) = executor.settle_unfinished_change() {
            stdio::tell(failure);
        }

        let (mut ledger, mut past) = (Ledger::new(ids_may_repeat), Past::default());
        make_room(&executor.state, state_cap_bytes.is_some());
        let file = executor.folder.lock().map_err(unusable)?;
        let journal =
            Journal::resume(&executor.folder, file, |offset, record| past.recall(record, offset, &mut ledger));
        let recorder =
            Recorder::new(journal.map_err(unusable)?, ledger, policy.rules.limits.output_bytes, !ids_may_repeat);
        let workspace = past.last_start.as_ref().and_then(|start| start.workspace.first());
        if let Some(workspace) = workspace.filter(|workspace| *workspace != executor.jail.location()) {
            return Err(OpenError::OtherWorkspace { name, workspace: workspace.clone() });
        }
        executor.claims.share_owners(&policy.rules.files).map_err(unusable)?;
        let memos: Result<Vec<Memo>, _> = past.memos.into_iter().map(serde_json::from_value).collect();
        executor.commands.recall(memos.map_err(|error| unusable(error.into()))?);

        let rules = &policy.rules;
        let has_new_rules = past
            .last_start
            .as_ref()
            .is_some_and(|last| last.rules.files != rules.files || last.rules.tools != rules.tools);
        let _pruner = state_cap_bytes.and_then(|cap| Pruner::start_if_due(&executor.state, cap));
        let (diff_pages, parser) = Default::default();
        let mut session = Self {
            name: name.clone(),
            policy,
            executor,
            recorder,
            has_new_rules,
            is_unnamed,
            replayed: None,
            diff_pages,
            parser,
            _pruner,
        };
        let rules_then = past.last_start.filter(|_| !past.changes_are_recorded).map(|start| start.rules.files);
        if let Some((edit, number)) = past.unanswered {
            session.answer_edit(*edit, number, past.unfinished.zip(rules_then)).map_err(unusable)?;
        } else if let Some(launch) = past.unfinished {
            session.record_interruption(launch, rules_then).map_err(unusable)?;
        }
        session.record_start().map_err(unusable)?;
        Ok(session)
    }

    /// An id runs once, even if its command did not get to its end. `rules_then` is `None` if what it changed is
    /// recorded already.
    fn record_interruption(&mut self, launch: Launch, rules_then: Option<FileSettings>) -> io::Result<()> {
        let (Launch { command, log, .. }, recorder) = (&launch, &mut self.recorder);
        let message = format!(
            "the shell died while `{command}` ran, so it may have done part of its work; {LOG_SCHEME}{log} has its \
             output so far. To run it again, send the call with a new id."
        );
        let mut failure = Failure::new(Code::Cancelled, message);
        if let Some(rules) = rules_then {
            match self.executor.record_interrupted(&launch, &rules, None, recorder) {
                Some(changes) => changes.add_to(&mut failure.reply),
                None => failure.reply.notes.push("What it changed, if anything, is not recorded.".to_owned()),
            }
        }
        let entry = recorder.entry_for(launch.request, Err(failure));
        let offset = recorder.journal.length();
        recorder.journal.append_entry(&entry)?;
        recorder.absorb(entry, Some(offset));
        Ok(())
    }

    /// The change stands, so its id gets the change's own answer. `hook` is one whose work is not recorded yet.
    fn answer_edit(&mut self, mut entry: Entry, number: u64, hook: Option<(Launch, FileSettings)>) -> io::Result<()> {
        let recorder = &mut self.recorder;
        let mut told = Reply::default().note("The shell died before its hooks had ended; `read` the files again.");
        let recorded =
            hook.and_then(|(launch, rules)| self.executor.record_interrupted(&launch, &rules, Some(number), recorder));
        recorded.into_iter().for_each(|changes| changes.add_to(&mut told));
        entry.event.note = clipped(&format!("{} {}", entry.event.note, told.notes.join(" ")), NOTE_BYTES);
        entry.awaits_hooks = false;
        let offset = recorder.journal.length();
        recorder.journal.append_entry(&entry)?;
        recorder.absorb(entry, Some(offset));
        Ok(())
    }

    fn record_start(&mut self) -> io::Result<()> {
        self.recorder.journal.append(&Record::Start(Box::new(Start {
            time_ms: unix_milliseconds(),
            program_version: env!("CARGO_PKG_VERSION").to_owned(),
            workspace: self.executor.jail.spellings().to_vec(),
            rules: self.policy.rules.clone(),
        })))?;
        self.recorder.record_memos(self.executor.commands.take_memos());
        Ok(())
    }
}
