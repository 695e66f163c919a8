//! Which paths may differ from the baseline, by their stamps alone.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::time::UNIX_EPOCH;

use super::manifest::{Known, Manifest};
use super::read::folder_node;
use crate::jail::{FileKind, Jail, Stat};
use crate::policy::FileRules;
use crate::search::{Inventory, Stamp};
use crate::types::change::Node;
use crate::types::path::RelPath;

/// File times come from a coarser clock than ours.
const CLOCK_LAG_NS: i64 = 20_000_000;
const NOT_KEPT: &str = "the old content was not kept, being too large or unreadable";
const WAS_IGNORED: &str = "it was ignored until now";

pub struct PathChange {
    pub path: RelPath,
    /// The error says why what was there is not known.
    pub before: Result<Node, &'static str>,
    /// `None` if nothing is there now.
    pub now: Option<Stat>,
    /// It is new, and ignored, so it is not recorded.
    pub is_ignored: bool,
    /// It is new here, and came from where the baseline does not reach, so it may be the only copy.
    pub is_only_copy: bool,
}

impl PathChange {
    pub fn new(path: RelPath, before: Result<Node, &'static str>, now: Option<Stat>) -> Self {
        Self { path, before, now, is_ignored: false, is_only_copy: false }
    }
}

/// `started_ns` is when the command began, which is all that tells of a file that was ignored until now.
pub fn differences(
    manifest: &Manifest,
    inventory: &Inventory,
    jail: &Jail,
    rules: &FileRules,
    started_ns: i64,
) -> Vec<PathChange> {
    let (mut differences, mut visited) = (Vec::new(), HashSet::new());
    let (unchanged, to_check): (Vec<_>, Vec<_>) = inventory.folders().partition(|&it| manifest.agrees_with(it));
    let skipped = unchanged.iter().map(|folder| folder.path().as_str()).collect();
    for entry in to_check.iter().flat_map(|folder| folder.entries()) {
        let (path, known) = (entry.path, manifest.get(entry.path));
        let was_opaque = match known {
            Some(known) if known.is_unchanged(entry.stamp) => {
                visited.insert(path.as_str());
                continue;
            }
            Some(known) => *known == Known::Opaque,
            None => path.folders_above().any(|folder| manifest.get(&folder) == Some(&Known::Opaque)),
        };
        let is_new = known.is_none() && !was_opaque;
        let was_written = was_opaque && entry.stamp.is_some_and(|stamp| stamp.changed_ns() >= started_ns);
        if (is_new || (was_written && entry.kind != FileKind::Special))
            && let Ok(now @ Some(_)) = jail.stat(path)
        {
            let before = if is_new { Ok(Node::Absent) } else { Err(WAS_IGNORED) };
            differences.push(PathChange { is_ignored: entry.is_opaque, ..PathChange::new(path.clone(), before, now) });
        }
    }

    // The rest is looked at directly, since the walk passes over what has become ignored.
    let rest = manifest.entries(&skipped).filter(|(path, known)| **known != Known::Opaque && !visited.contains(path));
    for (path, known) in rest {
        let Ok(path) = path.parse::<RelPath>() else { continue };
        let (before, now) = match jail.stat(&path) {
            Ok(Some(stat)) if is_as_known(known, &stat) => continue,
            Ok(now) => (known.node().cloned().ok_or(NOT_KEPT), now),
            Err(_) => (Err("it can no longer be looked at"), None),
        };
        differences.push(PathChange::new(path, before, now));
    }
    differences.extend(lost_ignored(manifest, &differences, jail));
    mark_only_copies(&mut differences, manifest, jail, started_ns);
    // After a resume, the walk may show what was hidden while the command ran.
    let is_folder = |it: &PathChange| it.now.is_some_and(|stat| stat.kind == FileKind::Folder);
    differences.retain(|it| rules.hiding_rule(&it.path, is_folder(it)).is_none());
    differences
}

fn is_as_known(known: &Known, stat: &Stat) -> bool {
    match known {
        Known::Folder(node) => stat.kind == FileKind::Folder && node.same_state(&folder_node(stat)),
        _ => known.is_unchanged(Some(Stamp::new(stat))),
    }
}

/// Ignored files that are gone, where an undo could pass for having restored them: it brings their folder back, or it
/// removes a new file beside them, which may hold their content in another form.
fn lost_ignored(manifest: &Manifest, differences: &[PathChange], jail: &Jail) -> Vec<PathChange> {
    let folder_of = |it: &PathChange| match (&it.before, it.now) {
        (Ok(Node::Folder { .. }), None) => Some(it.path.clone()),
        (Ok(Node::Absent), Some(now)) if now.kind == FileKind::File && !it.is_ignored => it.path.parent(),
        _ => None,
    };
    let folders: HashSet<RelPath> = differences.iter().filter_map(folder_of).collect();
    let opaque = folders.iter().flat_map(|folder| manifest.entries_in(folder)).filter(|(_, it)| **it == Known::Opaque);
    let nearby = opaque.filter_map(|(path, _)| path.parse::<RelPath>().ok());
    let lost = nearby.filter(|path| matches!(jail.stat(path), Ok(None)));
    lost.map(|path| PathChange::new(path, Err("it was ignored, and is gone"), None)).collect()
}

fn mark_only_copies(differences: &mut [PathChange], manifest: &Manifest, jail: &Jail, started_ns: i64) {
    let kept_inodes = LazyCell::new(|| {
        manifest.entries(&HashSet::new()).filter_map(|(_, known)| known.kept_inode()).collect::<HashSet<_>>()
    });
    for difference in differences.iter_mut().filter(|it| !it.is_ignored && it.before == Ok(Node::Absent)) {
        if let Some(stat) = difference.now.filter(|stat| stat.kind == FileKind::File) {
            let is_older = made_ns(jail, &difference.path).is_some_and(|made| made < started_ns - CLOCK_LAG_NS);
            difference.is_only_copy = is_older && !kept_inodes.contains(&stat.inode);
        }
    }
}

/// Where the file system keeps no time of birth, that of the last write stands in.
fn made_ns(jail: &Jail, path: &RelPath) -> Option<i64> {
    let metadata = jail.file(path).ok()?.0.into_std().metadata().ok()?;
    let made = metadata.created().or_else(|_| metadata.modified()).ok()?;
    Some(made.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i64)
}
