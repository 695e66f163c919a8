//! The shell's handle on one helper process: starts it, passes on the output, and enforces the timeout.

use std::io::{self, PipeReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};
use wait_timeout::ChildExt;

use super::helper;
use super::job::Ending;
use super::protocol::{self, HelperMessage, NamespaceSpec, RunSpec};
use super::proxy::{Proxy, Traffic};
use crate::types::cancel::Cancel;

/// How often to check for a cancel or a timeout.
const POLL_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
/// How long the helper may take to end the command's processes before it is killed itself.
const GRACE: Duration = Duration::from_secs(3);
const CHUNK: usize = 64 * 1024;
/// Enough for the largest pipe. More can come only from a process that got away, and that is not waited for.
const LAST_CHUNKS: usize = 16;

pub struct JobResult {
    pub ending: Ending,
    /// The text of `Job::collect`.
    pub collected: Option<String>,
    /// Empty unless the job had a network list.
    pub traffic: Traffic,
}

pub struct Helper {
    process: Child,
    /// Carries the spec out and messages back. When we close it or die, the helper ends the command.
    control: UnixStream,
    /// The command's stdout and stderr.
    printed: PipeReader,
    messages: Vec<HelperMessage>,
    /// The start of a message whose end has not come.
    partial: Vec<u8>,
    proxy: Option<Proxy>,
}

impl Helper {
    pub fn spawn(ahead: Option<&NamespaceSpec>) -> io::Result<Self> {
        let (control, theirs) = UnixStream::pair()?;
        let (printed, print) = io::pipe()?;
        rustix::io::ioctl_fionbio(&printed, true)?;
        // On Linux this names the running binary even after an upgrade has replaced it.
        let binary = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        let process = Command::new(binary)
            .arg0(helper::NAME)
            .args(ahead.map(serde_json::to_string).transpose()?)
            .env_clear()
            // Out of our group, so that it survives a signal to that group and can clean up.
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(print.try_clone()?)
            .stderr(print)
            .spawn()?;
        Ok(Self { process, control, printed, messages: Vec::new(), partial: Vec::new(), proxy: None })
    }

    /// Before it has a job, a helper speaks only of a failure.
    pub fn is_waiting(&mut self) -> bool {
        let is_silent = poll(&mut [PollFd::new(&self.control, PollFlags::IN)], Some(&Timespec::default())) == Ok(0);
        is_silent && matches!(self.process.try_wait(), Ok(None))
    }

    pub fn given(mut self, mut spec: RunSpec) -> io::Result<Self> {
        self.proxy = spec.job.network_list.take().map(Proxy::new);
        if let Some(proxy) = &self.proxy {
            spec.listen_at = proxy.addresses();
            proxy.announce(&mut spec.job.env);
        }
        (&self.control).write_all((serde_json::to_string(&spec)? + "\n").as_bytes())?;
        self.control.set_nonblocking(true)?;
        Ok(self)
    }

    /// Passes on output until the helper is done. Returns an ending if a cancel or the deadline comes first.
    pub fn follow(
        &mut self,
        deadline: Option<Instant>,
        cancel: &dyn Cancel,
        output: &mut dyn FnMut(&[u8]),
    ) -> Option<Ending> {
        let mut chunk = vec![0; CHUNK];
        let mut may_print = true;
        loop {
            output(&[]);
            self.wait(may_print);
            self.proxy.iter().for_each(Proxy::accept);
            match self.printed.read(&mut chunk) {
                Ok(0) => may_print = false,
                Ok(count) => output(&chunk[..count]),
                Err(_) => {}
            }
            if !self.read_messages() || self.has_cleaned_up() {
                return None;
            } else if cancel.requested() {
                return Some(Ending::Cancelled);
            } else if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Some(Ending::TimedOut);
            }
        }
    }

    /// Returns when there may be something to read or accept, or else after a moment.
    fn wait(&self, may_print: bool) {
        let own = [self.control.as_fd()].into_iter().chain(may_print.then(|| self.printed.as_fd()));
        let sources = own.chain(self.proxy.iter().flat_map(Proxy::waiting_on));
        let mut ready: Vec<_> = sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN)).collect();
        // An interrupted wait only makes this round shorter.
        let _ = poll(&mut ready, Some(&POLL_INTERVAL));
    }

    /// False once the helper has closed its end.
    fn read_messages(&mut self) -> bool {
        let searched = self.partial.len();
        let mut listeners = Vec::new();
        let result = protocol::receive(&self.control, &mut self.partial, &mut listeners);
        if let Some(proxy) = &mut self.proxy {
            listeners.into_iter().for_each(|listener| proxy.add_listener(listener));
        }
        if let Some(end) = memchr::memrchr(b'\n', &self.partial[searched..]) {
            let lines: Vec<u8> = self.partial.drain(..=searched + end).collect();
            let parsed = serde_json::Deserializer::from_slice(&lines).into_iter::<HelperMessage>();
            self.messages.extend(parsed.map_while(Result::ok));
        }
        result.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }

    fn has_cleaned_up(&self) -> bool {
        matches!(self.messages.last(), Some(HelperMessage::CleanedUp))
    }

    pub fn finish(&mut self, interruption: Option<Ending>, output: &mut dyn FnMut(&[u8])) -> JobResult {
        let cleaned_up = self.has_cleaned_up() || self.stop();
        self.read_messages();
        let mut chunk = vec![0; CHUNK];
        for _ in 0..LAST_CHUNKS {
            let Ok(count @ 1..) = self.printed.read(&mut chunk) else { break };
            output(&chunk[..count]);
        }
        let (mut ending, mut collected) = (interruption, None);
        for message in self.messages.drain(..) {
            match message {
                HelperMessage::Ended(reported) => ending = ending.or(Some(reported)),
                HelperMessage::Collected(text) => collected = Some(text),
                HelperMessage::CleanedUp => {}
                HelperMessage::Group(group) => {
                    if let Some(group) = Pid::from_raw(group).filter(|group| !cleaned_up && !group.is_init()) {
                        let _ = kill_process_group(group, Signal::KILL);
                    }
                }
            }
        }
        let traffic = self.proxy.take().map(Proxy::finish).unwrap_or_default();
        JobResult { ending: ending.unwrap_or(Ending::HelperKilled), collected, traffic }
    }

    /// Tells the helper to stop. True if it exited normally, which it does only once the command's processes are gone.
    fn stop(&mut self) -> bool {
        let _ = self.control.shutdown(Shutdown::Write);
        if let Ok(Some(status)) = self.process.wait_timeout(GRACE) {
            return status.success();
        }
        let _ = self.process.kill();
        let _ = self.process.wait_timeout(GRACE);
        false
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        if matches!(self.process.try_wait(), Ok(None)) {
            self.stop();
        }
    }
}
