//! `[commands.NAME]` as written, and what must hold of those tables.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use toml::Spanned;

use super::commands::TEST;
use super::network::NetworkSetting;
use super::rules::Permission;
use super::values::{Argv, Seconds};
use crate::types::path::RelPath;

const DESCRIPTION_BYTES: usize = 300;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CommandTable {
    pub argv: Option<Argv>,
    pub description: Option<String>,
    pub edits: bool,
    pub args: bool,
    pub flags: Vec<String>,
    pub cwd: WorkingFolder,
    pub quiet: bool,
    pub needs: Vec<String>,
    pub after_edit: Vec<String>,
    pub timeout_seconds: Option<Seconds>,
    pub env: BTreeMap<String, String>,
    pub pass_env: Vec<String>,
    pub network: NetworkSetting,
    pub permission: Permission,
    pub gate: Option<bool>,
    pub junit: Option<String>,
    pub coverage: Option<String>,
}

pub type CommandTables = BTreeMap<Spanned<String>, CommandTable>;

#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct WorkingFolder(pub RelPath);

impl TryFrom<String> for WorkingFolder {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let names: Vec<&str> = text.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
        let path = names.join("/").parse().ok().filter(|_| !text.starts_with('/'));
        path.map(Self).ok_or("expected a folder of the workspace, as a path from its root with no `..`")
    }
}

impl CommandTable {
    /// The error continues a sentence that starts with the table's header.
    pub fn check(&self, name: &str, all: &CommandTables) -> Result<(), String> {
        if self.argv.is_none() && name != TEST {
            return Err(format!("needs `argv`, such as argv = [\"make\", \"{name}\"]"));
        }
        if let Some(report) = &self.coverage {
            if name != TEST {
                return Err("has `coverage`, which only [commands.test] takes".to_owned());
            } else if !WorkingFolder::try_from(report.clone()).is_ok_and(|path| !path.0.is_root()) {
                return Err(format!("has {report:?} as `coverage`, which is no file's path from the workspace root"));
            }
        }
        check_variables(&self.env, &self.pass_env)?;
        if self.description.as_ref().is_some_and(|text| text.len() > DESCRIPTION_BYTES) {
            return Err(format!(
                "has a `description` of over {DESCRIPTION_BYTES} bytes, which every request would carry"
            ));
        }
        if let Some(flag) = self.flags.iter().find(|flag| !flag.starts_with(['-', '@']) || flag.contains('\0')) {
            return Err(format!("has {flag:?} in `flags`, which is not an option; `args = true` allows plain words"));
        }
        if let Some(unknown) = self.needs.iter().find(|needed| *needed != TEST && !all.contains_key(needed.as_str())) {
            return Err(format!("has {unknown:?} in `needs`, but there is no [commands.{unknown}]"));
        }
        match circle_through(name, all) {
            Some(circle) => Err(format!("could never run, since `needs` goes in a circle: {}", circle.join(" -> "))),
            None => Ok(()),
        }
    }
}

pub fn check_variables(env: &BTreeMap<String, String>, pass_env: &[String]) -> Result<(), String> {
    match env.keys().chain(pass_env).find(|variable| variable.is_empty() || variable.contains(['=', '\0'])) {
        Some(variable) => Err(format!("has {variable:?}, which cannot name a variable")),
        None => Ok(()),
    }
}

/// The names on a way along `needs` from `start` back to it.
fn circle_through<'a>(start: &'a str, all: &'a CommandTables) -> Option<Vec<&'a str>> {
    let mut reached = BTreeSet::new();
    let mut ways = vec![vec![start]];
    while let Some(way) = ways.pop() {
        for needed in all.get(*way.last()?).into_iter().flat_map(|table| &table.needs) {
            let longer = [&way[..], &[needed.as_str()]].concat();
            if needed == start {
                return Some(longer);
            } else if reached.insert(needed) {
                ways.push(longer);
            }
        }
    }
    None
}
