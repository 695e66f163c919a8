//! How many threads a search or the index may use.

use std::sync::LazyLock;
use std::thread;

/// The most threads that one piece of work may use.
pub static THREADS: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, |n| n.get().min(12)));
