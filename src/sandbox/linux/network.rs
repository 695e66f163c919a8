//! A network with nothing but loopback. It is slow to make, so the helper makes it while process 1 builds the root.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::process::{PidfdFlags, getpid, pidfd_open};
use rustix::thread::{ThreadNameSpaceType, UnshareFlags, move_into_thread_name_spaces};

use crate::sandbox::job::Ending;
use crate::sandbox::protocol::{HelperMessage, send_listener};
use crate::sandbox::setup_step::SetupStep;
use crate::sandbox::sys;

/// Made before the fork; each side then uses its own copy.
pub struct PrivateNetwork {
    helper: OwnedFd,
    ready: PipeReader,
    notify: PipeWriter,
}

impl PrivateNetwork {
    pub fn new() -> Result<Self, String> {
        let helper = pidfd_open(getpid(), PidfdFlags::empty()).step("get a handle on the helper")?;
        let (ready, notify) = io::pipe().step("make a pipe")?;
        Ok(Self { helper, ready, notify })
    }

    /// In the helper. On a failure the pipe closes with nothing in it, which stops process 1.
    pub fn make(mut self, listen_at: &[SocketAddr], control: &UnixStream) {
        let made = sys::unshare(UnshareFlags::NEWNET).and_then(|()| sys::bring_up_loopback());
        let made = made.and_then(|()| listen_at.iter().try_for_each(|&address| listen(address, control)));
        if let Err(why) = made.and_then(|()| self.notify.write_all(b"!")).step("create a private network") {
            HelperMessage::Ended(Ending::SetupFailed(why)).send(control);
        }
    }

    /// In process 1.
    pub fn join(mut self) -> Result<(), String> {
        drop(self.notify);
        self.ready.read_exact(&mut [0]).step("wait for the private network")?;
        move_into_thread_name_spaces(self.helper.as_fd(), ThreadNameSpaceType::NETWORK).step("join the private network")
    }
}

/// A socket stays in the network where it was made, so the shell can accept from outside.
fn listen(address: SocketAddr, control: &UnixStream) -> io::Result<()> {
    match TcpListener::bind(address) {
        Ok(listener) => send_listener(control, &listener),
        // The kernel may have no IPv6.
        Err(_) if address.is_ipv6() => Ok(()),
        Err(error) => Err(error),
    }
}
