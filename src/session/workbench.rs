//! The session's part in the workbench: it ties verdicts to the files' state, and makes its plan known.

use serde_json::Value;

use super::admit::Admitted;
use super::command_changes::{CHANGED_MEANWHILE, CODE_CHANGED};
use super::execute::Executor;
use crate::history::record::Entry;
use crate::host::notebook::NotebookFolder;
use crate::policy::Policy;
use crate::settings::commands::TEST;
use crate::settings::features::Feature;
use crate::types::reply::Reply;
use crate::types::session_name::SessionName;
use crate::types::workbench::Tested;
use crate::workbench::{files_state, test_command_state};

/// Says in a test run's result which files it is about.
pub fn mark_tested(mut reply: Reply, call: &Admitted, policy: &Policy, executor: &Executor) -> Reply {
    let added_words = match call.tool.name {
        "test" => &call.arguments["select"],
        "run" if call.arguments["command"] == TEST => &call.arguments["args"],
        _ => return reply,
    };
    if policy.is_on(Feature::Plan) || policy.is_on(Feature::Brief) {
        let is_blank = |word: &Value| word.as_str().is_some_and(|word| word.trim().is_empty());
        let all = added_words.as_array().is_none_or(|words| words.iter().all(is_blank));
        let is_steady = !reply.data.has_detail(CHANGED_MEANWHILE) && !reply.data.has_detail(CODE_CHANGED);
        let files = is_steady.then(|| files_state(&executor.tree, &policy.rules));
        let command = Some(test_command_state(executor.commands.settings()));
        reply.data.workbench.tested = Some(Tested { all, files, command });
    }
    reply
}

/// Lets `brief` find a session's plan without reading every journal.
pub fn register_plan(entry: &mut Entry, session: &SessionName, notebook: &NotebookFolder) {
    if entry.event.data.workbench.steps.as_ref().is_some_and(|steps| !steps.is_empty())
        && let Err(error) = notebook.add_planner(session)
    {
        entry.event.note += &format!(" Other sessions will not find this plan: {error}.");
    }
}
