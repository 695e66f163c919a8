//! What many steps come to, file by file.

use std::collections::{BTreeMap, HashMap};

use crate::types::change::{Node, Step};
use crate::types::path::RelPath;

/// What the session did to one file, all changes taken together. `None` is no file.
pub struct NetStep {
    pub old: Option<(RelPath, Node)>,
    pub new: Option<(RelPath, Node)>,
    /// Someone else changed the file between two of ours, so this starts from their version.
    pub follows_outside_change: bool,
}

impl NetStep {
    pub fn path(&self) -> Option<&RelPath> {
        self.new.as_ref().or(self.old.as_ref()).map(|(path, _)| path)
    }

    pub fn sides(&self) -> impl Iterator<Item = &(RelPath, Node)> {
        self.old.iter().chain(&self.new)
    }
}

/// In an order that `git apply` can follow: removals come first, since a file may give way to a folder.
pub fn net<'a>(steps: impl Iterator<Item = &'a Step>) -> Vec<NetStep> {
    // For each path, the unbroken runs of steps, each as its first and last state.
    let mut spans: BTreeMap<&RelPath, Vec<(&Node, &Node)>> = BTreeMap::new();
    let mut origins: HashMap<&RelPath, &RelPath> = HashMap::new();
    for step in steps.filter(|step| step.has_content()) {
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

    let mut net = Vec::new();
    for path in spans.keys().copied().collect::<Vec<_>>() {
        let span_of = |path| spans.get(path).map(Vec::as_slice);
        if let Some(&from) = origins.get(path)
            && let (Some(&[(old, Node::Absent)]), Some(&[(Node::Absent, new)])) = (span_of(from), span_of(path))
            && old.file().is_some()
            && new.file().is_some()
        {
            net.push(NetStep { old: side(from, old), new: side(path, new), follows_outside_change: false });
            spans.remove(from);
            spans.remove(path);
        }
    }
    for (path, spans) in spans {
        for (index, (old, new)) in spans.into_iter().enumerate().filter(|(_, (old, new))| !old.same_state(new)) {
            net.push(NetStep { old: side(path, old), new: side(path, new), follows_outside_change: index > 0 });
        }
    }
    net.sort_by_cached_key(|step| (step.new.is_some() || step.follows_outside_change, step.path().cloned()));
    net
}

fn side(path: &RelPath, node: &Node) -> Option<(RelPath, Node)> {
    node.has_content().then(|| (path.clone(), node.clone()))
}

/// Diffs know nothing of folders.
fn content(node: &Node) -> &Node {
    if node.has_content() { node } else { &Node::Absent }
}
