//! A change in one line for each file, for `quiet`.

use super::context::Context;
use crate::text::compare::changes;
use crate::text::decode_versions;
use crate::text::lines::count_lines;
use crate::types::change::{ChangeSet, Node, Step};

pub fn file_summary(change: &ChangeSet, context: &Context) -> String {
    let line = |step: &Step| {
        let what = match (&step.before, &step.after, &step.moved_from) {
            (_, Node::Absent, _) => "deleted".to_owned(),
            (_, _, Some(origin)) => format!("moved from {origin}"),
            (Node::Absent, ..) => "created".to_owned(),
            _ => line_counts(step, change, context).unwrap_or_else(|| "changed".to_owned()),
        };
        format!("{}: {what}\n", step.path)
    };
    change.steps.iter().filter(|step| step.has_content()).map(line).collect()
}

fn line_counts(step: &Step, change: &ChangeSet, context: &Context) -> Option<String> {
    context.cancel.check().ok()?;
    let bytes = |node: &Node| change.contents.get(&node.file()?.digest);
    let (old, new) = decode_versions(bytes(&step.before)?, bytes(&step.after)?)?;
    let (mut added, mut removed) = (0, 0);
    for range in changes(&old, &new) {
        added += count_lines(&new[range.new]);
        removed += count_lines(&old[range.old]);
    }
    Some(format!("+{added} -{removed}"))
}
