//! A handle on one folder, and the reads that can be made through it.

use std::ffi::CStr;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, File};
use rustix::fs::{AtFlags, FileType, Mode, OFlags};

use crate::types::path::RelPath;

/// Non-blocking, or opening a FIFO would wait for a writer.
const READ: OFlags =
    OFlags::RDONLY.union(OFlags::NOFOLLOW).union(OFlags::NONBLOCK).union(OFlags::NOCTTY).union(OFlags::CLOEXEC);
const LIST: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
    Symlink,
    /// A FIFO, socket or device.
    Special,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stat {
    pub kind: FileKind,
    pub size: u64,
    /// Permission bits alone.
    pub mode: u32,
    pub owner: (u32, u32),
    pub links: u64,
    pub device: u64,
    pub inode: u64,
    /// Seconds and nanoseconds.
    pub modified: (i64, i64),
    /// The inode's change time, which no program can set back.
    pub changed: (i64, i64),
}

#[derive(Debug, Default)]
pub struct Listing {
    /// Sorted by name.
    pub entries: Vec<(String, FileKind)>,
    /// How many names were left out because they are not UTF-8.
    pub unnamed: usize,
}

pub struct Folder {
    pub(super) dir: Dir,
    /// The handle can list the folder, and has not been used for that yet.
    is_unread: AtomicBool,
}

impl Folder {
    pub(super) fn new(dir: Dir) -> Self {
        Self { dir, is_unread: false.into() }
    }

    pub fn folder(&self, name: &str) -> io::Result<Folder> {
        Ok(Self::new(self.dir.open_dir_nofollow(name)?))
    }

    pub fn file(&self, name: &str) -> io::Result<(File, Stat)> {
        regular(rustix::fs::openat(&self.dir, name, READ, Mode::empty())?)
    }

    pub fn stat(&self, name: &str) -> io::Result<Stat> {
        Ok(rustix::fs::statat(&self.dir, name, AtFlags::SYMLINK_NOFOLLOW)?.into())
    }

    pub fn link_target(&self, name: &str) -> io::Result<String> {
        let target = rustix::fs::readlinkat(&self.dir, name, Vec::new())?;
        target.into_string().map_err(|_| io::Error::other("a symlink's target is not UTF-8"))
    }

    pub fn list(&self) -> io::Result<Listing> {
        let mut listing = Listing::default();
        let reopen = || rustix::fs::openat(&self.dir, ".", LIST, Mode::empty());
        // Either way, a folder that cannot be entered is not listed.
        let reopened =
            if self.is_unread.swap(false, Relaxed) { self.stat(".").map(|_| None)? } else { Some(reopen()?) };
        each_entry(reopened.as_ref().map_or(self.dir.as_fd(), AsFd::as_fd), |name, kind| {
            match (name.to_str(), kind) {
                (Ok("." | ".."), _) => {}
                // An entry that cannot be looked at has most likely just been removed.
                (Ok(name), FileType::Unknown) => {
                    listing.entries.extend(self.stat(name).map(|it| (name.to_owned(), it.kind)))
                }
                (Ok(name), kind) => listing.entries.push((name.to_owned(), kind.into())),
                (Err(_), _) => listing.unnamed += 1,
            }
        })?;
        listing.entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(listing)
    }

    pub(super) fn folder_at(&self, path: &RelPath) -> io::Result<Folder> {
        match self.open_in_one_call(path, LIST) {
            Some(opened) => Ok(Self { dir: opened?.into(), is_unread: true.into() }),
            None => self.walk_to_folder(path),
        }
    }

    pub(super) fn file_at(&self, path: &RelPath) -> io::Result<(File, Stat)> {
        match self.open_in_one_call(path, READ) {
            Some(opened) => regular(opened?),
            None => self.walk_to_file(path),
        }
    }

    /// The manual walk, a name at a time, for where `openat2` cannot be used.
    pub(super) fn walk_to_folder(&self, path: &RelPath) -> io::Result<Folder> {
        path.names().try_fold(self.folder(".")?, |folder, name| folder.folder(name))
    }

    pub(super) fn walk_to_file(&self, path: &RelPath) -> io::Result<(File, Stat)> {
        let name = if path.is_root() { "." } else { path.name() };
        self.walk_to_folder(&path.parent().unwrap_or_default())?.file(name)
    }

    /// `None` where the kernel lacks `openat2`, a container forbids it, or the path is too long for it.
    #[cfg(target_os = "linux")]
    pub(super) fn open_in_one_call(&self, path: &RelPath, flags: OFlags) -> Option<io::Result<OwnedFd>> {
        use rustix::fs::ResolveFlags;
        use rustix::io::Errno;
        let name = if path.is_root() { "." } else { path.as_str() };
        let resolve = ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS;
        match rustix::fs::openat2(&self.dir, name, flags, Mode::empty(), resolve) {
            Err(Errno::NOSYS | Errno::PERM | Errno::AGAIN | Errno::NAMETOOLONG) => None,
            opened => Some(opened.map_err(Into::into)),
        }
    }

    /// For reading, whatever kind of file it is.
    #[cfg(target_os = "linux")]
    pub(super) fn open_on_this_mount(&self, path: &RelPath) -> Option<OwnedFd> {
        use rustix::fs::ResolveFlags;
        let resolve = ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS | ResolveFlags::NO_XDEV;
        rustix::fs::openat2(&self.dir, path.as_str(), READ, Mode::empty(), resolve).ok()
    }

    #[cfg(not(target_os = "linux"))]
    pub(super) fn open_on_this_mount(&self, _: &RelPath) -> Option<OwnedFd> {
        None
    }

    #[cfg(not(target_os = "linux"))]
    fn open_in_one_call(&self, _: &RelPath, _: OFlags) -> Option<io::Result<OwnedFd>> {
        None
    }
}

impl Stat {
    pub fn of(file: &File) -> io::Result<Self> {
        Ok(rustix::fs::fstat(file)?.into())
    }
}

/// Whether an open failed because nothing is or could be there, or a file or symlink stands where a folder should.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ENOTDIR | libc::ELOOP | libc::ENAMETOOLONG))
}

/// With a buffer this large, most folders take two system calls.
#[cfg(target_os = "linux")]
fn each_entry(folder: BorrowedFd, mut take: impl FnMut(&CStr, FileType)) -> io::Result<()> {
    let mut buffer = [std::mem::MaybeUninit::uninit(); 32 * 1024];
    let mut entries = rustix::fs::RawDir::new(folder, &mut buffer);
    while let Some(entry) = entries.next().transpose()? {
        take(entry.file_name(), entry.file_type());
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn each_entry(folder: BorrowedFd, mut take: impl FnMut(&CStr, FileType)) -> io::Result<()> {
    rustix::fs::Dir::read_from(folder)?
        .try_for_each(|entry| entry.map(|entry| take(entry.file_name(), entry.file_type())))?;
    Ok(())
}

fn regular(opened: OwnedFd) -> io::Result<(File, Stat)> {
    let file = File::from(opened);
    match Stat::of(&file)? {
        stat if stat.kind == FileKind::File => Ok((file, stat)),
        _ => Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file")),
    }
}

impl From<FileType> for FileKind {
    fn from(kind: FileType) -> Self {
        match kind {
            FileType::RegularFile => Self::File,
            FileType::Directory => Self::Folder,
            FileType::Symlink => Self::Symlink,
            _ => Self::Special,
        }
    }
}

impl From<rustix::fs::Stat> for Stat {
    // The fields' widths differ between platforms.
    #[allow(clippy::unnecessary_cast)]
    fn from(raw: rustix::fs::Stat) -> Self {
        Self {
            kind: FileType::from_raw_mode(raw.st_mode).into(),
            size: raw.st_size as u64,
            mode: raw.st_mode as u32 & 0o7777,
            owner: (raw.st_uid, raw.st_gid),
            links: raw.st_nlink as u64,
            device: raw.st_dev as u64,
            inode: raw.st_ino as u64,
            modified: (raw.st_mtime as i64, raw.st_mtime_nsec as i64),
            changed: (raw.st_ctime as i64, raw.st_ctime_nsec as i64),
        }
    }
}
