//! Watches the input while a request runs, with no thread: slow work asks whether it is cancelled, and now and then
//! that question takes a look. A quick request never pays for one.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use crate::host::stdio;
use crate::types::cancel::Cancel;

const INTERVAL_MS: u64 = 10;

pub struct InputPoller<F> {
    look: Mutex<F>,
    cancelled: AtomicBool,
    started: Instant,
    next_look_ms: AtomicU64,
}

impl<F: FnMut() -> bool + Send> InputPoller<F> {
    /// `look` handles the input that has arrived, and says whether the running request was cancelled.
    pub fn new(cancelled: bool, look: F) -> Self {
        Self {
            look: Mutex::new(look),
            cancelled: cancelled.into(),
            started: Instant::now(),
            next_look_ms: INTERVAL_MS.into(),
        }
    }
}

impl<F: FnMut() -> bool + Send> Cancel for InputPoller<F> {
    fn requested(&self) -> bool {
        let now = self.started.elapsed().as_millis() as u64;
        if now >= self.next_look_ms.load(Relaxed)
            && let Ok(mut look) = self.look.try_lock()
        {
            self.next_look_ms.store(now + INTERVAL_MS, Relaxed);
            self.cancelled.fetch_or(look() || stdio::output_is_closed(), Relaxed);
        }
        self.cancelled.load(Relaxed)
    }
}
