//! Marks on folders, each of which lasts until a name comes or goes at any depth below its folder.
//!
//! A folder is watched before it is listed, and only if the folder above it is. So any later change to it, or to the
//! way there, has an event in the queue by the time the call that made it returns. A folder that cannot be watched gets
//! no mark, and nor do those above it.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use crate::jail::Jail;
use crate::jail::watch::{WatchEvent, WatchId, Watcher};
use crate::jail::watch_shares::WatchShares;
use crate::types::path::RelPath;

/// A tree with fewer entries is read in about a millisecond, and a user has only so many queues.
const LARGE_ENTRIES: usize = 2000;

pub struct FolderMarks<M> {
    /// How many entries a walk must meet for watching to start.
    large_entries: usize,
    /// How many folders may be watched. With `None`, the user's shells share a quarter of the user's allowance.
    limit: Option<usize>,
    watches: Option<FolderWatches<M>>,
}

struct FolderWatches<M> {
    /// Opened for the first watch.
    watcher: OnceCell<Watcher>,
    limit: usize,
    /// What raises the limit, unless it is fixed.
    shares: Option<WatchShares>,
    folders: BTreeMap<RelPath, (WatchId, Option<M>)>,
    paths: HashMap<WatchId, RelPath>,
}

/// One walk. The folders that it enters are marked when it finishes, unless they were excluded.
pub struct MarkingRound<'a, M> {
    marks: &'a mut FolderMarks<M>,
    jail: &'a Jail,
    entries: usize,
    entered: Vec<(RelPath, M)>,
    excluded: HashSet<RelPath>,
}

impl<M: PartialEq> FolderMarks<M> {
    pub fn new(large_entries: usize, limit: Option<usize>) -> Self {
        Self { large_entries, limit, watches: None }
    }

    pub fn for_large_trees() -> Self {
        Self::new(LARGE_ENTRIES, None)
    }

    pub fn off() -> Self {
        Self::new(usize::MAX, None)
    }

    pub fn clear(&mut self) {
        let folders = self.watches.iter_mut().flat_map(|watches| watches.folders.values_mut());
        folders.for_each(|(_, mark)| *mark = None);
    }

    /// Takes in every change that has ended. Call it before the root is listed.
    pub fn begin<'a>(&'a mut self, jail: &'a Jail) -> MarkingRound<'a, M> {
        if self.watches.as_mut().is_some_and(|watches| !watches.take_events()) {
            self.start_watching();
        }
        if let Some(watches) = &mut self.watches {
            watches.shares.iter_mut().for_each(WatchShares::look_again);
            watches.watch(jail, &RelPath::root());
        }
        MarkingRound { marks: self, jail, entries: 0, entered: Vec::new(), excluded: HashSet::new() }
    }

    fn start_watching(&mut self) {
        // The old watches go first, since they count against the user's allowance.
        self.watches = None;
        let shares = self.limit.is_none().then(|| WatchShares::new("survey", Watcher::fair_share() / 2));
        let (watcher, folders, paths) = Default::default();
        self.watches = Some(FolderWatches { watcher, limit: self.limit.unwrap_or(0), shares, folders, paths });
    }
}

impl<M> FolderWatches<M> {
    /// False if some were lost.
    fn take_events(&mut self) -> bool {
        let Some(watcher) = self.watcher.get() else { return true };
        let (mut changed, mut is_whole) = (Vec::new(), true);
        watcher.drain(|event| match event {
            WatchEvent::Entry(watch, name, _) => changed.extend(self.paths.get(&watch).map(|path| path.join(name))),
            WatchEvent::Folder(watch) => changed.extend(self.paths.get(&watch).cloned()),
            WatchEvent::Lost => is_whole = false,
        });
        changed.iter().for_each(|path| self.forget(path));
        is_whole
    }

    /// Whatever is at `path` now may be another folder, or one that can no longer be entered.
    fn forget(&mut self, path: &RelPath) {
        while let Some((inside, &(watch, _))) = self.folders.range(path..).next().filter(|(it, _)| it.is_within(path)) {
            self.folders.remove(&inside.clone());
            self.paths.remove(&watch);
            self.watcher.get().into_iter().for_each(|watcher| watcher.unwatch(watch));
        }
        for folder in path.folders_above() {
            self.folders.entry(folder).and_modify(|(_, mark)| *mark = None);
        }
    }

    /// Takes away the mark of a folder that is about to be listed, and says whether it is watched.
    fn watch(&mut self, jail: &Jail, path: &RelPath) -> bool {
        if let Some((_, mark)) = self.folders.get_mut(path) {
            *mark = None;
            return true;
        }
        if path.parent().is_some_and(|above| !self.folders.contains_key(&above)) {
            return false;
        }
        let folder = jail.folder(path).ok().filter(|it| Watcher::can_rely_on(it) && self.has_room());
        let watch = folder.and_then(|it| self.watcher.get_or_init(Watcher::open).watch_names(&it));
        // A folder that is mounted in two places has one watch, which serves the first.
        let watch = watch.filter(|it| !self.paths.contains_key(it));
        if let Some(watch) = watch {
            self.paths.insert(watch, path.clone());
            self.folders.insert(path.clone(), (watch, None));
        }
        watch.is_some()
    }

    fn has_room(&mut self) -> bool {
        if self.folders.len() >= self.limit {
            self.limit += self.shares.as_mut().map_or(0, WatchShares::take_one);
        }
        self.folders.len() < self.limit
    }
}

impl<M: PartialEq> MarkingRound<'_, M> {
    /// False once the tree has proved large enough to watch. The walk should then stop, and start again.
    pub fn count_entry(&mut self) -> bool {
        self.entries += 1;
        !self.has_proved_large()
    }

    /// If so, the next round watches the tree.
    pub fn must_start_again(&mut self) -> bool {
        self.has_proved_large().then(|| self.marks.start_watching()).is_some()
    }

    pub fn is_marked(&self, folder: &RelPath, mark: &M) -> bool {
        let known = self.marks.watches.as_ref().and_then(|watches| watches.folders.get(folder));
        known.is_some_and(|(_, known)| known.as_ref() == Some(mark))
    }

    /// Call it before `folder` is listed.
    pub fn enter(&mut self, folder: &RelPath, mark: M) {
        match self.marks.watches.as_mut().map(|watches| watches.watch(self.jail, folder)) {
            Some(true) => self.entered.push((folder.clone(), mark)),
            Some(false) => self.exclude(folder),
            None => {}
        }
    }

    /// Keeps `folder` and those above it from being marked.
    pub fn exclude(&mut self, folder: &RelPath) {
        self.excluded.insert(folder.clone());
        self.exclude_above(folder);
    }

    pub fn exclude_above(&mut self, path: &RelPath) {
        for folder in path.folders_above() {
            if !self.excluded.insert(folder) {
                break;
            }
        }
    }

    pub fn finish(self) {
        let Some(watches) = &mut self.marks.watches else { return };
        for (folder, mark) in self.entered.into_iter().filter(|(folder, _)| !self.excluded.contains(folder)) {
            watches.folders.entry(folder).and_modify(|(_, known)| *known = Some(mark));
        }
    }

    fn has_proved_large(&self) -> bool {
        self.marks.watches.is_none() && self.entries > self.marks.large_entries
    }
}
