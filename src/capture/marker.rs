//! A file in the state folder that stands while a command runs, and after a crash until its session is resumed.
//!
//! Its first line describes the run. Other shells append a line for each change that they make meanwhile, so that the
//! command is not blamed for it.

use std::collections::HashMap;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::host::markers::MarkerFile;
use crate::host::state::StateFolder;
use crate::types::change::{Node, Step};
use crate::types::path::RelPath;
use crate::types::session_name::SessionName;

#[derive(Clone, Serialize, Deserialize)]
pub struct RunHeader {
    pub session: SessionName,
    pub workspace: Utf8PathBuf,
    /// The number of the command's log.
    pub log: u64,
    /// Whether its work is a numbered change.
    pub edits: bool,
    /// Files that it may leave anywhere, such as its JUnit report.
    pub reports: Vec<RelPath>,
    pub started_ns: i64,
    pub baseline: String,
    /// The length of the baseline's manifest at the start. `None` if that could not be written.
    pub manifest_length: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Announcement {
    session: SessionName,
    steps: Vec<Step>,
}

/// What other shells did to one path while the command ran.
pub struct OthersChange {
    pub first_before: Node,
    pub last_after: Node,
    /// Its store has the content of `last_after`.
    pub session: SessionName,
}

pub fn create(state: &StateFolder, header: &RunHeader) -> io::Result<MarkerFile> {
    state.create_marker(&header.session, &serde_json::to_vec(header)?)
}

pub fn header_of(marker: &MarkerFile) -> Option<RunHeader> {
    serde_json::from_slice(&marker.first_line().ok()?).ok()
}

pub fn others_changes(marker: &MarkerFile) -> HashMap<RelPath, OthersChange> {
    let mut changes: HashMap<RelPath, OthersChange> = HashMap::new();
    let text = marker.text().unwrap_or_default();
    let announcements = text.split(|&byte| byte == b'\n').skip(1).filter_map(|line| serde_json::from_slice(line).ok());
    for Announcement { session, steps } in announcements {
        for Step { path, before, after, .. } in steps {
            let first_before = changes.remove(&path).map_or(before, |earlier| earlier.first_before);
            changes.insert(path, OthersChange { first_before, last_after: after, session: session.clone() });
        }
    }
    changes
}

/// The markers of other sessions whose workspaces hold this one, or lie in it.
pub fn overlapping(state: &StateFolder, workspace: &Utf8Path, own: &SessionName) -> Vec<(RunHeader, MarkerFile)> {
    let markers = state.markers().into_iter().filter_map(|marker| Some((header_of(&marker)?, marker)));
    let overlaps = |other: &Utf8Path| other.starts_with(workspace) || workspace.starts_with(other);
    markers.filter(|(header, _)| header.session != *own && overlaps(&header.workspace)).collect()
}

/// A session whose command is running here now.
pub fn running_beside(state: &StateFolder, workspace: &Utf8Path, own: &SessionName) -> Option<SessionName> {
    let running = overlapping(state, workspace, own).into_iter().find(|(_, marker)| marker.is_live());
    running.map(|(header, _)| header.session)
}

/// Tells every command that is running here of a change by this session. Call it under the workspace's lock.
pub fn announce<'a>(
    state: &StateFolder,
    workspace: &Utf8Path,
    session: &SessionName,
    steps: impl Iterator<Item = &'a Step> + Clone,
) {
    for (header, marker) in overlapping(state, workspace, session) {
        let as_seen_there = |step: &Step| {
            let path = workspace.join(&step.path).strip_prefix(&header.workspace).ok()?.as_str().parse().ok()?;
            Some(Step::new(path, step.before.clone(), step.after.clone()))
        };
        let steps = steps.clone().filter_map(as_seen_there).collect();
        if let Ok(line) = serde_json::to_vec(&Announcement { session: session.clone(), steps }) {
            // At worst, that command is blamed for this change too.
            let _ = marker.append_line(&line);
        }
    }
}
