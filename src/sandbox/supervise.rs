//! Waits for the command, ends it when the shell or a limit says so, and leaves nothing behind.

use std::os::unix::net::UnixStream;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, wait};

#[cfg(target_os = "linux")]
use super::linux::census;
use super::plan::{Ending, Limits, Mode, Plan};

const WATCH_EVERY: Duration = Duration::from_millis(50);

pub fn supervise(command: Pid, plan: &Plan, control: &UnixStream) -> Ending {
    // Whichever of this thread and the watchdog sets it first has the say.
    let verdict = Arc::new(OnceLock::new());
    let watchdog = control.try_clone().and_then(|control| {
        let (verdict, limits) = (Arc::clone(&verdict), plan.limits);
        std::thread::Builder::new().spawn(move || {
            if verdict.set(watch(&control, limits)).is_ok() {
                kill(command);
            }
        })
    });
    if let Err(error) = watchdog {
        verdict.get_or_init(|| Ending::Broken(format!("could not start the watchdog: {error}")));
        kill(command);
    }
    let ending = reap_until(command);
    let ending = verdict.get_or_init(|| ending).clone();
    // In a namespace we are process 1, and the kernel kills the rest when we exit.
    if plan.mode != Mode::Namespaces {
        let _ = kill_process_group(command, Signal::KILL);
        #[cfg(target_os = "linux")]
        census::kill_descendants();
    }
    ending
}

/// The process first, in case it has not yet made its group.
fn kill(command: Pid) {
    let _ = kill_process(command, Signal::KILL);
    let _ = kill_process_group(command, Signal::KILL);
}

fn reap_until(command: Pid) -> Ending {
    loop {
        match wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == command => {
                let signalled = status.terminating_signal().map(Ending::Signalled);
                return status.exit_status().map(Ending::Exited).or(signalled).unwrap_or(Ending::Lost);
            }
            Ok(_) | Err(Errno::INTR) => {}
            Err(_) => return Ending::Lost,
        }
    }
}

/// Returns once there is a reason to end the command.
fn watch(control: &UnixStream, limits: Limits) -> Ending {
    let mut pause = WATCH_EVERY;
    loop {
        // The shell sends nothing after the plan, so this is its closing the socket, or dying.
        if poll(&mut [PollFd::new(control, PollFlags::IN)], pause.try_into().ok().as_ref()).is_ok_and(|ready| ready > 0)
        {
            return Ending::Cancelled;
        }
        let started = Instant::now();
        if let Some(ending) = passed_limit(limits) {
            return ending;
        }
        // Outside a namespace, a count goes through every process of the host. Keep that to a tenth of a core.
        pause = (started.elapsed() * 10).clamp(WATCH_EVERY, WATCH_EVERY * 5);
    }
}

#[cfg(target_os = "linux")]
use census::passed_limit;

#[cfg(not(target_os = "linux"))]
fn passed_limit(_: Limits) -> Option<Ending> {
    None
}
