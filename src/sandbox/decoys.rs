//! A throwaway workspace, with files and listeners beside it, for `doctor` to aim at.

use std::fs::{self, File};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::os::unix::net::UnixListener;

use camino::Utf8PathBuf;

use super::scratch::Scratch;

pub struct Decoys {
    folder: Scratch,
    /// A listener on the host's loopback.
    pub address: SocketAddr,
    _listeners: (TcpListener, UnixListener),
}

impl Decoys {
    /// `files` are made in the workspace.
    pub fn new(files: &[&str]) -> io::Result<Self> {
        let folder = Scratch::new(&Scratch::parent())?;
        let listeners =
            (TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?, UnixListener::bind(folder.path().join("socket"))?);
        let decoys = Self { folder, address: listeners.0.local_addr()?, _listeners: listeners };
        for path in files.iter().map(|name| decoys.workspace().join(name)).chain([decoys.file_outside()]) {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, "decoy\n")?;
        }
        Ok(decoys)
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
