//! The two confined modes, each from top to bottom.

pub mod census;
mod landlock;
mod mounts;
mod network;
mod root;
mod seccomp;
mod workspace;

use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, symlink};
use std::os::unix::net::UnixStream;

use camino::{Utf8Path, Utf8PathBuf};
use rustix::process::{self, DumpableBehavior, Signal, WaitOptions};
use rustix::thread::{self, CapabilitySet, CapabilitySets, UnshareFlags};

use self::network::Handover;
use super::plan::{Grant, Plan, Report, Step};
use super::scratch::Scratch;
use super::{helper, sys};
use crate::jail::{Jail, Stat};
use crate::types::limits::EDIT_FILE_BYTES;
use crate::types::path::RelPath;

/// Three processes: the helper, which stays outside; process 1, which builds the root and supervises; the command.
pub fn run_in_namespaces(mut plan: Plan, control: &UnixStream) -> Result<(), String> {
    let is_guest = root_is_guest(&plan.workspace);
    enter_namespaces(is_guest)?;
    let network = (!plan.job.network).then(Handover::new).transpose()?;
    if let Some(first) = sys::fork().step("start process 1")? {
        if let Some(network) = network {
            network.make(control);
        }
        // It can be reaped only once every process in its namespace is gone.
        return process::waitpid(Some(first), WaitOptions::empty()).map(drop).step("wait for process 1");
    }
    process::set_parent_process_death_signal(Some(Signal::KILL)).step("tie process 1 to the helper")?;
    let takes_writes = root::build_and_enter(&plan)?;
    network.map(Handover::join).transpose()?;
    if !takes_writes {
        helper::build_elsewhere(&mut plan.job, "/tmp".into());
    }
    // Keeps the command out of our memory and descriptors in /proc.
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable).step("shield process 1")?;
    let wanted = plan.job.collect.as_ref().and_then(|path| Some((Jail::open(&plan.workspace).ok()?, path)));
    let before = wanted.as_ref().and_then(|(jail, path)| jail.stat(path).ok()?);
    helper::run(&plan, control, || confine(&plan, is_guest))?;
    if let Some(text) = wanted.and_then(|(jail, path)| read_if_changed(&jail, path, before)) {
        Report::Collected(text).send(control);
    }
    Ok(())
}

/// Two processes: the helper, which supervises, and the command.
pub fn run_under_landlock(mut plan: Plan, control: &UnixStream) -> Result<(), String> {
    let scratch = Scratch::new(&plan.temp).step(format_args!("make a private folder in {}", plan.temp))?;
    move_home_and_temp(&mut plan, scratch.path()).step("fill the private folder")?;
    if plan.job.read_only {
        helper::build_elsewhere(&mut plan.job, scratch.path());
    }
    let is_guest = root_is_guest(&plan.workspace);
    helper::run(&plan, control, || confine(&plan, is_guest))
}

/// Whether we are root in another user's workspace, as is common in containers. Only a capability lets root write
/// there, and inside a user namespace that would not count for the other user's files.
fn root_is_guest(workspace: &Utf8Path) -> bool {
    process::geteuid().is_root() && workspace.metadata().is_ok_and(|folder| folder.uid() != 0)
}

fn enter_namespaces(is_guest: bool) -> Result<(), String> {
    let (user, group) = (process::geteuid().as_raw(), process::getegid().as_raw());
    let mut namespaces = UnshareFlags::NEWNS | UnshareFlags::NEWPID | UnshareFlags::NEWIPC;
    namespaces.set(UnshareFlags::NEWUSER, !is_guest);
    sys::unshare(namespaces).step("create namespaces")?;
    if !is_guest {
        // The kernel takes a group map from us only once we cannot shed groups.
        fs::write("/proc/self/setgroups", "deny").step("give up setgroups")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1")).step("map the user")?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1")).step("map the group")?;
    }
    Ok(())
}

/// The command's last steps before `exec`, none of which it can take back.
fn confine(plan: &Plan, is_guest: bool) -> Result<(), String> {
    // Without this, `exec` would hand root its capabilities again, and honour setuid bits.
    thread::set_no_new_privs(true).step("forbid new privileges")?;
    landlock::restrict(plan)?;
    let held = thread::capabilities(None).step("read capabilities")?.permitted;
    let kept = if is_guest { held & CapabilitySet::DAC_OVERRIDE } else { CapabilitySet::empty() };
    let sets = CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() };
    thread::set_capabilities(None, sets).step("drop capabilities")?;
    seccomp::restrict(plan.mode, plan.job.network, sys::landlock_abi())
}

/// With no file system of its own, the command gets other names for HOME and /tmp. Links lead to the toolchains.
fn move_home_and_temp(plan: &mut Plan, scratch: &Utf8Path) -> io::Result<()> {
    let (home, temp) = (scratch.join("home"), scratch.join("tmp"));
    fs::create_dir(&home)?;
    fs::create_dir(&temp)?;
    let env = &mut plan.job.env;
    let old_home = env.insert("HOME".to_owned(), home.to_string()).map(Utf8PathBuf::from);
    if let Some(old_home) = old_home.and_then(|path| path.canonicalize_utf8().ok()) {
        let mut linked: Option<&Utf8Path> = None;
        for (path, _) in plan.places.iter().filter(|(_, grant)| !matches!(grant, Grant::Private | Grant::Hidden)) {
            let Ok(inside) = path.strip_prefix(&old_home) else { continue };
            if let Some(parent) = inside.parent().filter(|_| !linked.is_some_and(|above| path.starts_with(above))) {
                fs::create_dir_all(home.join(parent))?;
                symlink(path, home.join(inside))?;
                linked = Some(path);
            }
        }
        // Cargo rebuilds every dependency whose path has changed.
        env.entry("CARGO_HOME".to_owned()).or_insert_with(|| old_home.join(".cargo").into());
    }
    // Git can do without its files in /etc, but not with ones that it finds and cannot read.
    for name in ["GIT_CONFIG_NOSYSTEM", "GIT_ATTR_NOSYSTEM"] {
        env.entry(name.to_owned()).or_insert_with(|| "1".to_owned());
    }
    env.entry("TMPDIR".to_owned()).or_insert_with(|| temp.into());
    plan.places.insert(scratch.to_owned(), Grant::Write);
    Ok(())
}

fn read_if_changed(jail: &Jail, path: &RelPath, before: Option<Stat>) -> Option<String> {
    let (file, _) = jail.file(path).ok().filter(|(_, stat)| Some(*stat) != before)?;
    let mut bytes = Vec::new();
    file.take(EDIT_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
