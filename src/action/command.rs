//! `test` and `run`: the operator's commands, chosen by name.

use schemars::JsonSchema;
use serde::Deserialize;

use super::context::Context;
use super::plan::Plan;
use super::schema::Definition;
use super::tool::Action;
use crate::settings::commands::{CommandSettings, TEST};
use crate::types::failure::Result;

/// Run the project's tests. Gives the verdict, then each failure.
#[derive(Deserialize, JsonSchema)]
pub struct Test {
    /// Test files or names to run, as the runner takes them; no options
    #[serde(default)]
    select: Vec<String>,
}

impl Action for Test {
    fn plan(self, context: &Context) -> Result<Plan> {
        context.commands.prepare(TEST, &self.select).map(Plan::from)
    }

    fn offer(definition: Definition, settings: &CommandSettings) -> Option<Definition> {
        offer_commands(definition, settings, |name| name == TEST).map(|(definition, _)| definition)
    }
}

/// Run one of the project's named commands. Gives its exit status and output.
#[derive(Deserialize, JsonSchema)]
pub struct Run {
    /// The command's name, not a command line
    command: String,
}

impl Action for Run {
    fn plan(self, context: &Context) -> Result<Plan> {
        context.commands.prepare(&self.command, &[]).map(Plan::from)
    }

    fn offer(definition: Definition, settings: &CommandSettings) -> Option<Definition> {
        let (mut definition, names) = offer_commands(definition, settings, |name| name != TEST)?;
        definition.parameters["properties"]["command"]["enum"] = names.into();
        Some(definition)
    }
}

/// `None` if no command that `is_mine` picks may run. Otherwise, also gives their names.
fn offer_commands(
    definition: Definition,
    settings: &CommandSettings,
    is_mine: impl Fn(&str) -> bool,
) -> Option<(Definition, Vec<&str>)> {
    let (names, commands): (Vec<_>, Vec<_>) = settings.runnable().filter(|(name, _)| is_mine(name)).unzip();
    let reaches_network = settings.is_unconfined() || commands.iter().any(|command| command.network);
    (!names.is_empty()).then_some((Definition { reaches_network, ..definition }, names))
}
