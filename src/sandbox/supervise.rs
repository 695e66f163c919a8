//! Waits for the command, ends it when the shell or a limit says so, and leaves nothing behind.

use std::os::unix::net::UnixStream;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, wait};

use super::job::{EffectiveMode, Ending, ResourceLimits};
#[cfg(target_os = "linux")]
use super::process_usage::{exceeded_limit, kill_descendants};
use super::protocol::RunSpec;

const WATCH_EVERY: Duration = Duration::from_millis(50);

pub fn supervise(command: Pid, spec: &RunSpec, control: &UnixStream) -> Ending {
    // Whichever of this thread and the watchdog sets it first decides how the command ended.
    let first_ending = Arc::new(OnceLock::new());
    let watchdog = control.try_clone().and_then(|control| {
        let (first_ending, limits) = (Arc::clone(&first_ending), spec.limits);
        std::thread::Builder::new().spawn(move || {
            if first_ending.set(watch(&control, limits)).is_ok() {
                kill(command);
            }
        })
    });
    if let Err(error) = watchdog {
        first_ending.get_or_init(|| Ending::SetupFailed(format!("could not start the watchdog: {error}")));
        kill(command);
    }
    let ending = reap_until(command);
    let ending = first_ending.get_or_init(|| ending).clone();
    // In a namespace we are process 1, and the kernel kills the rest when we exit.
    if spec.mode != EffectiveMode::Namespaces {
        let _ = kill_process_group(command, Signal::KILL);
        #[cfg(target_os = "linux")]
        kill_descendants();
    }
    ending
}

/// Kills the process before its group, in case it has not yet made its group.
fn kill(command: Pid) {
    let _ = kill_process(command, Signal::KILL);
    let _ = kill_process_group(command, Signal::KILL);
}

fn reap_until(command: Pid) -> Ending {
    loop {
        match wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == command => {
                let signalled = status.terminating_signal().map(Ending::Signalled);
                return status.exit_status().map(Ending::Exited).or(signalled).unwrap_or(Ending::HelperKilled);
            }
            Ok(_) | Err(Errno::INTR) => {}
            Err(_) => return Ending::HelperKilled,
        }
    }
}

/// Returns once there is a reason to end the command.
fn watch(control: &UnixStream, limits: ResourceLimits) -> Ending {
    let mut pause = WATCH_EVERY;
    loop {
        if shell_hangs_up_within(pause, control) {
            return Ending::Cancelled;
        }
        let started = Instant::now();
        if let Some(ending) = exceeded_limit(limits) {
            return ending;
        }
        // Outside a namespace, a sample goes through every process of the host. Keep that to a tenth of a core.
        pause = (started.elapsed() * 10).clamp(WATCH_EVERY, WATCH_EVERY * 5);
    }
}

/// The shell sends nothing after the spec, so a readable socket means that it has closed its end, or died.
fn shell_hangs_up_within(time: Duration, control: &UnixStream) -> bool {
    let timeout = time.try_into().ok();
    let ready = poll(&mut [PollFd::new(control, PollFlags::IN)], timeout.as_ref());
    ready.is_ok_and(|count| count > 0)
}

#[cfg(not(target_os = "linux"))]
fn exceeded_limit(_: ResourceLimits) -> Option<Ending> {
    None
}
