//! This shell's side: what it holds, and what the others keep from it.

use std::collections::BTreeSet;
use std::io;

use camino::Utf8Path;

use super::live::{Holding, holdings};
use super::record::{ClaimEvent, ClaimRecord, Holder};
use super::request::ClaimRequest;
use crate::host::claim_files::OwnClaimFile;
use crate::host::lock::WorkspaceLock;
use crate::host::state::StateFolder;
use crate::policy::{Ownership, Permit, Reservations};
use crate::settings::rules::FileSettings;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::{RelPath, listed};
use crate::types::reply::Reply;
use crate::types::session_name::SessionName;

pub const MAX_CLAIMS: usize = 1000;

pub struct Claims {
    state: StateFolder,
    holder: Holder,
    /// Made on first need.
    file: Option<OwnClaimFile>,
    held: BTreeSet<RelPath>,
    shares_owners: bool,
}

impl Claims {
    pub fn new(state: StateFolder, session: SessionName, workspace: &Utf8Path, agent: Option<String>) -> Self {
        let holder = Holder { session, agent, workspace: workspace.to_owned() };
        Self { state, holder, file: None, held: BTreeSet::new(), shares_owners: false }
    }

    /// Makes shells with another config, or none, obey this one's `[owners]` while it runs.
    pub fn share_owners(&mut self, settings: &FileSettings) -> io::Result<()> {
        self.shares_owners = !settings.owners.is_empty();
        if self.shares_owners { self.publish(ClaimEvent::Owners(settings.owners.clone())).map(drop) } else { Ok(()) }
    }

    /// Whether this shell has claimed `path`, or a folder above it.
    pub fn holds(&self, path: &RelPath) -> bool {
        let mut places = [path.clone(), RelPath::root()].into_iter().chain(path.folders_above());
        !self.held.is_empty() && places.any(|place| self.held.contains(&place))
    }

    /// What other shells keep from this one. It stays true while the workspace's lock is held.
    pub fn of_others(&self) -> Result<Reservations> {
        let Holder { session, agent, workspace } = &self.holder;
        let overlaps = |other: &Utf8Path| other.starts_with(workspace) || workspace.starts_with(other);
        let unreadable = |error| Failure::io("read other shells' claims in the state folder", error);
        let mut reservations = Reservations::new(workspace);
        for Holding { holder, paths, owners } in holdings(&self.state).map_err(unreadable)? {
            if !overlaps(&holder.workspace) {
                continue;
            }
            let ownership = Ownership::new(&owners, agent.as_deref(), Some(&holder.session));
            let ownership = ownership.map_err(|error| unreadable(io::Error::other(error)))?;
            if holder.session == *session {
                reservations.set_own_table(ownership);
                continue;
            }
            let places = paths.iter().map(|path| holder.workspace.join(path)).filter(|place| overlaps(place));
            places.for_each(|place| reservations.add_claim(place, &holder.session, holder.agent.as_deref()));
            if !owners.is_empty() {
                reservations.add_owners(holder.workspace, ownership);
            }
        }
        Ok(reservations)
    }

    /// The request was checked against other shells' claims under this same lock.
    pub fn apply(&mut self, permit: Permit<ClaimRequest>, _lock: &WorkspaceLock) -> Result<Reply> {
        let ClaimRequest { paths, release } = permit.into_effect();
        let done = if release { self.release(&paths)? } else { self.claim(&paths)? };
        let held = if self.held.is_empty() { "nothing".to_owned() } else { named(&self.held) };
        Ok(Reply::new(format!("{done}. You hold {held}.")).data("claims", &self.held))
    }

    fn claim(&mut self, paths: &[RelPath]) -> Result<String> {
        let new: Vec<RelPath> = paths.iter().filter(|path| !self.held.contains(path)).cloned().collect();
        if self.held.len() + new.len() > MAX_CLAIMS {
            let advice = "Claim whole folders, or release what you have finished with.";
            let message = format!("a shell may hold {MAX_CLAIMS} claims, so none of these was made. {advice}");
            return Err(Failure::new(Code::ResourceLimit, message));
        }
        if !new.is_empty() {
            self.record(ClaimEvent::Claimed(new.clone()))?;
            self.held.extend(new);
        }
        Ok(format!("claimed {}", named(paths)))
    }

    /// A folder stands for every claim in it.
    fn release(&mut self, paths: &[RelPath]) -> Result<String> {
        let is_named = |held: &RelPath| paths.iter().any(|path| held.is_within(path));
        for kept in self.held.iter().filter(|held| !is_named(held)) {
            if let Some(part) = paths.iter().find(|path| path.is_within(kept)) {
                return Err(Failure::arguments(format!(
                    "{part} is part of your claim on {kept}, so nothing was released. Claim the parts that you still \
                     need, and release {kept}."
                )));
            }
        }
        // A folder that is itself claimed goes alone, so that a claim can be narrowed with no gap.
        let goes = |held: &&RelPath| {
            paths.iter().any(|path| if self.held.contains(path) { *held == path } else { held.is_within(path) })
        };
        let released: Vec<RelPath> = self.held.iter().filter(goes).cloned().collect();
        if released.is_empty() {
            return Ok(format!("you had no claim on {}", named(paths)));
        }
        self.record(ClaimEvent::Released(released.clone()))?;
        self.held.retain(|held| !released.contains(held));
        if self.held.is_empty() && !self.shares_owners {
            self.file = None;
        }
        Ok(format!("released {}", named(&released)))
    }

    fn record(&mut self, event: ClaimEvent) -> Result<()> {
        let record = self.publish(event).map_err(|error| Failure::io("record that in the state folder", error))?;
        if let Err(error) = record.log(&self.state) {
            crate::host::stdio::tell(format_args!("a claim or release is not in the log: {error}"));
        }
        Ok(())
    }

    fn publish(&mut self, event: ClaimEvent) -> io::Result<ClaimRecord> {
        let file = self.file.take().map_or_else(|| self.state.create_claim_file(), Ok)?;
        let record = ClaimRecord::now(&self.holder, event);
        self.file.insert(file).append_line(&record.line()?)?;
        Ok(record)
    }
}

/// At the end of a sentence, `.` would read as `..`.
fn named<'a>(paths: impl IntoIterator<Item = &'a RelPath>) -> String {
    let (root, others): (Vec<&RelPath>, Vec<&RelPath>) = paths.into_iter().partition(|path| **path == RelPath::root());
    match (root.is_empty(), others.is_empty()) {
        (true, _) => listed(others),
        (false, true) => "the whole workspace".to_owned(),
        (false, false) => format!("the whole workspace, {}", listed(others)),
    }
}

impl Drop for Claims {
    fn drop(&mut self) {
        if !self.held.is_empty() {
            let paths = Vec::from_iter(std::mem::take(&mut self.held));
            let _ = ClaimRecord::now(&self.holder, ClaimEvent::Ended(paths)).log(&self.state);
        }
    }
}
