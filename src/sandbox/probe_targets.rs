//! A throwaway workspace, with files and listeners beside it, for `doctor`'s probes to try.

use std::fs::{self, File};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::os::unix::net::{UnixDatagram, UnixListener};

use camino::Utf8PathBuf;

use super::private_folder::PrivateFolder;
use super::probe::datagram_socket;

pub struct ProbeTargets {
    folder: PrivateFolder,
    /// A listener on the host's loopback.
    pub address: SocketAddr,
    _listeners: (TcpListener, UnixListener, UnixDatagram),
}

impl ProbeTargets {
    /// `files` are made in the workspace.
    pub fn new(files: &[&str]) -> io::Result<Self> {
        let folder = PrivateFolder::new(&PrivateFolder::parent())?;
        let tcp = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let unix = UnixListener::bind(folder.path().join("socket"))?;
        let datagrams = UnixDatagram::bind(datagram_socket(&folder.path().join("socket")))?;
        let targets = Self { folder, address: tcp.local_addr()?, _listeners: (tcp, unix, datagrams) };
        for path in files.iter().map(|name| targets.workspace().join(name)).chain([targets.file_outside()]) {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, "decoy\n")?;
        }
        Ok(targets)
    }

    pub fn workspace(&self) -> Utf8PathBuf {
        self.folder.path().join("workspace")
    }

    pub fn file_outside(&self) -> Utf8PathBuf {
        self.folder.path().join("outside")
    }

    pub fn socket(&self) -> Utf8PathBuf {
        self.folder.path().join("socket")
    }

    /// Whether some process still holds a lock on this file of the workspace.
    pub fn is_locked(&self, name: &str) -> bool {
        File::open(self.workspace().join(name)).is_ok_and(|file| file.try_lock().is_err())
    }
}
