//! The one table of actions. Dispatch, `help`, MCP, replay, reports and every provider's schema come from it.

use std::sync::LazyLock;

use serde_json::json;

use super::arguments::Alias;
use super::schema::Definition;
use super::tool::Tool;
use crate::policy::Policy;
use crate::policy::ToolKind::{Changes, Meta, Reads, Runs};
use crate::settings::commands::CommandSettings;
use crate::settings::features::Feature;
use crate::types::change::Operation;
use crate::types::request::Call;

const FILE_PATH: Alias = ("file_path", "path");

pub static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(rows);

fn rows() -> Vec<Tool> {
    vec![
        Tool::of::<super::read::Read>("read", Reads)
            .argument_aliases(&[FILE_PATH, ("offset", "line"), ("limit", "lines")])
            .key_arguments(&["path"])
            .same_output_in_replay(),
        Tool::of::<super::list::List>("list", Reads)
            .aliases(&["ls"])
            .argument_aliases(&[FILE_PATH])
            .key_arguments(&["path", "glob"]),
        Tool::of::<super::search::Search>("search", Reads)
            .aliases(&["grep"])
            .argument_aliases(&[FILE_PATH])
            .key_arguments(&["pattern", "path", "glob"])
            .same_output_in_replay(),
        Tool::of::<super::patch::Patch>("patch", Changes)
            .aliases(&["edit"])
            .argument_aliases(&[
                FILE_PATH,
                ("old_string", "old"),
                ("old_str", "old"),
                ("oldText", "old"),
                ("new_string", "new"),
                ("new_str", "new"),
                ("newText", "new"),
            ])
            .key_arguments(&["path"]),
        Tool::of::<super::write::Write>("write", Changes)
            .argument_aliases(&[FILE_PATH])
            .key_arguments(&["path"])
            .governs(Operation::Create),
        Tool::of::<super::r#move::Move>("move", Changes)
            .argument_aliases(&[FILE_PATH])
            .key_arguments(&["path", "to"])
            .governs(Operation::Move)
            .not_destructive(),
        Tool::of::<super::delete::Delete>("delete", Changes)
            .argument_aliases(&[FILE_PATH])
            .key_arguments(&["path"])
            .governs(Operation::Delete),
        Tool::of::<super::diff::Diff>("diff", Reads).argument_aliases(&[FILE_PATH]).key_arguments(&["path"]),
        Tool::of::<super::undo::Undo>("undo", Changes).key_arguments(&["to"]),
        Tool::of::<super::redo::Redo>("redo", Changes).host_only(),
        Tool::of::<super::command::Test>("test", Runs).key_arguments(&["select"]),
        Tool::of::<super::command::Run>("run", Runs).key_arguments(&["command", "args"]),
        Tool::of::<super::verify::Verify>("verify", Runs).host_only(),
        Tool::of::<super::verify::Grade>("grade", Runs).host_only(),
        Tool::of::<super::exec::Exec>("exec", Runs).needs(Feature::Exec).key_arguments(&["argv"]),
        Tool::of::<super::git::Git>("git", Reads)
            .argument_aliases(&[FILE_PATH, ("ref", "rev"), ("revision", "rev"), ("limit", "lines")])
            .key_arguments(&["op", "rev", "path"])
            .needs(Feature::Git),
        Tool::of::<super::claim::Claim>("claim", Changes)
            .key_arguments(&["paths"])
            .not_destructive()
            .needs(Feature::Claim),
        Tool::of::<super::workbench::TaskList>("plan", Reads)
            .aliases(&["update_plan"])
            .argument_aliases(&[("plan", "steps"), ("todos", "steps")])
            .never_overtakes()
            .needs(Feature::Plan),
        Tool::of::<super::workbench::Memory>("memory", Changes)
            .argument_aliases(&[("content", "text")])
            .key_arguments(&["op", "name"])
            .also_reads()
            .needs(Feature::Memory),
        Tool::of::<super::workbench::Brief>("brief", Reads).needs(Feature::Brief),
        Tool::of::<super::workbench::ScanText>("scan", Meta).host_only(),
        Tool::of::<super::meta::Help>("help", Meta),
        Tool::of::<super::meta::Pwd>("pwd", Meta),
        Tool::of::<super::meta::Quit>("quit", Meta).outside_budget(),
    ]
}

pub fn tool_named(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.answers_to(name))
}

/// The call behind `action-shell undo NAME`.
pub fn undo_all(with_side_effects: bool) -> Call {
    Call { tool: "undo".to_owned(), arguments: json!({"to": 0, "all": with_side_effects}) }
}

/// The call behind `action-shell undo NAME --redo`.
pub fn redo_last() -> Call {
    Call { tool: "redo".to_owned(), arguments: json!({}) }
}

/// The tools that can do something here: allowed by policy, and with what they need in the settings.
pub fn definitions(policy: &Policy, settings: &CommandSettings) -> Vec<Definition> {
    let tools = policy.offered().filter_map(tool_named);
    let mut definitions: Vec<_> = tools.filter_map(|tool| tool.definition(settings)).collect();
    if let Some(read) = definitions.iter_mut().find(|definition| definition.name == "read") {
        super::dependency::mention(read, &policy.rules.files);
    }
    definitions
}
