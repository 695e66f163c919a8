//! `undo NAME`: a person takes back a whole session.

use serde_json::json;

use super::options::{Front, Options, StateOption, WorkspaceOptions, policy};
use super::recorded::each_record;
use super::{Stop, print};
use crate::history::record::Record;
use crate::host::random_token;
use crate::host::state::{SessionName, StateFolder};
use crate::session::{Session, Setup};
use crate::types::cancel::Never;
use crate::types::failure::Code;
use crate::types::request::{Body, Call, Id, Request};

pub fn undo(name: &SessionName, state: StateFolder) -> Result<(), Stop> {
    let (mut workspace, mut exceptions) = (None, Vec::new());
    each_record(name, &state, |record| {
        if let Record::Start(start) = record {
            exceptions.extend(start.rules.files.hide.into_iter().filter(|glob| glob.starts_with('!')));
            workspace = start.workspace.into_iter().next();
        }
        Ok(())
    })?;
    let nothing = || print(format_args!("Session {name} has no changes to take back."));
    let Some(workspace) = workspace else { return nothing() };

    let mut options = Options::default();
    (options.session, options.state) = (Some(name.clone()), StateOption::at(&state));
    let setup = WorkspaceOptions { workspace, options }.setup(Front::Jsonl)?;
    // The model's rules do not bind its operator, and the session may have been allowed to change `.env` files.
    let mut rules = setup.policy.rules;
    rules.files.hide = exceptions;
    let mut session = Session::open(Setup { policy: policy(rules)?, state_cap_bytes: None, ..setup })?;

    let body = Body::Host(Call { tool: "undo".to_owned(), arguments: json!({"to": 0}) });
    let request = Request { id: Id::text(&format!("undo-{}", random_token::<4>())), body };
    let event = session.serve(Ok(request), &Never).event;
    match event.code {
        None => print(event.text()),
        Some(Code::NothingToUndo) => nothing(),
        Some(_) => Err(Stop::Failed(event.text())),
    }
}
