//! An open folder, through which no symlink is followed.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, Stat};
use rustix::io::Errno;

/// Each level holds a descriptor open.
pub const DEEPEST: usize = 256;
const FOLDER: OFlags = OFlags::DIRECTORY.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

pub struct FolderHandle(pub File);

pub fn kind(stat: &Stat) -> FileType {
    FileType::from_raw_mode(stat.st_mode)
}

pub fn too_deep() -> io::Error {
    io::Error::other(format!("folders are nested more than {DEEPEST} deep"))
}

impl FolderHandle {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(fs::open(path, FOLDER, Mode::empty())?.into()))
    }

    /// Sorted.
    pub fn names(&self) -> io::Result<Vec<OsString>> {
        let mut names = Vec::new();
        for entry in fs::Dir::read_from(&self.0)? {
            let entry = entry?;
            let name = entry.file_name().to_bytes();
            if name != b"." && name != b".." {
                names.push(OsStr::from_bytes(name).to_owned());
            }
        }
        names.sort_unstable();
        Ok(names)
    }

    pub fn stat(&self, name: &OsStr) -> io::Result<Option<Stat>> {
        match fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => Ok(None),
            found => Ok(Some(found?)),
        }
    }

    pub fn folder(&self, name: &OsStr) -> io::Result<Self> {
        Ok(Self(fs::openat(&self.0, name, FOLDER, Mode::empty())?.into()))
    }

    pub fn file(&self, name: &OsStr) -> io::Result<File> {
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(fs::openat(&self.0, name, flags, Mode::empty())?.into())
    }

    pub fn link_target(&self, name: &OsStr) -> io::Result<PathBuf> {
        Ok(OsString::from_vec(fs::readlinkat(&self.0, name, Vec::new())?.into_bytes()).into())
    }

    /// A folder of the copy. What is mounted there belongs to someone else, so that is an error.
    pub fn own_folder(&self, name: &OsStr) -> io::Result<Self> {
        let opened = match self.open_on_same_mount(name, FOLDER) {
            Err(Errno::ACCESS) => self.allow_entry(name).and_then(|()| self.open_on_same_mount(name, FOLDER)),
            opened => opened,
        };
        match opened {
            Err(Errno::XDEV) => Err(io::Error::other("something is mounted there; unmount it")),
            opened => Ok(Self(opened?)),
        }
    }

    fn open_on_same_mount(&self, name: &OsStr, flags: OFlags) -> rustix::io::Result<File> {
        #[cfg(target_os = "linux")]
        match fs::openat2(&self.0, name, flags, Mode::empty(), fs::ResolveFlags::NO_XDEV) {
            Err(Errno::NOSYS | Errno::PERM) => {}
            opened => return opened.map(File::from),
        }
        let opened = fs::openat(&self.0, name, flags, Mode::empty())?;
        if fs::fstat(&opened)?.st_dev == fs::fstat(&self.0)?.st_dev { Ok(opened.into()) } else { Err(Errno::XDEV) }
    }

    #[cfg(target_os = "linux")]
    fn allow_entry(&self, name: &OsStr) -> rustix::io::Result<()> {
        // Linux's chmod follows a symlink, so the folder is pinned first.
        let pinned = self.open_on_same_mount(name, FOLDER | OFlags::PATH)?;
        fs::chmod(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&pinned)), Mode::RWXU)
    }

    #[cfg(not(target_os = "linux"))]
    fn allow_entry(&self, name: &OsStr) -> rustix::io::Result<()> {
        fs::chmodat(&self.0, name, Mode::RWXU, AtFlags::SYMLINK_NOFOLLOW)
    }

    pub fn make_writable(&self) -> io::Result<()> {
        let mode = Mode::from_raw_mode(fs::fstat(&self.0)?.st_mode);
        if !mode.contains(Mode::RWXU) {
            fs::fchmod(&self.0, mode | Mode::RWXU)?;
        }
        Ok(())
    }

    pub fn make_folder(&self, name: &OsStr) -> io::Result<()> {
        Ok(fs::mkdirat(&self.0, name, Mode::RWXU)?)
    }

    pub fn make_link(&self, name: &OsStr, target: &Path) -> io::Result<()> {
        Ok(fs::symlinkat(target, &self.0, name)?)
    }

    pub fn create(&self, name: &OsStr) -> io::Result<File> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        Ok(fs::openat(&self.0, name, flags, Mode::RUSR | Mode::WUSR)?.into())
    }

    /// Removes whatever has this name, with all that is in it.
    pub fn remove(&self, name: &OsStr) -> io::Result<()> {
        self.remove_at_depth(name, 0)
    }

    fn remove_at_depth(&self, name: &OsStr, depth: usize) -> io::Result<()> {
        match self.stat(name)? {
            None => Ok(()),
            Some(stat) if kind(&stat) != FileType::Directory => Ok(fs::unlinkat(&self.0, name, AtFlags::empty())?),
            Some(_) if depth > DEEPEST => Err(too_deep()),
            Some(_) => {
                let folder = self.own_folder(name)?;
                folder.make_writable()?;
                folder.names()?.iter().try_for_each(|inner| folder.remove_at_depth(inner, depth + 1))?;
                Ok(fs::unlinkat(&self.0, name, AtFlags::REMOVEDIR)?)
            }
        }
    }
}
