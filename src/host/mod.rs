//! What belongs to the operator, outside the workspace: the config file, the state folder and standard streams.

#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

pub mod baselines;
pub mod claim_files;
pub mod lock;
pub mod markers;
pub mod notebook;
pub mod outputs;
pub mod prune;
pub mod pruner;
pub mod state;
pub mod stdio;
pub mod worker;

use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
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

/// Writes a private file in the state folder, with the folders above it, and makes its content durable.
pub fn save_copy(mut content: impl Read, to: &Utf8Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), state::make_private)?;
    let mut file = state::private_file().write(true).create(true).truncate(true).open(to)?;
    io::copy(&mut content, &mut file)?;
    file.sync_all()
}

/// Whether `location` still leads to the folder with this device and inode.
pub fn is_same_folder(location: &Utf8Path, identity: (u64, u64)) -> bool {
    location.symlink_metadata().is_ok_and(|found| (found.dev(), found.ino()) == identity)
}

/// Writes a file that the operator named. It is as private as the journal that it comes from.
pub fn save(path: &Utf8Path, content: &str) -> io::Result<()> {
    let mut file = std::fs::OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path)?;
    io::Write::write_all(&mut file, content.as_bytes())
}
