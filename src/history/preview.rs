//! A change as a diff to read: in a patch's result, in a request for approval, and in a report.

use std::collections::HashSet;

use crate::types::change::{FileNode, Node, Step, step_at};
use crate::types::limits::EDIT_FILE_BYTES;
use crate::types::path::RelPath;
use crate::{edit, text};

/// Finds the bytes of a content that `path` has or had.
pub type Fetch<'a> = &'a dyn Fn(&RelPath, &FileNode) -> Option<Vec<u8>>;

/// Stops soon after `max_bytes`, so a longer result means that it is not whole.
pub fn preview(steps: &[Step], fetch: Fetch, max_bytes: usize) -> String {
    let moved: HashSet<_> = steps.iter().filter_map(|step| step.moved_from.as_ref()).collect();
    let mut shown = String::new();
    for (index, step) in steps.iter().enumerate() {
        let holds_more = steps.get(index + 1).is_some_and(|next| next.path.is_within(&step.path));
        if shown.len() > max_bytes {
            break;
        } else if let (true, Some(old), Some(new)) = (step.keeps_folder(), step.before.mode(), step.after.mode()) {
            shown += &format!("mode of {}/: {old:o} to {new:o}\n", step.path);
        } else if !step.has_content() && !holds_more {
            shown +=
                &format!("{} empty folder {}/\n", if step.after.is_folder() { "new" } else { "deleted" }, step.path);
        } else if step.after.has_content() || (step.has_content() && !moved.contains(&step.path)) {
            let source = step.moved_from.as_ref().and_then(|from| step_at(steps, from)).unwrap_or(step);
            shown += &one_file((&source.path, &source.before), (&step.path, &step.after), fetch);
        }
    }
    shown
}

fn one_file((from, old): (&RelPath, &Node), (to, new): (&RelPath, &Node), fetch: Fetch) -> String {
    let mut shown = String::new();
    if from != to {
        shown += &format!("rename from {from}\nrename to {to}\n");
    }
    match (old, new) {
        (Node::File(old), Node::File(new)) if old.mode != new.mode => {
            shown += &format!("mode of {to}: {:o} to {:o}\n", old.mode, new.mode);
        }
        (_, Node::File(new)) if old.file().is_none() && new.mode & 0o111 != 0 => {
            shown += &format!("new executable {to}\n")
        }
        _ => {}
    }
    if old.same_content(new) {
        return shown;
    }
    let (old_name, new_name) = (old.has_content().then_some(from), new.has_content().then_some(to));
    let diff = content(from, old, fetch).zip(content(to, new, fetch));
    let diff = diff.and_then(|(old, new)| text::decode_versions(&old, &new));
    match diff.filter(|(old, new)| old != new).map(|(old, new)| edit::readable_diff(old_name, new_name, &old, &new)) {
        Some(diff) if !diff.is_empty() => shown + &diff,
        _ => shown + &format!("{to}: {} to {}\n", size_of(old), size_of(new)),
    }
}

fn content(path: &RelPath, node: &Node, fetch: Fetch) -> Option<Vec<u8>> {
    match node {
        Node::File(file) if file.size > EDIT_FILE_BYTES => None,
        Node::File(file) => fetch(path, file),
        Node::Symlink { target, .. } => Some(format!("symlink to {target}\n").into_bytes()),
        _ => Some(Vec::new()),
    }
}

fn size_of(node: &Node) -> String {
    match node {
        Node::File(file) => format!("{} bytes", file.size),
        Node::Symlink { .. } => "a symlink".to_owned(),
        _ => "no file".to_owned(),
    }
}
