//! One line of the log of claims. A live shell's own file has the same lines.

use std::collections::BTreeMap;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::host::state::StateFolder;
use crate::host::unix_milliseconds;
use crate::types::path::RelPath;
use crate::types::session_name::SessionName;

#[derive(Clone, Serialize, Deserialize)]
pub struct Holder {
    pub session: SessionName,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// Its real location.
    pub workspace: Utf8PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct ClaimRecord {
    pub time_ms: u64,
    #[serde(flatten)]
    pub holder: Holder,
    #[serde(flatten)]
    pub event: ClaimEvent,
}

/// Paths count from the holder's workspace.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClaimEvent {
    Claimed(Vec<RelPath>),
    Released(Vec<RelPath>),
    /// The shell ended while it held these.
    Ended(Vec<RelPath>),
    /// The shell's `[owners]`, for others to obey. It is not logged.
    Owners(BTreeMap<String, Vec<String>>),
}

impl Holder {
    /// Those of its paths that bind `workspace`, counted from there. A folder above that shows as its root.
    pub fn seen_from<'a>(&self, workspace: &Utf8Path, paths: impl IntoIterator<Item = &'a RelPath>) -> Vec<RelPath> {
        let seen = |place: Utf8PathBuf| match place.strip_prefix(workspace) {
            Ok(rest) => rest.as_str().parse().ok(),
            Err(_) => workspace.starts_with(&place).then(RelPath::root),
        };
        paths.into_iter().filter_map(|path| seen(self.workspace.join(path))).collect()
    }
}

impl ClaimRecord {
    pub fn now(holder: &Holder, event: ClaimEvent) -> Self {
        Self { time_ms: unix_milliseconds(), holder: holder.clone(), event }
    }

    /// Passes over a line that is torn, or still being written.
    pub fn each_in(text: &[u8]) -> impl Iterator<Item = Self> {
        text.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
    }

    pub fn line(&self) -> io::Result<Vec<u8>> {
        Ok(serde_json::to_vec(self)?)
    }

    pub fn log(&self, state: &StateFolder) -> io::Result<()> {
        state.append_to_claim_log(&self.line()?)
    }
}
