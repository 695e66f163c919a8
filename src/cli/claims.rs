//! `claims`: who holds what in a workspace, and who held what before.

use camino::Utf8PathBuf;
use clap::Args;

use super::exit::{EarlyExit, print};
use super::recorded::timestamp;
use super::setup::{open_state, open_workspace};
use crate::claims::{ClaimEvent, ClaimRecord, LiveClaim, live_claims};
use crate::settings::StateOption;
use crate::text::visible;
use crate::types::path::RelPath;
use crate::types::session_name::SessionName;

#[derive(Args)]
pub struct ClaimsArguments {
    /// The repository's folder
    #[arg(default_value = ".")]
    workspace: Utf8PathBuf,
    #[command(flatten)]
    state: StateOption,
}

pub fn list(arguments: &ClaimsArguments) -> Result<(), EarlyExit> {
    let (jail, state) = (open_workspace(&arguments.workspace)?, open_state(&arguments.state)?);
    let workspace = jail.location();
    // First, so that the log has the end of any shell that was killed.
    let live = live_claims(&state, workspace)?;
    for ClaimRecord { time_ms, holder, event } in ClaimRecord::each_in(&state.claim_log()?) {
        let (verb, paths) = match event {
            ClaimEvent::Claimed(paths) => ("claimed", paths),
            ClaimEvent::Released(paths) => ("released", paths),
            ClaimEvent::Ended(paths) => ("ended", paths),
            ClaimEvent::Owners(_) => continue,
        };
        let paths = holder.seen_from(workspace, &paths);
        if !paths.is_empty() {
            let claim = described(&holder.session, holder.agent.as_deref(), &paths);
            print(format_args!("{}  {verb:8}  {claim}", timestamp(time_ms)))?;
        }
    }
    if live.is_empty() {
        return print("Nothing is claimed now.");
    }
    for LiveClaim { session, agent, paths } in live {
        print(format_args!("{:20}  {:8}  {}", "now", "holds", described(&session, agent.as_deref(), &paths)))?;
    }
    Ok(())
}

fn described(session: &SessionName, agent: Option<&str>, paths: &[RelPath]) -> String {
    let agent = agent.map(|agent| format!(" ({agent})")).unwrap_or_default();
    let paths: Vec<String> = paths.iter().map(ToString::to_string).collect();
    visible(&format!("{session}{agent}: {}", paths.join(", "))).to_string()
}
