//! `exec`: one of the programs that the operator listed, with a model's own arguments.

use schemars::JsonSchema;
use serde::Deserialize;

use super::arguments::given;
use super::context::Context;
use super::plan::Plan;
use super::schema::Definition;
use super::tool::Action;
use super::view::not_a_directory;
use crate::jail::FileKind;
use crate::settings::commands::CommandSettings;
use crate::types::failure::Result;

/// Run one program, with no shell or network. Its file changes can be undone. /tmp is new each call.
#[derive(Deserialize, JsonSchema)]
pub struct Exec {
    /// The program, then its arguments
    argv: Vec<String>,
    #[serde(default)]
    stdin: String,
    /// Folder to run in
    cwd: Option<String>,
}

impl Action for Exec {
    fn plan(self, context: &Context) -> Result<Plan> {
        let (folder, stat) = context.view.find(given(self.cwd).as_deref().unwrap_or("."))?;
        if stat.kind != FileKind::Folder {
            return Err(not_a_directory(&folder.path));
        }
        context.commands.prepare_exec(self.argv, self.stdin, folder.path).map(Plan::Command)
    }

    fn offer(mut definition: Definition, settings: &CommandSettings) -> Option<Definition> {
        if !settings.exec.allows_any() {
            definition.description += &format!(" Programs: {}", settings.exec.programs.join(", "));
        }
        Some(Definition { reaches_network: settings.is_unconfined(), ..definition })
    }
}
