//! The sketches of the catalog's files: the one thing that requests and background threads share.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use super::grams::Sketch;
use super::need::Need;
use super::shelf::{Owner, Shelf};
use super::worker;
use crate::search::disk::{Disk, Entry, Level};
use crate::search::scan::{THREADS, locked};
use crate::types::cancel::Cancel;

const MAX_WORKERS: usize = 4;
/// Fewer orphans than this are not worth looking for.
const ORPHANS: usize = 64;

pub struct Library {
    pub disk: Arc<Disk>,
    closed: AtomicBool,
    stock: Mutex<Stock>,
}

/// Folders, by their ids in the catalog.
pub type Audit = Vec<(u32, Arc<Level>)>;

#[derive(Default)]
pub struct Stock {
    pub shelf: Shelf,
    room: usize,
    /// By file id.
    versions: Vec<u32>,
    pub unsketched: BTreeSet<u32>,
    /// Those of them that a worker should read.
    queue: BTreeMap<u32, Entry>,
    orphans: usize,
    workers: usize,
    audit: Option<Audit>,
    /// What audits found changed: a folder's id and a name.
    pub doubts: Vec<(u32, String)>,
}

pub enum Task {
    Sketch(Owner, Entry),
    Audit(Audit),
    /// One step of it is done, and the lock let go in case a request waits.
    Tidy,
}

impl Library {
    pub fn new(disk: Arc<Disk>, room: usize) -> Self {
        Self { disk, closed: AtomicBool::new(false), stock: Mutex::new(Stock { room, ..Stock::default() }) }
    }

    pub fn stock(&self) -> MutexGuard<'_, Stock> {
        locked(&self.stock)
    }

    /// Starts threads for whatever there is to do. They end when it is done.
    pub fn start(self: &Arc<Self>, audit: Option<Audit>) {
        let mut stock = self.stock();
        stock.audit = audit.or(stock.audit.take());
        let has_chores = stock.audit.is_some() || stock.orphans >= ORPHANS;
        let wanted = stock.queue.len().div_ceil(64).max(usize::from(has_chores)).min(*THREADS).min(MAX_WORKERS);
        while stock.workers < wanted {
            let library = Arc::clone(self);
            if worker::spawn(move || worker::run(&library)).is_none() {
                break;
            }
            stock.workers += 1;
        }
    }

    pub fn close(&self) {
        self.closed.store(true, Relaxed);
    }

    #[cfg(test)]
    pub fn is_busy(&self) -> bool {
        self.stock().workers > 0
    }
}

impl Cancel for Library {
    fn requested(&self) -> bool {
        self.closed.load(Relaxed)
    }
}

impl Stock {
    /// Says that `file` is new or has changed. Without an `entry` to read, it stays unsketched.
    pub fn renew(&mut self, file: u32, entry: Option<&Entry>) {
        self.remove(file);
        self.unsketched.insert(file);
        self.queue.extend(entry.map(|entry| (file, entry.clone())));
    }

    pub fn remove(&mut self, file: u32) {
        match self.versions.get_mut(file as usize) {
            Some(version) => {
                *version = version.wrapping_add(1);
                self.orphans += usize::from(!self.unsketched.remove(&file));
                self.queue.remove(&file);
            }
            None => self.versions.resize(file as usize + 1, 0),
        }
    }

    /// Reports each file that may meet `need`, some more than once.
    pub fn find(&self, need: &Need, mut found: impl FnMut(u32)) {
        self.unsketched.iter().copied().for_each(&mut found);
        self.shelf.find(need, |owner| {
            if self.versions[owner.file as usize] == owner.version {
                found(owner.file);
            }
        });
    }

    /// `None` also signs the worker off, under the same lock, so that no new task can be left waiting.
    pub fn next_task(&mut self) -> Option<Task> {
        if self.orphans >= ORPHANS {
            if !self.shelf.tidy(|owner| self.versions[owner.file as usize] == owner.version) {
                self.orphans = 0;
            }
            return Some(Task::Tidy);
        }
        if let Some((file, entry)) = self.queue.pop_first().filter(|_| self.shelf.bytes < self.room) {
            return Some(Task::Sketch(Owner { file, version: self.versions[file as usize] }, entry));
        }
        self.queue.clear();
        let audit = self.audit.take();
        self.workers -= usize::from(audit.is_none());
        audit.map(Task::Audit)
    }

    /// Takes the sketches of all of a file's pieces, unless it has changed since it was handed out.
    pub fn shelve(&mut self, owner: Owner, sketches: Vec<Sketch>) {
        if self.versions[owner.file as usize] == owner.version {
            sketches.into_iter().for_each(|sketch| self.shelf.add(owner, sketch));
            self.unsketched.remove(&owner.file);
        }
    }
}
