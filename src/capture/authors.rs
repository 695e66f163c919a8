//! Takes out of the differences what the command is not the author of.

use std::collections::{HashMap, HashSet};

use super::compare::PathChange;
use super::marker::{OthersChange, RunHeader};
use super::workplace::Workplace;
use crate::history::observe::observe;
use crate::jail::{FileKind, Jail};
use crate::policy::Access;
use crate::sandbox::MountRule;
use crate::search::Stamp;
use crate::types::change::Node;
use crate::types::path::RelPath;

/// Returns the paths that other shells have announced. Where the command changed a file after another shell did, its
/// step starts from that shell's version.
pub fn leave_announced(
    found: &mut Vec<PathChange>,
    others: &HashMap<RelPath, OthersChange>,
    place: &Workplace,
) -> HashSet<RelPath> {
    let mut announced: HashMap<RelPath, PathChange> =
        found.extract_if(.., |it| others.contains_key(&it.path)).map(|it| (it.path.clone(), it)).collect();
    let mut by_others = HashSet::new();
    for (path, change) in others {
        let (Ok(node), Ok(now)) = (observe(place.jail, path), place.jail.stat(path)) else { continue };
        let difference = announced.remove(path);
        let is_unseen =
            || place.rules.hiding_rule(path, false).is_some() || place.tree.is_ignored(path, node.is_folder());
        if difference.as_ref().map_or_else(is_unseen, |it| it.is_ignored) {
            by_others.insert(path.clone());
        } else if !node.same_state(&change.last_after) {
            found.push(PathChange::new(path.clone(), Ok(change.last_after.clone()), now));
        } else if difference.and_then(|it| it.before.ok()).is_some_and(|start| !start.same_state(&change.first_before))
        {
            found.push(PathChange::new(path.clone(), Err("another shell has built on it"), now));
        } else {
            by_others.insert(path.clone());
        }
    }
    by_others
}

/// Returns the changes in claimed and owned folders that were read-only to the command, as by the holder's editor.
pub fn leave_unwritable(
    found: &mut Vec<PathChange>,
    mount_rules: &HashMap<RelPath, MountRule>,
    place: &Workplace,
) -> Vec<RelPath> {
    let is_unwritable = |it: &mut PathChange| {
        let mut upwards = std::iter::successors(Some(it.path.clone()), RelPath::parent);
        let nearest = upwards.find_map(|path| mount_rules.get_key_value(&path));
        // A mount on a file ends when an editor replaces the file.
        nearest.is_some_and(|(mount, rule)| *rule == MountRule::ReadOnly && *mount != it.path)
            && place.rules.reservation(&it.path, false).is_some()
    };
    found.extract_if(.., is_unwritable).map(|it| it.path).collect()
}

/// Returns what is left for a command that is still running to record, being the likelier author: it is meant to edit
/// and this one is not, or this one's rules forbid the change.
pub fn leave_to_running(
    found: &mut Vec<PathChange>,
    own: &RunHeader,
    other: &RunHeader,
    place: &Workplace,
) -> Vec<RelPath> {
    let is_theirs = |it: &mut PathChange| {
        let is_folder =
            it.now.map_or(it.before.as_ref().is_ok_and(Node::is_folder), |now| now.kind == FileKind::Folder);
        let is_likelier = (other.edits && !own.edits) || place.rules.access(&it.path, is_folder) != Access::Open;
        is_likelier
            && !place.claims.holds(&it.path)
            && !place.rules.is_own(&it.path, is_folder)
            && own.workspace.join(&it.path).starts_with(&other.workspace)
            && changed_ns(it, place.jail) > other.started_ns
    };
    found.extract_if(.., is_theirs).map(|it| it.path).collect()
}

/// For a command whose shell died at `ended_ns`. Returns what has changed since, and the removals that cannot be dated,
/// which stay in `found`.
pub fn leave_later(found: &mut Vec<PathChange>, ended_ns: i64, jail: &Jail) -> (Vec<RelPath>, HashSet<RelPath>) {
    let is_later = |it: &PathChange| changed_ns(it, jail) > ended_ns;
    // Renaming a folder does not date what is in it.
    let new_folders = found.iter().filter(|it| it.before == Ok(Node::Absent) && is_later(it));
    let new_folders: HashSet<RelPath> = new_folders.map(|it| it.path.clone()).collect();
    let is_in_new_folder = |it: &PathChange| it.path.folders_above().any(|folder| new_folders.contains(&folder));
    let later = found.extract_if(.., |it| it.now.is_some() && (is_later(it) || is_in_new_folder(it)));
    let later = later.map(|it| it.path).collect();
    (later, found.iter().filter(|it| is_later(it)).map(|it| it.path.clone()).collect())
}

/// For a removal, the latest that it can have been: when the nearest folder that is left last changed.
fn changed_ns(difference: &PathChange, jail: &Jail) -> i64 {
    let mut above = difference.path.folders_above().chain([RelPath::root()]);
    let stat = difference.now.or_else(|| above.find_map(|folder| jail.stat(&folder).ok()?));
    stat.map_or(0, |stat| Stamp::new(&stat).changed_ns())
}
