//! Gathers what an action may look at, for a request in its turn and for one that overtakes a command.

use std::borrow::Cow;
use std::cell::Cell;

use super::admit::Admitted;
use super::decide::{Decision, decide};
use super::ledger::Ledger;
use crate::action::{Context, DiffPages, View, definitions};
use crate::claims::Claims;
use crate::command::Commands;
use crate::history::Store;
use crate::host::is_same_folder;
use crate::host::notebook::NotebookFolder;
use crate::host::state::{SessionFolder, StateFolder};
use crate::jail::Jail;
use crate::policy::Policy;
use crate::search::Tree;
use crate::syntax::SourceParser;
use crate::types::cancel::Cancel;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::session_name::SessionName;
use crate::workbench::{FactOrigin, WorkbenchContext};

/// The parts of a session that only planning needs.
#[derive(Clone, Copy)]
pub struct Planner<'a> {
    pub policy: &'a Policy,
    pub diff_pages: &'a Cell<Option<DiffPages>>,
    pub parser: &'a SourceParser,
    pub replayed: Option<&'a FactOrigin>,
}

/// The parts of the executor that planning reads. They can be lent while a command runs.
pub struct ExecutorView<'a> {
    pub session: &'a SessionName,
    pub jail: &'a Jail,
    pub tree: &'a Tree,
    pub commands: &'a Commands,
    pub claims: &'a Claims,
    pub store: &'a Store,
    pub state: &'a StateFolder,
    pub folder: &'a SessionFolder,
    pub notebook: &'a NotebookFolder,
}

/// An `ExecutorView` that borrows only the fields that it needs.
macro_rules! executor_view {
    ($executor:expr, $commands:expr) => {
        $crate::session::planner::ExecutorView {
            session: &$executor.session,
            jail: &$executor.jail,
            tree: &$executor.tree,
            commands: $commands,
            claims: &$executor.claims,
            store: &$executor.committer.store,
            state: &$executor.state,
            folder: &$executor.folder,
            notebook: &$executor.notebook,
        }
    };
}
pub(super) use executor_view;

impl Planner<'_> {
    pub fn decide(
        &self,
        call: &Admitted,
        executor: &ExecutorView,
        ledger: &Ledger,
        cancel: &dyn Cancel,
    ) -> Result<Decision> {
        let &ExecutorView { session, jail, tree, commands, claims, store, state, folder, .. } = executor;
        let &Self { policy, diff_pages, parser, replayed } = self;
        let context = Context {
            view: View::new(jail, &policy.files, tree, folder),
            policy,
            session,
            seen: &ledger.seen,
            changes: &ledger.changes,
            store,
            diff_pages,
            parser,
            commands,
            claims,
            workbench: WorkbenchContext {
                state,
                notebook: &self.notebook(executor),
                progress: &ledger.progress,
                replayed,
            },
            offered: &|| definitions(policy, commands.settings()),
            cancel,
        };
        decide(call, &context)
    }

    pub fn notebook<'a>(&self, &ExecutorView { notebook, folder, .. }: &ExecutorView<'a>) -> Cow<'a, NotebookFolder> {
        if self.replayed.is_some() { Cow::Owned(folder.scratch_notebook()) } else { Cow::Borrowed(notebook) }
    }
}

/// Edits reach the workspace through its handle, and commands by its name, so the two must be one folder.
pub fn check_workspace(jail: &Jail) -> Result<()> {
    let handle = jail.stat(&RelPath::root()).ok().flatten();
    if handle.is_some_and(|root| is_same_folder(jail.location(), (root.device, root.inode))) {
        return Ok(());
    }
    let message = format!(
        "the workspace {} has been moved, removed or replaced since this shell started, so the shell cannot go on. \
         Ask the user to put it back, or to start the shell again.",
        jail.location()
    );
    Err(Failure::new(Code::Stale, message))
}
