//! Folders as they are on disk now, with the ignore rules and the policy applied.

use std::io;
use std::sync::Arc;

use super::ignores::{IgnoreCache, Ignores};
use super::node::{FolderNode, ListingProblem, TreeEntry};
use super::stamp::Stamp;
use crate::jail::{FileKind, Folder, Jail, Listing, is_absent};
use crate::policy::{FileRules, is_git};
use crate::types::change::STAGING_PREFIX;
use crate::types::limits::PATH_BYTES;
use crate::types::path::RelPath;

pub struct Disk {
    pub jail: Arc<Jail>,
    pub rules: Arc<FileRules>,
    ignore_cache: IgnoreCache,
}

impl Disk {
    pub fn new(jail: Arc<Jail>, rules: Arc<FileRules>) -> Self {
        Self { jail, rules, ignore_cache: IgnoreCache::default() }
    }

    pub fn node_at(&self, path: &RelPath) -> io::Result<Arc<FolderNode>> {
        let above = path.parent().map(|parent| self.ignores_down_to(&parent, |_, _| {})).unwrap_or_default();
        self.read(&self.jail.folder(path)?, path, &above).map(Arc::new)
    }

    /// Opens the folder at `path` for `read`. A failure becomes the node's `problem`; a vanished folder is just empty.
    pub fn node(&self, path: &RelPath, read: impl FnOnce(&Folder) -> io::Result<FolderNode>) -> FolderNode {
        if path.as_str().len() >= PATH_BYTES {
            return FolderNode::without_entries(path, Some(ListingProblem::TooDeep));
        }
        let read = self.jail.folder(path).and_then(|folder| read(&folder));
        read.unwrap_or_else(|error| {
            FolderNode::without_entries(path, (!is_absent(&error)).then_some(ListingProblem::Unreadable))
        })
    }

    pub fn read(&self, folder: &Folder, path: &RelPath, above: &Ignores) -> io::Result<FolderNode> {
        let listing = folder.list()?;
        let ignores = self.ignores_in(folder, path, &listing, above);
        let mut entries = Vec::with_capacity(listing.entries.len());
        for (name, kind) in
            listing.entries.iter().filter(|(name, _)| !is_git(name) && !name.starts_with(STAGING_PREFIX))
        {
            let (path, is_folder) = (path.join(name), *kind == FileKind::Folder);
            if !self.rules.hides_entry(&path, is_folder) {
                let ignored = ignores.matches(&path, is_folder);
                entries.push(TreeEntry { path: Arc::new(path), kind: *kind, ignored, stamp: None, id: 0 });
            }
        }
        Ok(FolderNode {
            path: path.clone(),
            ignores,
            entries,
            problem: (listing.unnamed > 0).then_some(ListingProblem::NonUtf8Names),
        })
    }

    pub fn ignores_in(&self, folder: &Folder, path: &RelPath, listing: &Listing, above: &Ignores) -> Ignores {
        let holds = |name: &str| listing.entries.binary_search_by(|entry| entry.0.as_str().cmp(name)).is_ok();
        above.within(folder, path, holds, &self.ignore_cache)
    }

    pub fn ignores_at(&self, path: &RelPath, above: &Ignores) -> Ignores {
        self.jail
            .folder(path)
            .map(|folder| above.within(&folder, path, |_| true, &self.ignore_cache))
            .unwrap_or_default()
    }

    pub fn is_ignored(&self, path: &RelPath, is_folder: bool) -> bool {
        let Some(parent) = path.parent() else { return false };
        let mut ignored = false;
        let ignores = self.ignores_down_to(&parent, |folder, above| ignored |= above.matches(folder, true));
        ignored || ignores.matches(path, is_folder)
    }

    /// The rules in force in `path`. `visit` sees each folder below the root, with the rules that apply to it.
    fn ignores_down_to(&self, path: &RelPath, mut visit: impl FnMut(&RelPath, &Ignores)) -> Ignores {
        let (mut here, mut ignores) = (RelPath::root(), Ignores::default());
        let mut folder = self.jail.folder(&here);
        let mut names = path.names();
        loop {
            if let Ok(folder) = &folder {
                ignores = ignores.within(folder, &here, |_| true, &self.ignore_cache);
            }
            let Some(name) = names.next() else { return ignores };
            here = here.join(name);
            visit(&here, &ignores);
            folder = folder.and_then(|folder| folder.folder(name));
        }
    }

    /// The names of the `chosen` entries whose stamps are no longer those on disk.
    pub fn changed_names<'a>(&self, node: &'a FolderNode, chosen: impl Fn(&TreeEntry) -> bool) -> Vec<&'a str> {
        let folder = self.jail.folder(&node.path).ok();
        let stamp_now = |entry: &TreeEntry| {
            let stat = folder.as_ref()?.stat(entry.path.name()).ok()?;
            Some(Stamp::new(&stat))
        };
        let entries = node.entries.iter().filter(|entry| entry.is_tracked() && chosen(entry));
        let changed = entries.filter(|entry| stamp_now(entry) != entry.stamp);
        changed.map(|entry| entry.path.name()).collect()
    }

    /// Every folder that a walk enters, with its entries' stamps.
    pub fn stamped_nodes(&self) -> Vec<Arc<FolderNode>> {
        let mut nodes = Vec::new();
        let mut pending = vec![(Arc::new(RelPath::root()), Ignores::default())];
        while let Some((path, above)) = pending.pop() {
            let node = self.node(&path, |folder| {
                let mut node = self.read(folder, &path, &above)?;
                for entry in node.entries.iter_mut().filter(|entry| entry.is_tracked()) {
                    entry.stamp = folder.stat(entry.path.name()).ok().as_ref().map(Stamp::new);
                }
                Ok(node)
            });
            let folders = node.entries.iter().filter(|entry| entry.is_folder() && !entry.ignored);
            pending.extend(folders.map(|entry| (Arc::clone(&entry.path), node.ignores.clone())));
            nodes.push(Arc::new(node));
        }
        nodes
    }
}
