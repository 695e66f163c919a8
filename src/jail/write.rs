//! The writes that a commit is made of. Each acts on one name in a folder that was opened without following links.

use std::io;

use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt};
use cap_std::fs::{File, OpenOptions, OpenOptionsExt};
use rustix::fs::{Access, AtFlags, Gid, Mode, RenameFlags, Timespec, Timestamps, Uid, XattrFlags};
use rustix::io::Errno;

use super::folder::Stat;
use super::root::Jail;
use crate::types::change::Owner;
use crate::types::path::RelPath;

impl Jail {
    /// Private until `set_mode` says otherwise.
    pub fn create(&self, path: &RelPath) -> io::Result<File> {
        let mut options = OpenOptions::new();
        options.write(true).create_new(true).mode(0o600).follow(FollowSymlinks::No);
        self.in_parent(path, |folder| folder.dir.open_with(path.name(), &options))
    }

    pub fn make_symlink(&self, path: &RelPath, target: &str, owner: Owner) -> io::Result<()> {
        self.in_parent(path, |folder| {
            rustix::fs::symlinkat(target, &folder.dir, path.name())?;
            if let Some((user, group)) = owner.map(ids) {
                // A symlink's owner grants nothing, so it is kept only where that is allowed.
                let _ = rustix::fs::chownat(&folder.dir, path.name(), user, group, AtFlags::SYMLINK_NOFOLLOW);
            }
            Ok(())
        })
    }

    pub fn hard_link(&self, from: &RelPath, to: &RelPath) -> io::Result<()> {
        self.in_parent(from, |source| {
            self.in_parent(to, |target| {
                Ok(rustix::fs::linkat(&source.dir, from.name(), &target.dir, to.name(), AtFlags::empty())?)
            })
        })
    }

    pub fn rename(&self, from: &RelPath, to: &RelPath, replace: bool) -> io::Result<()> {
        self.in_parent(from, |source| {
            self.in_parent(to, |target| {
                let plainly = || source.dir.rename(from.name(), &target.dir, to.name());
                if replace {
                    return plainly();
                }
                let flags = RenameFlags::NOREPLACE;
                match rustix::fs::renameat_with(&source.dir, from.name(), &target.dir, to.name(), flags) {
                    // Some network file systems lack the flag.
                    Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) if self.stat(to)?.is_none() => plainly(),
                    renamed => Ok(renamed?),
                }
            })
        })
    }

    pub fn remove_file(&self, path: &RelPath) -> io::Result<()> {
        self.in_parent(path, |folder| folder.dir.remove_file(path.name()))
    }

    pub fn remove_folder(&self, path: &RelPath) -> io::Result<()> {
        self.in_parent(path, |folder| folder.dir.remove_dir(path.name()))
    }

    pub fn make_folder(&self, path: &RelPath, mode: u32) -> io::Result<()> {
        self.in_parent(path, |folder| Ok(rustix::fs::mkdirat(&folder.dir, path.name(), as_mode(mode))?))
    }

    /// Whether names may be made and removed in a folder.
    pub fn check_writable(&self, folder: &RelPath) -> io::Result<()> {
        Ok(rustix::fs::accessat(&self.folder(folder)?.dir, ".", Access::WRITE_OK, AtFlags::EACCESS)?)
    }

    /// A folder as a file, to sync it or set its mode.
    pub fn folder_file(&self, path: &RelPath) -> io::Result<File> {
        self.folder(path)?.dir.open(".")
    }
}

pub fn set_owner(file: &File, owner: Owner) -> io::Result<()> {
    match owner {
        Some(owner) if Stat::of(file)?.owner != owner => {
            let (user, group) = ids(owner);
            Ok(rustix::fs::fchown(file, user, group)?)
        }
        _ => Ok(()),
    }
}

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    match rustix::fs::fchmod(file, as_mode(mode)) {
        // FAT and some shared folders have no modes to keep.
        Ok(()) | Err(Errno::NOTSUP | Errno::PERM) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

pub fn set_modified(file: &File, second: i64) -> io::Result<()> {
    let last_access = Timespec { tv_sec: 0, tv_nsec: rustix::fs::UTIME_OMIT };
    let last_modification = Timespec { tv_sec: second, tv_nsec: 0 };
    Ok(rustix::fs::futimens(file, &Timestamps { last_access, last_modification })?)
}

/// Access control lists and labels live in extended attributes. Those that the system refuses to copy are left.
pub fn copy_attributes(from: &File, to: &File) {
    let mut names = vec![0u8; 4096];
    let length = rustix::fs::flistxattr(from, &mut names[..]).unwrap_or(0);
    // The kernel drops file capabilities on any write; new content must not inherit them.
    for name in names[..length].split(|&byte| byte == 0).filter(|name| !matches!(*name, b"" | b"security.capability")) {
        let mut value = vec![0u8; 1 << 16];
        if let Ok(length) = rustix::fs::fgetxattr(from, name, &mut value[..]) {
            let _ = rustix::fs::fsetxattr(to, name, &value[..length], XattrFlags::empty());
        }
    }
}

fn as_mode(mode: u32) -> Mode {
    Mode::from_bits_truncate(mode as _)
}

fn ids((user, group): (u32, u32)) -> (Option<Uid>, Option<Gid>) {
    (Some(Uid::from_raw(user)), Some(Gid::from_raw(group)))
}
