//! The operator's settings for commands and their sandbox.

use std::collections::BTreeMap;
use std::time::Duration;

use camino::Utf8PathBuf;
use serde::Deserialize;

use super::network::Destination;
use super::rules::Permission;
use super::verify::VerifySettings;
use crate::types::path::RelPath;

/// The command that the `test` action runs.
pub const TEST: &str = "test";
/// The name under which `exec` runs a program, and its key in `[tools]`.
pub const EXEC: &str = "exec";
/// Stands for every program in the list for `exec`.
const ANY_PROGRAM: &str = "*";

#[derive(Clone, Debug, Default)]
pub struct CommandSettings {
    /// By name. Always has `TEST`, whose `argv` is empty when it is to be detected.
    pub commands: BTreeMap<String, NamedCommand>,
    pub exec: ExecSettings,
    pub sandbox: SandboxSettings,
    pub verify: VerifySettings,
}

impl CommandSettings {
    /// Those whose permission is not "deny".
    pub fn runnable(&self) -> impl Iterator<Item = (&str, &NamedCommand)> {
        let commands = self.commands.iter().filter(|(_, command)| command.permission != Permission::Deny);
        commands.map(|(name, command)| (name.as_str(), command))
    }

    pub fn gates(&self) -> impl Iterator<Item = &str> {
        self.commands.iter().filter(|(_, command)| command.gate).map(|(name, _)| name.as_str())
    }

    /// `needs` and all that those need, each after its own needs, and each once.
    pub fn needed_before<'a>(&'a self, needs: &'a [String]) -> Vec<&'a str> {
        let mut order = Vec::new();
        self.add_needs(needs, &mut order);
        order
    }

    fn add_needs<'a>(&'a self, needs: &'a [String], order: &mut Vec<&'a str>) {
        for name in needs {
            if let Some(command) = self.commands.get(name).filter(|_| !order.contains(&name.as_str())) {
                self.add_needs(&command.needs, order);
                order.push(name);
            }
        }
    }

    /// The longest that one request's commands may take.
    pub fn longest_timeout(&self) -> Duration {
        let with_needs = |command: &NamedCommand| {
            let needs = self.needed_before(&command.needs).into_iter().map(|name| self.commands[name].timeout);
            command.timeout + needs.sum()
        };
        let exec = self.exec.is_on().then_some(&self.exec.command);
        let hooks = self.commands.values().filter(|command| !command.after_edit.is_empty());
        self.commands.values().chain(exec).map(with_needs).max().unwrap_or_default() + hooks.map(with_needs).sum()
    }

    pub fn is_unconfined(&self) -> bool {
        self.sandbox.mode == SandboxMode::None
    }
}

#[derive(Clone, Debug, Default)]
pub struct ExecSettings {
    /// Empty if `exec` is off.
    pub programs: Vec<String>,
    /// The settings that each of them runs under.
    pub command: NamedCommand,
}

impl ExecSettings {
    pub fn is_on(&self) -> bool {
        !self.programs.is_empty()
    }

    pub fn allows_any(&self) -> bool {
        self.programs.iter().any(|program| program == ANY_PROGRAM)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NamedCommand {
    pub argv: Vec<String>,
    pub description: Option<String>,
    /// What it changes is a numbered change.
    pub edits: bool,
    /// A model may add words that are not options.
    pub args: bool,
    /// The options that a model may add.
    pub flags: Vec<String>,
    pub cwd: RelPath,
    /// A success answers in a few lines.
    pub quiet: bool,
    /// Commands to run first. Each exists, and none leads back here.
    pub needs: Vec<String>,
    /// Globs of the files after whose change it runs, with their paths added.
    pub after_edit: Vec<String>,
    pub timeout: Duration,
    /// With what `[sandbox]` gives every command, as is `pass_env`.
    pub env: BTreeMap<String, String>,
    pub pass_env: Vec<String>,
    /// It gets the whole of our environment, and nothing else. Only `doctor --compare` sets this.
    pub inherits_env: bool,
    /// It has the machine's whole network.
    pub network: bool,
    /// It has no network of its own, but may reach these.
    pub network_list: Option<Vec<Destination>>,
    pub permission: Permission,
    /// Must pass before a task is done.
    pub gate: bool,
    /// A JUnit XML file that the command writes, from the workspace root.
    pub junit: Option<String>,
    /// A coverage report that it writes, likewise.
    pub coverage: Option<String>,
}

impl NamedCommand {
    /// Whether it may reach anything beyond its sandbox, by a list or without one.
    pub fn has_network(&self) -> bool {
        self.network || self.network_list.is_some()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxSettings {
    pub mode: SandboxMode,
    /// Absolute once the config is loaded, as is `write`.
    pub read: Vec<Utf8PathBuf>,
    pub write: Vec<Utf8PathBuf>,
    /// Globs of hidden files that commands may read.
    pub show: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub pass_env: Vec<String>,
    pub memory_mb: Option<std::num::NonZeroU64>,
    pub processes: Option<std::num::NonZeroU64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum SandboxMode {
    /// Namespaces, or else Landlock; never unconfined
    #[default]
    Auto,
    /// Namespaces, Landlock and seccomp
    Namespaces,
    /// Landlock and seccomp, which keep fewer promises
    Landlock,
    /// No confinement at all
    None,
}
