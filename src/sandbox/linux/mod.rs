//! The set-up of the two confined modes, `namespaces` and `landlock`, step by step.

mod landlock;
mod mounts;
mod network;
mod root;
mod seccomp;
mod workspace;

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixStream;

use camino::{Utf8Path, Utf8PathBuf};
use rustix::process::{self, DumpableBehavior, Signal, WaitOptions};
use rustix::thread::{self, CapabilitySet, CapabilitySets, UnshareFlags};

use self::network::PrivateNetwork;
use super::grants::Grant;
use super::job::EffectiveMode;
use super::private_folder::PrivateFolder;
use super::protocol::{HelperMessage, NamespaceSpec, RunSpec};
use super::setup_step::SetupStep;
use super::{spawn, sys};
use crate::jail::{Jail, Stat};
use crate::types::limits::EDIT_FILE_BYTES;
use crate::types::path::RelPath;

/// Three processes: the helper, which stays outside; process 1, which builds the root and supervises; the command.
/// Process 1 calls `spec` once the namespaces that hold nothing of the host are made. It may wait there for long.
pub fn run_in_namespaces(
    NamespaceSpec { is_foreign_root, shares_network, listen_at }: NamespaceSpec,
    spec: impl FnOnce() -> Result<RunSpec, String>,
    control: &UnixStream,
) -> Result<(), String> {
    enter_namespaces(is_foreign_root)?;
    let network = (!shares_network).then(PrivateNetwork::new).transpose()?;
    if let Some(init) = sys::fork().step("start process 1")? {
        if let Some(network) = network {
            network.make(&listen_at, control);
        }
        // It can be reaped only once every process in its namespace is gone.
        return process::waitpid(Some(init), WaitOptions::empty()).map(drop).step("wait for process 1");
    }
    process::set_parent_process_death_signal(Some(Signal::KILL)).step("tie process 1 to the helper")?;
    // The command inherits the filter, which is slow to load and forbids nothing that process 1 still has to do.
    seccomp::restrict(EffectiveMode::Namespaces, shares_network, sys::landlock_abi())?;
    let mut spec = spec()?;
    // Only now, so that the command sees the host's mounts and files as they are when it starts.
    sys::unshare(UnshareFlags::NEWNS).step("create namespaces")?;
    let accepts_writes = root::build_and_enter(&spec)?;
    network.map(PrivateNetwork::join).transpose()?;
    if !accepts_writes {
        spawn::redirect_build_output(&mut spec.job, "/tmp".into());
    }
    // Keeps the command out of our memory and descriptors in /proc.
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable).step("shield process 1")?;
    let to_collect = spec.job.collect.as_ref().and_then(|path| Some((Jail::open(&spec.workspace).ok()?, path)));
    let before = to_collect.as_ref().and_then(|(jail, path)| jail.stat(path).ok()?);
    spawn::run(&spec, control, || confine(&spec, is_foreign_root))?;
    if let Some(text) = to_collect.and_then(|(jail, path)| read_if_changed(&jail, path, before)) {
        HelperMessage::Collected(text).send(control);
    }
    Ok(())
}

/// Two processes: the helper, which supervises, and the command.
pub fn run_under_landlock(mut spec: RunSpec, control: &UnixStream) -> Result<(), String> {
    let private_folder = PrivateFolder::new(&spec.temp).step(format_args!("make a private folder in {}", spec.temp))?;
    move_home_and_temp(&mut spec, private_folder.path()).step("fill the private folder")?;
    if spec.job.read_only {
        spawn::redirect_build_output(&mut spec.job, private_folder.path());
    }
    let is_foreign_root = spec.is_foreign_root();
    spawn::run(&spec, control, || {
        confine(&spec, is_foreign_root)?;
        seccomp::restrict(EffectiveMode::Landlock, spec.job.network, sys::landlock_abi())
    })
}

fn enter_namespaces(is_foreign_root: bool) -> Result<(), String> {
    let (user, group) = (process::geteuid().as_raw(), process::getegid().as_raw());
    let mut namespaces = UnshareFlags::NEWPID | UnshareFlags::NEWIPC;
    namespaces.set(UnshareFlags::NEWUSER, !is_foreign_root);
    sys::unshare(namespaces).step("create namespaces")?;
    if !is_foreign_root {
        // The kernel takes a group map from us only once we cannot shed groups.
        fs::write("/proc/self/setgroups", "deny").step("give up setgroups")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1")).step("map the user")?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1")).step("map the group")?;
    }
    Ok(())
}

/// The command's last steps before `exec`, none of which it can take back.
fn confine(spec: &RunSpec, is_foreign_root: bool) -> Result<(), String> {
    // Without this, `exec` would hand root its capabilities again, and honour setuid bits.
    thread::set_no_new_privs(true).step("forbid new privileges")?;
    landlock::restrict(spec)?;
    let held = thread::capabilities(None).step("read capabilities")?.permitted;
    let kept = if is_foreign_root { held & CapabilitySet::DAC_OVERRIDE } else { CapabilitySet::empty() };
    let sets = CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() };
    thread::set_capabilities(None, sets).step("drop capabilities")
}

/// With no file system of its own, the command gets other names for HOME and /tmp. Links lead to the toolchains.
fn move_home_and_temp(spec: &mut RunSpec, private_folder: &Utf8Path) -> io::Result<()> {
    let (home, temp) = (private_folder.join("home"), private_folder.join("tmp"));
    fs::create_dir(&home)?;
    fs::create_dir(&temp)?;
    let env = &mut spec.job.env;
    let old_home = env.insert("HOME".to_owned(), home.to_string()).map(Utf8PathBuf::from);
    if let Some(old_home) = old_home.and_then(|path| path.canonicalize_utf8().ok()) {
        link_granted_paths(&spec.grants, &old_home, &home)?;
        // Cargo rebuilds every dependency whose path has changed.
        env.entry("CARGO_HOME".to_owned()).or_insert_with(|| old_home.join(".cargo").into());
    }
    // Git can do without its files in /etc, but not with ones that it finds and cannot read.
    for name in ["GIT_CONFIG_NOSYSTEM", "GIT_ATTR_NOSYSTEM"] {
        env.entry(name.to_owned()).or_insert_with(|| "1".to_owned());
    }
    env.entry("TMPDIR".to_owned()).or_insert_with(|| temp.into());
    spec.grants.insert(private_folder.to_owned(), Grant::Write);
    Ok(())
}

/// Puts a symlink in `new_home` for each granted path in `old_home`.
fn link_granted_paths(
    grants: &BTreeMap<Utf8PathBuf, Grant>,
    old_home: &Utf8Path,
    new_home: &Utf8Path,
) -> io::Result<()> {
    let mut last_linked: Option<&Utf8Path> = None;
    for (path, grant) in grants {
        let is_reachable = last_linked.is_some_and(|above| path.starts_with(above));
        if is_reachable || matches!(grant, Grant::Private | Grant::Hidden) {
            continue;
        }
        let Ok(relative) = path.strip_prefix(old_home) else { continue };
        let Some(parent) = relative.parent() else { continue };
        fs::create_dir_all(new_home.join(parent))?;
        symlink(path, new_home.join(relative))?;
        last_linked = Some(path);
    }
    Ok(())
}

fn read_if_changed(jail: &Jail, path: &RelPath, before: Option<Stat>) -> Option<String> {
    let (file, _) = jail.file(path).ok().filter(|(_, stat)| Some(*stat) != before)?;
    let mut bytes = Vec::new();
    file.take(EDIT_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
