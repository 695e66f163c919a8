//! Closes the files of a search many at a time, which saves a system call for each.

use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::Mutex;

use rustix::process::{Resource, getrlimit};

use crate::sandbox::close_together;
use crate::types::sync::locked;

const BATCH: usize = 32;
/// Descriptors that are always left free, so that no open fails for the sake of a batch.
const SPARE: u64 = 64;

/// All threads share one, since their descriptors have neighbouring numbers only when taken together.
pub struct Closer {
    waiting: Mutex<Vec<OwnedFd>>,
    limit: u64,
}

impl Closer {
    pub fn new() -> Self {
        Self { waiting: Mutex::default(), limit: getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX) }
    }

    /// By the time that the closer is dropped.
    pub fn close(&self, file: OwnedFd) {
        // An open takes the lowest free number, so this one shows how many are in use.
        if file.as_raw_fd() as u64 + SPARE >= self.limit {
            return;
        }
        let mut waiting = locked(&self.waiting);
        waiting.push(file);
        if waiting.len() == BATCH {
            let batch = std::mem::replace(&mut *waiting, Vec::with_capacity(BATCH));
            drop(waiting);
            close_together(batch);
        }
    }
}
