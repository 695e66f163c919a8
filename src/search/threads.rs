//! What the threads of a search and those of the index have in common.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;

/// The most threads that one piece of work may use.
pub static THREADS: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, |n| n.get().min(12)));

/// A panic on another thread reaches the request when that thread is joined.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
