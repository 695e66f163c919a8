//! Reads one file, and sketches each of its passages.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::sketch::{Sketch, Sketcher};
use crate::search::chunks::{BinaryFiles, Chunk, ChunkReader, ChunkSink, FileContent};
use crate::search::disk::Disk;
use crate::search::node::TreeEntry;
use crate::search::passage::{PassageSpan, cut};
use crate::types::limits::MIB;
use crate::types::path::RelPath;

/// A larger text is searched every time: its sketches would crowd out those of thousands of files.
const FILE_BYTES: u64 = 64 * MIB as u64;

pub struct FileToSketch {
    path: Arc<RelPath>,
    inode: u64,
}

impl FileToSketch {
    pub fn of(entry: &TreeEntry) -> Option<Self> {
        Some(Self { path: Arc::clone(&entry.path), inode: entry.stamp?.inode })
    }
}

struct SketchSink<'a, 'b> {
    sketcher: &'a mut Sketcher<'b>,
    /// Where the next passage starts.
    next: PassageSpan,
    /// `None` if the file is not to be sketched after all.
    sketches: Option<Vec<(PassageSpan, Sketch)>>,
}

/// Each sketch, with its passage if that can be read by itself. A binary file has none. `None` leaves the file to be
/// opened by every search.
pub fn sketch_file(
    disk: &Disk,
    FileToSketch { path, inode }: &FileToSketch,
    reader: &mut ChunkReader,
    sketcher: &mut Sketcher,
) -> Option<Vec<(Option<PassageSpan>, Sketch)>> {
    let (file, stat) = disk.jail.file(path).ok()?;
    // A folder above it may have been swapped for a moment, which sends no event for this file's own folder.
    if *inode != stat.inode {
        return None;
    }
    let next = PassageSpan { first_line: 1, ..PassageSpan::default() };
    let mut sink = SketchSink { sketcher, next, sketches: (stat.size <= FILE_BYTES).then(Vec::new) };
    let content = reader.read(file, stat.size, BinaryFiles::Skip, &mut sink).ok()?;
    let sketches = if content == FileContent::Binary { Vec::new() } else { sink.sketches? };
    let has_parts = content == FileContent::Plain && sketches.len() > 1;
    Some(sketches.into_iter().map(|(passage, sketch)| (has_parts.then_some(passage), sketch)).collect())
}

impl ChunkSink for SketchSink<'_, '_> {
    /// A match lies within a line, so within one passage.
    fn take(&mut self, chunk: Chunk) -> ControlFlow<()> {
        // The file may be growing as it is read.
        let has_room = u64::from(self.next.offset) <= 4 * FILE_BYTES;
        let (Chunk::Lines { bytes, .. }, Some(sketches), true) = (chunk, &mut self.sketches, has_room) else {
            self.sketches = None;
            return ControlFlow::Break(());
        };
        for lines in cut(bytes) {
            let (text, _) = encoding_rs::UTF_8.decode_without_bom_handling(lines);
            sketches.push((PassageSpan { bytes: lines.len() as u32, ..self.next }, self.sketcher.sketch(&text)));
            self.next.offset += lines.len() as u32;
            self.next.first_line += memchr::memchr_iter(b'\n', lines).count() as u32;
        }
        ControlFlow::Continue(())
    }
}
