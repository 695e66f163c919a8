//! The background threads.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use super::grams::{Sketch, Sketcher};
use super::store::{Audit, IndexTask, SketchStore};
use crate::search::chunks::{BinaryFiles, Chunk, ChunkReader, ChunkSink};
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
                let Ok((file, stat)) = store.disk.jail.file(&entry.path) else { continue };
                // A folder above it may have been swapped for a moment, which this file's own folder never hears of.
                if entry.stamp.is_none_or(|stamp| stamp.inode != stat.inode) {
                    continue;
                }
                let mut sink = SketchSink {
                    sketcher: &mut sketcher,
                    size: stat.size,
                    sketches: (stat.size <= FILE_BYTES).then(Vec::new),
                };
                match (reader.read(file, stat.size, BinaryFiles::Skip, &mut sink), sink.sketches) {
                    (Ok(true), Some(sketches)) => store.lock().insert(version, sketches),
                    (Ok(false), _) => store.lock().insert(version, Vec::new()),
                    _ => {}
                }
            }
            IndexTask::Audit(folders) => {
                for (id, node) in folders.iter().take_while(|_| !store.requested()) {
                    let names = store.disk.changed_names(node, |_| true);
                    if !names.is_empty() {
                        store.lock().audit_findings.extend(names.into_iter().map(|name| (*id, name.to_owned())));
                    }
                }
            }
            IndexTask::Compact => thread::yield_now(),
        }
    }
}

impl ChunkSink for SketchSink<'_> {
    /// A match lies within a line, so within one chunk, and each chunk gets a sketch of its own.
    fn take(&mut self, chunk: Chunk) -> ControlFlow<()> {
        match (chunk, &mut self.sketches) {
            (Chunk::Lines { bytes, .. }, Some(sketches)) => {
                sketches
                    .push(self.sketcher.sketch(&encoding_rs::UTF_8.decode_without_bom_handling(bytes).0, self.size));
                ControlFlow::Continue(())
            }
            _ => {
                self.sketches = None;
                ControlFlow::Break(())
            }
        }
    }
}
