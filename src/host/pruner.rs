//! Runs a pass of pruning in the background, without ever holding up the shell's exit.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use camino::Utf8Path;

use super::prune::PruneGoal;
use super::state::StateFolder;

/// The `argv[0]` that makes our binary prune and exit.
const NAME: &str = "action-shell-pruner";
const PATIENCE_AT_EXIT: Duration = Duration::from_millis(100);

/// A pass under way on a thread. If it is not done when this is dropped, a process of its own takes over.
pub struct Pruner {
    state: StateFolder,
    cap_bytes: u64,
    done: Receiver<()>,
}

impl Pruner {
    pub fn start_if_due(state: &StateFolder, cap_bytes: u64) -> Option<Self> {
        if !state.pruning_is_due() {
            return None;
        }
        let ((sender, done), folder) = (channel(), state.clone());
        let pass = move || {
            let _ = folder.prune(PruneGoal::Cap(cap_bytes));
            drop(sender);
        };
        std::thread::Builder::new().spawn(pass).ok()?;
        Some(Self { state: state.clone(), cap_bytes, done })
    }

    /// Gives an exit status if this process was started to finish a pass.
    pub fn enter() -> Option<u8> {
        let mut words = std::env::args_os().map(|word| word.into_string().ok());
        words.next()?.filter(|name| name == NAME)?;
        let (folder, cap_bytes) = (words.next()??, words.next()??.parse().ok()?);
        // A folder that is gone by now must not be made again.
        let folder = Some(Utf8Path::new(&folder)).filter(|folder| folder.exists());
        let pruned = folder.map(|folder| StateFolder::open(Some(folder))?.prune(PruneGoal::Cap(cap_bytes)));
        Some(u8::from(matches!(pruned, Some(Err(_)))))
    }
}

impl Drop for Pruner {
    fn drop(&mut self) {
        if self.done.recv_timeout(PATIENCE_AT_EXIT) == Err(RecvTimeoutError::Timeout)
            && let Ok(binary) = std::env::current_exe()
        {
            let mut command = Command::new(binary);
            command.arg0(NAME).arg(self.state.location()).arg(self.cap_bytes.to_string());
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            // If it cannot start, a later shell prunes.
            let _ = command.current_dir("/").process_group(0).spawn();
        }
    }
}
