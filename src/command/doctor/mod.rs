//! What is enforced on this machine, and whether the project's commands can work under it.

mod exposure;
mod promises;
mod remedies;
mod report;
mod startup;

use self::report::Doctor;
use self::startup::Startup;
use super::commands::Commands;
use super::invocation::Invocation;
use super::secrets;
use crate::sandbox::{EffectiveMode, Grant, MountRule, landlock_abi};
use crate::search::Tree;
use crate::settings::commands::{NamedCommand, TEST};
use crate::settings::globs::Globs;
use crate::types::limits::MIB;

pub fn doctor(commands: &mut Commands, tree: &Tree) -> Doctor {
    let test = commands.test_command().ok();
    let mode = commands.sandbox.choice().mode;
    let is_confined = mode.is_some_and(|mode| mode != EffectiveMode::None);
    let promises = mode.map_or(Ok(Vec::new()), |mode| promises::probe(commands, mode));
    let shown = Globs::new(&commands.settings.sandbox.show).ok();
    let mount_rules = match mode {
        Some(EffectiveMode::Namespaces) => promises::mount_rules(&commands.jail, &commands.rules, tree, shown.as_ref()),
        _ => Ok(Vec::new()),
    };
    let startups = mode.map(|mode| startups(commands, test.as_ref(), mode)).unwrap_or_default();
    let secrets = secrets::find(&commands.jail, &commands.rules, tree);

    let mut remedies = remedies::for_mode(&commands.sandbox, promises.as_deref().unwrap_or_default());
    remedies.extend(promises.as_ref().err().map(|why| format!("The promises could not be probed: {why}.")));
    if test.is_none() {
        remedies.push("Set a test command with --test 'COMMAND', or `argv` under [commands.test].".to_owned());
    }
    remedies.extend(startups.iter().filter_map(Startup::remedy));
    remedies.extend(remedies::for_settings(commands, is_confined));
    remedies.extend(mount_rules.as_ref().err().cloned());
    if !secrets.is_empty() {
        remedies.push("Add the secrets to `hide` under [files]. `action-shell init` prints that line.".to_owned());
    }

    let places = if is_confined { commands.sandbox.grants().for_command(false) } else { Default::default() };
    let granted = |wanted: &[Grant]| {
        places.iter().filter(|(_, grant)| wanted.contains(grant)).map(|(path, _)| path.clone()).collect()
    };
    let mount_rules = mount_rules.unwrap_or_default();
    let covered =
        |wanted| mount_rules.iter().filter(|(_, rule)| *rule == wanted).map(|(path, _)| path.to_string()).collect();
    let hidden: Vec<String> = covered(MountRule::Hidden);
    let secrets: Vec<String> = secrets.iter().map(ToString::to_string).collect();
    // `show` reveals some hidden files to commands, and a sandbox without mounts reveals them all.
    let by_rules = promises::mount_rules(&commands.jail, &commands.rules, tree, None).unwrap_or_default();
    let by_rules = by_rules.iter().filter(|(_, rule)| *rule == MountRule::Hidden).map(|(path, _)| path.to_string());
    let readable: Vec<String> = by_rules.filter(|path| !hidden.contains(path)).chain(secrets.clone()).collect();
    let exposures = mode.map(|mode| exposure::find(&commands.settings, mode, &readable)).unwrap_or_default();
    if !exposures.is_empty() {
        let advice = "Text in the repository could lead a model to send those secrets away. Take the network or the \
            secrets from such a command, or set its `permission` to \"ask\".";
        remedies.push(advice.to_owned());
    }
    let limits = commands.sandbox.limits();
    Doctor {
        workspace: commands.jail.location().to_owned(),
        sandbox: mode,
        landlock_abi: landlock_abi(),
        promises: promises.unwrap_or_default(),
        test_line: test.as_ref().map_or("none".to_owned(), ToString::to_string),
        test_detected: test.as_ref().is_some_and(|test| test.detected.is_some()),
        test_command: test.map(|test| test.argv),
        commands: startups,
        memory_mb: limits.memory / MIB as u64,
        processes: limits.processes,
        readable: granted(&[Grant::Read, Grant::Overlay]),
        writable: granted(&[Grant::Write]),
        hidden,
        read_only: covered(MountRule::ReadOnly),
        secrets,
        exposures,
        remedies,
    }
}

/// The test command as it would run, the other named commands, and the programs that `exec` may start.
fn startups(commands: &Commands, test: Option<&Invocation>, mode: EffectiveMode) -> Vec<Startup> {
    let settings = &commands.settings;
    let test = test.map(|test| (TEST, NamedCommand { argv: test.argv.clone(), ..*test.command.clone() }));
    let others = settings.runnable().filter(|(name, _)| *name != TEST).map(|(name, command)| (name, command.clone()));
    let programs = settings.exec.programs.iter().filter(|program| *program != "*");
    let programs =
        programs.map(|program| ("exec", NamedCommand { argv: vec![program.clone()], ..settings.exec.command.clone() }));
    let all = test.into_iter().chain(others).chain(programs);
    all.map(|(name, command)| commands.check_startup(name, &command, mode)).collect()
}
