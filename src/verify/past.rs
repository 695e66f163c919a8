//! What the journal says of the starting tree.

use std::collections::{HashMap, HashSet};
use std::io;

use super::names;
use crate::history::journal::Records;
use crate::history::record::{Commit, Record};
use crate::host::state::SessionFolder;
use crate::settings::commands::TEST;
use crate::types::change::Node;
use crate::types::path::RelPath;
use crate::types::request::Body;

#[derive(Default)]
pub struct SessionPast {
    pub started_ms: u64,
    /// What each path held before its first recorded change, undone or not, and whether a command had run by then.
    pub(super) origins: HashMap<RelPath, (Node, bool)>,
    /// Changed by a command, with no record of what they held.
    pub(super) uncovered: HashSet<RelPath>,
    /// Something other than the starting tests has run, or an action has written among caches or build output.
    pub(super) may_have_forged_caches: bool,
    has_run: bool,
    has_changed: bool,
}

impl SessionPast {
    pub fn read(folder: &SessionFolder) -> io::Result<Self> {
        let journal = folder.read_journal()?;
        let (mut records, mut past) = (Records::new(&journal)?, Self::default());
        while let Some((_, record)) = records.next()? {
            match record {
                Record::Start(start) if past.started_ms == 0 => past.started_ms = start.time_ms,
                Record::Launch(launch) => {
                    let is_test = matches!(&launch.request.body, Body::Call(call) | Body::Host(call)
                        if call.tool == TEST || call.tool == "verify");
                    past.has_run = true;
                    past.may_have_forged_caches |= past.has_changed || !is_test;
                }
                Record::Ran(ran) => {
                    past.uncovered.extend(ran.uncovered);
                    ran.commits.into_iter().for_each(|commit| past.absorb(commit));
                }
                Record::Entry(entry) => {
                    past.has_changed |= entry.commit.is_some();
                    let mut steps = entry.commit.iter().flat_map(|commit| &commit.steps);
                    past.may_have_forged_caches |= steps.any(|step| names::may_be_by_product(&step.path));
                    entry.commit.into_iter().for_each(|commit| past.absorb(commit));
                }
                Record::Start(_) | Record::Memo(_) => {}
            }
        }
        Ok(past)
    }

    fn absorb(&mut self, commit: Commit) {
        for step in commit.steps.into_iter().filter(|step| !self.uncovered.contains(&step.path)) {
            self.origins.entry(step.path).or_insert((step.before, self.has_run));
        }
    }

    /// Commands' changes to ignored files go unrecorded, so after this any file may have had one.
    pub(super) fn has_changed_ignore_rules(&self) -> bool {
        self.origins.keys().any(|path| matches!(path.name(), ".gitignore" | ".ignore"))
    }
}
