//! Shares out work that makes more work, such as a walk, among the cores.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::error::{ForkError, ForkResult};

/// More would only wait for the file system's locks.
const MOST_THREADS: usize = 8;

struct Backlog<T> {
    /// Taken from the end, so that a walk goes deep before it goes wide.
    waiting: Vec<T>,
    busy: usize,
    error: Option<ForkError>,
}

struct WorkQueue<T> {
    backlog: Mutex<Backlog<T>>,
    changed: Condvar,
}

/// Visits `first` and every item that a visit returns, until one fails. Each thread has a tally of its own.
/// Only the calling thread calls `check`.
pub fn drain<T: Send, S: Default + Send>(
    first: T,
    visit: impl Fn(T, &mut S) -> ForkResult<Vec<T>> + Sync,
    check: impl Fn() -> ForkResult<()>,
) -> ForkResult<Vec<S>> {
    let backlog = Mutex::new(Backlog { waiting: vec![first], busy: 0, error: None });
    let queue = WorkQueue { backlog, changed: Condvar::new() };
    let work = |check: &dyn Fn() -> ForkResult<()>| {
        let mut tally = S::default();
        while let Some(item) = queue.take() {
            // The others wait for this item, so even a panic must hand it in.
            let visit = std::panic::AssertUnwindSafe(|| check().and_then(|()| visit(item, &mut tally)));
            let panicked = |_| Err(ForkError::Failed("an internal error stopped the copy".to_owned()));
            queue.finish(std::panic::catch_unwind(visit).unwrap_or_else(panicked));
        }
        tally
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let tallies = std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, || work(&|| Ok(()))).ok();
        let others: Vec<_> = (1..threads).filter_map(spawn).collect();
        let own = work(&check);
        others.into_iter().filter_map(|thread| thread.join().ok()).chain([own]).collect()
    });
    queue.lock().error.take().map_or(Ok(tallies), Err)
}

impl<T> WorkQueue<T> {
    fn lock(&self) -> MutexGuard<'_, Backlog<T>> {
        self.backlog.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self) -> Option<T> {
        let must_wait = |it: &mut Backlog<T>| it.waiting.is_empty() && it.busy > 0 && it.error.is_none();
        let mut backlog = self.changed.wait_while(self.lock(), must_wait).unwrap_or_else(PoisonError::into_inner);
        let item = backlog.waiting.pop().filter(|_| backlog.error.is_none())?;
        backlog.busy += 1;
        Some(item)
    }

    fn finish(&self, outcome: ForkResult<Vec<T>>) {
        let mut backlog = self.lock();
        backlog.busy -= 1;
        match outcome {
            Ok(more) => backlog.waiting.extend(more),
            Err(error) => drop(backlog.error.get_or_insert(error)),
        }
        self.changed.notify_all();
    }
}
