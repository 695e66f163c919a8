//! Mounts as descriptors, so that no path is looked up twice.

use std::fs;
use std::io;
use std::os::fd::{AsFd, OwnedFd};

use camino::Utf8Path;
use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags};
use rustix::mount::{self, FsMountFlags, FsOpenFlags, MountAttrFlags, MoveMountFlags, OpenTreeFlags};

use crate::sandbox::sys;

/// A folder of the new root for things that the command must not reach. /proc is mounted over it at the end.
pub const STAGING: &str = "proc";
const EMPTY_FILE: &str = "proc/blank-file";
const EMPTY_FOLDER: &str = "proc/blank-folder";

pub const WRITABLE: MountAttrFlags = MountAttrFlags::MOUNT_ATTR_NOSUID.union(MountAttrFlags::MOUNT_ATTR_NODEV);
pub const READ_ONLY: MountAttrFlags = WRITABLE.union(MountAttrFlags::MOUNT_ATTR_RDONLY);

/// The same path in the new root, which is the current folder while it is built.
pub fn in_new_root(path: &Utf8Path) -> &str {
    path.as_str().strip_prefix('/').filter(|rest| !rest.is_empty()).unwrap_or(".")
}

/// A handle on `path` itself. Meeting a symlink on the way is an error.
pub fn open_path(from: impl AsFd, path: &str) -> io::Result<OwnedFd> {
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(rustix::fs::openat2(from, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?)
}

pub fn kind(target: impl AsFd) -> io::Result<FileType> {
    Ok(FileType::from_raw_mode(rustix::fs::fstat(target)?.st_mode))
}

/// A copy of the mounts at and below `source`, not yet attached anywhere.
pub fn copy(source: impl AsFd, attributes: MountAttrFlags) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC;
    let tree = mount::open_tree(source, "", flags | OpenTreeFlags::AT_EMPTY_PATH | OpenTreeFlags::AT_RECURSIVE)?;
    sys::restrict_mount(&tree, attributes, true)?;
    Ok(tree)
}

pub fn attach(tree: impl AsFd, onto: impl AsFd) -> io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    Ok(mount::move_mount(tree, "", onto, "", flags)?)
}

/// Attaches `tree` at a path of the new root, which is made if it is missing.
pub fn attach_at(tree: impl AsFd, path: &str) -> io::Result<()> {
    let point = open_path(CWD, path).or_else(|_| {
        if kind(&tree)? == FileType::Directory {
            fs::create_dir_all(path)?;
        } else {
            let make = || rustix::fs::mknodat(CWD, path, FileType::RegularFile, Mode::RUSR, 0).map_err(io::Error::from);
            make().or_else(|_| make_parent(path).and_then(|()| make()))?;
        }
        open_path(CWD, path)
    })?;
    attach(tree, point)
}

pub fn make_parent(path: &str) -> io::Result<()> {
    path.rsplit_once('/').map_or(Ok(()), |(parent, _)| fs::create_dir_all(parent))
}

pub fn new_file_system(kind: &str, options: &[(&str, &str)], attributes: MountAttrFlags) -> io::Result<OwnedFd> {
    let context = mount::fsopen(kind, FsOpenFlags::FSOPEN_CLOEXEC)?;
    for &(name, value) in options {
        match value {
            "" => mount::fsconfig_set_flag(&context, name)?,
            _ => mount::fsconfig_set_string(&context, name, value)?,
        }
    }
    mount::fsconfig_create(&context)?;
    Ok(mount::fsmount(&context, FsMountFlags::FSMOUNT_CLOEXEC, attributes)?)
}

/// An overlay on `source` whose changes stay in memory. `name` is unique to it.
pub fn overlay(source: impl AsFd, name: &str) -> io::Result<OwnedFd> {
    let [lower, upper, work] = ["lower", "upper", "work"].map(|part| format!("{STAGING}/{name}-{part}"));
    // Under a plain name, since overlay options give commas and colons a meaning.
    attach_at(copy(source, READ_ONLY)?, &lower)?;
    fs::create_dir(&upper)?;
    fs::create_dir(&work)?;
    let options = [("userxattr", ""), ("lowerdir", &*lower), ("upperdir", &*upper), ("workdir", &*work)];
    new_file_system("overlay", &options, WRITABLE)
}

/// Makes the staging folder, with the empty file and folder that `mask` mounts.
pub fn make_staging() -> io::Result<()> {
    fs::create_dir_all(EMPTY_FOLDER)?;
    fs::write(EMPTY_FILE, "")
}

/// Mounts an empty folder or file over `target`. A device such as /dev/null in a file's place would break `git diff`.
pub fn mask(target: impl AsFd) -> io::Result<()> {
    let empty = if kind(&target)? == FileType::Directory { EMPTY_FOLDER } else { EMPTY_FILE };
    attach(copy(open_path(CWD, empty)?, READ_ONLY)?, target)
}
