//! New names that are probably mistakes. The change is still made, since any of them may be meant.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::view::View;
use crate::jail::FileKind;
use crate::types::change::{Node, Step, step_at};
use crate::types::path::RelPath;

const MAX_NOTES: usize = 3;

pub fn path_slips(steps: &[Step], view: &View) -> Vec<String> {
    let mut siblings = HashMap::new();
    let slip = |(index, step): (usize, &Step)| {
        // A new folder is there for the file that it holds.
        let mut inside = steps[index..].iter().take_while(|inner| inner.path.is_within(&step.path));
        let file = inside.find(|inner| inner.has_content()).map_or(&step.path, |inner| &inner.path);
        let cause = odd_name(&step.path, file)
            .or_else(|| repeated_root(&step.path, file, view))
            .or_else(|| twin(&step.path, steps, view, &mut siblings))?;
        Some(format!("{cause} If that was not meant, `undo` takes it back."))
    };
    steps.iter().enumerate().filter(|(_, step)| has_new_name(step)).filter_map(slip).take(MAX_NOTES).collect()
}

/// Whether the request chose this name. What a move carries along, or an undo restores, had it before.
fn has_new_name(step: &Step) -> bool {
    let was_elsewhere = match &step.after {
        Node::File(file) => file.owner.is_some(),
        Node::Folder { owner, .. } | Node::Symlink { owner, .. } => owner.is_some(),
        Node::Absent | Node::Special => return false,
    };
    step.before == Node::Absent
        && step.moved_from.as_ref().map_or(!was_elsewhere, |from| from.name() != step.path.name())
}

fn odd_name(new: &RelPath, file: &RelPath) -> Option<String> {
    let name = new.name();
    let is_top_folder = new != file && new.names().count() == 1;
    let is_drive = matches!(name.as_bytes(), [letter, b':'] if letter.is_ascii_alphabetic());
    if name.contains('\\') {
        let meant = file.as_str().replace('\\', "/");
        Some(format!("A backslash is part of the name in {file}; folders are parted by `/`, as in {meant}."))
    } else if is_top_folder && (name.starts_with('~') || matches!(name, "$HOME" | "${HOME}")) {
        Some(format!("{file} is in a new folder named `{name}` in the workspace, not in the home folder."))
    } else if is_top_folder && (is_drive || matches!(name, "file:" | "$PWD" | "${PWD}")) {
        Some(format!("{file} is in a new folder named `{name}`. Paths count from the workspace root."))
    } else if name.trim() != name {
        Some(format!("The name {name:?} starts or ends with white space."))
    } else {
        None
    }
}

/// A path that spells the way to the workspace, from inside it.
fn repeated_root(new: &RelPath, file: &RelPath, view: &View) -> Option<String> {
    let root: RelPath = view.location().as_str().trim_start_matches('/').parse().ok()?;
    let is_absolute = format!("{file} looks like an absolute path without its first slash");
    if *new == root && new != file {
        let meant = file.moved(&root, &RelPath::root());
        return Some(format!("{is_absolute}, so it is in new folders inside the workspace. Did you mean {meant}?"));
    }
    if new != file && !file.is_within(&root) && new.names().count() == 2 && root.is_within(new) {
        return Some(format!("{is_absolute}. It was made inside the workspace, as nothing outside can change."));
    }
    let meant = (new.as_str() == root.name()).then(|| file.moved(new, &RelPath::root()))?;
    let folder = meant.parent().filter(|folder| !folder.is_root())?;
    let is_there = view.rules.hiding_rule(&folder, true).is_none() && view.stat(&folder).ok()?.is_some();
    is_there.then(|| format!("{file} starts with the workspace's own name. Did you mean {meant}?"))
}

/// A name beside `new` that differs only in its Unicode form or letter case. Some systems cannot hold both.
fn twin(
    new: &RelPath,
    steps: &[Step],
    view: &View,
    siblings: &mut HashMap<RelPath, HashMap<String, (String, FileKind)>>,
) -> Option<String> {
    let folder = new.parent()?;
    let names = siblings.entry(folder.clone()).or_insert_with(|| {
        let entries = view.entries(&folder).unwrap_or_default().entries;
        entries.into_iter().map(|entry| (folded(&entry.0), entry)).collect()
    });
    let (name, kind) = names.get(&folded(new.name()))?;
    let other = folder.join(name);
    let is_leaving = step_at(steps, &other).is_some_and(|step| step.after == Node::Absent);
    if is_leaving || other == *new || view.rules.hiding_rule(&other, *kind == FileKind::Folder).is_some() {
        return None;
    }
    Some(if name.nfc().eq(new.name().nfc()) {
        let (new_name, name) = (json_escaped(new.name()), json_escaped(name));
        format!("{new} now exists twice, in two Unicode forms (NFC and NFD): the new \"{new_name}\", and \"{name}\".")
    } else {
        format!("{new} is new, and differs only in letter case from {other}.")
    })
}

fn folded(name: &str) -> String {
    if name.is_ascii() { name.to_ascii_lowercase() } else { name.to_lowercase().nfc().collect() }
}

fn json_escaped(name: &str) -> String {
    let spelled = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ b' '..=b'~') => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    name.encode_utf16().map(spelled).collect()
}
