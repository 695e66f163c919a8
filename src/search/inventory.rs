//! Everything that a walk sees, with the stamps that show whether it has changed.

use std::collections::HashSet;
use std::sync::Arc;

use super::node::FolderNode;
use super::stamp::Stamp;
use crate::jail::FileKind;
use crate::types::path::RelPath;

pub struct Inventory {
    nodes: Vec<Arc<FolderNode>>,
    /// Folders that are not ignored, but whose entries are left out all the same.
    opaque: HashSet<RelPath>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InventoryEntry<'a> {
    pub path: &'a RelPath,
    pub kind: FileKind,
    /// It is ignored, or is a folder whose entries are left out.
    pub is_opaque: bool,
    /// Of a file or symlink that is not ignored.
    pub stamp: Option<Stamp>,
}

impl Inventory {
    pub(super) fn new(mut nodes: Vec<Arc<FolderNode>>) -> Self {
        let is_cargo_output = |node: &FolderNode| node.path.name() == "target" && node.entry("CACHEDIR.TAG").is_some();
        let opaque = nodes.iter().filter(|node| node.could_not_be_listed() || is_cargo_output(node));
        let opaque: HashSet<RelPath> = opaque.map(|node| node.path.clone()).collect();
        if !opaque.is_empty() {
            let is_inside =
                |path: &RelPath| opaque.contains(path) || path.folders_above().any(|it| opaque.contains(&it));
            nodes.retain(|node| !is_inside(&node.path));
        }
        Self { nodes, opaque }
    }

    /// In no set order, and without the root.
    pub fn entries(&self) -> impl Iterator<Item = InventoryEntry<'_>> {
        self.nodes.iter().flat_map(|node| &node.entries).map(|entry| InventoryEntry {
            path: &entry.path,
            kind: entry.kind,
            is_opaque: entry.ignored || (entry.is_folder() && self.opaque.contains(&*entry.path)),
            stamp: entry.stamp,
        })
    }
}
