//! What the user can do about a sandbox or a setting that falls short.

use super::promises::Promise;
use crate::command::commands::Commands;
use crate::jail::FinalLink;
use crate::sandbox::{EffectiveMode, Sandbox};
use crate::types::failure::Code;
use crate::types::reply::counted;

pub fn for_mode(sandbox: &Sandbox, promises: &[Promise]) -> Vec<String> {
    let choice = sandbox.choice();
    let advice = match choice.mode {
        None => Some("Until then commands are refused, unless `--sandbox none` runs them unconfined."),
        Some(EffectiveMode::Namespaces) if promises.iter().any(|promise| !promise.kept) => {
            Some("Check whether `read` or `write` under [sandbox] grants the folder of temporary files.")
        }
        Some(EffectiveMode::Landlock | EffectiveMode::None)
            if choice.refused.is_empty() && cfg!(target_os = "linux") =>
        {
            Some("This mode was asked for. `--sandbox auto` takes the strongest that works here.")
        }
        Some(_) => None,
    };
    choice.refused.iter().map(|(mode, why)| remedy(*mode, why)).chain(advice.map(str::to_owned)).collect()
}

pub fn for_settings(commands: &Commands, is_confined: bool) -> Vec<String> {
    let mut remedies = Vec::new();
    for (name, _) in commands.settings.commands.iter().filter(|(_, command)| command.network) {
        remedies.push(format!("`{name}` has `network = true`, so the promise about the network does not hold for it."));
    }
    let has_namespaces = commands.sandbox.choice().mode == Some(EffectiveMode::Namespaces);
    for (name, command) in &commands.settings.commands {
        match &command.network_list {
            Some(_) if !has_namespaces => {
                remedies.push(format!("`{name}` has a network list, so it is refused without the namespaces sandbox."));
            }
            Some(list) if !list.is_empty() => {
                let count = counted(list.len(), "destination");
                remedies.push(format!("`{name}` can reach the {count} on its network list, and send files there."));
            }
            _ => {}
        }
    }
    for venv in [".venv", "venv"] {
        if commands.jail.resolve(venv, FinalLink::Follow).is_err_and(|failure| failure.code == Code::PathEscape) {
            remedies.push(format!(
                "{venv} links outside the workspace and is not used. Activate it before you start the shell."
            ));
        }
    }
    for path in commands.sandbox.grants().unused.iter().filter(|_| is_confined) {
        let why = "it is missing, or lies in the workspace, the state folder or /proc";
        remedies.push(format!("The grant of {path} under [sandbox] has no effect: {why}."));
    }
    let above = commands.sandbox.enclosing();
    let has = |name: &str| {
        commands
            .jail
            .resolve(name, FinalLink::Follow)
            .is_ok_and(|found| matches!(commands.jail.stat(&found.path), Ok(Some(_))))
    };
    for (manifest, paths) in [("package.json", above.modules), ("Cargo.toml", above.cargo)] {
        if is_confined && !paths.is_empty() && has(manifest) {
            remedies
                .push(format!("This package is part of a monorepo. It may need `read = {paths:?}` under [sandbox]."));
        }
    }
    remedies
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
