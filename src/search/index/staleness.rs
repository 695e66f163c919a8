//! Finds out which folders of the catalog are stale: from events where they come, else by looking.

use std::collections::HashSet;
use std::sync::Arc;

use super::catalog::Catalog;
use crate::jail::watch::{EntryChange, WatchEvent};
use crate::search::node::TreeEntry;
use crate::types::path::RelPath;

impl Catalog {
    pub(super) fn find_stale_folders(&mut self, scope: &RelPath) {
        let has_lost_events = self.take_events();
        self.take_audit_findings();
        self.check_where_events_are_missing(scope, has_lost_events);
    }

    /// True if the kernel dropped some events.
    fn take_events(&mut self) -> bool {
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
        is_lost
    }

    fn take_audit_findings(&mut self) {
        let audit_findings = std::mem::take(&mut self.store.lock().audit_findings);
        for (id, name) in audit_findings {
            if self.folders.slots[id as usize].is_some() {
                self.mark_stale(id).touch(&name, EntryChange::Attributes);
            }
        }
    }

    fn check_where_events_are_missing(&mut self, scope: &RelPath, has_lost_events: bool) {
        let overlaps_scope = |path: &RelPath| path.is_within(scope) || scope.is_within(path);
        let to_check = self.folders.iter().filter(|(_, folder)| {
            let misses_events = folder.watch.is_none() || folder.polls_rules || folder.polls_files;
            has_lost_events || misses_events && overlaps_scope(&folder.node.path)
        });
        let ids: Vec<u32> = to_check.map(|(id, _)| id).collect();
        for id in ids {
            if has_lost_events || self.folders[id].watch.is_none() {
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
        let has_inode = |entry: &&TreeEntry| entry.stamp.is_some_and(|stamp| inodes.contains(&stamp.inode));
        for (id, node) in self.nodes_by_id() {
            for entry in node.entries.iter().filter(has_inode) {
                if !self.files[entry.id].is_linked {
                    self.mark_stale(id).touch(entry.path.name(), EntryChange::Attributes);
                }
            }
        }
    }
}
