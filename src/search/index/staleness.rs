//! Finds out which folders of the catalog are stale: from events where they come, else by looking.

use std::collections::HashSet;
use std::sync::Arc;

use super::catalog::Catalog;
use crate::jail::watch::{EntryChange, WatchEvent};
use crate::search::node::TreeEntry;
use crate::types::path::RelPath;

impl Catalog {
    pub(super) fn find_stale_folders(&mut self, scope: &RelPath) {
        let mut is_lost = false;
        let Self { watcher, watched, folders, stale, .. } = self;
        watcher.drain(|event| {
            let (watch, entry) = match event {
                WatchEvent::Entry(watch, name, change) => (watch, Some((name, change))),
                WatchEvent::Folder(watch) => (watch, None),
                WatchEvent::Lost => return is_lost = true,
            };
            for &id in watched.get(&watch).into_iter().flatten() {
                let changes = stale.entry((folders[id].depth, id)).or_default();
                entry.into_iter().for_each(|(name, change)| changes.touch(name, change));
            }
        });
        let audit_findings = std::mem::take(&mut self.store.lock().audit_findings);
        for (id, name) in audit_findings {
            if self.folders.slots[id as usize].is_some() {
                self.mark_stale(id).touch(&name, EntryChange::Attributes);
            }
        }
        let bears_on_scope = |path: &RelPath| path.is_within(scope) || scope.is_within(path);
        let unwatched = self.folders.iter().filter(|(_, folder)| {
            let is_quiet = folder.watch.is_none() || folder.polls_rules || folder.polls_files;
            is_lost || is_quiet && bears_on_scope(&folder.node.path)
        });
        for id in unwatched.map(|(id, _)| id).collect::<Vec<_>>() {
            if is_lost || self.folders[id].watch.is_none() {
                self.mark_stale(id).rescan = true;
            } else {
                self.poll(id);
            }
        }
    }

    /// Looks at the parts of a watched folder that can change without an event.
    fn poll(&mut self, id: u32) {
        let (disk, node) = (Arc::clone(&self.store.disk), Arc::clone(&self.folders[id].node));
        if self.folders[id].polls_rules && disk.ignores_at(&node.path, &self.ignores_above(id)) != node.ignores {
            self.mark_stale(id);
        }
        if self.folders[id].polls_files {
            let is_polled = |entry: &TreeEntry| self.files[entry.id].is_linked || self.files[entry.id].is_open;
            let mut names = disk.changed_names(&node, is_polled);
            let tracked = node.entries.iter().filter(|entry| entry.is_tracked());
            let unsettled = tracked.filter(|entry| self.files[entry.id].is_linked && !self.files[entry.id].is_settled);
            names.extend(unsettled.map(|entry| entry.path.name()));
            names.into_iter().for_each(|name| self.mark_stale(id).touch(name, EntryChange::Attributes));
        }
    }

    /// Making a hard link sends no event for the file's older names. This finds them by their inodes.
    pub(super) fn touch_other_names(&mut self, inodes: &HashSet<u64>) {
        for (id, node) in self.folders.iter().map(|(id, folder)| (id, Arc::clone(&folder.node))).collect::<Vec<_>>() {
            for entry in node.entries.iter().filter(|entry| entry.stamp.is_some_and(|s| inodes.contains(&s.inode))) {
                if !self.files[entry.id].is_linked {
                    self.mark_stale(id).touch(entry.path.name(), EntryChange::Attributes);
                }
            }
        }
    }
}
