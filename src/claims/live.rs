//! What the shells that are running hold.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use camino::Utf8Path;

use super::record::{ClaimEvent, ClaimRecord, Holder};
use crate::host::state::StateFolder;
use crate::types::path::RelPath;
use crate::types::session_name::SessionName;

/// One shell's claims and `[owners]`, from its own workspace.
pub struct Holding {
    pub holder: Holder,
    pub paths: BTreeSet<RelPath>,
    pub owners: BTreeMap<String, Vec<String>>,
}

pub struct LiveClaim {
    pub session: SessionName,
    pub agent: Option<String>,
    /// From the workspace that was asked about. A claim on a folder above it shows as its root.
    pub paths: Vec<RelPath>,
}

/// The claims that bind `workspace`, a real location, sorted by session.
pub fn live_claims(state: &StateFolder, workspace: &Utf8Path) -> io::Result<Vec<LiveClaim>> {
    let mut claims = Vec::new();
    for Holding { holder, paths, .. } in holdings(state)? {
        let paths = holder.seen_from(workspace, &paths);
        if !paths.is_empty() {
            claims.push(LiveClaim { session: holder.session, agent: holder.agent, paths });
        }
    }
    Ok(claims)
}

/// In every workspace, sorted by session. What a killed shell left is logged as ended, and cleared away.
pub fn holdings(state: &StateFolder) -> io::Result<Vec<Holding>> {
    let mut live = Vec::new();
    for file in state.claim_files()? {
        let holding = fold(&file.text);
        if file.is_live {
            live.extend(holding);
        } else if file.remove()
            && let Some(Holding { holder, paths, .. }) = holding.filter(|it| !it.paths.is_empty())
        {
            let _ = ClaimRecord::now(&holder, ClaimEvent::Ended(Vec::from_iter(paths))).log(state);
        }
    }
    live.sort_by(|a, b| a.holder.session.as_str().cmp(b.holder.session.as_str()));
    Ok(live)
}

fn fold(text: &[u8]) -> Option<Holding> {
    let mut holding = None;
    for ClaimRecord { holder, event, .. } in ClaimRecord::each_in(text) {
        let holding = holding.get_or_insert(Holding { holder, paths: BTreeSet::new(), owners: BTreeMap::new() });
        match event {
            ClaimEvent::Claimed(paths) => holding.paths.extend(paths),
            ClaimEvent::Released(paths) | ClaimEvent::Ended(paths) => {
                paths.iter().for_each(|path| _ = holding.paths.remove(path));
            }
            ClaimEvent::Owners(owners) => holding.owners = owners,
        }
    }
    holding
}
