//! The changes of a session that have not been undone.

use std::collections::{BTreeMap, HashMap};

use super::record::{Commit, Purpose};
use crate::types::change::{Node, Step};
use crate::types::path::RelPath;

#[derive(Default)]
pub struct ChangeLog {
    /// Oldest first, each with its number.
    standing: Vec<(u64, Vec<Step>)>,
    last_number: u64,
    commits: u64,
}

/// What the session did to one file, all changes taken together. `None` is no file.
pub struct NetStep<'a> {
    pub old: Option<(&'a RelPath, &'a Node)>,
    pub new: Option<(&'a RelPath, &'a Node)>,
    /// Someone else changed the file between two of ours, so this starts from their version.
    pub follows_outside_change: bool,
}

impl ChangeLog {
    pub fn absorb(&mut self, commit: Commit) {
        self.commits += 1;
        match commit.purpose {
            Purpose::Change(number) => {
                self.last_number = number;
                self.standing.push((number, commit.steps));
            }
            Purpose::UndoTo(last) => self.standing.retain(|(number, _)| *number <= last),
        }
    }

    pub fn next_number(&self) -> u64 {
        self.last_number + 1
    }

    /// Grows with every change and undo.
    pub fn revision(&self) -> u64 {
        self.commits
    }

    pub fn standing(&self) -> &[(u64, Vec<Step>)] {
        &self.standing
    }

    /// In an order that `git apply` can follow: removals come first, since a file may give way to a folder.
    pub fn net(&self) -> Vec<NetStep<'_>> {
        let mut spans: BTreeMap<&RelPath, Vec<(&Node, &Node)>> = BTreeMap::new();
        let mut origins: HashMap<&RelPath, &RelPath> = HashMap::new();
        for step in self.standing.iter().flat_map(|(_, steps)| steps).filter(|step| step.has_content()) {
            let (before, after) = (content(&step.before), content(&step.after));
            let spans = spans.entry(&step.path).or_default();
            match spans.last_mut() {
                Some((_, end)) if end.same_state(before) => *end = after,
                _ => spans.push((before, after)),
            }
            if let Some(from) = &step.moved_from {
                origins.insert(&step.path, origins.get(from).copied().unwrap_or(from));
            }
        }

        let mut renames = Vec::new();
        for path in spans.keys().copied().collect::<Vec<_>>() {
            let span_of = |path| spans.get(path).map(Vec::as_slice);
            if let Some(&from) = origins.get(path)
                && let (Some(&[(old, Node::Absent)]), Some(&[(Node::Absent, new)])) = (span_of(from), span_of(path))
                && old.file().is_some()
                && new.file().is_some()
            {
                renames.push(NetStep { old: Some((from, old)), new: Some((path, new)), follows_outside_change: false });
                spans.remove(from);
                spans.remove(path);
            }
        }

        let mut net = renames;
        for (path, spans) in spans {
            for (index, (old, new)) in spans.into_iter().enumerate().filter(|(_, (old, new))| !old.same_state(new)) {
                let side = |node| Some((path, node)).filter(|(_, node): &(_, &Node)| node.has_content());
                net.push(NetStep { old: side(old), new: side(new), follows_outside_change: index > 0 });
            }
        }
        net.sort_by_key(|step| (step.new.is_some() || step.follows_outside_change, step.path()));
        net
    }
}

impl<'a> NetStep<'a> {
    pub fn path(&self) -> Option<&'a RelPath> {
        self.new.or(self.old).map(|(path, _)| path)
    }

    pub fn sides(&self) -> impl Iterator<Item = (&'a RelPath, &'a Node)> + use<'a> {
        self.old.into_iter().chain(self.new)
    }
}

/// Diffs know nothing of folders.
fn content(node: &Node) -> &Node {
    if node.has_content() { node } else { &Node::Absent }
}
