//! Keeps the state folder under its cap, by removing the baselines and sessions that were used longest ago.

use std::cmp::Reverse;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;

use super::baselines::{BASELINES, paths_in};
use super::lock::holds_intent;
use super::state::{JOURNAL, REMOVED_PREFIX, StateFolder, private_file, try_lock_file};
use crate::types::session_name::SessionName;

const MAX_SESSIONS: usize = 10_000;
/// A session that has just ended may be about to be resumed or undone.
const GRACE: Duration = Duration::from_secs(3600);
/// A pass reads every session's folder, which thousands of short-lived shells must not each do.
const INTERVAL: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub enum PruneGoal {
    /// Leave no more than this many bytes.
    Cap(u64),
    /// Remove at least this many bytes.
    Free(u64),
}

#[derive(Deserialize)]
struct IntentOwner {
    session: SessionName,
}

/// Something that can be removed.
struct Stored<T> {
    age: Duration,
    bytes: u64,
    item: T,
}

impl StateFolder {
    /// True at most once a minute, among all shells.
    pub fn pruning_is_due(&self) -> bool {
        let stamp = self.location().join("last-pruned");
        if age(&stamp).is_some_and(|age| age < INTERVAL) {
            return false;
        }
        // If this fails, the disk may be full, and a pass is all the more needed.
        let _ = private_file().write(true).create(true).truncate(true).open(stamp);
        true
    }

    pub fn prune(&self, goal: PruneGoal) -> io::Result<()> {
        let awaiting_recovery = self.sweep_intents()?;
        self.sweep_markers();
        let (baselines, sessions) = (self.stored_baselines(), self.stored_sessions()?);
        let total: u64 = baselines.iter().map(|it| it.bytes).chain(sessions.iter().map(|it| it.bytes)).sum();
        let mut excess = match goal {
            PruneGoal::Cap(bytes) => total.saturating_sub(bytes),
            PruneGoal::Free(bytes) => bytes,
        };
        // A baseline can be made again from its workspace, so those go first.
        for Stored { bytes, item: folder, .. } in baselines {
            if excess > 0 && self.remove_baselines(&folder).unwrap_or(false) {
                excess = excess.saturating_sub(bytes);
            }
        }
        let mut count = sessions.len();
        for Stored { age, bytes, item: name } in sessions {
            if age < GRACE || (excess == 0 && count <= MAX_SESSIONS) {
                break;
            }
            let session = self.session(&name);
            let lock = if awaiting_recovery.contains(&name) { None } else { session.try_lock(false).ok().flatten() };
            if lock.is_some() && session.remove().is_ok() {
                excess = excess.saturating_sub(bytes);
                count -= 1;
            }
        }
        Ok(())
    }

    /// Oldest first. It also finishes removals that were cut short.
    fn stored_sessions(&self) -> io::Result<Vec<Stored<SessionName>>> {
        let mut sessions = Vec::new();
        for entry in self.location().join("sessions").read_dir_utf8()?.flatten() {
            if entry.file_name().starts_with(REMOVED_PREFIX) {
                let _ = fs::remove_dir_all(entry.path());
            } else if let (Ok(item), Some(age)) = (entry.file_name().parse(), age(&entry.path().join(JOURNAL))) {
                sessions.push(Stored { age, bytes: disk_use(entry.path()), item });
            }
        }
        sessions.sort_by_key(|session| Reverse(session.age));
        Ok(sessions)
    }

    /// Each workspace's folder of baselines, oldest first.
    fn stored_baselines(&self) -> Vec<Stored<Utf8PathBuf>> {
        let stored = |item: Utf8PathBuf| {
            let files = paths_in(&item).flat_map(|baseline| paths_in(&baseline));
            let age = files.filter_map(|file| age(&file)).min().unwrap_or(Duration::MAX);
            Stored { age, bytes: disk_use(&item), item }
        };
        let mut baselines: Vec<_> = paths_in(&self.location().join(BASELINES)).map(stored).collect();
        baselines.sort_by_key(|baseline| Reverse(baseline.age));
        baselines
    }

    /// False if a shell is using one of them.
    fn remove_baselines(&self, folder: &Utf8Path) -> io::Result<bool> {
        let lock_path = self.intent_path(folder.file_name().unwrap_or_default());
        let lock = private_file().write(true).create(true).open(&lock_path)?;
        if !try_lock_file(&lock, &lock_path)? {
            return Ok(false);
        }
        let in_use = self.baselines_in_use();
        if paths_in(folder).any(|baseline| in_use.contains(baseline.file_name().unwrap_or_default())) {
            return Ok(false);
        }
        fs::remove_dir_all(folder).map(|()| true)
    }

    /// Removes the markers of sessions that are gone.
    fn sweep_markers(&self) {
        for marker in self.markers() {
            if marker.owner().is_some_and(|owner| !self.session(&owner.session).location.exists()) {
                marker.remove();
            }
        }
    }

    /// Removes idle lock files, and names the sessions whose undo data a recovery still needs.
    fn sweep_intents(&self) -> io::Result<Vec<SessionName>> {
        let mut owners = Vec::new();
        for entry in self.location().join("workspaces").read_dir_utf8()?.flatten() {
            let path = entry.path();
            let (true, Ok(file)) = (path.extension() == Some("intent"), fs::File::open(path)) else { continue };
            let mut text = serde_json::Deserializer::from_reader(io::BufReader::new(&file));
            if let Ok(intent) = IntentOwner::deserialize(&mut text) {
                owners.push(intent.session);
            } else if age(path) > Some(GRACE) && try_lock_file(&file, path)? && !holds_intent(&file)? {
                fs::remove_file(path)?;
            }
        }
        Ok(owners)
    }
}

fn age(path: &Utf8Path) -> Option<Duration> {
    path.metadata().ok()?.modified().ok()?.elapsed().ok()
}

fn disk_use(path: &Utf8Path) -> u64 {
    let Ok(found) = path.symlink_metadata() else { return 0 };
    let inside: u64 = if found.is_dir() { paths_in(path).map(|entry| disk_use(&entry)).sum() } else { 0 };
    found.blocks() * 512 + inside
}
