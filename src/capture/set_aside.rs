//! Takes away the new files that a command may not leave, since no mount can forbid a name that does not exist yet.

use std::collections::HashSet;
use std::io;

use camino::Utf8Path;

use super::compare::PathChange;
use super::marker::RunHeader;
use crate::host::save_copy;
use crate::jail::{FileKind, Jail};
use crate::policy::{Access, CONFIG_FILE_RULE, FileRules};
use crate::types::caches::is_cache;
use crate::types::change::Node;
use crate::types::path::RelPath;

#[derive(Default)]
pub struct SetAside {
    pub protected: Vec<RelPath>,
    pub out_of_scope: Vec<RelPath>,
    /// Another shell has claimed them, or another agent owns them.
    pub reserved: Vec<RelPath>,
}

/// Moves such files into `keep_folder`, and drops them from `differences`. One that cannot be moved stays in both.
pub fn set_aside(
    differences: &mut Vec<PathChange>,
    header: &RunHeader,
    jail: &Jail,
    rules: &FileRules,
    keep_folder: &Utf8Path,
) -> SetAside {
    let mut aside = SetAside::default();
    let mut emptied = HashSet::new();
    // Backwards, so that a new folder comes after all that was in it.
    differences.sort_by(|a, b| b.path.cmp(&a.path));
    differences.retain(|PathChange { path, before, now, is_ignored, .. }| {
        let Some(stat) = now.filter(|_| *before == Ok(Node::Absent)) else { return true };
        if stat.kind == FileKind::Folder {
            return !(emptied.contains(path) && jail.remove_folder(path).is_ok());
        }
        let list = match rules.access(path, false) {
            _ if is_cache(path) || header.reports.contains(path) || stat.kind == FileKind::Special => return true,
            Access::Protected(rule) if rules.reservation(path, false).is_some_and(|it| it.rule == rule) => {
                // No shell announces ignored files, so this may be the holder's own build output.
                if *is_ignored {
                    return true;
                }
                &mut aside.reserved
            }
            Access::Protected(rule) if rule != CONFIG_FILE_RULE => &mut aside.protected,
            Access::OutOfScope if header.edits && !is_ignored => &mut aside.out_of_scope,
            _ => return true,
        };
        let is_moved = move_out(jail, path, stat.kind, &keep_folder.join(path)).is_ok();
        if is_moved {
            list.push(path.clone());
            emptied.extend(path.folders_above());
        }
        !is_moved
    });
    aside.protected.reverse();
    aside.reserved.reverse();
    aside.out_of_scope.reverse();
    aside
}

/// The copy is a plain file, which nothing would run or follow.
fn move_out(jail: &Jail, path: &RelPath, kind: FileKind, to: &Utf8Path) -> io::Result<()> {
    if kind == FileKind::Symlink {
        save_copy(format!("a symlink to {}\n", jail.link_target(path)?).as_bytes(), to)?;
    } else {
        save_copy(jail.file(path)?.0, to)?;
    }
    jail.remove_file(path)
}
