//! The operator's settings for commands and their sandbox.

use std::collections::BTreeMap;
use std::time::Duration;

use camino::Utf8PathBuf;
use serde::Deserialize;

use super::rules::Permission;

/// The command that the `test` action runs.
pub const TEST: &str = "test";

#[derive(Clone, Debug, Default)]
pub struct CommandSettings {
    /// By name. Always has `TEST`, whose `argv` is empty when it is to be detected.
    pub commands: BTreeMap<String, NamedCommand>,
    pub sandbox: SandboxSettings,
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

    pub fn longest_timeout(&self) -> Duration {
        self.commands.values().map(|command| command.timeout).max().unwrap_or_default()
    }

    pub fn is_unconfined(&self) -> bool {
        self.sandbox.mode == SandboxMode::None
    }
}

#[derive(Clone, Debug, Default)]
pub struct NamedCommand {
    pub argv: Vec<String>,
    pub timeout: Duration,
    pub env: BTreeMap<String, String>,
    pub pass_env: Vec<String>,
    pub network: bool,
    pub permission: Permission,
    /// Must pass before a task is done.
    pub gate: bool,
    /// A JUnit XML file that the command writes, from the workspace root.
    pub junit: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxSettings {
    pub mode: SandboxMode,
    /// Absolute once the config is loaded, as is `write`.
    pub read: Vec<Utf8PathBuf>,
    pub write: Vec<Utf8PathBuf>,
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
