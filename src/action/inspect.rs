//! The one stage that looks over a planned change, whichever action planned it.

use super::context::Context;
use crate::types::change::{ChangeSet, Step};

/// Notes on what the model may not have meant.
pub fn inspect(change: &ChangeSet, context: &Context) -> Vec<String> {
    change.steps.iter().filter_map(|step| hard_links(step, context)).collect()
}

fn hard_links(step: &Step, context: &Context) -> Option<String> {
    step.before.file().and(step.after.file())?;
    let stat = context.view.stat(&step.path).ok()??;
    (stat.links > 1).then(|| format!("{} had other hard links; they keep the old content.", step.path))
}
