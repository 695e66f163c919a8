//! Plays recorded steps backwards onto a draft, for `undo` and `redo`.

use super::context::Context;
use super::draft::Draft;
use super::plan::Proposal;
use crate::jail::FileKind;
use crate::policy::check_change;
use crate::types::caches::is_cache;
use crate::types::change::{Node, Reversal, Step};
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::counted;

const NAMED_FILES: usize = 10;

/// Returns the folders that the steps made, but that stay since something else is in them. `stale` words the failure
/// for a path that is not as the steps left it.
pub fn reverse(
    draft: &mut Draft,
    steps: &[Step],
    context: &Context,
    stale: impl Fn(&RelPath) -> Failure,
) -> Result<Vec<RelPath>> {
    let mut not_empty = Vec::new();
    for step in steps.iter().rev() {
        let (path, is_folder) = (&step.path, !step.has_content());
        check_change(context.view.rules, path, is_folder, is_folder)?;
        if step.after.has_content() {
            if !draft.node(path)?.same_state(&step.after) {
                return Err(stale(path));
            }
            draft.put(path, Node::Absent)?;
        } else if step.after.is_folder() && !step.keeps_folder() && draft.kind(path)? == Some(FileKind::Folder) {
            if draft.is_empty_folder(path)? {
                draft.put(path, Node::Absent)?;
            } else {
                not_empty.push(path.clone());
            }
        }
    }
    for step in steps.iter().filter(|step| step.before != Node::Absent) {
        let path = &step.path;
        let is_free = match draft.kind(path)? {
            // Someone else's folder keeps its mode. One that was only made to hold a file gets the old one.
            Some(FileKind::Folder) if step.before.is_folder() => {
                step.keeps_folder() || draft.node(path)?.mode().is_none()
            }
            Some(_) => return Err(stale(path)),
            None => !step.keeps_folder(),
        };
        if is_free {
            let put = draft.put(path, step.before.clone());
            put.map_err(|failure| if failure.code == Code::NotADirectory { stale(path) } else { failure })?;
        }
    }
    Ok(not_empty)
}

pub fn finish_reversal(draft: Draft, reversal: Reversal, context: &Context) -> Result<Proposal> {
    let mut proposal = draft.finish("");
    proposal.change.reversal = Some(reversal);
    let lacks_content = |step: &&Step| step.after.file().is_some_and(|old| !context.store.has(old));
    if let Some(step) = proposal.change.steps.iter().find(lacks_content) {
        let cause = format!("the undo data for {} is missing from the state folder, or damaged", step.path);
        return Err(Failure::new(Code::Io, format!("{cause}. Nothing was changed. Use `patch` to go back instead.")));
    }
    Ok(proposal)
}

pub fn summary(steps: &[Step]) -> String {
    let files: Vec<_> = steps.iter().filter(|step| step.has_content()).collect();
    let named: Vec<_> = files.iter().filter(|step| !is_cache(&step.path)).collect();
    let describe =
        |step: &&&Step| format!("{} {}", if step.after.has_content() { "restored" } else { "removed" }, step.path);
    match named.len() {
        _ if files.is_empty() => "no file changed".to_owned(),
        1..=NAMED_FILES => named.iter().map(describe).collect::<Vec<_>>().join(", "),
        _ => counted(files.len(), "file"),
    }
}
