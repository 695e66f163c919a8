//! How a reset knows, without reading them, that a file and its copy are as the last fork left them.
//!
//! A stamp covers both inodes' change times, which no program can set. Size and modification time could be faked.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use camino::Utf8Path;
use rustix::fs::Stat;

/// Longer than one step of the kernel's clock for file times.
const TICK: Duration = Duration::from_millis(11);
/// The same, on a file system that keeps whole seconds.
const COARSE_TICK: Duration = Duration::from_secs(2);

pub type CopyStamp = [u8; 16];

#[derive(Default, PartialEq)]
pub struct CopyStamps(Vec<CopyStamp>);

impl CopyStamps {
    pub fn new(mut stamps: Vec<CopyStamp>) -> Self {
        stamps.sort_unstable_by_key(key);
        Self(stamps)
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::new(bytes.as_chunks().0.to_vec())
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_flattened()
    }

    pub fn contains(&self, stamp: &CopyStamp) -> bool {
        self.0.binary_search_by_key(&key(stamp), key).is_ok()
    }
}

fn key(stamp: &CopyStamp) -> u128 {
    u128::from_le_bytes(*stamp)
}

/// `folder` counts too, since what a link or a script must become depends on where it is.
#[allow(clippy::unnecessary_cast)] // The fields' types differ between systems.
pub fn stamp(folder: &Path, original: &Stat, copy: &Stat) -> CopyStamp {
    let mut hasher = blake3::Hasher::new();
    for stat in [original, copy] {
        let fields = [stat.st_ino as u64, stat.st_size as u64, stat.st_ctime as u64, stat.st_ctime_nsec as u64];
        hasher.update(fields.map(u64::to_le_bytes).as_flattened());
    }
    hasher.update(folder.as_os_str().as_bytes());
    hasher.finalize().as_bytes().as_chunks().0[0]
}

/// False if the file could change again and keep the same change time.
pub fn is_settled(stat: &Stat, now: SystemTime) -> bool {
    let changed = Duration::new(stat.st_ctime as u64, stat.st_ctime_nsec as u32);
    now.duration_since(UNIX_EPOCH).is_ok_and(|now| now.saturating_sub(changed) > tick(stat))
}

/// After this, any write in the copy gives a file a new change time.
pub fn wait_for_next_tick(copy: &Utf8Path) {
    std::thread::sleep(rustix::fs::stat(copy.as_str()).map_or(TICK, |stat| tick(&stat)));
}

fn tick(stat: &Stat) -> Duration {
    if stat.st_ctime_nsec == 0 { COARSE_TICK } else { TICK }
}
