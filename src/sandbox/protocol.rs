//! What the shell and its helper process say to each other over the control socket, as lines of JSON.

use std::collections::BTreeMap;
use std::io::{self, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::net::{SocketAddr, TcpListener};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;

use camino::Utf8PathBuf;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use serde::{Deserialize, Serialize};

use super::grants::Grant;
use super::job::{EffectiveMode, Ending, Job, ResourceLimits};
use super::setup_step::SetupStep;
use super::stand_in::StandInMount;
use crate::jail::Stat;

/// The shell's only message: everything that the helper needs to run one job.
#[derive(Serialize, Deserialize)]
pub struct RunSpec {
    pub mode: EffectiveMode,
    pub job: Job,
    pub workspace: Utf8PathBuf,
    /// The device and inode of the folder that the shell holds. `None` for a trial, which runs no program.
    pub workspace_identity: Option<(u64, u64)>,
    /// What is shown in place of the workspace. The identity is then that of its folder.
    pub stand_in: Option<StandInMount>,
    /// Where to listen on the command's loopback, for the shell's proxy.
    pub listen_at: Vec<SocketAddr>,
    /// A folder sorts before the paths inside it. No path holds a symlink, except as the last name of a `Grant::Link`.
    pub grants: BTreeMap<Utf8PathBuf, Grant>,
    /// Where a private folder can be made, for modes that have no file system of their own.
    pub temp: Utf8PathBuf,
    pub limits: ResourceLimits,
}

/// The part of a `RunSpec` that decides which namespaces are made. A spare helper gets it as its argument.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct NamespaceSpec {
    pub is_foreign_root: bool,
    pub shares_network: bool,
    pub listen_at: Vec<SocketAddr>,
}

impl RunSpec {
    pub fn namespaces(&self) -> NamespaceSpec {
        let (is_foreign_root, listen_at) = (self.is_foreign_root(), self.listen_at.clone());
        NamespaceSpec { is_foreign_root, shares_network: self.job.network, listen_at }
    }

    /// Whether we are root in another user's workspace, as is common in containers. Only a capability lets root write
    /// there, and inside a user namespace that would not count for the other user's files.
    pub fn is_foreign_root(&self) -> bool {
        rustix::process::geteuid().is_root() && self.workspace.metadata().is_ok_and(|folder| folder.uid() != 0)
    }

    /// The rules were worked out for the folder that the shell holds, so they would guard nothing in another.
    pub fn check_workspace(&self, opened: rustix::io::Result<rustix::fs::Stat>) -> Result<(), String> {
        let opened = Stat::from(opened.step("look at the workspace")?);
        if self.workspace_identity.is_none_or(|held| held == (opened.device, opened.inode)) {
            return Ok(());
        }
        Err(format!("{} was moved or replaced since the shell started; the user must start it again", self.workspace))
    }
}

/// A line from the helper to the shell.
#[derive(Serialize, Deserialize)]
pub enum HelperMessage {
    /// The command's process group. It is not sent from inside a namespace, where the number means something else.
    Group(i32),
    /// The text of the file that `Job::collect` names.
    Collected(String),
    /// If several are sent, the first one counts.
    Ended(Ending),
    /// The last line: no process or file of the command is left, though the helper has yet to exit.
    CleanedUp,
}

impl HelperMessage {
    /// A failure means that the shell is gone, and nobody is left to tell.
    pub fn send(&self, mut control: &UnixStream) {
        if let Ok(line) = serde_json::to_string(self) {
            let _ = control.write_all((line + "\n").as_bytes());
        }
    }
}

/// Hands a listener to the shell, with an empty line to carry it.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub fn send_listener(control: &UnixStream, listener: &TcpListener) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let (mut attached, descriptors) = (SendAncillaryBuffer::new(&mut space), [listener.as_fd()]);
    attached.push(SendAncillaryMessage::ScmRights(&descriptors));
    sendmsg(control, &[IoSlice::new(b"\n")], &mut attached, SendFlags::empty())?;
    Ok(())
}

/// Like `read_to_end`, but keeps the listeners that come with the text.
pub fn receive(control: &UnixStream, text: &mut Vec<u8>, listeners: &mut Vec<TcpListener>) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    let flags = RecvFlags::CMSG_CLOEXEC;
    #[cfg(not(target_os = "linux"))]
    let flags = RecvFlags::empty();
    let mut chunk = [0; 8192];
    loop {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut attached = RecvAncillaryBuffer::new(&mut space);
        let read = || recvmsg(control, &mut [IoSliceMut::new(&mut chunk)], &mut attached, flags);
        match rustix::io::retry_on_intr(read)?.bytes {
            0 => return Ok(()),
            count => text.extend(&chunk[..count]),
        }
        for message in attached.drain() {
            if let RecvAncillaryMessage::ScmRights(descriptors) = message {
                listeners.extend(descriptors.map(TcpListener::from));
            }
        }
    }
}
