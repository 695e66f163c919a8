//! Landlock: all that guards files in the `landlock` mode, and a second layer in the `namespaces` mode.

use std::fs;

use camino::Utf8Path;
use landlock::{
    ABI, Access, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
};
use landlock::{RulesetStatus, Scope};
use rustix::fs::{CWD, FileType, Mode, OFlags};

use super::mounts::kind;
use crate::sandbox::grants::Grant;
use crate::sandbox::job::EffectiveMode;
use crate::sandbox::protocol::RunSpec;
use crate::sandbox::setup_step::SetupStep;
use crate::sandbox::sys;

/// ABI 1 refuses every rename between folders, which breaks cargo.
const OLDEST_ABI: i32 = 2;
pub const TRUNCATE_ABI: i32 = 3;
pub const NAMED_SOCKETS_ABI: i32 = 9;
/// Rights that the running kernel lacks are left out; `doctor` probes what remains.
const WANTED: ABI = ABI::V9;

const DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
const SHARED_MEMORY: &str = "/dev/shm";

type Rights = BitFlags<AccessFs>;

pub fn restrict(spec: &RunSpec) -> Result<(), String> {
    match (sys::landlock_abi(), spec.mode) {
        (OLDEST_ABI.., _) => {}
        (_, EffectiveMode::Namespaces) => return Ok(()),
        (0, _) => return Err("this kernel has no Landlock, or it is turned off".to_owned()),
        _ => return Err("this kernel's Landlock is older than Linux 5.19's".to_owned()),
    }
    let handled = Ruleset::default().handle_access(AccessFs::from_all(WANTED));
    let scoped = handled.and_then(|rules| rules.scope(Scope::Signal | Scope::AbstractUnixSocket));
    let mut rules = scoped.and_then(Ruleset::create).step("create a Landlock ruleset")?;

    let read = AccessFs::from_read(WANTED);
    // A socket that the command made needs no right. The host's are reachable only where the operator grants writing.
    let own = AccessFs::from_all(WANTED) & !AccessFs::ResolveUnix;
    let has_mounts = spec.mode == EffectiveMode::Namespaces;
    let hidden = spec.grants.iter().filter(|(_, grant)| **grant == Grant::Hidden && !has_mounts);
    let hidden: Vec<&Utf8Path> = hidden.map(|(path, _)| path.as_path()).collect();
    let mut allow = |path: &Utf8Path, rights: Rights| allow_around(&mut rules, path, rights, &hidden);

    allow(&spec.workspace, if spec.job.read_only && !has_mounts { read } else { own })?;
    if !has_mounts {
        // That rule went by name, which may have changed hands since the folder was entered.
        spec.check_workspace(rustix::fs::lstat(spec.workspace.as_str()))?;
    }
    for (path, grant) in &spec.grants {
        match grant {
            Grant::Write => allow(path, AccessFs::from_all(WANTED))?,
            Grant::Private | Grant::Overlay if has_mounts => allow(path, own)?,
            Grant::Read | Grant::Overlay if !has_mounts => allow(path, read)?,
            _ => {}
        }
    }
    if has_mounts {
        allow("/".into(), read)?;
        allow("/dev".into(), own)?;
    } else {
        allow("/proc".into(), read)?;
        DEVICES.iter().try_for_each(|device| allow(Utf8Path::new(device), own))?;
        if shared_memory_is_unused() {
            allow(SHARED_MEMORY.into(), own & !AccessFs::ReadDir)?;
        }
    }
    match rules.restrict_self().step("apply Landlock")?.ruleset {
        RulesetStatus::NotEnforced => Err("the kernel did not enforce Landlock".to_owned()),
        _ => Ok(()),
    }
}

/// Landlock has no rule that denies, so a folder that holds a hidden path is granted entry by entry.
fn allow_around(
    rules: &mut RulesetCreated,
    path: &Utf8Path,
    rights: Rights,
    hidden: &[&Utf8Path],
) -> Result<(), String> {
    if hidden.contains(&path) {
        Ok(())
    } else if hidden.iter().any(|hidden| hidden.starts_with(path)) {
        add_rule(rules, path, rights & AccessFs::ReadDir)?;
        let mut entries = path.read_dir_utf8().into_iter().flatten().flatten();
        entries.try_for_each(|entry| allow_around(rules, entry.path(), rights, hidden))
    } else {
        add_rule(rules, path, rights)
    }
}

/// What cannot be opened is not granted. Nor is a symlink's target, which may be the model's choice.
fn add_rule(rules: &mut RulesetCreated, path: &Utf8Path, rights: Rights) -> Result<(), String> {
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let Ok(handle) = rustix::fs::openat(CWD, path.as_str(), flags, Mode::empty()) else { return Ok(()) };
    let rights = match kind(&handle) {
        Ok(FileType::Directory) => rights,
        Ok(FileType::Symlink) | Err(_) => Rights::EMPTY,
        Ok(_) => rights & AccessFs::from_file(WANTED),
    };
    if rights.is_empty() {
        return Ok(());
    }
    rules.add_rule(PathBeneath::new(handle, rights)).map(drop).step(format_args!("grant {path}"))
}

/// Python's multiprocessing needs this folder for its semaphores, and without mounts it cannot be made private.
/// So it is granted only while it holds nothing but semaphores.
fn shared_memory_is_unused() -> bool {
    let is_semaphore = |entry: fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b"sem.");
    fs::read_dir(SHARED_MEMORY).is_ok_and(|entries| entries.flatten().all(is_semaphore))
}
