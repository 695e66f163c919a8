//! The workspace as a command sees it: at its own path, with the file rules laid over it.

use std::collections::BTreeSet;
use std::io;
use std::os::fd::OwnedFd;

use rustix::fs::{CWD, FileType};

use super::landlock::NAMED_SOCKETS_ABI;
use super::mounts::{self, BACKSTAGE, READ_ONLY, WRITABLE, attach, attach_at, blank_out, copy, locate};
use super::root::inside;
use crate::sandbox::plan::{Cover, Plan, Step};
use crate::sandbox::sys;
use crate::types::path::RelPath;

/// Returns whether the workspace takes writes, lasting or not.
pub fn add(plan: &Plan) -> Result<bool, String> {
    let real = locate(CWD, plan.workspace.as_str()).step("open the workspace")?;
    let (source, takes_writes) =
        if plan.job.read_only { detour(real).step("shield the workspace")? } else { (real, true) };
    let seen = copy(&source, WRITABLE).step("copy the workspace's mount")?;
    attach_at(&seen, inside(&plan.workspace)).step("mount the workspace")?;
    pin_folders_above(&source, &plan.job.covers).step("pin the folders above protected paths")?;
    for (path, cover) in &plan.job.covers {
        unless_gone(lay(*cover, path, &source, &seen)).step(format_args!("apply the file rules to {path}"))?;
    }
    Ok(takes_writes)
}

/// A draft of the workspace, or a read-only copy where overlays cannot be had.
fn detour(real: OwnedFd) -> io::Result<(OwnedFd, bool)> {
    let (tree, takes_writes) = match mounts::draft(&real, "workspace") {
        Ok(draft) => (draft, true),
        Err(_) => (copy(&real, READ_ONLY)?, false),
    };
    // Older kernels copy only a mount that is attached.
    attach_at(&tree, &format!("{BACKSTAGE}/workspace"))?;
    Ok((tree, takes_writes))
}

/// Renaming a folder would carry the paths inside it away from their rules. The kernel refuses to rename a folder
/// that is a mount point anywhere in the namespace, so the pins go on a copy that the command never sees. On its own
/// copy they would make each folder a file system to itself, and break renames and hard links between them.
fn pin_folders_above(source: &OwnedFd, covers: &[(RelPath, Cover)]) -> io::Result<()> {
    let guarded = covers.iter().filter(|(_, cover)| matches!(cover, Cover::Hidden | Cover::Locked));
    let folders: BTreeSet<RelPath> = guarded.flat_map(|(path, _)| path.folders_above()).collect();
    if folders.is_empty() {
        return Ok(());
    }
    let unseen = copy(source, READ_ONLY)?;
    attach_at(&unseen, &format!("{BACKSTAGE}/pins"))?;
    // Deepest first, since a pin hides what is below it.
    folders.iter().rev().try_for_each(|folder| unless_gone(locate(&unseen, folder.as_str()).and_then(blank_out)))
}

fn lay(cover: Cover, path: &RelPath, source: &OwnedFd, seen: &OwnedFd) -> io::Result<()> {
    let place = locate(seen, path.as_str())?;
    match cover {
        Cover::Hidden => blank_out(place),
        Cover::Locked => attach(copy(locate(source, path.as_str())?, READ_ONLY)?, place),
        Cover::Open => attach(copy(locate(source, path.as_str())?, WRITABLE)?, place),
        Cover::Special if mounts::kind(&place)? == FileType::Socket && sys::landlock_abi() < NAMED_SOCKETS_ABI => {
            blank_out(place)
        }
        Cover::Special => Ok(()),
    }
}

/// A path that has been deleted since the plan was made needs no rule. Any other failure stops the run.
fn unless_gone(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
