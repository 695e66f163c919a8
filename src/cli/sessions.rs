//! `sessions`: what the state folder holds.

use super::exit::{EarlyExit, print};
use super::recorded::{each_record, timestamp};
use crate::history::ChangeLog;
use crate::history::record::Record;
use crate::host::state::StateFolder;
use crate::host::stdio;
use crate::types::session_name::SessionName;

#[derive(Default)]
struct Summary {
    last_used_ms: u64,
    requests: u64,
    changes: ChangeLog,
    workspace: String,
}

pub fn list(state: &StateFolder) -> Result<(), EarlyExit> {
    let mut sessions = Vec::new();
    for name in state.session_names()? {
        match summarise(&name, state) {
            // Its shell could not even record its start.
            Ok(summary) if summary.workspace.is_empty() => {}
            Ok(summary) => sessions.push((name, summary)),
            Err(EarlyExit::Failed(message)) => stdio::tell(message),
            Err(stop) => return Err(stop),
        }
    }
    let Some(width) = sessions.iter().map(|(name, _)| name.to_string().chars().count().max(4)).max() else {
        stdio::tell(format_args!("there are no sessions in {}", state.location()));
        return Ok(());
    };
    sessions.sort_by_key(|(_, summary)| std::cmp::Reverse(summary.last_used_ms));
    print(format_args!("{:width$}  {:20}  STATE  REQUESTS  CHANGES  WORKSPACE", "NAME", "LAST USED"))?;
    for (name, Summary { last_used_ms, requests, changes, workspace }) in sessions {
        let status = if state.session(&name).is_live() { "live" } else { "ended" };
        let (last_used, changes) = (timestamp(last_used_ms), changes.numbers().count());
        print(format_args!("{name:width$}  {last_used}  {status:5}  {requests:8}  {changes:7}  {workspace}"))?;
    }
    Ok(())
}

fn summarise(name: &SessionName, state: &StateFolder) -> Result<Summary, EarlyExit> {
    let mut summary = Summary::default();
    each_record(name, state, |record| {
        match record {
            Record::Start(start) => {
                summary.last_used_ms = start.time_ms;
                summary.workspace = start.workspace.first().map(ToString::to_string).unwrap_or_default();
            }
            Record::Launch(_) | Record::Memo(_) => {}
            Record::Ran(ran) => summary.changes.absorb_ran(&ran),
            Record::Entry(entry) => {
                summary.last_used_ms = entry.time_ms;
                summary.requests += 1;
                entry.commit.into_iter().for_each(|commit| summary.changes.absorb(commit));
            }
        }
        Ok(())
    })?;
    Ok(summary)
}
