//! Keeps the state folder under its cap by removing the sessions that were used longest ago.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::thread::JoinHandle;
use std::time::Duration;

use camino::Utf8Path;
use serde::Deserialize;

use super::state::{JOURNAL, StateFolder, private_file, try_lock_file};
use crate::types::session_name::SessionName;

const MAX_SESSIONS: usize = 10_000;
/// A session that has just ended may be about to be resumed or undone.
const GRACE: Duration = Duration::from_secs(3600);
/// A pass reads every session's folder, which thousands of short-lived shells must not each do.
const INTERVAL: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
struct IntentOwner {
    session: SessionName,
}

impl StateFolder {
    /// Starts a pass in the background if one is due.
    pub fn prune(&self, max_bytes: u64) -> Option<JoinHandle<()>> {
        let stamp = self.location().join("last-pruned");
        if age(&stamp).is_some_and(|age| age < INTERVAL) {
            return None;
        }
        private_file().write(true).create(true).truncate(true).open(stamp).ok()?;
        let state = self.clone();
        std::thread::Builder::new().spawn(move || drop(state.prune_now(max_bytes))).ok()
    }

    fn prune_now(&self, max_bytes: u64) -> io::Result<()> {
        let awaiting_recovery = self.sweep_intents()?;
        let mut sessions = Vec::new();
        for entry in self.location().join("sessions").read_dir_utf8()?.flatten() {
            if entry.file_name().starts_with(".removed-") {
                let _ = fs::remove_dir_all(entry.path());
            } else if let (Ok(name), Some(age)) = (entry.file_name().parse(), age(&entry.path().join(JOURNAL))) {
                sessions.push((age, disk_use(entry.path()), name));
            }
        }
        sessions.sort_by_key(|(age, ..)| std::cmp::Reverse(*age));
        let mut bytes: u64 = sessions.iter().map(|(_, bytes, _)| bytes).sum();
        let mut count = sessions.len();
        for (age, size, name) in sessions {
            if age < GRACE || (bytes <= max_bytes && count <= MAX_SESSIONS) {
                break;
            }
            let session = self.session(&name);
            let lock = if awaiting_recovery.contains(&name) { None } else { session.try_lock(false).ok().flatten() };
            if lock.is_some() && session.remove().is_ok() {
                bytes -= size;
                count -= 1;
            }
        }
        Ok(())
    }

    /// Removes idle lock files, and names the sessions whose undo data a recovery still needs.
    fn sweep_intents(&self) -> io::Result<Vec<SessionName>> {
        let mut owners = Vec::new();
        for entry in self.location().join("workspaces").read_dir_utf8()?.flatten() {
            let path = entry.path();
            let (true, Ok(file)) = (path.extension() == Some("intent"), fs::File::open(path)) else { continue };
            if let Ok(intent) =
                IntentOwner::deserialize(&mut serde_json::Deserializer::from_reader(io::BufReader::new(&file)))
            {
                owners.push(intent.session);
            } else if age(path).is_some_and(|age| age > GRACE)
                && try_lock_file(&file, path)?
                && file.metadata()?.len() == 0
            {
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
    let inside = found.is_dir().then(|| path.read_dir_utf8().ok()).flatten().into_iter().flatten().flatten();
    found.blocks() * 512 + inside.map(|entry| disk_use(entry.path())).sum::<u64>()
}
