use schemars::JsonSchema;
use serde::Deserialize;

use super::context::Context;
use super::draft::Draft;
use super::plan::Plan;
use super::tool::Action;
use crate::jail::FileKind;
use crate::policy::check_change;
use crate::types::change::{Node, Step};
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::counted;

const NAMED_FILES: usize = 10;

/// Take back your last change; repeat to go further back. What commands changed stays.
#[derive(Deserialize, JsonSchema)]
pub struct Undo {
    /// Take back all changes after this change number; 0 takes back all
    to: Option<u64>,
}

impl Action for Undo {
    fn plan(self, context: &Context) -> Result<Plan> {
        let standing = context.changes.standing();
        let Some(&(last, _)) = standing.last() else {
            return Err(Failure::new(
                Code::NothingToUndo,
                "nothing to undo: none of this session's changes is in effect.",
            ));
        };
        let to = self.to.unwrap_or(last - 1);
        let (kept, undone) = standing.split_at(standing.partition_point(|(number, _)| *number <= to));
        let Some(&(first, _)) = undone.first() else {
            let advice = "Give a lower `to`, or leave it out to take back the last change.";
            return Err(Failure::new(
                Code::NothingToUndo,
                format!("nothing to undo after change {to}: the last one is {last}. {advice}"),
            ));
        };

        let mut draft = Draft::new(context);
        for (number, steps) in undone.iter().rev() {
            take_back(&mut draft, *number, steps, context)?;
        }
        let mut proposal = draft.finish("");
        proposal.change.undo_to = Some(to);
        let steps = &proposal.change.steps;
        if let Some(step) = steps.iter().find(|step| step.after.file().is_some_and(|old| !context.store.has(old))) {
            let cause = format!("the undo data for {} is missing from the state folder, or damaged", step.path);
            return Err(Failure::new(
                Code::Io,
                format!("{cause}. Nothing was changed. Use `patch` to go back instead."),
            ));
        }
        let changes = if first == last { format!("change {last}") } else { format!("changes {first} to {last}") };
        let state = kept
            .last()
            .map_or("No change is left.".to_owned(), |(number, _)| format!("The last change is now {number}."));
        proposal.reply.output = format!("undid {changes}: {}. {state}", summary(steps));
        Ok(Plan::Change(proposal))
    }
}

fn take_back(draft: &mut Draft, number: u64, steps: &[Step], context: &Context) -> Result<()> {
    let stale = |path: &RelPath| {
        let cause = format!("someone else has changed {path} since change {number} was made");
        Failure::new(
            Code::Stale,
            format!(
                "{cause}. Nothing was changed. Put that file back as the change left it, or reverse the change by editing."
            ),
        )
    };
    for step in steps.iter().rev() {
        let is_folder = !step.has_content();
        check_change(context.view.rules, &step.path, is_folder, is_folder)?;
        if step.after.is_folder() {
            if draft.kind(&step.path)? == Some(FileKind::Folder) && draft.is_empty_folder(&step.path)? {
                draft.put(&step.path, Node::Absent)?;
            }
        } else if !is_folder {
            if !draft.node(&step.path)?.same_state(&step.after) {
                return Err(stale(&step.path));
            }
            draft.put(&step.path, Node::Absent)?;
        }
    }
    for step in steps.iter().filter(|step| step.before != Node::Absent) {
        match draft.kind(&step.path)? {
            Some(FileKind::Folder) if step.before.is_folder() => {}
            Some(_) => return Err(stale(&step.path)),
            None => draft.put(&step.path, step.before.clone()).map_err(|failure| match failure.code {
                Code::NotADirectory => stale(&step.path),
                _ => failure,
            })?,
        }
    }
    Ok(())
}

fn summary(steps: &[Step]) -> String {
    let files: Vec<_> = steps.iter().filter(|step| step.has_content()).collect();
    let describe =
        |step: &&Step| format!("{} {}", if step.after.has_content() { "restored" } else { "removed" }, step.path);
    match files.len() {
        1..=NAMED_FILES => files.iter().map(describe).collect::<Vec<_>>().join(", "),
        count => counted(count, "file"),
    }
}
