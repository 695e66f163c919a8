//! A long-lived process of our own binary, for work that might hang or crash. It is given bytes and gives bytes back.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::types::cancel::Cancel;
use crate::types::limits::MIB;

const MEMORY_BYTES: u64 = 1024 * MIB as u64;
const MESSAGE_BYTES: usize = 64 * MIB;
/// How often a wait asks whether to stop.
const PULSE: Duration = Duration::from_millis(20);

/// Dropping it kills the process.
pub struct WorkerProcess {
    process: Child,
    socket: UnixStream,
}

impl WorkerProcess {
    /// `name` is the `argv[0]` by which `serve` knows its process.
    pub fn start(name: &str) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(PULSE))?;
        socket.set_write_timeout(Some(PULSE))?;
        // On Linux this names the running binary even after an upgrade has replaced it.
        let binary = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        let mut command = Command::new(binary);
        command.arg0(name).env_clear().current_dir("/");
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { process: command.spawn()?, socket })
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(None))
    }

    /// Fails with `TimedOut` once `stop` is requested. After any failure, the worker is of no more use.
    pub fn ask(&mut self, request: &[u8], stop: &dyn Cancel) -> io::Result<Vec<u8>> {
        let mut socket = PatientSocket { socket: &self.socket, stop };
        send(&mut socket, request)?;
        receive(&mut socket)
    }

    /// If this process was started as `name`, answers requests until the shell is gone, and gives an exit status.
    pub fn serve(name: &str, mut answer: impl FnMut(&[u8]) -> Option<Vec<u8>>) -> Option<u8> {
        std::env::args_os().next().filter(|word| word == name)?;
        let Ok(mut socket) = io::stdin().as_fd().try_clone_to_owned().map(UnixStream::from) else { return Some(1) };
        confine();
        while let Some(reply) = receive(&mut socket).ok().and_then(|request| answer(&request)) {
            if send(&mut socket, &reply).is_err() {
                break;
            }
        }
        Some(0)
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn send(socket: &mut impl Write, message: &[u8]) -> io::Result<()> {
    socket.write_all(&[&(message.len() as u64).to_le_bytes(), message].concat())
}

fn receive(socket: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    socket.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > MESSAGE_BYTES as u64 {
        return Err(ErrorKind::InvalidData.into());
    }
    let mut message = vec![0; length as usize];
    socket.read_exact(&mut message)?;
    Ok(message)
}

struct PatientSocket<'a> {
    socket: &'a UnixStream,
    stop: &'a dyn Cancel,
}

impl PatientSocket<'_> {
    fn retry(&self, mut call: impl FnMut(&UnixStream) -> io::Result<usize>) -> io::Result<usize> {
        while !self.stop.requested() {
            match call(self.socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                result => return result,
            }
        }
        Err(ErrorKind::TimedOut.into())
    }
}

impl Read for PatientSocket<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.retry(|mut socket| socket.read(buffer))
    }
}

impl Write for PatientSocket<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry(|mut socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Takes away what the system lets us. The work is done either way.
fn confine() {
    for (resource, limit) in [(Resource::Core, 0), (Resource::As, MEMORY_BYTES)] {
        let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
    #[cfg(target_os = "linux")]
    {
        // A worker that hangs would never notice that the shell was killed.
        let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
        let _ = allow_only_memory_and_open_descriptors();
    }
}

#[cfg(target_os = "linux")]
fn allow_only_memory_and_open_descriptors() -> Option<()> {
    use libc::*;
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

    let memory = [SYS_brk, SYS_mmap, SYS_mremap, SYS_munmap, SYS_mprotect, SYS_madvise];
    let descriptors = [SYS_read, SYS_write, SYS_recvfrom, SYS_sendto, SYS_close, SYS_fcntl];
    let runtime = [SYS_futex, SYS_getrandom, SYS_clock_gettime, SYS_sigaltstack, SYS_rt_sigaction, SYS_rt_sigreturn];
    let ending = [SYS_exit, SYS_exit_group, SYS_restart_syscall];
    let calls = memory.into_iter().chain(descriptors).chain(runtime).chain(ending).map(|call| (call, Vec::new()));
    let (refuse, machine) = (SeccompAction::Errno(ENOSYS as u32), std::env::consts::ARCH.try_into().ok()?);
    let filter = SeccompFilter::new(calls.collect(), refuse, SeccompAction::Allow, machine).ok()?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter).ok()?).ok()
}
