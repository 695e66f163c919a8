//! The config file, as written.

use std::collections::BTreeMap;
use std::io::Read;
use std::num::NonZeroU64;
use std::str::FromStr;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::commands::{SandboxSettings, TEST};
use crate::policy::Permission;
use crate::text;
use crate::types::limits::{MIB, MIN_OUTPUT_BYTES};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub limits: LimitsTable,
    pub files: FilesTable,
    pub tools: BTreeMap<Spanned<String>, Permission>,
    pub commands: BTreeMap<Spanned<String>, CommandTable>,
    pub sandbox: SandboxSettings,
    pub search: SearchTable,
    pub state: StateTable,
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
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CommandTable {
    pub argv: Option<Argv>,
    pub timeout_seconds: Option<Seconds>,
    pub env: BTreeMap<String, String>,
    pub pass_env: Vec<String>,
    pub network: bool,
    pub permission: Permission,
    pub gate: Option<bool>,
    pub junit: Option<String>,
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
    pub fn load(path: &Utf8Path, tools: &[&str]) -> Result<Self, String> {
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(MIB as u64 + 1).read_to_end(&mut bytes));
        if read.map_err(|error| error.to_string())? > MIB {
            return Err("a config file may hold 1 MiB".into());
        }
        let source = text::detect(&bytes).ok_or("it is not text; save it as UTF-8")?.decode(&bytes);
        let mut config: Self = toml::from_str(&source).map_err(|error| error.to_string().trim_end().to_owned())?;
        config.check_names(&source, tools)?;
        for folder in config.sandbox.read.iter_mut().chain(&mut config.sandbox.write) {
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
            if command.argv.is_none() && name.get_ref() != TEST {
                return at(name, format!("[commands.{name}] needs `argv`, such as argv = [\"make\", \"{name}\"]"));
            }
            let mut variables = command.env.keys().chain(&command.pass_env);
            if let Some(variable) = variables.find(|variable| variable.is_empty() || variable.contains(['=', '\0'])) {
                return at(name, format!("[commands.{name}] has {variable:?}, which cannot name a variable"));
            }
        }
        Ok(())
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

// Options and config keys share the types below, so both are checked in the same words.

/// A count of at least `LEAST`, or `none`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Limit<const LEAST: u64>(pub Option<u64>);

impl<const LEAST: u64> FromStr for Limit<LEAST> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(count) if count >= LEAST => Ok(Self(Some(count))),
            _ if text.eq_ignore_ascii_case("none") => Ok(Self(None)),
            _ => Err(format!("expected a whole number from {LEAST} up, or \"none\"")),
        }
    }
}

impl<const LEAST: u64> TryFrom<Value> for Limit<LEAST> {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        as_option(value)
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct OutputCap(pub usize);

impl FromStr for OutputCap {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let most = 1024 * MIB;
        let bytes = text.parse().ok().filter(|bytes| (MIN_OUTPUT_BYTES..=most).contains(bytes));
        bytes.map(Self).ok_or_else(|| format!("expected a number of bytes from {MIN_OUTPUT_BYTES} to {most}"))
    }
}

impl TryFrom<Value> for OutputCap {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        as_option(value)
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Seconds(pub Duration);

impl FromStr for Seconds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let seconds = text.parse().ok().filter(|seconds| (0.001..=1e9).contains(seconds));
        seconds.map(Duration::from_secs_f64).map(Self).ok_or("expected seconds, from 0.001 to 1000000000".into())
    }
}

impl TryFrom<Value> for Seconds {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        as_option(value)
    }
}

/// A program and its arguments: an array, or one string split by POSIX quoting.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Argv(pub Vec<String>);

impl Argv {
    fn new(words: Vec<String>) -> Result<Self, String> {
        if words.first().is_none_or(String::is_empty) {
            return Err("the command is empty".into());
        }
        if words.iter().any(|word| word.contains('\0')) { Err("a word holds a NUL".into()) } else { Ok(Self(words)) }
    }
}

impl FromStr for Argv {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::new(shlex::split(text).ok_or("a quote is not closed")?)
    }
}

impl TryFrom<Value> for Argv {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value {
            Value::String(text) => text.parse(),
            words => Self::new(words.try_into().map_err(|_| "expected an array of strings")?),
        }
    }
}

fn as_option<T: FromStr<Err = String>>(value: Value) -> Result<T, String> {
    value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
}
