//! Everything that a walk sees, with the stamps that show whether it has changed.

use std::collections::HashSet;
use std::sync::{Arc, Weak};

use super::node::FolderNode;
use super::stamp::Stamp;
use crate::jail::FileKind;
use crate::types::path::RelPath;

pub struct Inventory {
    nodes: Vec<Arc<FolderNode>>,
    /// Folders that are not ignored, but whose entries are left out all the same.
    opaque: HashSet<RelPath>,
    /// Whether the next inventory will have the same node for a folder that has not changed.
    shares_nodes: bool,
}

#[derive(Clone, Copy)]
pub struct InventoryFolder<'a> {
    node: &'a Arc<FolderNode>,
    inventory: &'a Inventory,
}

/// Equal in two inventories only if the folder was watched all along, and nothing happened to any of its entries.
pub struct FolderVersion(Weak<FolderNode>);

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
    pub(super) fn new(mut nodes: Vec<Arc<FolderNode>>, shares_nodes: bool) -> Self {
        let is_cargo_output = |node: &FolderNode| node.path.name() == "target" && node.entry("CACHEDIR.TAG").is_some();
        let opaque = nodes.iter().filter(|node| node.could_not_be_listed() || is_cargo_output(node));
        let opaque: HashSet<RelPath> = opaque.map(|node| node.path.clone()).collect();
        if !opaque.is_empty() {
            let is_inside =
                |path: &RelPath| opaque.contains(path) || path.folders_above().any(|it| opaque.contains(&it));
            nodes.retain(|node| !is_inside(&node.path));
        }
        Self { nodes, opaque, shares_nodes }
    }

    /// In no set order.
    pub fn folders(&self) -> impl Iterator<Item = InventoryFolder<'_>> {
        self.nodes.iter().map(|node| InventoryFolder { node, inventory: self })
    }

    /// In no set order, and without the root.
    pub fn entries(&self) -> impl Iterator<Item = InventoryEntry<'_>> {
        self.folders().flat_map(InventoryFolder::entries)
    }
}

impl<'a> InventoryFolder<'a> {
    pub fn path(self) -> &'a RelPath {
        &self.node.path
    }

    pub fn entries(self) -> impl ExactSizeIterator<Item = InventoryEntry<'a>> + Clone {
        self.node.entries.iter().map(|entry| InventoryEntry {
            path: &entry.path,
            kind: entry.kind,
            is_opaque: entry.ignored || (entry.is_folder() && self.inventory.opaque.contains(&*entry.path)),
            stamp: entry.stamp,
        })
    }

    /// `None` without the index, or if its entries depend on what lies further down.
    pub fn version(self) -> Option<FolderVersion> {
        let Inventory { opaque, shares_nodes, .. } = self.inventory;
        let holds_opaque = || self.node.entries.iter().any(|it| it.is_folder() && opaque.contains(&*it.path));
        (*shares_nodes && (opaque.is_empty() || !holds_opaque())).then(|| FolderVersion(Arc::downgrade(self.node)))
    }
}

impl PartialEq for FolderVersion {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}
