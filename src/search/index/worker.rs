//! The background threads.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use super::file_sketches::sketch_file;
use super::sketch::Sketcher;
use super::store::{Audit, IndexTask, SketchStore};
use crate::search::chunks::ChunkReader;
use crate::search::threads::THREADS;
use crate::types::cancel::Cancel;

const MAX_WORKERS: usize = 4;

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
    let (mut reader, mut sketcher) = (ChunkReader::default(), Sketcher::new(store.frequencies()));
    while !store.requested() {
        let Some(task) = store.lock().next_task() else { return };
        match task {
            IndexTask::Sketch(version, file) => {
                if let Some(sketches) = sketch_file(&store.disk, &file, &mut reader, &mut sketcher) {
                    store.lock().insert(version, sketches);
                }
            }
            IndexTask::Audit(folders) => audit(store, &folders),
            IndexTask::Compact => thread::yield_now(),
        }
    }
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
