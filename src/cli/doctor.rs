//! `doctor`: what is enforced here, and what the file rules match.

use std::io;
use std::sync::Arc;

use super::exit::{EarlyExit, print};
use super::setup::WorkspaceOptions;
use super::{compare, file_rules};
use crate::command::{self, Commands};
use crate::search::Tree;
use crate::settings::Front;

pub fn run(options: &WorkspaceOptions, json: bool, compare: bool) -> Result<(), EarlyExit> {
    let comparison = compare.then(|| compare::compare(options)).transpose()?;
    let setup = options.setup(Front::Jsonl)?;
    let (jail, rules) = (Arc::new(setup.jail), setup.policy.files);
    let mut commands = Commands::new(jail.clone(), rules.clone(), setup.commands, setup.state.location());
    let tree = Tree::new(jail, rules, false);
    let findings = command::doctor(&mut commands, &tree);
    let rules = file_rules::matches(&setup.policy.rules.files, &tree)?;
    if !json {
        let text = format!("{}\n\n{rules}", findings.to_string().trim_end());
        let comparison = comparison.map(|comparison| comparison.to_string()).unwrap_or_default();
        return print(format!("{}\n{comparison}", text.trim_end()).trim_end());
    }
    let mut findings = serde_json::to_value(findings).map_err(io::Error::from)?;
    findings["rules"] = serde_json::to_value(rules).map_err(io::Error::from)?;
    if let Some(comparison) = comparison {
        findings["compare"] = serde_json::to_value(comparison).map_err(io::Error::from)?;
    }
    print(format_args!("{findings:#}"))
}
