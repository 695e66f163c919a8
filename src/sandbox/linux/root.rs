//! The file system that a command sees.
//!
//! While it is built, the new root is the current folder: a relative path is the command's, an absolute one the host's.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};

use camino::Utf8Path;
use rustix::fs::CWD;
use rustix::mount::{self, MountAttrFlags, MountPropagationFlags, UnmountFlags};

use super::mounts::{
    self, READ_ONLY, STAGING, WRITABLE, attach, attach_at, copy, in_new_root, new_file_system, open_path,
};
use super::workspace;
use crate::jail::is_absent;
use crate::sandbox::grants::Grant;
use crate::sandbox::protocol::RunSpec;
use crate::sandbox::setup_step::SetupStep;
use crate::sandbox::sys;

const DEVICES: [&str; 6] = ["null", "zero", "full", "random", "urandom", "tty"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("dev/fd", "/proc/self/fd"),
    ("dev/stdin", "/proc/self/fd/0"),
    ("dev/stdout", "/proc/self/fd/1"),
    ("dev/stderr", "/proc/self/fd/2"),
    ("dev/ptmx", "pts/ptmx"),
];

/// Returns whether the workspace accepts writes, even if they are discarded later.
pub fn build_and_enter(spec: &RunSpec) -> Result<bool, String> {
    let private = MountPropagationFlags::PRIVATE | MountPropagationFlags::REC;
    mount::mount_change("/", private).step("make mounts private")?;
    // One tmpfs holds every private folder, so one size caps them all.
    let size = spec.limits.private_folder_bytes.to_string();
    let root = new_file_system("tmpfs", &[("size", &size), ("mode", "755")], WRITABLE).step("make the new root")?;
    open_path(CWD, "/").and_then(|old| attach(&root, old)).step("mount the new root")?;
    rustix::process::fchdir(&root).step("enter the new root")?;
    mounts::make_staging().step("prepare masks")?;

    add_devices().step("fill /dev")?;
    let outside = spec.grants.iter().filter(|(path, _)| !path.starts_with(&spec.workspace));
    for (number, (path, grant)) in outside.enumerate() {
        match mount_grant(path, grant, number) {
            // It has gone since the list was made.
            Err(error) if is_absent(&error) => {}
            added => added.step(format_args!("mount {path}"))?,
        }
    }
    let accepts_writes = workspace::add(spec)?;
    // Read-only, since root needs no capability to write to /proc/sys.
    let proc = new_file_system("proc", &[], READ_ONLY | MountAttrFlags::MOUNT_ATTR_NOEXEC);
    proc.and_then(|proc| attach_at(proc, STAGING)).step("mount /proc")?;
    sys::restrict_mount(&root, READ_ONLY, false).step("make the new root read-only")?;

    // This stacks the old root on the new one, from where it is detached.
    rustix::process::pivot_root(".", ".").step("switch roots")?;
    mount::unmount(".", UnmountFlags::DETACH).step("detach the old root")?;
    Ok(accepts_writes)
}

fn add_devices() -> io::Result<()> {
    fs::create_dir("dev")?;
    // A read-only mount still lets a device be written, but not its mode be changed.
    let attributes = READ_ONLY - MountAttrFlags::MOUNT_ATTR_NODEV;
    for name in DEVICES {
        if let Ok(device) = open_path(CWD, &format!("/dev/{name}")) {
            attach_at(copy(device, attributes)?, &format!("dev/{name}"))?;
        }
    }
    DEVICE_LINKS.iter().try_for_each(|(link, target)| symlink(target, link))?;
    let options = [("ptmxmode", "666"), ("mode", "620")];
    attach_at(new_file_system("devpts", &options, MountAttrFlags::MOUNT_ATTR_NOSUID)?, "dev/pts")
}

fn mount_grant(path: &Utf8Path, grant: &Grant, number: usize) -> io::Result<()> {
    let (source, here) = (|| open_path(CWD, path.as_str()), in_new_root(path));
    // An operator may grant a device, such as a GPU.
    let devices = if path.starts_with("/dev") { MountAttrFlags::MOUNT_ATTR_NODEV } else { MountAttrFlags::empty() };
    match grant {
        Grant::Read => attach_at(copy(source()?, READ_ONLY - devices)?, here),
        Grant::Write => attach_at(copy(source()?, WRITABLE - devices)?, here),
        Grant::Overlay => {
            let source = source()?;
            let overlay = mounts::overlay(&source, &number.to_string());
            attach_at(overlay.or_else(|_| copy(&source, READ_ONLY))?, here)
        }
        Grant::Private => {
            let folder = format!("{STAGING}/{number}");
            fs::create_dir(&folder)?;
            let is_temp = matches!(here, "tmp" | "var/tmp" | "dev/shm");
            fs::set_permissions(&folder, Permissions::from_mode(if is_temp { 0o1777 } else { 0o700 }))?;
            attach_at(copy(open_path(CWD, &folder)?, WRITABLE)?, here)
        }
        Grant::Hidden => mounts::mask(open_path(CWD, here)?),
        Grant::Link(_) if open_path(CWD, here).is_ok() => Ok(()),
        Grant::Link(target) => mounts::make_parent(here).and_then(|()| symlink(target, here)),
    }
}
