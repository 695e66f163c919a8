//! Which files a repository tracks.

use std::io::Read;
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};

use super::index_file::{self, PathList};
use super::locate::open;
use crate::types::limits::MIB;

const INDEX_BYTES: u64 = 256 * MIB as u64;

/// Reads git's index the first time that it is asked something. One that is damaged or too large tracks nothing.
pub struct TrackedFiles {
    git_folder: Utf8PathBuf,
    paths: OnceLock<PathList>,
    digest: OnceLock<blake3::Hash>,
}

impl TrackedFiles {
    pub fn new(git_folder: &Utf8Path) -> Self {
        Self { git_folder: git_folder.to_owned(), paths: OnceLock::new(), digest: OnceLock::new() }
    }

    /// Whether `path`, from the top of the working tree, is tracked itself. A submodule is.
    pub fn has(&self, path: &str) -> bool {
        self.first_from(path) == Some(path.as_bytes())
    }

    pub fn has_any_in(&self, folder: &str) -> bool {
        let start = format!("{folder}/");
        self.first_from(&start).is_some_and(|first| first.starts_with(start.as_bytes()))
    }

    fn first_from(&self, start: &str) -> Option<&[u8]> {
        let PathList { bytes, spans } = self.paths();
        let place = spans.partition_point(|span| &bytes[span.clone()] < start.as_bytes());
        Some(&bytes[spans.get(place)?.clone()])
    }

    fn paths(&self) -> &PathList {
        let read = |name: &str| {
            let (file, stat) = open(&self.git_folder)?.file(name).ok().filter(|(_, stat)| stat.size <= INDEX_BYTES)?;
            let mut bytes = Vec::with_capacity(stat.size as usize + 1);
            file.take(INDEX_BYTES).read_to_end(&mut bytes).ok().map(|_| bytes)
        };
        self.paths.get_or_init(|| index_file::paths(read).unwrap_or_default())
    }

    fn digest(&self) -> &blake3::Hash {
        self.digest.get_or_init(|| {
            let PathList { bytes, spans } = self.paths();
            let lengths: Vec<u8> = spans.iter().flat_map(|span| (span.len() as u16).to_le_bytes()).collect();
            blake3::Hasher::new().update(bytes).update(&lengths).finalize()
        })
    }
}

/// By their paths, since git rewrites its index far more often than it tracks another file.
impl PartialEq for TrackedFiles {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.digest() == other.digest()
    }
}
