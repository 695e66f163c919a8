//! The background threads.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use super::grams::{Sketch, Sketcher};
use super::store::{Audit, IndexTask, SketchStore};
use crate::search::chunks::{BinaryFiles, Chunk, ChunkReader, ChunkSink};
use crate::search::disk::Disk;
use crate::search::node::TreeEntry;
use crate::search::threads::THREADS;
use crate::types::cancel::Cancel;
use crate::types::limits::MIB;

const MAX_WORKERS: usize = 4;
/// A larger text is searched every time: its sketches would crowd out those of thousands of files.
const FILE_BYTES: u64 = 64 * MIB as u64;

struct SketchSink<'a> {
    sketcher: &'a mut Sketcher,
    size: u64,
    /// `None` if the file is not to be sketched after all.
    sketches: Option<Vec<Sketch>>,
}

/// Starts a thread that gives way to requests and commands.
pub fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<JoinHandle<T>> {
    let thread = thread::Builder::new().name("index".to_owned()).spawn(|| {
        // On Linux this sets the priority of one thread. Not the lowest, as a request may wait for its lock.
        #[cfg(target_os = "linux")]
        rustix::process::setpriority_process(Some(rustix::thread::gettid()), 10).ok();
        work()
    });
    thread.ok()
}

/// Starts threads for whatever there is to do. They end when it is done.
pub fn start(store: &Arc<SketchStore>, audit: Option<Audit>) {
    let mut state = store.lock();
    if let Some(audit) = audit {
        state.queue_audit(audit);
    }
    let wanted = state.workers_wanted().min(*THREADS).min(MAX_WORKERS);
    while state.workers < wanted {
        let store = Arc::clone(store);
        if spawn(move || run(&store)).is_none() {
            break;
        }
        state.workers += 1;
    }
}

fn run(store: &SketchStore) {
    let (mut reader, mut sketcher) = (ChunkReader::default(), Sketcher::new());
    while !store.requested() {
        let Some(task) = store.lock().next_task() else { return };
        match task {
            IndexTask::Sketch(version, entry) => {
                if let Some(sketches) = sketch_file(&store.disk, &entry, &mut reader, &mut sketcher) {
                    store.lock().insert(version, sketches);
                }
            }
            IndexTask::Audit(folders) => audit(store, &folders),
            IndexTask::Compact => thread::yield_now(),
        }
    }
}

/// One sketch for each chunk, and none for a binary file. `None` leaves the file to be opened by every search.
fn sketch_file(
    disk: &Disk,
    entry: &TreeEntry,
    reader: &mut ChunkReader,
    sketcher: &mut Sketcher,
) -> Option<Vec<Sketch>> {
    let (file, stat) = disk.jail.file(&entry.path).ok()?;
    // A folder above it may have been swapped for a moment, which sends no event for this file's own folder.
    if entry.stamp?.inode != stat.inode {
        return None;
    }
    let sketches = (stat.size <= FILE_BYTES).then(Vec::new);
    let mut sink = SketchSink { sketcher, size: stat.size, sketches };
    let is_text = reader.read(file, stat.size, BinaryFiles::Skip, &mut sink).ok()?;
    if is_text { sink.sketches } else { Some(Vec::new()) }
}

/// Records the files whose stamps have changed, for the catalog's next refresh.
fn audit(store: &SketchStore, folders: &Audit) {
    for (id, node) in folders.iter().take_while(|_| !store.requested()) {
        let names = store.disk.changed_names(node, |_| true);
        if !names.is_empty() {
            let findings = names.into_iter().map(|name| (*id, name.to_owned()));
            store.lock().audit_findings.extend(findings);
        }
    }
}

impl ChunkSink for SketchSink<'_> {
    /// A match lies within a line, so within one chunk, and each chunk gets a sketch of its own.
    fn take(&mut self, chunk: Chunk) -> ControlFlow<()> {
        match (chunk, &mut self.sketches) {
            (Chunk::Lines { bytes, .. }, Some(sketches)) => {
                let (text, _) = encoding_rs::UTF_8.decode_without_bom_handling(bytes);
                sketches.push(self.sketcher.sketch(&text, self.size));
                ControlFlow::Continue(())
            }
            _ => {
                self.sketches = None;
                ControlFlow::Break(())
            }
        }
    }
}
