//! The one stage that looks over a planned change, whichever action planned it.

use std::collections::HashSet;

use super::context::Context;
use super::path_slips::path_slips;
use super::text_slips::text_slips;
use crate::types::change::{ChangeSet, Step};
use crate::types::digest::Digest;
use crate::types::path::RelPath;
use crate::types::reply::counted;

/// Notes on what the model may not have meant.
pub fn inspect(change: &ChangeSet, context: &Context) -> Vec<String> {
    let mut notes = path_slips(&change.steps, &context.view);
    notes.splice(..0, text_slips(change));
    notes.extend(read_only_files(&change.steps));
    notes.extend(change.steps.iter().filter_map(|step| hard_links(step, context)));
    notes
}

/// A file is replaced through its folder, so its own mode does not stop a change.
fn read_only_files(steps: &[Step]) -> Option<String> {
    let moved: HashSet<_> = steps.iter().filter(|step| step.before.file().is_none()).flat_map(origin).collect();
    let mut overridden = steps.iter().filter_map(|step| {
        let old = step.before.file().filter(|old| old.mode & 0o222 == 0)?;
        let is_kept = step.before.same_content(&step.after) || moved.contains(&(&step.path, old.digest));
        (!is_kept).then_some((&step.path, old.mode))
    });
    let (path, mode) = overridden.next()?;
    let others = match overridden.count() {
        0 => String::new(),
        count => format!(", like {} in this change", counted(count, "other file")),
    };
    Some(format!(
        "{path} was marked read-only (mode {mode:o}){others}. Such a file is often generated or locked: check whether \
         its source should change instead."
    ))
}

/// Where a moved file came from, and the content that it has now.
fn origin(step: &Step) -> Option<(&RelPath, Digest)> {
    Some((step.moved_from.as_ref()?, step.after.file()?.digest))
}

fn hard_links(step: &Step, context: &Context) -> Option<String> {
    step.before.file().and(step.after.file())?;
    let stat = context.view.stat(&step.path).ok()??;
    (stat.links > 1).then(|| format!("{} had other hard links; they keep the old content.", step.path))
}
