//! Finds out which folders of the catalog are stale: from notices where they come, else by looking.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::catalog::Catalog;
use crate::jail::watch::{Change, Notice};
use crate::search::changes::Stamp;
use crate::search::disk::{Disk, Entry, Level};
use crate::types::path::RelPath;

/// Why a folder is to be read again.
#[derive(Default)]
pub struct News {
    /// Any entry may have changed unnoticed.
    pub sweep: bool,
    /// These entries have changed.
    pub names: HashMap<String, Change>,
}

impl News {
    fn touch(&mut self, name: &str, change: Change) {
        let known = self.names.entry(name.to_owned()).or_insert(change);
        if change != Change::Attributes {
            *known = change;
        }
    }
}

impl Catalog {
    pub(super) fn gather_news(&mut self, scope: &RelPath) {
        let mut is_lost = false;
        let Self { watcher, watched, folders, stale, .. } = self;
        watcher.drain(|notice| {
            let (watch, entry) = match notice {
                Notice::Entry(watch, name, change) => (watch, Some((name, change))),
                Notice::Folder(watch) => (watch, None),
                Notice::Lost => return is_lost = true,
            };
            for &id in watched.get(&watch).into_iter().flatten() {
                let news = stale.entry((folders[id].depth, id)).or_default();
                entry.into_iter().for_each(|(name, change)| news.touch(name, change));
            }
        });
        let doubts = std::mem::take(&mut self.library.stock().doubts);
        for (id, name) in doubts {
            if self.folders.slots[id as usize].is_some() {
                self.news(id).touch(&name, Change::Attributes);
            }
        }
        let bears_on_scope = |path: &RelPath| path.is_within(scope) || scope.is_within(path);
        let is_unsure = self.folders.iter().filter(|(_, folder)| {
            let is_quiet = folder.watch.is_none() || folder.polls_rules || folder.polls_files;
            is_lost || is_quiet && bears_on_scope(&folder.level.path)
        });
        for id in is_unsure.map(|(id, _)| id).collect::<Vec<_>>() {
            if is_lost || self.folders[id].watch.is_none() {
                self.news(id).sweep = true;
            } else {
                self.poll(id);
            }
        }
    }

    /// Looks at the parts of a watched folder that can change without a notice.
    fn poll(&mut self, id: u32) {
        let (disk, level) = (Arc::clone(&self.library.disk), Arc::clone(&self.folders[id].level));
        if self.folders[id].polls_rules && disk.ignores_at(&level.path, &self.ignores_above(id)) != level.ignores {
            self.news(id);
        }
        if self.folders[id].polls_files {
            let is_polled = |entry: &Entry| self.files[entry.id].is_linked || self.files[entry.id].is_open;
            let mut names = differing(&disk, &level, is_polled);
            let tracked = level.entries.iter().filter(|entry| entry.is_tracked());
            let unsettled = tracked.filter(|entry| self.files[entry.id].is_linked && !self.files[entry.id].is_settled);
            names.extend(unsettled.map(|entry| entry.path.name()));
            names.into_iter().for_each(|name| self.news(id).touch(name, Change::Attributes));
        }
    }

    /// Making a hard link sends no notice for the file's older names. This finds them by their inodes.
    pub(super) fn touch_other_names(&mut self, inodes: &HashSet<u64>) {
        for (id, level) in self.folders.iter().map(|(id, folder)| (id, Arc::clone(&folder.level))).collect::<Vec<_>>() {
            for entry in level.entries.iter().filter(|entry| entry.stamp.is_some_and(|s| inodes.contains(&s.inode))) {
                if !self.files[entry.id].is_linked {
                    self.news(id).touch(entry.path.name(), Change::Attributes);
                }
            }
        }
    }
}

/// The names of the `chosen` entries whose stamps are no longer those on disk.
pub fn differing<'a>(disk: &Disk, level: &'a Level, chosen: impl Fn(&Entry) -> bool) -> Vec<&'a str> {
    let folder = disk.jail.folder(&level.path).ok();
    let stamp = |entry: &Entry| Some(Stamp::new(&folder.as_ref()?.stat(entry.path.name()).ok()?));
    let entries = level.entries.iter().filter(|entry| entry.is_tracked() && chosen(entry));
    entries.filter(|entry| stamp(entry) != entry.stamp).map(|entry| entry.path.name()).collect()
}
