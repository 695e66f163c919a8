//! The sketches of the catalog's files: the one thing that requests and background threads share.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::file_sketches::FileToSketch;
use super::frequencies::GramFrequencies;
use super::gram_query::GramQuery;
use super::sketch::Sketch;
use super::sliced::{FileVersion, SketchLabel, SlicedSketches};
use crate::search::disk::Disk;
use crate::search::node::{FolderNode, TreeEntry};
use crate::search::passage::PassageSpan;
use crate::types::cancel::Cancel;
use crate::types::sync::locked;

const FILES_PER_WORKER: usize = 64;
/// Fewer outdated sketches than this are not worth looking for.
const MIN_OUTDATED: usize = 64;

pub struct SketchStore {
    pub disk: Arc<Disk>,
    /// Measured before the first sketch is made.
    frequencies: OnceLock<GramFrequencies>,
    closed: AtomicBool,
    state: Mutex<StoreState>,
}

/// Folders, by their ids in the catalog.
pub type Audit = Vec<(u32, Arc<FolderNode>)>;

#[derive(Default)]
pub struct StoreState {
    pub sketches: SlicedSketches,
    max_bytes: usize,
    /// The current version number of each file, by its id.
    versions: Vec<u32>,
    pub unsketched: BTreeSet<u32>,
    /// Those of them that a worker should read.
    queue: BTreeMap<u32, FileToSketch>,
    /// How many sketched files have changed or gone since the last compaction.
    outdated: usize,
    /// How many worker threads are running.
    pub workers: usize,
    audit: Option<Audit>,
    /// What audits found changed: a folder's id and a name.
    pub audit_findings: Vec<(u32, String)>,
}

pub enum IndexTask {
    Sketch(FileVersion, FileToSketch),
    Audit(Audit),
    /// One step of compaction is already done. The worker only lets go of the lock, in case a request waits for it.
    Compact,
}

impl SketchStore {
    pub fn new(disk: Arc<Disk>, max_bytes: usize) -> Self {
        Self {
            disk,
            frequencies: OnceLock::new(),
            closed: AtomicBool::new(false),
            state: Mutex::new(StoreState { max_bytes, ..StoreState::default() }),
        }
    }

    pub fn measure_frequencies(&self, sample: impl Iterator<Item = String>) {
        self.frequencies.get_or_init(|| GramFrequencies::of(sample));
    }

    pub fn frequencies(&self) -> &GramFrequencies {
        self.frequencies.get().expect("they are measured while the catalog is built")
    }

    pub fn lock(&self) -> MutexGuard<'_, StoreState> {
        locked(&self.state)
    }

    pub fn close(&self) {
        self.closed.store(true, Relaxed);
    }

    #[cfg(test)]
    pub fn is_busy(&self) -> bool {
        self.lock().workers > 0
    }
}

impl Cancel for SketchStore {
    fn requested(&self) -> bool {
        self.closed.load(Relaxed)
    }
}

impl StoreState {
    /// Takes the place of any audit that has not begun.
    pub fn queue_audit(&mut self, audit: Audit) {
        self.audit = Some(audit);
    }

    /// How many workers the waiting tasks could keep busy.
    pub fn workers_wanted(&self) -> usize {
        let has_upkeep = self.audit.is_some() || self.outdated >= MIN_OUTDATED;
        self.queue.len().div_ceil(FILES_PER_WORKER).max(usize::from(has_upkeep))
    }

    /// Says that `file` is new or has changed. Without an `entry` to read, it stays unsketched.
    pub fn invalidate(&mut self, file: u32, entry: Option<&TreeEntry>) {
        self.remove(file);
        self.unsketched.insert(file);
        self.queue.extend(entry.and_then(FileToSketch::of).map(|it| (file, it)));
    }

    pub fn remove(&mut self, file: u32) {
        match self.versions.get_mut(file as usize) {
            Some(version) => {
                *version = version.wrapping_add(1);
                self.outdated += usize::from(!self.unsketched.remove(&file));
                self.queue.remove(&file);
            }
            None => self.versions.resize(file as usize + 1, 0),
        }
    }

    /// Reports each passage that may pass `query`, with its file's id. `None` stands for the whole file.
    pub fn find(&self, query: &GramQuery<u32>, mut found: impl FnMut(u32, Option<PassageSpan>)) {
        self.unsketched.iter().for_each(|&file| found(file, None));
        self.sketches.find(query, |SketchLabel { version, passage }| {
            if is_current(&self.versions, version) {
                found(version.file, passage);
            }
        });
    }

    /// `None` also counts the worker as ended, under the same lock, so that no new task is left without a worker.
    pub fn next_task(&mut self) -> Option<IndexTask> {
        if self.outdated >= MIN_OUTDATED {
            if !self.sketches.compact(|version| is_current(&self.versions, version)) {
                self.outdated = 0;
            }
            return Some(IndexTask::Compact);
        }
        if let Some((file, to_sketch)) = self.queue.pop_first().filter(|_| self.sketches.bytes < self.max_bytes) {
            return Some(IndexTask::Sketch(FileVersion { file, number: self.versions[file as usize] }, to_sketch));
        }
        self.queue.clear();
        let audit = self.audit.take();
        self.workers -= usize::from(audit.is_none());
        audit.map(IndexTask::Audit)
    }

    /// Takes the sketches of all of a file's passages, unless it has changed since it was handed out.
    pub fn insert(&mut self, version: FileVersion, sketches: Vec<(Option<PassageSpan>, Sketch)>) {
        if is_current(&self.versions, version) {
            for (passage, sketch) in sketches {
                self.sketches.add(SketchLabel { version, passage }, sketch);
            }
            self.unsketched.remove(&version.file);
        }
    }
}

fn is_current(versions: &[u32], version: FileVersion) -> bool {
    versions[version.file as usize] == version.number
}
