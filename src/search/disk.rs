//! Folders as they are on disk now, judged by the ignore rules and the policy.

use std::io;
use std::sync::Arc;

use super::changes::Stamp;
use super::ignores::{Compiled, Ignores};
use super::walk::Source;
use crate::jail::{FileKind, Folder, Jail, Listing, is_absent};
use crate::policy::{FileRules, is_git};
use crate::types::change::STAGING_PREFIX;
use crate::types::limits::PATH_BYTES;
use crate::types::path::RelPath;

pub struct Disk {
    pub jail: Arc<Jail>,
    pub rules: Arc<FileRules>,
    compiled: Compiled,
}

/// One folder, less `.git`, staging files and hidden entries.
#[derive(Clone, Default)]
pub struct Level {
    pub path: RelPath,
    pub ignores: Ignores,
    /// Sorted by name.
    pub entries: Vec<Entry>,
    pub flaw: Option<Flaw>,
}

#[derive(Clone)]
pub struct Entry {
    pub path: Arc<RelPath>,
    pub kind: FileKind,
    pub ignored: bool,
    /// Only where changes are tracked, and never for a folder or an ignored entry.
    pub stamp: Option<Stamp>,
    /// Only in the index.
    pub id: u32,
}

/// Why some or all of a folder's entries are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    Unreadable,
    TooDeep,
    Unnamed,
}

impl Disk {
    pub fn new(jail: Arc<Jail>, rules: Arc<FileRules>) -> Self {
        Self { jail, rules, compiled: Compiled::default() }
    }

    pub fn level_at(&self, path: &RelPath) -> io::Result<Arc<Level>> {
        let above = path.parent().map(|parent| self.ignores_down_to(&parent, |_, _| {})).unwrap_or_default();
        self.read(&self.jail.folder(path)?, path, &above).map(Arc::new)
    }

    /// Opens the folder at `path` for `read`, and turns a failure into a flaw. A folder that has vanished is empty.
    pub fn level(&self, path: &RelPath, read: impl FnOnce(&Folder) -> io::Result<Level>) -> Level {
        if path.as_str().len() >= PATH_BYTES {
            return Level::flawed(path, Some(Flaw::TooDeep));
        }
        let read = self.jail.folder(path).and_then(|folder| read(&folder));
        read.unwrap_or_else(|error| Level::flawed(path, (!is_absent(&error)).then_some(Flaw::Unreadable)))
    }

    pub fn read(&self, folder: &Folder, path: &RelPath, above: &Ignores) -> io::Result<Level> {
        let listing = folder.list()?;
        let ignores = self.ignores_in(folder, path, &listing, above);
        let mut entries = Vec::with_capacity(listing.entries.len());
        for (name, kind) in
            listing.entries.iter().filter(|(name, _)| !is_git(name) && !name.starts_with(STAGING_PREFIX))
        {
            let (path, is_folder) = (path.join(name), *kind == FileKind::Folder);
            if !self.rules.hides_entry(&path, is_folder) {
                let ignored = ignores.matches(&path, is_folder);
                entries.push(Entry { path: Arc::new(path), kind: *kind, ignored, stamp: None, id: 0 });
            }
        }
        Ok(Level { path: path.clone(), ignores, entries, flaw: (listing.unnamed > 0).then_some(Flaw::Unnamed) })
    }

    pub fn ignores_in(&self, folder: &Folder, path: &RelPath, listing: &Listing, above: &Ignores) -> Ignores {
        let holds = |name: &str| listing.entries.binary_search_by(|entry| entry.0.as_str().cmp(name)).is_ok();
        above.within(folder, path, holds, &self.compiled)
    }

    pub fn ignores_at(&self, path: &RelPath, above: &Ignores) -> Ignores {
        self.jail.folder(path).map(|folder| above.within(&folder, path, |_| true, &self.compiled)).unwrap_or_default()
    }

    pub fn is_ignored(&self, path: &RelPath, is_folder: bool) -> bool {
        let Some(parent) = path.parent() else { return false };
        let mut ignored = false;
        let ignores = self.ignores_down_to(&parent, |folder, above| ignored |= above.matches(folder, true));
        ignored || ignores.matches(path, is_folder)
    }

    /// The rules in force in `path`. `pass` sees each folder below the root, with the rules that judge it.
    fn ignores_down_to(&self, path: &RelPath, mut pass: impl FnMut(&RelPath, &Ignores)) -> Ignores {
        let (mut here, mut ignores) = (RelPath::root(), Ignores::default());
        let mut folder = self.jail.folder(&here);
        let mut names = path.names();
        loop {
            if let Ok(folder) = &folder {
                ignores = ignores.within(folder, &here, |_| true, &self.compiled);
            }
            let Some(name) = names.next() else { return ignores };
            here = here.join(name);
            pass(&here, &ignores);
            folder = folder.and_then(|folder| folder.folder(name));
        }
    }

    /// Every folder that a walk enters, with its entries' stamps.
    pub fn stamped_levels(&self) -> Vec<Arc<Level>> {
        let mut levels = Vec::new();
        let mut ahead = vec![(Arc::new(RelPath::root()), Ignores::default())];
        while let Some((path, above)) = ahead.pop() {
            let level = self.level(&path, |folder| {
                let mut level = self.read(folder, &path, &above)?;
                for entry in level.entries.iter_mut().filter(|entry| entry.is_tracked()) {
                    entry.stamp = folder.stat(entry.path.name()).ok().as_ref().map(Stamp::new);
                }
                Ok(level)
            });
            let folders = level.entries.iter().filter(|entry| entry.is_folder() && !entry.ignored);
            ahead.extend(folders.map(|entry| (Arc::clone(&entry.path), level.ignores.clone())));
            levels.push(Arc::new(level));
        }
        levels
    }
}

impl Source for &Disk {
    fn enter(&self, folder: &Entry, parent: &Level) -> Arc<Level> {
        Arc::new(self.level(&folder.path, |handle| self.read(handle, &folder.path, &parent.ignores)))
    }
}

impl Level {
    fn flawed(path: &RelPath, flaw: Option<Flaw>) -> Self {
        Self { path: path.clone(), flaw, ..Self::default() }
    }

    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.binary_search_by(|entry| entry.path.name().cmp(name)).ok().map(|place| &self.entries[place])
    }

    /// True under a rule such as `out/**`, or a virtual environment's own `*`, which ignores a folder by its contents.
    pub fn is_wholly_ignored(&self) -> bool {
        let is_placeholder = |entry: &Entry| matches!(entry.path.name(), ".gitignore" | ".gitkeep" | ".keep");
        !self.path.is_root()
            && self.entries.iter().all(|entry| entry.ignored || is_placeholder(entry))
            && self.ignores.matches(&self.path.join("\u{1}"), true)
    }
}

impl Entry {
    pub fn is_folder(&self) -> bool {
        self.kind == FileKind::Folder
    }

    pub fn is_tracked(&self) -> bool {
        !self.ignored && !self.is_folder()
    }
}
