//! Starting a session, or taking one up again from its journal.

use std::sync::Arc;

use camino::Utf8PathBuf;

use super::Session;
use super::ledger::Ledger;
use crate::command::Commands;
use crate::history::journal::Journal;
use crate::history::record::{Launch, Record, Start};
use crate::history::{Committer, recover};
use crate::host::state::{SessionName, StateFolder};
use crate::host::{stdio, unix_milliseconds};
use crate::jail::Jail;
use crate::policy::Policy;
use crate::search::Tree;
use crate::settings::commands::CommandSettings;
use crate::types::cancel::Never;
use crate::types::failure::{Code, Failure};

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
    #[error("cannot open session {name}: {error}")]
    Unusable { name: SessionName, error: std::io::Error },
}

impl Session {
    pub fn open(setup: Setup) -> Result<Self, OpenError> {
        let Setup { jail, policy, commands, index, state, state_cap_bytes, name, ids_may_repeat } = setup;
        let jail = Arc::new(jail);
        // Before the journal is claimed: finishing a change adds to the journal of the session that made it.
        if state.has_intent(jail.location())
            && let Err(failure) =
                state.take_turn(jail.location(), &Never).and_then(|turn| recover(&jail, &state, &turn))
        {
            stdio::tell(failure);
        }

        let is_unnamed = name.is_none();
        let name = name.unwrap_or_else(SessionName::generate);
        let unusable = |error| OpenError::Unusable { name: name.clone(), error };
        let folder = state.session(&name);
        let mut ledger = Ledger::new(ids_may_repeat);
        let (mut workspace, mut has_new_rules, mut unfinished) = (None, false, None);
        let journal = Journal::resume(folder.claim().map_err(unusable)?, |offset, record| match record {
            Record::Start(start) => {
                has_new_rules = (&start.rules.files, &start.rules.tools) != (&policy.rules.files, &policy.rules.tools);
                workspace = start.workspace.into_iter().next();
            }
            Record::Launch(launch) => (ledger.logs, unfinished) = (launch.log, Some(launch)),
            Record::Entry(entry) => {
                unfinished = None;
                ledger.recall(*entry, offset);
            }
        });
        let journal = journal.map_err(unusable)?;
        if let Some(workspace) = workspace.filter(|workspace| workspace != jail.location()) {
            return Err(OpenError::OtherWorkspace { name, workspace });
        }

        let mut session = Self {
            tree: Tree::new(jail.clone(), policy.files.clone(), index),
            commands: Commands::new(jail.clone(), policy.files.clone(), commands.clone(), state.location()),
            command_settings: commands,
            committer: Committer::new(jail.clone(), name.clone(), folder.clone()),
            pruning: state_cap_bytes.and_then(|cap| state.prune(cap)),
            name: name.clone(),
            seq: 0,
            records_reads_late: !ids_may_repeat,
            late: None,
            has_new_rules,
            jail,
            policy,
            state,
            folder,
            journal,
            ledger,
            is_unnamed,
        };
        unfinished.map_or(Ok(()), |launch| session.record_interruption(*launch)).map_err(unusable)?;
        session.record_start().map_err(unusable)?;
        Ok(session)
    }

    /// An id runs once, even if its command did not get to its end.
    fn record_interruption(&mut self, launch: Launch) -> std::io::Result<()> {
        let message = format!(
            "the shell died while `{}` ran, so it may have done part of its work; log://{} has its output so far. To \
             run it again, send the call with a new id.",
            launch.command, launch.log
        );
        let entry = self.entry_for(launch.request, Err(Failure::new(Code::Cancelled, message)));
        let offset = self.journal.length();
        self.journal.append_entry(&entry)?;
        self.ledger.absorb(entry, Some(offset));
        Ok(())
    }

    fn record_start(&mut self) -> std::io::Result<()> {
        self.journal.append(&Record::Start(Box::new(Start {
            time_ms: unix_milliseconds(),
            program_version: env!("CARGO_PKG_VERSION").to_owned(),
            workspace: self.jail.spellings().to_vec(),
            rules: self.policy.rules.clone(),
        })))
    }
}
