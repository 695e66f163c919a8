//! The background threads.

use std::ops::ControlFlow;
use std::thread::{self, JoinHandle};

use super::grams::{Sketch, Sketcher};
use super::library::{Library, Task};
use super::notices::differing;
use crate::search::pieces::{Binary, Piece, Reader, Sink};
use crate::types::cancel::Cancel;
use crate::types::limits::MIB;

/// A larger text is searched every time: its sketches would crowd out those of thousands of files.
const FILE_BYTES: u64 = 64 * MIB as u64;

struct Sketching<'a> {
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

pub fn run(library: &Library) {
    let (mut reader, mut sketcher) = (Reader::default(), Sketcher::new());
    while !library.requested() {
        let Some(task) = library.stock().next_task() else { return };
        match task {
            Task::Sketch(owner, entry) => {
                let Ok((file, stat)) = library.disk.jail.file(&entry.path) else { continue };
                // A folder above it may have been swapped for a moment, which this file's own folder never hears of.
                if entry.stamp.is_none_or(|stamp| stamp.inode != stat.inode) {
                    continue;
                }
                let mut sink = Sketching {
                    sketcher: &mut sketcher,
                    size: stat.size,
                    sketches: (stat.size <= FILE_BYTES).then(Vec::new),
                };
                match (reader.read(file, stat.size, Binary::Skip, &mut sink), sink.sketches) {
                    (Ok(true), Some(sketches)) => library.stock().shelve(owner, sketches),
                    (Ok(false), _) => library.stock().shelve(owner, Vec::new()),
                    _ => {}
                }
            }
            Task::Audit(folders) => {
                for (id, level) in folders.iter().take_while(|_| !library.requested()) {
                    let names = differing(&library.disk, level, |_| true);
                    if !names.is_empty() {
                        library.stock().doubts.extend(names.into_iter().map(|name| (*id, name.to_owned())));
                    }
                }
            }
            Task::Tidy => thread::yield_now(),
        }
    }
}

impl Sink for Sketching<'_> {
    /// A match lies within a line, so within one piece, and each piece gets a sketch of its own.
    fn take(&mut self, piece: Piece) -> ControlFlow<()> {
        match (piece, &mut self.sketches) {
            (Piece::Lines { bytes, .. }, Some(sketches)) => {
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
