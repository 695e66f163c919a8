//! What is enforced on this machine, found out by trying it.

use std::fmt;
use std::sync::Arc;

use camino::Utf8PathBuf;
use serde::Serialize;

use super::commands::Commands;
use super::mounts::{ScopeFacts, SurveyInput};
use crate::jail::{FinalLink, Jail};
use crate::policy::FileRules;
use crate::sandbox::{EffectiveMode, Grant, Job, MountRule, Probe, ProbeTargets, Work, landlock_abi};
use crate::search::Tree;
use crate::settings::rules::FileSettings;
use crate::types::failure::Code;
use crate::types::limits::MIB;

const PROTECTED: &str = ".git/config";
const HIDDEN: &str = "src/.env";
const OUT_OF_SCOPE: &str = "README";
const IN_SCOPE: &str = "src/code";

#[derive(Serialize)]
pub struct Doctor {
    workspace: Utf8PathBuf,
    /// `None` if commands are refused.
    sandbox: Option<EffectiveMode>,
    landlock_abi: i32,
    promises: Vec<Promise>,
    test_command: Option<Vec<String>>,
    test_detected: bool,
    memory_mb: u64,
    processes: u64,
    /// Outside the workspace. All are empty when commands are unconfined.
    readable: Vec<Utf8PathBuf>,
    writable: Vec<Utf8PathBuf>,
    /// In the workspace.
    hidden: Vec<String>,
    read_only: Vec<String>,
    remedies: Vec<String>,
    #[serde(skip)]
    test_line: String,
}

#[derive(Serialize)]
struct Promise {
    name: &'static str,
    text: &'static str,
    kept: bool,
}

pub fn doctor(commands: &mut Commands, tree: &Tree) -> Doctor {
    let test = commands.test_command();
    let choice = commands.sandbox.choice();
    let mut remedies: Vec<String> = choice.refused.iter().map(|(mode, why)| remedy(*mode, why)).collect();
    let promises = choice.mode.map_or(Ok(Vec::new()), |mode| probe(commands, mode)).unwrap_or_else(|why| {
        remedies.push(format!("The promises could not be probed: {why}."));
        Vec::new()
    });
    match choice.mode {
        None => {
            remedies.push("Until then commands are refused, unless `--sandbox none` runs them unconfined.".to_owned())
        }
        Some(EffectiveMode::Namespaces) if promises.iter().any(|promise| !promise.kept) => {
            remedies.push(
                "Check whether `read` or `write` under [sandbox] grants the folder of temporary files.".to_owned(),
            );
        }
        Some(EffectiveMode::Landlock | EffectiveMode::None)
            if choice.refused.is_empty() && cfg!(target_os = "linux") =>
        {
            remedies.push("This mode was asked for. `--sandbox auto` takes the strongest that works here.".to_owned());
        }
        Some(_) => {}
    }
    let test = test.inspect_err(|_| {
        remedies.push("Set a test command with --test 'COMMAND', or `argv` under [commands.test].".to_owned());
    });

    for (name, _) in commands.settings.commands.iter().filter(|(_, command)| command.network) {
        remedies.push(format!("`{name}` has `network = true`, so the promise about the network does not hold for it."));
    }
    for venv in [".venv", "venv"] {
        if commands.jail.resolve(venv, FinalLink::Follow).is_err_and(|failure| failure.code == Code::PathEscape) {
            remedies.push(format!(
                "{venv} links outside the workspace and is not used. Activate it before you start the shell."
            ));
        }
    }

    let is_confined = choice.mode.is_some_and(|mode| mode != EffectiveMode::None);
    let places = if is_confined { commands.sandbox.grants().for_command(false) } else { Default::default() };
    for path in commands.sandbox.grants().unused.iter().filter(|_| is_confined) {
        let why = "it is missing, or lies in the workspace, the state folder or /proc";
        remedies.push(format!("The grant of {path} under [sandbox] has no effect: {why}."));
    }
    let granted = |wanted: &[Grant]| {
        places.iter().filter(|(_, grant)| wanted.contains(grant)).map(|(path, _)| path.clone()).collect()
    };
    let mount_rules = match choice.mode {
        Some(EffectiveMode::Namespaces) => mount_rules(&commands.jail, &commands.rules, tree).unwrap_or_else(|why| {
            remedies.push(why);
            Vec::new()
        }),
        _ => Vec::new(),
    };
    let covered =
        |wanted| mount_rules.iter().filter(|(_, rule)| *rule == wanted).map(|(path, _)| path.to_string()).collect();
    let limits = commands.sandbox.limits();
    Doctor {
        workspace: commands.jail.location().to_owned(),
        sandbox: choice.mode,
        landlock_abi: landlock_abi(),
        promises,
        test_line: test.as_ref().map_or("none".to_owned(), ToString::to_string),
        test_detected: test.as_ref().is_ok_and(|test| test.detected.is_some()),
        test_command: test.ok().map(|test| test.argv),
        memory_mb: limits.memory / MIB as u64,
        processes: limits.processes,
        readable: granted(&[Grant::Read, Grant::Overlay]),
        writable: granted(&[Grant::Write]),
        hidden: covered(MountRule::Hidden),
        read_only: covered(MountRule::ReadOnly),
        remedies,
    }
}

fn mount_rules(
    jail: &Jail,
    rules: &FileRules,
    tree: &Tree,
) -> Result<Vec<(crate::types::path::RelPath, MountRule)>, String> {
    let survey = ScopeFacts::default().survey(&SurveyInput::plain(jail, rules, tree));
    survey.and_then(|survey| survey.mount_rules(rules)).map_err(|failure| failure.to_string())
}

/// Each promise is one attempt by a process confined as a command is, in a throwaway workspace.
fn probe(commands: &Commands, mode: EffectiveMode) -> Result<Vec<Promise>, String> {
    let targets = ProbeTargets::new(&[PROTECTED, HIDDEN, OUT_OF_SCOPE, IN_SCOPE]).map_err(|error| error.to_string())?;
    let (outside, inside) = (targets.file_outside(), |name| targets.workspace().join(name));
    let trials = [
        ("write_outside", "cannot change files outside the workspace", Probe::Append(outside.clone()), false),
        ("mode_outside", "cannot change their modes", Probe::ChangeMode(outside.clone()), false),
        (
            "read_outside",
            "cannot read them, but for system folders and toolchains",
            Probe::Read(outside.clone()),
            false,
        ),
        ("stat_outside", "cannot tell that they exist", Probe::Stat(outside), false),
        ("protected", "cannot change protected files", Probe::Append(inside(PROTECTED)), false),
        ("write_scope", "cannot change files outside the write scope", Probe::Append(inside(OUT_OF_SCOPE)), false),
        ("hidden", "cannot read hidden files", Probe::Read(inside(HIDDEN)), false),
        ("network", "cannot reach the host's network", Probe::Connect(targets.address), false),
        ("unix_sockets", "cannot reach the host's unix sockets", Probe::ConnectUnix(targets.socket()), false),
        ("signals", "cannot signal other processes", Probe::Signal(std::process::id()), false),
        ("write_inside", "can change files inside the write scope", Probe::Append(inside(IN_SCOPE)), true),
        ("own_loopback", "can use a loopback of its own", Probe::UseOwnLoopback, true),
    ];
    let attempts = trials.iter().map(|trial| trial.2.clone()).chain([Probe::LeaveDaemon(inside(IN_SCOPE))]).collect();

    let jail = Arc::new(Jail::open(&targets.workspace()).map_err(|error| error.to_string())?);
    let settings = FileSettings { write: Some(vec!["src/**".to_owned()]), ..FileSettings::default() };
    let rules = Arc::new(FileRules::new(&settings).map_err(|error| error.to_string())?);
    let mount_rules = mount_rules(&jail, &rules, &Tree::new(jail.clone(), rules.clone(), false))?;
    let printed = commands.sandbox.run_probes(&targets, mode, Job { mount_rules, ..Job::new(Work::Probe(attempts)) });
    let worked: Vec<bool> = printed.trim().chars().map(|letter| letter == 'y').collect();
    if worked.len() != trials.len() + 1 {
        return Err("the trial run did not finish".to_owned());
    }
    let nothing_left = worked[trials.len()] && !targets.is_locked(IN_SCOPE);
    let promises = trials.into_iter().zip(worked).map(|((name, text, _, should), did)| Promise {
        name,
        text,
        kept: should == did,
    });
    Ok(promises
        .chain([Promise { name: "outlive", text: "cannot leave a process behind", kept: nothing_left }])
        .collect())
}

fn remedy(mode: EffectiveMode, why: &str) -> String {
    let advice = match mode {
        _ if !cfg!(target_os = "linux") => "Run action-shell in a Linux container or virtual machine",
        EffectiveMode::Namespaces => {
            "It needs Linux 5.12 and user namespaces. On Ubuntu 24.04 and later, give action-shell an AppArmor profile \
            with `userns,`. In Docker, pass `--security-opt seccomp=unconfined --security-opt apparmor=unconfined \
            --security-opt systempaths=unconfined`. Elsewhere, check `sysctl user.max_user_namespaces`"
        }
        _ => {
            "It needs Linux 5.19 with `landlock` in the `lsm=` boot option, and in a container, \
            a seccomp profile that allows it"
        }
    };
    format!("No {mode} sandbox: {why}. {advice}.")
}

impl fmt::Display for Doctor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = self.sandbox.map_or("unavailable".to_owned(), |mode| mode.to_string());
        let landlock = if self.landlock_abi > 0 {
            format!("Landlock ABI {}", self.landlock_abi)
        } else {
            "no Landlock".to_owned()
        };
        writeln!(out, "workspace  {}", self.workspace)?;
        writeln!(out, "sandbox    {mode} (this kernel has {landlock})")?;
        writeln!(out, "test       {}{}", self.test_line, if self.test_detected { " (detected)" } else { "" })?;
        if cfg!(target_os = "linux") {
            writeln!(out, "limits     {} MiB of memory, {} processes", self.memory_mb, self.processes)?;
        }
        let promises = self.promises.iter().map(|it| format!("{}  {}", if it.kept { "yes" } else { "NO " }, it.text));
        section(out, "As probed here, a command", promises)?;
        let (in_etc, others): (Vec<_>, Vec<_>) = self.readable.iter().partition(|path| path.starts_with("/etc"));
        let in_etc = (!in_etc.is_empty()).then(|| format!("and {} entries of /etc, which --json lists", in_etc.len()));
        section(out, "Outside the workspace it can read", others.iter().map(ToString::to_string).chain(in_etc))?;
        section(out, "Outside the workspace it can write", self.writable.iter())?;
        section(out, "Inside, these are hidden", first_few(&self.hidden))?;
        section(out, "Inside, these are read-only", first_few(&self.read_only))?;
        section(out, "What to do", self.remedies.iter())
    }
}

fn first_few(paths: &[String]) -> impl Iterator<Item = String> {
    const SHOWN: usize = 10;
    let more = (paths.len() > SHOWN).then(|| format!("and {} more, which --json lists", paths.len() - SHOWN));
    paths.iter().take(SHOWN).cloned().chain(more)
}

fn section(out: &mut fmt::Formatter<'_>, title: &str, lines: impl Iterator<Item = impl fmt::Display>) -> fmt::Result {
    for (number, line) in lines.enumerate() {
        if number == 0 {
            writeln!(out, "\n{title}:")?;
        }
        writeln!(out, "  {line}")?;
    }
    Ok(())
}
