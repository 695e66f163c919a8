//! Closes the files of a search many at a time, which saves a system call for each.

use std::os::fd::OwnedFd;
use std::sync::Mutex;

use rustix::process::{Resource, getrlimit};

use crate::sandbox::close_together;
use crate::types::sync::locked;

const BATCH: usize = 32;
/// Each thread may be closing a batch while the next fills, and no open may fail for that.
const NEEDED_LIMIT: u64 = 1024;

/// All threads share one, since their descriptors have neighbouring numbers only when taken together.
pub struct Closer(Option<Mutex<Vec<OwnedFd>>>);

impl Closer {
    pub fn new() -> Self {
        let has_room = getrlimit(Resource::Nofile).current.is_none_or(|limit| limit >= NEEDED_LIMIT);
        Self(has_room.then(Mutex::default))
    }

    /// By the time that the closer is dropped.
    pub fn close(&self, file: OwnedFd) {
        let Some(mut waiting) = self.0.as_ref().map(locked) else { return };
        waiting.push(file);
        if waiting.len() == BATCH {
            let batch = std::mem::replace(&mut *waiting, Vec::with_capacity(BATCH));
            drop(waiting);
            close_together(batch);
        }
    }
}
