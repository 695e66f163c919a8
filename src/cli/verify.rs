//! `verify NAME`: a person or a script asks whether a session's work passes the tests that it started with.

use std::io;

use serde_json::json;

use super::exit::{EarlyExit, print};
use super::recorded::each_record;
use super::setup::{WorkspaceOptions, open_state, policy};
use crate::history::record::Record;
use crate::session::{Session, Setup};
use crate::settings::{Front, Options};
use crate::types::cancel::Never;
use crate::types::event::Event;
use crate::types::failure::Code;
use crate::types::request::{Body, Call, Id, Request};
use crate::types::session_name::SessionName;
use crate::types::token::random_token;

pub fn verify(name: SessionName, mut options: Options, as_json: bool) -> Result<(), EarlyExit> {
    let mut last_start = None;
    each_record(&name, &open_state(&options.state)?, |record| {
        if let Record::Start(start) = record {
            last_start = Some(start);
        }
        Ok(())
    })?;
    let recorded = last_start.and_then(|start| Some((start.workspace.into_iter().next()?, start.rules)));
    let (workspace, rules_then) = recorded.ok_or_else(|| EarlyExit::Failed(format!("session {name} never began")))?;
    options.session = Some(name);
    let setup = WorkspaceOptions { workspace, options }.setup(Front::Jsonl)?;
    // The session's code is about to run, so what was kept from it then still is. Commands come from the options alone.
    let mut rules = setup.policy.rules;
    rules.files.hide.splice(0..0, rules_then.files.hide.into_iter().filter(|glob| !glob.starts_with('!')));
    rules.files.protect.splice(0..0, rules_then.files.protect);
    rules.files.read_only |= rules_then.files.read_only;
    let mut session = Session::open(Setup { policy: policy(rules)?, state_cap_bytes: None, ..setup })?;

    let body = Body::Host(Call { tool: "verify".to_owned(), arguments: json!({}) });
    let request = Request { id: Id::text(&format!("verify-{}", random_token::<4>())), body };
    let event = session.serve(Ok(request), &Never).event;
    if as_json {
        print(serde_json::to_string_pretty(&event).map_err(io::Error::from)?)?;
    } else if event.code.is_none() {
        print(event.text())?;
    }
    match event.data.proof() {
        Some("proved") => Ok(()),
        Some(proof) => Err(EarlyExit::Failed(format!("the result is `{proof}`"))),
        None => Err(EarlyExit::Failed(why_not(&event))),
    }
}

fn why_not(event: &Event) -> String {
    if event.code == Some(Code::ApprovalRequired) {
        return "a command that `verify` runs has permission = \"ask\"; give it a config that allows it".to_owned();
    }
    event.text()
}
