//! A cheaper way to read a file that was just listed, for ruling it out of a search.
//!
//! A small file takes one system call less than through `Jail::file`, because nothing asks what kind of file it is.
//! So what is read here must never be shown: it only decides whether to open the file properly.

use std::io;
use std::os::fd::OwnedFd;

use cap_std::fs::File;

use super::folder::{FileKind, Stat};
use super::root::Jail;
use crate::types::path::RelPath;

/// A read that meets a bad sector ends early, but at a multiple of this.
const SECTOR_BYTES: usize = 512;

/// It lies on the workspace's own mount, so no device was mounted in its place. A FIFO refuses to be read at an offset.
pub struct Glance(File);

impl Jail {
    /// `None` wherever `file` has to be used.
    pub fn glance(&self, path: &RelPath) -> Option<Glance> {
        self.local_root()?.open_on_this_mount(path).map(|opened| Glance(opened.into()))
    }
}

impl Glance {
    /// Gives how much was read, and whether that is certainly the end of the file.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<(usize, bool)> {
        let count = rustix::io::pread(&self.0, &mut *buffer, offset)?;
        let end = offset as usize + count;
        Ok((count, count == 0 || count < buffer.len() && !end.is_multiple_of(SECTOR_BYTES)))
    }

    /// Ask before reading on and on, since a device may have no end.
    pub fn is_regular(&self) -> bool {
        Stat::of(&self.0).is_ok_and(|stat| stat.kind == FileKind::File)
    }
}

impl From<Glance> for OwnedFd {
    fn from(Glance(file): Glance) -> Self {
        file.into()
    }
}
