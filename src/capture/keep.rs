//! From differences to steps whose old and new contents are in the session's store.

use std::collections::{BTreeSet, HashSet};
use std::io;

use super::compare::PathChange;
use super::read::read_node;
use crate::history::Store;
use crate::jail::{FileKind, Jail};
use crate::types::caches::is_cache;
use crate::types::change::{FileNode, Node, Step};
use crate::types::limits::CAPTURE_PATHS;
use crate::types::path::RelPath;

/// Finds the old content of a path.
pub type OldContent<'a> = &'a mut dyn FnMut(&RelPath, &FileNode) -> io::Result<Vec<u8>>;

#[derive(Default)]
pub struct Kept {
    /// Sorted by path.
    pub steps: Vec<Step>,
    /// Changed, but past a limit or unreadable, so that no step can be made.
    pub uncovered: Vec<RelPath>,
    pub causes: BTreeSet<&'static str>,
}

/// `room` is for the old and new contents together.
pub fn keep(
    mut differences: Vec<PathChange>,
    jail: &Jail,
    store: &mut Store,
    mut room: u64,
    old_content: OldContent,
) -> Kept {
    drop_ignored(&mut differences);
    // If not everything fits, files that existed come first, and caches last.
    differences.sort_by_cached_key(|it| (is_cache(&it.path), it.before == Ok(Node::Absent), size(it)));
    let mut kept = Kept::default();
    for difference in differences {
        let fits = size(&difference) <= room && kept.steps.len() < CAPTURE_PATHS;
        let step = match difference.before {
            Err(cause) => Err(cause),
            Ok(_) if difference.is_only_copy => Err("it was moved or linked there from a place that is not recorded"),
            Ok(_) if !fits => Err("it is past what is recorded of one command or session"),
            Ok(_) => step_for(&difference, jail, store, old_content).ok_or("it is too large, or is no readable file"),
        };
        match step {
            Ok(step) if step.before.same_state(&step.after) => {}
            Ok(step) => {
                room -= size(&difference);
                kept.steps.push(step);
            }
            Err(cause) => {
                kept.causes.extend((!is_cache(&difference.path)).then_some(cause));
                kept.uncovered.push(difference.path);
            }
        }
    }
    kept.steps.sort_by(|a, b| a.path.cmp(&b.path));
    kept.uncovered.sort();
    kept
}

/// Also drops each new folder that holds nothing else, such as a virtual environment that ignores itself.
fn drop_ignored(differences: &mut Vec<PathChange>) {
    let is_new_folder =
        |it: &PathChange| it.before == Ok(Node::Absent) && it.now.is_some_and(|stat| stat.kind == FileKind::Folder);
    let folders_above = |is_ignored: bool| -> HashSet<RelPath> {
        let chosen = differences.iter().filter(|it| it.is_ignored == is_ignored && (is_ignored || !is_new_folder(it)));
        chosen.flat_map(|it| it.path.folders_above()).collect()
    };
    let (holds_ignored, holds_others) = (folders_above(true), folders_above(false));
    let holds_only_ignored = |it: &PathChange| holds_ignored.contains(&it.path) && !holds_others.contains(&it.path);
    differences.retain(|it| !(it.is_ignored || (is_new_folder(it) && holds_only_ignored(it))));
}

fn size(difference: &PathChange) -> u64 {
    let old = difference.before.as_ref().ok().and_then(Node::file).map_or(0, |file| file.size);
    old + difference.now.filter(|stat| stat.kind == FileKind::File).map_or(0, |stat| stat.size)
}

fn step_for(difference: &PathChange, jail: &Jail, store: &mut Store, old_content: OldContent) -> Option<Step> {
    let PathChange { path, before, now, .. } = difference;
    let before = before.clone().ok()?;
    let (after, bytes) = match now {
        Some(stat) => read_node(jail, path, stat).ok()??,
        None => (Node::Absent, Vec::new()),
    };
    if !before.same_state(&after) {
        if let Some(old) = before.file().filter(|old| !store.has(old)) {
            store.add(old, &old_content(path, old).ok()?[..]).ok().filter(|&added| added)?;
        }
        if let Some(new) = after.file() {
            store.add(new, &bytes[..]).ok().filter(|&added| added)?;
        }
    }
    Some(Step::new(path.clone(), before, after))
}
