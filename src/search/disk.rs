//! Folders as they are on disk now, with the ignore rules and the policy applied.

use std::io;
use std::sync::Arc;

use super::ignore_reader::IgnoreReader;
use super::ignores::Ignores;
use super::large_folders::LargeFolders;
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
    pub large_folders: LargeFolders,
    ignores: IgnoreReader,
}

impl Disk {
    pub fn new(jail: Arc<Jail>, rules: Arc<FileRules>) -> Self {
        Self { ignores: IgnoreReader::like_git(Arc::clone(&jail)), large_folders: LargeFolders::default(), jail, rules }
    }

    /// A folder that a request names, which is therefore used even if it is ignored.
    pub fn node_at(&self, path: &RelPath) -> io::Result<Arc<FolderNode>> {
        let ignores = self.ignores.down_to(path, |_, _| {}).with_only_for_tracked(false);
        let folder = self.jail.folder(path)?;
        let read = || Ok(self.node_of(path, folder.list()?, ignores.clone()));
        self.large_folders.node(&folder, path, || ignores.clone(), read)
    }

    /// A folder that a walk comes to.
    pub fn node_below(&self, path: &RelPath, above: &Ignores) -> Arc<FolderNode> {
        self.opened(path, |folder| {
            let ignores = || self.ignores.within(above, folder, path, |_| true);
            self.large_folders.node(folder, path, ignores, || self.read(folder, path, above))
        })
    }

    /// Opens the folder at `path` for `read`. A failure becomes the node's `problem`; a vanished folder is just empty.
    pub fn node(&self, path: &RelPath, read: impl FnOnce(&Folder) -> io::Result<FolderNode>) -> FolderNode {
        self.opened(path, read)
    }

    fn opened<N: From<FolderNode>>(&self, path: &RelPath, read: impl FnOnce(&Folder) -> io::Result<N>) -> N {
        if path.as_str().len() >= PATH_BYTES {
            return FolderNode::without_entries(path, Some(ListingProblem::TooDeep)).into();
        }
        let read = self.jail.folder(path).and_then(|folder| read(&folder));
        read.unwrap_or_else(|error| {
            FolderNode::without_entries(path, (!is_absent(&error)).then_some(ListingProblem::Unreadable)).into()
        })
    }

    pub fn read(&self, folder: &Folder, path: &RelPath, above: &Ignores) -> io::Result<FolderNode> {
        let listing = folder.list()?;
        let ignores = self.ignores.within_listed(above, folder, path, &listing);
        Ok(self.node_of(path, listing, ignores))
    }

    fn node_of(&self, path: &RelPath, listing: Listing, ignores: Ignores) -> FolderNode {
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
        FolderNode {
            path: path.clone(),
            ignores,
            entries,
            problem: (listing.unnamed > 0).then_some(ListingProblem::NonUtf8Names),
        }
    }

    pub fn ignores_at(&self, path: &RelPath, above: &Ignores) -> Ignores {
        let folder = self.jail.folder(path);
        folder.map(|folder| self.ignores.within(above, &folder, path, |_| true)).unwrap_or_default()
    }

    pub fn is_ignored(&self, path: &RelPath, is_folder: bool) -> bool {
        self.ignores.is_ignored(path, is_folder)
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
