//! `test` and `run`: the operator's commands, chosen by name.

use schemars::JsonSchema;
use serde::Deserialize;

use super::context::Context;
use super::plan::Plan;
use super::schema::Definition;
use super::tool::Action;
use crate::settings::commands::{CommandSettings, NamedCommand, TEST};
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
        let (mut definition, _) = offer_commands(definition, settings, |name| name == TEST)?;
        let test = &settings.commands[TEST];
        if let Some(description) = &test.description {
            definition.description += &format!(" {description}");
        }
        if !test.flags.is_empty() {
            let select = &mut definition.parameters["properties"]["select"]["description"];
            *select = format!("{} but {}", select.as_str()?, test.flags.join(" ")).into();
        }
        Some(definition)
    }
}

/// Run one of the project's named commands. Gives its exit status and output.
#[derive(Deserialize, JsonSchema)]
pub struct Run {
    /// The command's name, not a command line
    command: String,
    /// Words to add, if it takes any
    #[serde(default)]
    args: Vec<String>,
}

impl Action for Run {
    fn plan(self, context: &Context) -> Result<Plan> {
        context.commands.prepare(&self.command, &self.args).map(Plan::from)
    }

    fn offer(definition: Definition, settings: &CommandSettings) -> Option<Definition> {
        let (mut definition, names) = offer_commands(definition, settings, |name| name != TEST)?;
        let commands = || names.iter().map(|&name| (name, &settings.commands[name]));
        definition.description.extend(commands().filter_map(|(name, command)| describe(name, command)));
        if commands().all(|(_, command)| !command.args && command.flags.is_empty()) {
            definition.parameters["properties"].as_object_mut()?.shift_remove("args");
        }
        definition.parameters["properties"]["command"]["enum"] = names.into();
        Some(definition)
    }
}

/// A line such as `fmt [WORDS] [--check]: Format Python files`, if there is more to say than the name.
fn describe(name: &str, command: &NamedCommand) -> Option<String> {
    let words = command.args.then_some("WORDS").into_iter().chain(command.flags.iter().map(String::as_str));
    let mut details: String = words.map(|word| format!(" [{word}]")).collect();
    details.extend(command.description.iter().map(|description| format!(": {description}")));
    (!details.is_empty()).then(|| format!("\n- {name}{details}"))
}

/// `None` if no command that `is_mine` picks may run. Otherwise, also gives their names.
fn offer_commands(
    definition: Definition,
    settings: &CommandSettings,
    is_mine: impl Fn(&str) -> bool,
) -> Option<(Definition, Vec<&str>)> {
    let (names, commands): (Vec<_>, Vec<_>) = settings.runnable().filter(|(name, _)| is_mine(name)).unzip();
    let reaches_network = settings.is_unconfined() || commands.iter().any(|command| command.has_network());
    (!names.is_empty()).then_some((Definition { reaches_network, ..definition }, names))
}
