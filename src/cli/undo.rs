//! `undo NAME`: a person takes back a whole session, or puts back what an undo took away.

use camino::Utf8PathBuf;

use super::exit::{EarlyExit, print};
use super::recorded::each_record;
use super::setup::{WorkspaceOptions, policy};
use crate::action::{redo_last, undo_all};
use crate::history::record::Record;
use crate::history::{ChangeLog, Store};
use crate::host::save_copy;
use crate::host::state::StateFolder;
use crate::session::{Session, Setup};
use crate::settings::{Front, Options, StateOption};
use crate::types::cancel::Never;
use crate::types::failure::Code;
use crate::types::request::{Body, Id, Request};
use crate::types::session_name::SessionName;
use crate::types::token::random_token;

pub fn undo(name: &SessionName, state: StateFolder, all: bool, redo: bool) -> Result<(), EarlyExit> {
    let (mut workspace, mut agent, mut exceptions) = (None, None, Vec::new());
    each_record(name, &state, |record| {
        if let Record::Start(start) = record {
            exceptions.extend(start.rules.files.hide.into_iter().filter(|glob| glob.starts_with('!')));
            agent = start.rules.files.agent;
            workspace = start.workspace.into_iter().next();
        }
        Ok(())
    })?;
    let what = if redo { "no undo to put back" } else { "no changes to take back" };
    let nothing = || print(format_args!("Session {name} has {what}."));
    let Some(workspace) = workspace else { return nothing() };

    let state_option = StateOption { state_dir: Some(state.location().to_owned()) };
    let options = Options { session: Some(name.clone()), state: state_option, ..Options::default() };
    let setup = WorkspaceOptions { workspace, options }.setup(Front::Jsonl)?;
    // The model's rules do not bind its operator, and the session may have been allowed to change `.env` files.
    let mut rules = setup.policy.rules;
    rules.files.hide = exceptions;
    rules.files.agent = agent;
    let mut session = Session::open(Setup { policy: policy(rules)?, state_cap_bytes: None, ..setup })?;

    let body = Body::Host(if redo { redo_last() } else { undo_all(all) });
    let request = Request { id: Id::text(&format!("undo-{}", random_token::<4>())), body };
    let event = session.serve(Ok(request), &Never).event;
    match event.code {
        None => print(for_people(&event.text())),
        Some(Code::NothingToUndo) if event.note.is_empty() => nothing(),
        Some(Code::NothingToUndo) => nothing().and_then(|()| print(for_people(&event.note))),
        Some(Code::Stale) if redo => {
            let folder = save_undone(name, &state)?;
            Err(EarlyExit::Failed(format!("{} What the undo took away is now in {folder}.", event.text())))
        }
        Some(_) => Err(EarlyExit::Failed(event.text())),
    }
}

fn for_people(text: &str) -> String {
    text.replace("`all`: true", "--all")
}

/// Writes out the files as they were before the last undo, for when they cannot be put back in their places.
fn save_undone(name: &SessionName, state: &StateFolder) -> Result<Utf8PathBuf, EarlyExit> {
    let mut changes = ChangeLog::default();
    each_record(name, state, |record| {
        changes.absorb_record(record);
        Ok(())
    })?;
    let (store, folder) = (Store::new(state.session(name)), state.session(name).keep_folder("undone"));
    for step in changes.last_undone().into_iter().flat_map(|undone| &undone.steps) {
        if let Some(content) = step.before.file() {
            save_copy(&store.read(content)?[..], &folder.join(&step.path))?;
        }
    }
    Ok(folder)
}
