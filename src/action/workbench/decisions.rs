//! Keeps decisions as they were saved, when they live among the workspace's files.

use std::collections::BTreeSet;

use super::fact_store::{FILE_BYTES, memory_folder};
use super::wording::file_text;
use crate::action::context::Context;
use crate::history::Standing;
use crate::types::change::ChangeSet;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::workbench::{Fact, INDEX_FILE, fact_name};

pub fn decision_stays(name: &str) -> Failure {
    let advice = format!("To replace it, `save` a decision under a new name, with `supersedes`: {name:?}.");
    let message = format!("denied by policy: {name} is a decision, which is never changed or removed. {advice}");
    Failure::new(Code::PolicyDenied, message)
}

/// Whichever action planned the change. An undo is not refused, but leaves `decisions_among` its changes.
pub fn check_decisions_stay(change: &ChangeSet, context: &Context) -> Result<()> {
    let (None, Ok(Some(folder))) = (&change.reversal, memory_folder(context)) else { return Ok(()) };
    let mut replaced = change.steps.iter().filter(|step| step.before.has_content());
    replaced.find_map(|step| decision_at(&step.path, &folder, context)).map_or(Ok(()), |name| Err(decision_stays(name)))
}

/// What an undo of `changes` must leave: the decisions, and with them the index that lists them.
pub fn decisions_among(changes: &[Standing], context: &Context) -> BTreeSet<RelPath> {
    let Ok(Some(folder)) = memory_folder(context) else { return BTreeSet::new() };
    // To take back what a command did to a decision only restores it.
    let steps = changes.iter().flat_map(|change| change.steps.iter().map(|step| (change.by_command, step)));
    let made = steps.filter(|(by_command, step)| !(*by_command && step.before.has_content())).map(|(_, it)| &it.path);
    let decisions = made.filter(|path| decision_at(path, &folder, context).is_some());
    decisions.flat_map(|path| [path.clone(), folder.join(INDEX_FILE)]).collect()
}

fn decision_at<'a>(path: &'a RelPath, folder: &RelPath, context: &Context) -> Option<&'a str> {
    let name = fact_name(path.name()).filter(|_| path.parent().as_ref() == Some(folder))?;
    let (_, text) = file_text(&context.view, path.as_str(), FILE_BYTES).ok()?;
    Fact::parse(name, &text).is_decision.then_some(name)
}
