//! Which files changed between two moments.

use std::collections::HashMap;
use std::io::Read;
use std::sync::Arc;
use std::time::SystemTime;

use super::disk::Disk;
use super::node::{FolderNode, TreeEntry};
use super::stamp::Stamp;
use crate::types::limits::MIB;
use crate::types::path::RelPath;

/// Only this much of a file is hashed.
const DIGEST_BYTES: u64 = 16 * MIB as u64;

/// The tree at one moment.
pub struct TreeSnapshot {
    nodes: Vec<Arc<FolderNode>>,
    /// The contents of the files that were too new for their stamps to be trusted.
    digests: Vec<(Arc<RelPath>, Option<blake3::Hash>)>,
}

impl TreeSnapshot {
    pub(super) fn new(disk: &Disk, nodes: Vec<Arc<FolderNode>>, now: SystemTime) -> Self {
        let is_new = |entry: &&TreeEntry| entry.stamp.is_some_and(|stamp| stamp.is_within(stamp.tick(), now));
        let new = nodes.iter().flat_map(|node| &node.entries).filter(is_new);
        let digests = new.map(|entry| (Arc::clone(&entry.path), digest(disk, &entry.path))).collect();
        Self { nodes, digests }
    }

    pub(super) fn changes(self, disk: &Disk, now: &[Arc<FolderNode>]) -> Vec<RelPath> {
        let mut before: HashMap<&str, &Arc<FolderNode>> =
            self.nodes.iter().map(|old| (old.path.as_str(), old)).collect();
        let (mut changed, mut gone) = (Vec::new(), Vec::new());
        for node in now {
            let old = before.remove(node.path.as_str());
            if old.is_some_and(|old| Arc::ptr_eq(old, node)) {
                continue;
            }
            let stamp_in = |node: &FolderNode, entry: &TreeEntry| node.entry(entry.path.name())?.stamp;
            let differs = |entry: &&TreeEntry| entry.stamp != old.and_then(|old| stamp_in(old, entry));
            changed.extend(stamped(node).filter(differs).map(|entry| &entry.path));
            let old_entries = old.into_iter().flat_map(|old| stamped(old));
            gone.extend(old_entries.filter(|entry| stamp_in(node, entry).is_none()));
        }
        gone.extend(before.into_values().flat_map(|old| stamped(old)));
        // A file that is still there as it was has only become ignored.
        let stamp_now = |path| disk.jail.stat(path).ok().flatten().as_ref().map(Stamp::new);
        let removed = gone.into_iter().filter(|entry| stamp_now(&entry.path) != entry.stamp);
        changed.extend(removed.map(|entry| &entry.path));
        let rewritten = self.digests.iter().filter(|(path, old)| digest(disk, path) != *old);
        changed.extend(rewritten.map(|(path, _)| path));
        changed.sort_unstable();
        changed.dedup();
        changed.into_iter().map(|path| RelPath::clone(path)).collect()
    }
}

fn stamped(node: &FolderNode) -> impl Iterator<Item = &TreeEntry> {
    node.entries.iter().filter(|entry| entry.stamp.is_some())
}

fn digest(disk: &Disk, path: &RelPath) -> Option<blake3::Hash> {
    let (file, _) = disk.jail.file(path).ok()?;
    Some(blake3::Hasher::new().update_reader(file.take(DIGEST_BYTES)).ok()?.finalize())
}
