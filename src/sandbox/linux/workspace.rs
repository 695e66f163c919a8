//! The workspace as a command sees it: at its own path, with the file rules mounted over it.

use std::collections::BTreeSet;
use std::io;
use std::os::fd::OwnedFd;

use rustix::fs::{AtFlags, CWD, FileType, unlinkat};
use rustix::io::Errno;

use super::landlock::NAMED_SOCKETS_ABI;
use super::mounts::{self, READ_ONLY, STAGING, WRITABLE, attach, attach_at, copy, in_new_root, mask, open_path};
use crate::sandbox::job::MountRule;
use crate::sandbox::protocol::RunSpec;
use crate::sandbox::setup_step::SetupStep;
use crate::sandbox::stand_in::StandInMount;
use crate::sandbox::sys;
use crate::types::path::RelPath;

/// Returns whether the workspace accepts writes, even if they are discarded later.
pub fn add(spec: &RunSpec) -> Result<bool, String> {
    let real = open_path(CWD, spec.workspace.as_str()).step("open the workspace")?;
    let (source, accepts_writes) = if let Some(stand_in) = &spec.stand_in {
        let folder = open_path(CWD, stand_in.folder.as_str()).step("open the workspace's stand-in")?;
        spec.check_workspace(rustix::fs::fstat(&folder))?;
        (with_borrowed_folders(stand_in, &folder, &real).step("lend the workspace's folders to its stand-in")?, true)
    } else {
        spec.check_workspace(rustix::fs::fstat(&real))?;
        if spec.job.read_only { without_lasting_writes(real).step("shield the workspace")? } else { (real, true) }
    };
    let visible = copy(&source, WRITABLE).step("copy the workspace's mount")?;
    attach_at(&visible, in_new_root(&spec.workspace)).step("mount the workspace")?;
    pin_folders_above(&source, &spec.job.mount_rules).step("pin the folders above protected paths")?;
    for (path, rule) in &spec.job.mount_rules {
        unless_gone(apply_rule(*rule, path, &source, &visible)).step(format_args!("apply the file rules to {path}"))?;
    }
    Ok(accepts_writes)
}

fn with_borrowed_folders(stand_in: &StandInMount, folder: &OwnedFd, real: &OwnedFd) -> io::Result<OwnedFd> {
    let tree = copy(folder, WRITABLE)?;
    attach_at(&tree, &format!("{STAGING}/workspace"))?;
    for (number, path) in stand_in.borrowed.iter().enumerate() {
        let lent = open_path(real, path.as_str())?;
        let shielded = mounts::overlay(&lent, &format!("borrowed-{number}")).or_else(|_| copy(&lent, READ_ONLY))?;
        attach(shielded, open_path(&tree, path.as_str())?)?;
    }
    for path in &stand_in.removed {
        let parent = open_path(&tree, path.parent().unwrap_or_default().as_str());
        unless_gone(parent.and_then(|parent| match unlinkat(&parent, path.name(), AtFlags::empty()) {
            Err(Errno::ISDIR) => unlinkat(&parent, path.name(), AtFlags::REMOVEDIR).or(Ok(())),
            removed => Ok(removed?),
        }))?;
    }
    Ok(tree)
}

/// An overlay on the workspace and `true`, or where overlays are not available, a read-only mount and `false`.
fn without_lasting_writes(real: OwnedFd) -> io::Result<(OwnedFd, bool)> {
    let (tree, accepts_writes) = match mounts::overlay(&real, "workspace") {
        Ok(overlay) => (overlay, true),
        Err(_) => (copy(&real, READ_ONLY)?, false),
    };
    // Older kernels copy only a mount that is attached.
    attach_at(&tree, &format!("{STAGING}/workspace"))?;
    Ok((tree, accepts_writes))
}

/// Renaming a folder would carry the paths inside it away from their rules. The kernel refuses to rename a folder
/// that is a mount point anywhere in the namespace, so each folder is "pinned" by mounting over it in a copy that the
/// command never sees. In the command's own copy, those mounts would break renames and hard links between the folders.
fn pin_folders_above(source: &OwnedFd, rules: &[(RelPath, MountRule)]) -> io::Result<()> {
    let guarded = rules.iter().filter(|(_, rule)| matches!(rule, MountRule::Hidden | MountRule::ReadOnly));
    let folders: BTreeSet<RelPath> = guarded.flat_map(|(path, _)| path.folders_above()).collect();
    if folders.is_empty() {
        return Ok(());
    }
    let staged = copy(source, READ_ONLY)?;
    attach_at(&staged, &format!("{STAGING}/pins"))?;
    // Deepest first, since a pin hides what is below it.
    folders.iter().rev().try_for_each(|folder| unless_gone(open_path(&staged, folder.as_str()).and_then(mask)))
}

fn apply_rule(rule: MountRule, path: &RelPath, source: &OwnedFd, visible: &OwnedFd) -> io::Result<()> {
    let target = open_path(visible, path.as_str())?;
    match rule {
        MountRule::Hidden => mask(target),
        MountRule::ReadOnly => attach(copy(open_path(source, path.as_str())?, READ_ONLY)?, target),
        MountRule::Writable => attach(copy(open_path(source, path.as_str())?, WRITABLE)?, target),
        MountRule::HiddenIfSocket
            if mounts::kind(&target)? == FileType::Socket && sys::landlock_abi() < NAMED_SOCKETS_ABI =>
        {
            mask(target)
        }
        MountRule::HiddenIfSocket => Ok(()),
    }
}

/// A path that has been deleted since the rules were listed needs no rule. Any other failure stops the run.
fn unless_gone(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
