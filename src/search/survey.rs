//! A walk that leaves nothing out, for planning the sandbox.

use super::disk::Disk;
use super::ignore_reader::IgnoreReader;
use super::ignores::Ignores;
use crate::jail::FileKind;
use crate::types::path::RelPath;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SurveyEntry {
    pub path: RelPath,
    pub kind: FileKind,
    /// The workspace's own ignore files match it or a folder above it. This marks build output, which commands may
    /// write, so it does not depend on what git tracks or on rules from outside.
    pub ignored: bool,
}

struct SurveyFrame {
    folder: SurveyEntry,
    ignores: Ignores,
    remaining: std::vec::IntoIter<(String, FileKind)>,
}

/// A folder that cannot be listed is visited, and seems empty.
pub fn run(disk: &Disk, visit: &mut dyn FnMut(&SurveyEntry) -> bool) {
    let root = SurveyEntry { path: RelPath::root(), kind: FileKind::Folder, ignored: false };
    let rules = IgnoreReader::of_workspace_files(disk.jail.clone());
    let mut stack = Vec::from_iter(open(disk, &rules, root, &Ignores::default()));
    while let Some(frame) = stack.last_mut() {
        let Some((name, kind)) = frame.remaining.next() else {
            stack.pop();
            continue;
        };
        let path = frame.folder.path.join(&name);
        let ignored = frame.folder.ignored || frame.ignores.matches(&path, kind == FileKind::Folder);
        let entry = SurveyEntry { path, kind, ignored };
        if visit(&entry) && kind == FileKind::Folder {
            let below = open(disk, &rules, entry, &frame.ignores);
            stack.extend(below);
        }
    }
}

fn open(disk: &Disk, rules: &IgnoreReader, folder: SurveyEntry, above: &Ignores) -> Option<SurveyFrame> {
    let handle = disk.jail.folder(&folder.path).ok()?;
    let listing = handle.list().ok()?;
    let ignores =
        if folder.ignored { above.clone() } else { rules.within_listed(above, &handle, &folder.path, &listing) };
    Some(SurveyFrame { folder, ignores, remaining: listing.entries.into_iter() })
}
