//! The shell's side of a run: gives the job to a helper, and readies a spare one for the next job.

use std::cell::Cell;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use super::helper_handle::{Helper, JobResult};
use super::job::{EffectiveMode, Ending};
use super::protocol::{NamespaceSpec, RunSpec};
use super::proxy::Traffic;
use crate::types::cancel::Cancel;

/// A helper that makes its namespaces and then waits for a job. Like any other, it serves only one.
#[derive(Default)]
pub struct SpareHelper(Cell<Option<Receiver<(NamespaceSpec, Helper)>>>);

impl SpareHelper {
    fn take(&self) -> Option<(NamespaceSpec, Helper)> {
        self.0.take()?.recv().ok()
    }

    /// Gives the work of starting it. If that fails, the next job starts its own helper, and reports what is wrong.
    fn renew(&self, namespaces: NamespaceSpec) -> impl FnOnce() + Send + use<> {
        let (sender, receiver) = mpsc::channel();
        self.0.set(Some(receiver));
        move || {
            if let Ok(helper) = Helper::spawn(Some(&namespaces)) {
                let _ = sender.send((namespaces, helper));
            }
        }
    }
}

impl Drop for SpareHelper {
    /// Until its `exec`, one that is starting shares the shell's locks.
    fn drop(&mut self) {
        self.take();
    }
}

/// Uses the `spare` helper if it fits, and leaves a new one in its place. While the command runs, `output` is also
/// called with no bytes before each wait, as a chance for other work.
pub fn run(
    spec: RunSpec,
    spare: Option<&SpareHelper>,
    time: Duration,
    cancel: &dyn Cancel,
    output: &mut dyn FnMut(&[u8]),
) -> JobResult {
    let deadline = Instant::now().checked_add(time);
    let spare = spare.filter(|_| spec.mode == EffectiveMode::Namespaces && spec.job.network_list.is_none());
    let namespaces = spec.namespaces();
    let waiting = spare.and_then(SpareHelper::take);
    let waiting = waiting.and_then(|(made, mut helper)| (made == namespaces && helper.is_waiting()).then_some(helper));
    match waiting.map_or_else(|| Helper::spawn(None), Ok).and_then(|helper| helper.given(spec)) {
        Ok(mut helper) => {
            let interruption = helper.follow(deadline, cancel, output);
            let result = helper.finish(interruption, output);
            let start_spare = spare.map(|spare| spare.renew(namespaces));
            // Dropping waits for the helper to exit, so a thread does it. If none can be started, it happens here.
            let _ = std::thread::Builder::new().spawn(move || {
                start_spare.into_iter().for_each(|start| start());
                drop(helper);
            });
            result
        }
        Err(error) => {
            let ending = Ending::SetupFailed(format!("could not start the helper: {error}"));
            JobResult { ending, collected: None, traffic: Traffic::default() }
        }
    }
}
