//! A copy of every folder that a walk enters by default.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::folder_changes::FolderChanges;
use super::records::RecordTable;
use super::settings::IndexSettings;
use super::store::SketchStore;
use super::worker;
use crate::jail::watch::{WatchId, Watcher};
use crate::search::ignores::Ignores;
use crate::search::node::FolderNode;
use crate::types::path::RelPath;

const ROOT: u32 = 0;
/// Audits are at least this far apart, and further in a large tree, so that they take a few percent of one core.
const AUDIT_PAUSE: Duration = Duration::from_secs(2);
const AUDIT_PAUSE_PER_FILE: Duration = Duration::from_micros(100);

pub struct Catalog {
    pub(super) store: Arc<SketchStore>,
    pub(super) folders: RecordTable<FolderRecord>,
    pub(super) files: RecordTable<FileRecord>,
    /// The folders to read again, by depth and id, so that a folder comes before those in it.
    pub(super) stale: BTreeMap<(usize, u32), FolderChanges>,
    pub(super) watcher: Watcher,
    /// One folder can be at two paths: under a bind mount, or for a moment after a rename.
    pub(super) watched: HashMap<WatchId, Vec<u32>>,
    pub(super) max_watches: usize,
    pub(super) bytes: usize,
    max_bytes: usize,
    /// False once a folder is found on a file system whose events cannot be trusted.
    pub(super) is_reliable: bool,
    /// When the last audit was queued.
    pub(super) audited: Cell<Option<Instant>>,
}

#[derive(Default)]
pub struct FolderRecord {
    /// Each entry that is not ignored has an id: in `folders` if it is a folder, else in `files`.
    pub node: Arc<FolderNode>,
    /// The root is its own parent.
    pub parent: u32,
    pub depth: usize,
    pub watch: Option<WatchId>,
    /// With either of these two, a walk may write a note about this folder even if nothing in it matches.
    pub has_ignored: bool,
    pub has_problem: bool,
    /// No event would come for some of its ignore rules, or for some of its files.
    pub polls_rules: bool,
    pub polls_files: bool,
}

#[derive(Clone, Copy, Default)]
pub struct FileRecord {
    pub folder: u32,
    /// Its stamp was old enough when it was taken to show any later write.
    pub is_settled: bool,
    /// It can be written under a name that is not watched.
    pub is_linked: bool,
    /// A writer has it open, and could change it through a memory map, which sends no event.
    pub is_open: bool,
}

impl Catalog {
    /// Holds only the root, which has not been read yet.
    pub(super) fn new(store: Arc<SketchStore>, settings: IndexSettings) -> Self {
        let mut catalog = Self {
            store,
            folders: RecordTable::new(),
            files: RecordTable::new(),
            stale: BTreeMap::new(),
            watcher: Watcher::open(),
            watched: HashMap::new(),
            max_watches: settings.watches.unwrap_or_else(Watcher::fair_share),
            bytes: 0,
            max_bytes: settings.catalog_bytes,
            is_reliable: true,
            audited: Cell::new(Some(Instant::now())),
        };
        catalog.folders.insert(FolderRecord::default());
        catalog
    }

    pub(super) fn is_usable(&self) -> bool {
        self.is_reliable && self.bytes <= self.max_bytes
    }

    pub(super) fn is_mostly_watched(&self) -> bool {
        self.watched.len() * 2 > self.folders.len()
    }

    pub(super) fn start_background_work(&self) {
        let pause = AUDIT_PAUSE.max(AUDIT_PAUSE_PER_FILE * self.files.len() as u32);
        let audit = self.audited.get().is_none_or(|last| last.elapsed() > pause).then(|| {
            self.audited.set(Some(Instant::now()));
            self.nodes_by_id()
        });
        worker::start(&self.store, audit);
    }

    /// `None` for a folder that is ignored but for any tracked files, or was not there a moment ago.
    pub fn node_at(&self, path: &RelPath) -> Option<Arc<FolderNode>> {
        let mut node = &self.folders[ROOT].node;
        for name in path.names() {
            let entry = node.entry(name).filter(|entry| entry.is_folder() && !entry.ignored)?;
            node = &self.folders[entry.id].node;
        }
        (!node.could_not_be_listed() && !node.ignores.is_only_for_tracked()).then(|| Arc::clone(node))
    }

    /// A node that has not changed is the same `Arc` each time.
    pub fn nodes(&self) -> Vec<Arc<FolderNode>> {
        self.folders.iter().map(|(_, folder)| Arc::clone(&folder.node)).collect()
    }

    pub(super) fn nodes_by_id(&self) -> Vec<(u32, Arc<FolderNode>)> {
        self.folders.iter().map(|(id, folder)| (id, Arc::clone(&folder.node))).collect()
    }

    pub(super) fn ignores_above(&self, id: u32) -> Ignores {
        if id == ROOT { Ignores::default() } else { self.folders[self.folders[id].parent].node.ignores.clone() }
    }

    pub(super) fn mark_stale(&mut self, id: u32) -> &mut FolderChanges {
        self.stale.entry((self.folders[id].depth, id)).or_default()
    }
}

impl Drop for Catalog {
    fn drop(&mut self) {
        self.store.close();
    }
}
