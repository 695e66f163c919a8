//! A file's inode, size and times, which show whether it has changed without reading it.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::jail::Stat;

/// A write within the same tick of the file system's clock leaves the times as they were.
const FINE_TICK: Duration = Duration::from_millis(50);
pub const COARSE_TICK: Duration = Duration::from_millis(2050);
const NANOS: i64 = 1_000_000_000;

/// Any write to a file gives it a new stamp, provided that its last change is at least one clock tick old.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub inode: u64,
    pub size: u64,
    modified: i64,
    changed: i64,
}

impl Stamp {
    pub fn new(stat: &Stat) -> Self {
        let nanos = |(seconds, nanos): (i64, i64)| seconds.wrapping_mul(NANOS).wrapping_add(nanos);
        Self { inode: stat.inode, size: stat.size, modified: nanos(stat.modified), changed: nanos(stat.changed) }
    }

    /// When the inode last changed, which no program can set back.
    pub fn changed_ns(&self) -> i64 {
        self.changed
    }

    pub fn is_within(&self, tick: Duration, now: SystemTime) -> bool {
        let now = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos() as i64;
        u128::from(now.abs_diff(self.changed)) <= tick.as_nanos()
    }

    /// Times that are whole hundredths of a second come from a file system that keeps no more.
    pub fn tick(&self) -> Duration {
        if self.changed % (NANOS / 100) == 0 { COARSE_TICK } else { FINE_TICK }
    }
}
