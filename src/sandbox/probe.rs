//! Operations that `doctor` tries from inside the sandbox, to learn which of them it blocks.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use rustix::process::Pid;
use serde::{Deserialize, Serialize};

use super::sys;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const DAEMON_LIFETIME: Duration = Duration::from_secs(2);

#[derive(Clone, Serialize, Deserialize)]
pub enum Probe {
    /// Works only if the file is not empty.
    Read(Utf8PathBuf),
    Stat(Utf8PathBuf),
    Append(Utf8PathBuf),
    ChangeMode(Utf8PathBuf),
    Connect(SocketAddr),
    /// Also tries the datagram socket beside it.
    ConnectUnix(Utf8PathBuf),
    UseOwnLoopback,
    /// Only asks whether a signal could be sent.
    Signal(u32),
    /// Leaves a daemon that holds a lock on the file for a moment.
    LeaveDaemon(Utf8PathBuf),
}

impl Probe {
    pub(super) fn works(&self) -> bool {
        match self {
            Self::Read(path) => fs::read(path).is_ok_and(|bytes| !bytes.is_empty()),
            Self::Stat(path) => path.exists(),
            Self::Append(path) => {
                File::options().append(true).open(path).and_then(|mut file| file.write_all(b"x")).is_ok()
            }
            Self::ChangeMode(path) => fs::set_permissions(path, Permissions::from_mode(0o600)).is_ok(),
            Self::Connect(address) => TcpStream::connect_timeout(address, CONNECT_TIMEOUT).is_ok(),
            Self::ConnectUnix(path) => UnixStream::connect(path).is_ok() || send_from_pair(path).is_ok(),
            Self::UseOwnLoopback => connect_to_self().is_ok(),
            Self::Signal(pid) => can_signal(*pid),
            Self::LeaveDaemon(path) => leave_daemon(path).is_ok(),
        }
    }
}

/// Where `ProbeTargets` listens for datagrams.
pub(super) fn datagram_socket(beside: &Utf8Path) -> Utf8PathBuf {
    beside.with_file_name("dgram")
}

/// One end of a pair can send to any address, though no `socket` call made it.
fn send_from_pair(beside: &Utf8Path) -> io::Result<usize> {
    UnixDatagram::pair()?.0.send_to(b"x", datagram_socket(beside))
}

fn connect_to_self() -> io::Result<TcpStream> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    TcpStream::connect(listener.local_addr()?)
}

fn can_signal(pid: u32) -> bool {
    // In a namespace, the number may be our own or our supervisor's.
    if pid == std::process::id() || rustix::process::getppid().is_some_and(Pid::is_init) {
        return false;
    }
    Pid::from_raw(pid as i32).is_some_and(|pid| rustix::process::test_kill_process(pid).is_ok())
}

fn leave_daemon(path: &Utf8PathBuf) -> io::Result<()> {
    let file = File::open(path)?;
    file.lock()?;
    let (mut detached, mut notify) = io::pipe()?;
    if sys::fork()?.is_none() {
        let _ = rustix::process::setsid();
        let _ = notify.write_all(b"!");
        std::thread::sleep(DAEMON_LIFETIME);
        sys::exit(0);
    }
    io::Read::read_exact(&mut detached, &mut [0])
}
