//! The config file, as written.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use toml::Spanned;

use super::agent_name::AgentName;
use super::command_table::{CommandTables, check_variables};
use super::commands::SandboxSettings;
use super::features::Enabled;
use super::rules::{Permission, SyntaxCheck};
use super::values::{Limit, OutputCap, Program, Seconds};
use super::verify::VerifySettings;
use super::workbench::{ContextTable, MemoryTable};
use crate::text;
use crate::types::limits::MIB;

pub const CONFIG_BYTES: usize = MIB;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub enable: Vec<Enabled>,
    pub limits: LimitsTable,
    pub files: FilesTable,
    pub owners: BTreeMap<AgentName, Vec<String>>,
    pub tools: BTreeMap<Spanned<String>, Permission>,
    pub commands: CommandTables,
    pub exec: ExecTable,
    pub sandbox: SandboxSettings,
    pub edits: EditsTable,
    pub search: SearchTable,
    pub state: StateTable,
    pub memory: MemoryTable,
    pub context: ContextTable,
    pub verify: VerifySettings,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LimitsTable {
    pub actions: Option<Limit<0>>,
    pub repeats: Option<Limit<1>>,
    pub output_bytes: Option<OutputCap>,
    pub total_output_bytes: Option<Limit<0>>,
    pub seconds: Option<Seconds>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FilesTable {
    pub write: Option<Vec<String>>,
    pub protect: Vec<String>,
    pub hide: Vec<String>,
    pub ask: Vec<String>,
    pub also_read: Vec<Utf8PathBuf>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExecTable {
    pub programs: Vec<Program>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EditsTable {
    pub syntax: SyntaxCheck,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SearchTable {
    pub index: Option<bool>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StateTable {
    pub max_mb: Option<NonZeroU64>,
}

impl Config {
    /// `tools` are the names that `[tools]` may use. The error is a message for the operator.
    pub fn parse(bytes: &[u8], path: &Utf8Path, tools: &[&str]) -> Result<Self, String> {
        if bytes.len() > CONFIG_BYTES {
            return Err("a config file may hold 1 MiB".into());
        }
        let source = text::detect(bytes).ok_or("it is not text; save it as UTF-8")?.decode(bytes);
        let mut config: Self = toml::from_str(&source).map_err(|error| error.to_string().trim_end().to_owned())?;
        config.check_names(&source, tools)?;
        let lists = [&mut config.sandbox.read, &mut config.sandbox.write, &mut config.files.also_read];
        for folder in lists.into_iter().flatten() {
            *folder = absolute(folder, path)?;
        }
        Ok(config)
    }

    fn check_names(&self, source: &str, tools: &[&str]) -> Result<(), String> {
        let at = |name: &Spanned<String>, fault: String| {
            Err(format!("line {}: {fault}", source[..name.span().start].matches('\n').count() + 1))
        };
        if let Some(name) = self.tools.keys().find(|name| !tools.contains(&name.get_ref().as_str())) {
            return at(name, format!("unknown tool `{name}` in [tools], expected one of {}", tools.join(", ")));
        }
        for (name, command) in &self.commands {
            if let Err(fault) = command.check(name.get_ref(), &self.commands) {
                return at(name, format!("[commands.{name}] {fault}"));
            }
        }
        check_variables(&self.sandbox.env, &self.sandbox.pass_env).map_err(|fault| format!("[sandbox] {fault}"))
    }
}

/// `~` is the home folder, and a relative path starts beside the config file.
fn absolute(path: &Utf8Path, config: &Utf8Path) -> Result<Utf8PathBuf, String> {
    let path = match path.strip_prefix("~") {
        Ok(rest) => {
            Utf8Path::new(&std::env::var("HOME").map_err(|_| format!("{path} needs HOME to be set"))?).join(rest)
        }
        Err(_) => config.parent().unwrap_or(config).join(path),
    };
    camino::absolute_utf8(&path).map_err(|error| format!("{path}: {error}"))
}
