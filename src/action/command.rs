//! `test` and `run`: the operator's commands, chosen by name.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Context, Plan};
use crate::settings::commands::TEST;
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
        context.commands.prepare(TEST, &self.select).map(Plan::Command)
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
        context.commands.prepare(&self.command, &[]).map(Plan::Command)
    }
}
