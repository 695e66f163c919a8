//! Which paths may differ from the baseline, by their stamps alone.

use std::collections::HashSet;

use super::manifest::{Known, Manifest};
use super::read::folder_node;
use crate::jail::{FileKind, Jail, Stat};
use crate::policy::FileRules;
use crate::search::{Inventory, Stamp};
use crate::types::change::Node;
use crate::types::path::RelPath;

pub struct Difference {
    pub path: RelPath,
    /// `None` if something was there, but its content was not kept.
    pub before: Option<Node>,
    /// `None` if nothing is there now.
    pub now: Option<Stat>,
    /// It is new, and ignored, so it is not recorded.
    pub is_ignored: bool,
}

/// `started_ns` is when the command began, which is all that tells of a file that was ignored until now.
pub fn differences(
    manifest: &Manifest,
    inventory: &Inventory,
    jail: &Jail,
    rules: &FileRules,
    started_ns: i64,
) -> Vec<Difference> {
    let (mut differences, mut visited) = (Vec::new(), HashSet::new());
    for entry in inventory.entries() {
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
            let before = is_new.then_some(Node::Absent);
            differences.push(Difference { path: path.clone(), before, now, is_ignored: entry.is_opaque });
        }
    }

    // The rest is looked at directly, since the walk passes over what has become ignored.
    let rest =
        manifest.paths.iter().filter(|(path, known)| **known != Known::Opaque && !visited.contains(path.as_str()));
    for (path, known) in rest {
        let Ok(path) = path.parse::<RelPath>() else { continue };
        let (before, now) = match jail.stat(&path) {
            Ok(Some(stat)) if is_as_known(known, &stat) => continue,
            Ok(now) => (known.node().cloned(), now),
            Err(_) => (None, None),
        };
        differences.push(Difference { path, before, now, is_ignored: false });
    }
    // After a resume, the walk may show what was hidden while the command ran.
    let is_folder = |it: &Difference| it.now.is_some_and(|stat| stat.kind == FileKind::Folder);
    differences.retain(|it| rules.hiding_rule(&it.path, is_folder(it)).is_none());
    differences
}

fn is_as_known(known: &Known, stat: &Stat) -> bool {
    match known {
        Known::Folder(node) => stat.kind == FileKind::Folder && node.same_state(&folder_node(stat)),
        _ => known.is_unchanged(Some(Stamp::new(stat))),
    }
}
