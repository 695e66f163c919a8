//! Reads the catalog's stale folders again.
//!
//! A folder is watched before it is listed, and a file is stamped before it is sketched. So a write is either seen by
//! the read, or shows afterwards as an event or a different stamp.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::SystemTime;

use super::catalog::{Catalog, FileRecord, FolderRecord};
use super::folder_changes::FolderChanges;
use super::sample::sample;
use super::settings::IndexSettings;
use super::store::SketchStore;
use super::worker;
use crate::jail::watch::{EntryChange, WatchId, Watcher};
use crate::jail::{FileKind, Folder};
use crate::sandbox::release_free_memory;
use crate::search::node::{FolderNode, TreeEntry};
use crate::search::stamp::{COARSE_TICK, Stamp};
use crate::types::cancel::Cancel;
use crate::types::failure::Result;
use crate::types::path::RelPath;

/// Roughly what an entry costs in the catalog and the sketch store, apart from its path.
const ENTRY_BYTES: usize = 200;

/// The folder that is being read again.
struct FolderVisit<'a> {
    id: u32,
    handle: &'a Folder,
    device: u64,
    changes: &'a FolderChanges,
    now: SystemTime,
}

impl Catalog {
    /// Reads the whole tree and starts sketching it. `None` if the tree can have no index, or `store` was closed.
    pub(super) fn build(store: Arc<SketchStore>, settings: IndexSettings) -> Option<Self> {
        let mut catalog = Self::new(Arc::clone(&store), settings);
        catalog.refresh(&RelPath::root(), &*store).ok()?;
        if !catalog.is_usable() {
            return None;
        }
        let nodes = catalog.nodes();
        let entries = nodes.iter().flat_map(|node| &node.entries);
        let files = Vec::from_iter(entries.filter(|entry| entry.is_tracked() && entry.kind == FileKind::File));
        store.measure_frequencies(sample(&store.disk, &files));
        drop(files);
        release_free_memory();
        worker::start(&store, None);
        Some(catalog)
    }

    /// After a cancel, the folders that were not reached are still listed as stale.
    pub(super) fn refresh(&mut self, scope: &RelPath, cancel: &dyn Cancel) -> Result<()> {
        self.find_stale_folders(scope);
        let mut linked = HashSet::new();
        let mut refreshed = self.read_stale(&mut linked, cancel);
        if !linked.is_empty() {
            self.touch_other_names(&linked);
            refreshed = self.read_stale(&mut linked, cancel);
        }
        refreshed
    }

    /// Adds to `linked` the inodes of files that are newly seen to have several names.
    fn read_stale(&mut self, linked: &mut HashSet<u64>, cancel: &dyn Cancel) -> Result<()> {
        while self.is_usable() && !self.stale.is_empty() {
            cancel.check()?;
            if let Some(((_, id), changes)) = self.stale.pop_first() {
                self.read_folder(id, changes, linked);
            }
        }
        Ok(())
    }

    fn read_folder(&mut self, id: u32, mut changes: FolderChanges, linked: &mut HashSet<u64>) {
        let (disk, old) = (Arc::clone(&self.store.disk), Arc::clone(&self.folders[id].node));
        let (mut watch, mut polls_rules) = (None, false);
        let node = disk.node(&old.path, |handle| {
            self.is_reliable &= Watcher::can_rely_on(handle);
            if self.folders[id].watch.is_some() || self.watched.len() < self.max_watches {
                watch = self.watcher.watch(handle);
            }
            // A new watch means another folder under the old name, or one that was not watched until now.
            changes.rescan |= watch != self.folders[id].watch;
            let device = handle.stat(".")?.device;
            let mut node = disk.read(handle, &old.path, &self.ignores_above(id))?;
            // A writer's events carry the name that it opened, even once the file lives on only under another.
            let is_gone = |name: &str| node.entry(name).is_none();
            changes.rescan |=
                changes.names.iter().any(|(name, change)| *change != EntryChange::Attributes && is_gone(name));
            let is_shared = |name| handle.stat(name).is_ok_and(|stat| stat.links > 1);
            // No event comes from git's own folder, or from above the workspace.
            polls_rules =
                old.path.is_root() || handle.stat(".git").is_ok() || is_shared(".gitignore") || is_shared(".ignore");
            let visit = FolderVisit { id, handle, device, changes: &changes, now: SystemTime::now() };
            let has_new_rules = node.ignores != old.ignores;
            for entry in node.entries.iter_mut().filter(|entry| !entry.ignored) {
                let before = counterpart(&old, entry);
                if entry.is_folder() {
                    self.update_folder(&visit, entry, before, has_new_rules);
                } else {
                    self.update_file(&visit, entry, before, linked);
                }
            }
            Ok(node)
        });
        self.set_watch(id, watch);
        if node.could_not_be_listed() {
            // What kept it from being read may end without an event.
            self.set_watch(id, None);
        }
        let gone = old.entries.iter().filter(|entry| !entry.ignored && counterpart(&node, entry).is_none());
        self.forget(gone.cloned().collect());
        self.bytes = self.bytes + bytes(&node) - bytes(&old);
        let mut files = node.entries.iter().filter(|entry| entry.is_tracked()).map(|entry| self.files[entry.id]);
        let polls_files = files.any(|file| file.is_linked || file.is_open);
        let (has_ignored, has_problem) = (node.entries.iter().any(|entry| entry.ignored), node.problem.is_some());
        let folder = &mut self.folders[id];
        *folder = FolderRecord { node: Arc::new(node), has_ignored, has_problem, polls_rules, polls_files, ..*folder };
    }

    fn update_folder(
        &mut self,
        visit: &FolderVisit,
        entry: &mut TreeEntry,
        before: Option<&TreeEntry>,
        has_new_rules: bool,
    ) {
        entry.id = before.map(|before| before.id).unwrap_or_else(|| {
            let node = Arc::new(FolderNode { path: RelPath::clone(&entry.path), ..FolderNode::default() });
            let depth = self.folders[visit.id].depth + 1;
            self.folders.insert(FolderRecord { node, parent: visit.id, depth, ..FolderRecord::default() })
        });
        let may_have_changed = visit.changes.rescan || visit.changes.names.contains_key(entry.path.name());
        if before.is_none() || has_new_rules || may_have_changed {
            self.mark_stale(entry.id);
        }
    }

    fn update_file(
        &mut self,
        visit: &FolderVisit,
        entry: &mut TreeEntry,
        before: Option<&TreeEntry>,
        linked: &mut HashSet<u64>,
    ) {
        let change = visit.changes.names.get(entry.path.name());
        if let Some(before) = before.filter(|_| change.is_none() && !visit.changes.rescan) {
            return *entry = before.clone();
        }
        let old = before.map(|before| self.files[before.id]).unwrap_or_default();
        let stat = visit.handle.stat(entry.path.name()).ok();
        entry.stamp = stat.as_ref().map(Stamp::new);
        let record = FileRecord {
            folder: visit.id,
            is_settled: entry.stamp.is_some_and(|stamp| !stamp.is_within(COARSE_TICK, visit.now)),
            // A file on another device is mounted here, and has another name where it came from.
            is_linked: stat.is_some_and(|stat| stat.links > 1 || stat.device != visit.device),
            // In a rescan, the event that says it was closed may have been lost.
            is_open: change == Some(&EntryChange::Writing) && !visit.changes.rescan
                || change == Some(&EntryChange::Attributes) && old.is_open,
        };
        let is_same = before.is_some_and(|before| before.stamp == entry.stamp);
        if record.is_linked && !(is_same && old.is_linked) {
            linked.extend(entry.stamp.map(|stamp| stamp.inode));
        }
        entry.id = before.map_or_else(|| self.files.insert(record), |before| before.id);
        self.files[entry.id] = record;
        let sketch_holds = is_same && old.is_settled && !old.is_open && change.is_none();
        if entry.kind == FileKind::File && !sketch_holds {
            self.store.lock().invalidate(entry.id, (!record.is_open).then_some(entry));
        }
    }

    /// Drops `gone` and everything under it.
    fn forget(&mut self, mut gone: Vec<TreeEntry>) {
        while let Some(entry) = gone.pop() {
            if entry.is_folder() {
                self.set_watch(entry.id, None);
                let folder = self.folders.remove(entry.id);
                self.stale.remove(&(folder.depth, entry.id));
                self.bytes -= bytes(&folder.node);
                gone.extend(folder.node.entries.iter().filter(|entry| !entry.ignored).cloned());
            } else {
                self.files.remove(entry.id);
                self.store.lock().remove(entry.id);
            }
        }
    }

    fn set_watch(&mut self, id: u32, watch: Option<WatchId>) {
        let old = std::mem::replace(&mut self.folders[id].watch, watch);
        if old == watch {
            return;
        }
        if let Some(watch) = watch {
            self.watched.entry(watch).or_default().push(id);
        }
        if let Some((old, ids)) = old.and_then(|old| Some((old, self.watched.get_mut(&old)?))) {
            ids.retain(|&other| other != id);
            if ids.is_empty() {
                self.watched.remove(&old);
                self.watcher.unwatch(old);
            }
        }
    }
}

/// The entry of `node` that has, or takes over, the record of `entry`.
fn counterpart<'a>(node: &'a FolderNode, entry: &TreeEntry) -> Option<&'a TreeEntry> {
    node.entry(entry.path.name()).filter(|other| !other.ignored && other.kind == entry.kind)
}

/// Roughly how much memory the entries of `node` take. A folder counts twice, since it has a node of its own.
fn bytes(node: &FolderNode) -> usize {
    let entry_bytes = |entry: &TreeEntry| {
        let records = if entry.is_folder() { 2 } else { 1 };
        records * ENTRY_BYTES + entry.path.as_str().len()
    };
    node.entries.iter().map(entry_bytes).sum()
}
