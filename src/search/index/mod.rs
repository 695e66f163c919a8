//! What is remembered about a large tree, so that a search need not read all of it.
//!
//! The index has two parts:
//!
//! - The `Catalog` is a copy of the folders. Before each use, the kernel's watch events say which to read again.
//! - The `SketchStore` has a *sketch* of each passage of each file: a Bloom filter of the *grams*, or short runs of
//!   bytes, in its text. A pattern becomes a `GramQuery`, and a passage whose sketch fails that query cannot match.
//!   Sketches are made in the background, and a file with no current sketches is always searched.
//!
//! A few kinds of write send no event. To catch them, an *audit* compares every file's stamp with the disk from time to
//! time, also in the background.

mod catalog;
mod file_sketches;
mod folder_changes;
mod frequencies;
mod gram_lister;
mod gram_query;
mod grams;
mod records;
mod refresh;
mod sample;
mod settings;
mod sketch;
mod sliced;
mod staleness;
mod store;
mod view;
mod worker;

use std::cell::{Ref, RefCell};
use std::sync::Arc;
use std::thread::JoinHandle;

pub use self::catalog::Catalog;
pub use self::gram_query::GramQuery;
pub use self::settings::IndexSettings;
use self::store::SketchStore;
use super::disk::Disk;
use crate::types::cancel::Cancel;
use crate::types::failure::Result;
use crate::types::path::RelPath;

pub struct Index {
    settings: IndexSettings,
    state: RefCell<IndexState>,
}

enum IndexState {
    Off,
    Unneeded,
    Building(JoinHandle<Option<Catalog>>, Arc<SketchStore>),
    Ready(Box<Catalog>),
}

impl Index {
    pub fn new(settings: Option<IndexSettings>) -> Self {
        let state = if settings.is_some() { IndexState::Unneeded } else { IndexState::Off };
        Self { settings: settings.unwrap_or_default(), state: RefCell::new(state) }
    }

    /// Starts to build the index, the first time that the `work` of a search shows the tree to be large.
    pub fn build_if_large(&self, disk: &Arc<Disk>, work: u64) {
        let mut state = self.state.borrow_mut();
        if matches!(*state, IndexState::Unneeded) && work >= self.settings.large_tree_bytes {
            let store = Arc::new(SketchStore::new(Arc::clone(disk), self.settings.sketch_bytes));
            let (shared, settings) = (Arc::clone(&store), self.settings);
            if let Some(thread) = worker::spawn(move || Catalog::build(shared, settings)) {
                *state = IndexState::Building(thread, store);
            }
        }
    }

    /// The catalog, updated with every finished write in or above `scope`. `None` if it is not built yet, or is off.
    pub fn current(&self, scope: &RelPath, cancel: &dyn Cancel) -> Result<Option<Ref<'_, Catalog>>> {
        // Taken out while it changes, so that a panic leaves no half-changed catalog behind.
        let catalog = match self.state.replace(IndexState::Off) {
            IndexState::Building(thread, _) if thread.is_finished() => thread.join().ok().flatten().map(Box::new),
            IndexState::Ready(catalog) => Some(catalog),
            waiting => {
                self.state.replace(waiting);
                None
            }
        };
        if let Some(mut catalog) = catalog {
            let refreshed = catalog.refresh(scope, cancel);
            if catalog.is_usable() {
                self.state.replace(IndexState::Ready(catalog));
            }
            refreshed?;
        }
        Ok(self.ready())
    }

    /// As `current`, for work that sketches cannot narrow: there, a rescan would cost more than the walk it saves.
    pub fn current_if_watched(&self, scope: &RelPath, cancel: &dyn Cancel) -> Result<Option<Ref<'_, Catalog>>> {
        if self.ready().is_some_and(|catalog| !catalog.is_mostly_watched()) {
            return Ok(None);
        }
        self.current(scope, cancel)
    }

    /// Starts sketching and auditing. Call it at the end of a request, so that the two do not compete for a core.
    pub fn start_background_work(&self) {
        if let Some(catalog) = self.ready() {
            catalog.start_background_work();
        }
    }

    fn ready(&self) -> Option<Ref<'_, Catalog>> {
        let catalog = Ref::filter_map(self.state.borrow(), |state| match state {
            IndexState::Ready(catalog) => Some(&**catalog),
            _ => None,
        });
        catalog.ok()
    }
}

impl Drop for Index {
    /// Background threads are told to stop, and not waited for.
    fn drop(&mut self) {
        if let IndexState::Building(_, store) = self.state.get_mut() {
            store.close();
        }
    }
}

#[cfg(test)]
impl Index {
    /// Waits until the background has nothing left to do, and says how many files have no sketch.
    pub fn settle(&self) -> Option<usize> {
        let is_building = || matches!(&*self.state.borrow(), IndexState::Building(..));
        loop {
            match self.current(&RelPath::root(), &crate::types::cancel::Never).unwrap() {
                Some(catalog) => {
                    worker::start(&catalog.store, None);
                    while catalog.store.is_busy() {
                        std::thread::yield_now();
                    }
                    return Some(catalog.store.lock().unsketched.len());
                }
                None if is_building() => std::thread::yield_now(),
                None => return None,
            }
        }
    }

    pub fn sketch_bytes(&self) -> usize {
        self.ready().unwrap().store.lock().sketches.bytes
    }

    pub fn audit_now(&self) {
        self.settle();
        self.ready().unwrap().audited.set(None);
        self.start_background_work();
        self.settle();
    }
}
