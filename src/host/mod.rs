//! What belongs to the operator, outside the workspace: the config file, the state folder and standard streams.

#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

pub mod lock;
mod prune;
pub mod state;
pub mod stdio;

use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::time::{SystemTime, UNIX_EPOCH};

use camino::{Utf8Path, Utf8PathBuf};

pub fn unix_milliseconds() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

/// The absolute path as named, the same with its folders resolved, and the real location.
pub fn spellings(path: &Utf8Path) -> Vec<Utf8PathBuf> {
    let named = camino::absolute_utf8(path).ok();
    let beside =
        named.as_ref().and_then(|named| Some(named.parent()?.canonicalize_utf8().ok()?.join(named.file_name()?)));
    [named, beside, path.canonicalize_utf8().ok()].into_iter().flatten().collect()
}

/// The real place of each symlink that `path` leads through.
pub fn links_on_the_way(path: &Utf8Path) -> Vec<Utf8PathBuf> {
    let mut waiting = Vec::from_iter(camino::absolute_utf8(path));
    let mut links = Vec::new();
    while let Some(path) = waiting.pop() {
        for step in path.ancestors() {
            if let (Ok(target), Some(Ok(folder)), Some(name)) =
                (step.read_link_utf8(), step.parent().map(Utf8Path::canonicalize_utf8), step.file_name())
                && !links.contains(&folder.join(name))
            {
                links.push(folder.join(name));
                waiting.push(folder.join(target));
            }
        }
    }
    links
}

/// Up to `limit` bytes of a file that the operator named.
pub fn read_start(path: &Utf8Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(limit as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Writes a file that the operator named. It is as private as the journal that it comes from.
pub fn save(path: &Utf8Path, content: &str) -> io::Result<()> {
    let mut file = std::fs::OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path)?;
    io::Write::write_all(&mut file, content.as_bytes())
}
