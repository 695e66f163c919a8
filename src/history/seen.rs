//! What a session knows of each file's content, so that `write` never replaces what it has not seen.

use std::collections::{HashMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::types::digest::Digest;
use crate::types::path::RelPath;

/// Enough for the largest editable file at the default page size. Older parts are forgotten.
const PARTS_PER_FILE: usize = 8192;

/// A part of a file that the session read or wrote.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SeenPart {
    pub path: RelPath,
    pub part: FilePart,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FilePart {
    pub start: u64,
    pub end: u64,
    pub file_size: u64,
    /// Of the bytes from `start` to `end`.
    pub digest: Digest,
}

impl FilePart {
    pub fn whole(digest: Digest, file_size: u64) -> Self {
        Self { start: 0, end: file_size, file_size, digest }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Knowledge {
    Whole,
    /// The session saw a whole file here, but not the one that is here now.
    Outdated,
    Partial,
}

#[derive(Default)]
pub struct SeenFiles(HashMap<RelPath, VecDeque<FilePart>>);

impl SeenFiles {
    pub fn add(&mut self, SeenPart { path, part }: SeenPart) {
        let parts = self.0.entry(path).or_default();
        if !parts.contains(&part) {
            if parts.len() == PARTS_PER_FILE {
                parts.pop_front();
            }
            parts.push_back(part);
        }
    }

    pub fn has_any(&self, path: &RelPath) -> bool {
        self.0.contains_key(path)
    }

    pub fn knowledge(&self, path: &RelPath, content: &[u8]) -> Knowledge {
        let mut parts: Vec<FilePart> = self.0.get(path).into_iter().flatten().copied().collect();
        parts.sort_by_key(|part| (part.file_size, part.start, part.end));
        let size = content.len() as u64;
        let mut still_true = Vec::new();
        for same_range in parts.chunk_by(|a, b| (a.file_size, a.start, a.end) == (b.file_size, b.start, b.end)) {
            let FilePart { start, end, file_size, .. } = same_range[0];
            let now = content.get(start as usize..end as usize).filter(|_| file_size == size).map(Digest::of);
            still_true.extend(same_range.iter().find(|part| Some(part.digest) == now));
        }
        if span_whole(&still_true, size) {
            Knowledge::Whole
        } else if parts.chunk_by(|a, b| a.file_size == b.file_size).any(|parts| span_whole(parts, parts[0].file_size)) {
            Knowledge::Outdated
        } else {
            Knowledge::Partial
        }
    }
}

/// `parts` are sorted by their start.
fn span_whole(parts: &[FilePart], size: u64) -> bool {
    parts.iter().fold(0, |reach, part| if part.start <= reach { reach.max(part.end) } else { reach }) >= size
}
