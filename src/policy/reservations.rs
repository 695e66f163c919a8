//! The paths that are another shell's by a claim, or another agent's by `[owners]`.

use std::collections::{BTreeMap, HashMap};

use camino::{Utf8Path, Utf8PathBuf};

use crate::settings::globs::{BadGlob, Globs};
use crate::types::change::{ChangeSet, Node};
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::session_name::SessionName;

/// Whose a path is.
#[derive(Clone, PartialEq)]
pub struct Reservation {
    /// Such as "claimed by session api-work".
    pub rule: String,
    /// The shell that told us of it. `None` for our own config.
    pub session: Option<SessionName>,
    /// The owner, or the agent that the claiming shell serves.
    agent: Option<String>,
    is_claim: bool,
}

/// One `[owners]` table, as one agent sees it.
#[derive(Default, PartialEq)]
pub struct Ownership {
    agent: Option<String>,
    own: Option<Globs>,
    others: Vec<(Globs, Reservation)>,
}

/// What other running shells hold. Their workspaces may lie in ours, or hold it.
#[derive(Default, PartialEq)]
pub struct Reservations {
    workspace: Utf8PathBuf,
    claims: HashMap<Utf8PathBuf, Reservation>,
    owners: Vec<(Utf8PathBuf, Ownership)>,
    /// This shell's own table, which only limits others' claims here.
    own_table: Ownership,
}

impl Reservation {
    pub fn refusal(&self, path: &RelPath) -> Failure {
        let advice = match self.is_claim {
            true => "Work on other files until that session releases it or ends, or tell the user.",
            false => "Leave the change to that agent, or tell the user what is needed.",
        };
        let message = format!("denied by policy: {path} is {}: it can be read, but not changed. {advice}", self.rule);
        let mut failure = Failure::new(Code::PolicyDenied, message);
        failure.reply.data.holder = self.session.clone();
        failure
    }
}

impl Ownership {
    pub fn new(
        table: &BTreeMap<String, Vec<String>>,
        agent: Option<&str>,
        session: Option<&SessionName>,
    ) -> Result<Self, BadGlob> {
        let mut ownership = Self { agent: agent.map(str::to_owned), ..Self::default() };
        for (owner, globs) in table {
            if Some(owner.as_str()) == agent {
                ownership.own = Some(Globs::new(globs)?);
            } else {
                let rule = format!("owned by agent {owner}");
                let reservation =
                    Reservation { rule, session: session.cloned(), agent: Some(owner.clone()), is_claim: false };
                ownership.others.push((Globs::new(globs)?, reservation));
            }
        }
        Ok(ownership)
    }

    /// A path that several agents own is open to each of them.
    pub fn find(&self, path: &RelPath, is_folder: bool) -> Option<&Reservation> {
        let covers = |globs: &Globs| globs.covering(path, is_folder).is_some();
        let (_, reservation) = self.others.iter().find(|(globs, _)| covers(globs))?;
        (!self.is_own(path, is_folder)).then_some(reservation)
    }

    pub fn is_own(&self, path: &RelPath, is_folder: bool) -> bool {
        self.own.as_ref().is_some_and(|globs| globs.covering(path, is_folder).is_some())
    }

    /// A claim on a folder does not take from this agent what it owns there and the claimant does not.
    fn outranks(&self, claim: &Reservation, path: &RelPath, is_folder: bool) -> bool {
        let mut of_claimant = self.others.iter().filter(|(_, owner)| owner.agent == claim.agent);
        claim.agent != self.agent
            && self.is_own(path, is_folder)
            && !of_claimant.any(|(globs, _)| globs.covering(path, is_folder).is_some())
    }
}

impl Reservations {
    pub fn new(workspace: &Utf8Path) -> Self {
        Self { workspace: workspace.to_owned(), ..Self::default() }
    }

    pub fn add_claim(&mut self, place: Utf8PathBuf, session: &SessionName, agent: Option<&str>) {
        let serving = agent.map(|agent| format!(" (agent {agent})")).unwrap_or_default();
        let rule = format!("claimed by session {session}{serving}");
        let agent = agent.map(str::to_owned);
        self.claims.insert(place, Reservation { rule, session: Some(session.clone()), agent, is_claim: true });
    }

    pub fn add_owners(&mut self, workspace: Utf8PathBuf, ownership: Ownership) {
        self.owners.push((workspace, ownership));
    }

    pub fn set_own_table(&mut self, ownership: Ownership) {
        self.own_table = ownership;
    }

    pub fn is_empty(&self) -> bool {
        self.claims.is_empty() && self.owners.is_empty()
    }

    pub fn find(&self, path: &RelPath, is_folder: bool) -> Option<&Reservation> {
        if self.is_empty() {
            return None;
        }
        let place = self.workspace.join(path);
        let tables = || {
            self.owners.iter().filter_map(|(root, ownership)| {
                let inside: RelPath = place.strip_prefix(root).ok()?.as_str().parse().ok()?;
                Some((ownership, inside))
            })
        };
        let binds = |claim: &&Reservation| {
            !self.own_table.outranks(claim, path, is_folder)
                && !tables().any(|(ownership, inside)| ownership.outranks(claim, &inside, is_folder))
        };
        let claimed = place.ancestors().filter_map(|folder| self.claims.get(folder)).find(binds);
        claimed.or_else(|| tables().find_map(|(ownership, inside)| ownership.find(&inside, is_folder)))
    }

    /// Refuses if a claim lies at or below `folder`.
    pub fn check_below(&self, folder: &RelPath) -> Result<()> {
        let place = self.workspace.join(folder);
        let below = self.claims.iter().filter(|(claimed, _)| claimed.starts_with(&place));
        let Some((claimed, reservation)) = below.min_by_key(|(claimed, _)| *claimed) else { return Ok(()) };
        let path = claimed.strip_prefix(&self.workspace).ok().and_then(|path| path.as_str().parse().ok());
        Err(reservation.refusal(&path.unwrap_or_default()))
    }

    pub fn check_path(&self, path: &RelPath, is_folder: bool) -> Result<()> {
        self.find(path, is_folder).map_or(Ok(()), |reservation| Err(reservation.refusal(path)))
    }

    pub fn check_change(&self, change: &ChangeSet) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        // Files first, since those are what a model asked for.
        let (files, folders): (Vec<_>, Vec<_>) = change.steps.iter().partition(|step| step.has_content());
        for step in files.into_iter().chain(folders) {
            let may_be_folder = |node: &Node| matches!(node, Node::Folder { .. } | Node::Symlink { .. });
            self.check_path(&step.path, may_be_folder(&step.before) || may_be_folder(&step.after))?;
            // A file or symlink here would stand in the way of a claimed path that is not made yet.
            if step.after.has_content() && !step.before.has_content() {
                self.check_below(&step.path)?;
            }
        }
        Ok(())
    }
}
