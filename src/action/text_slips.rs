//! Notes on new text that looks like a model's damaged output.

use std::collections::HashSet;

use crate::text::damage::{Damage, damage};
use crate::text::{decode_versions, detect};
use crate::types::change::{ChangeSet, Step};
use crate::types::limits::MIB;
use crate::types::reply::{clipped, counted};

/// A model writes no file this large.
const INSPECTED_BYTES: u64 = 8 * MIB as u64;
/// A note has room for about this many.
const NOTES: usize = 3;

pub fn text_slips(change: &ChangeSet) -> Vec<String> {
    // What was only moved is not the model's text.
    let existing: HashSet<_> = change.steps.iter().filter_map(|step| Some(step.before.file()?.digest)).collect();
    let is_new = |step: &&Step| {
        step.after.file().is_some_and(|new| new.size <= INSPECTED_BYTES && !existing.contains(&new.digest))
    };
    change.steps.iter().filter(is_new).filter_map(|step| slip(step, change)).take(NOTES).collect()
}

fn slip(step: &Step, change: &ChangeSet) -> Option<String> {
    let new = change.contents.get(&step.after.file()?.digest)?;
    let origin = step.moved_from.as_ref().and_then(|from| change.steps.iter().find(|other| other.path == *from));
    let (old, new) = match origin.unwrap_or(step).before.file() {
        Some(old) => decode_versions(change.contents.get(&old.digest)?, new)?,
        None => (String::new(), detect(new)?.decode(new).into_owned()),
    };
    let path = &step.path;
    Some(match damage(path.name(), &old, &new)? {
        Damage::Elision { line, text, lost } => {
            let loss =
                if lost > 0 { format!(", and the file is {} shorter", counted(lost, "line")) } else { String::new() };
            format!(
                "{path}:{line} has `{}`, which seems to stand for text that was left out. It is written as it is{loss}. \
                 If that was not meant, `undo` it and give the real text, or `patch` only what changes.",
                clipped(text, 80)
            )
        }
        Damage::LineNumbers { line } => format!(
            "From line {line}, {path} seems to hold the line numbers that `read` or `search` showed. They are no part \
             of the text: if that was not meant, `undo` it and leave them out."
        ),
        Damage::EscapedNewlines { count } => format!(
            "{path} is one line with `\\n` written in it {count} times. If those were meant as line breaks, they were \
             escaped twice: write it again with real ones."
        ),
    })
}
