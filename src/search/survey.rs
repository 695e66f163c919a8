//! A walk that leaves nothing out, for planning the sandbox.

use super::disk::Disk;
use super::ignores::Ignores;
use crate::jail::FileKind;
use crate::types::path::RelPath;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SurveyEntry {
    pub path: RelPath,
    pub kind: FileKind,
    /// Ignore rules match it or a folder above it.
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
    let mut stack = Vec::from_iter(open(disk, root, &Ignores::default()));
    while let Some(frame) = stack.last_mut() {
        let Some((name, kind)) = frame.remaining.next() else {
            stack.pop();
            continue;
        };
        let path = frame.folder.path.join(&name);
        let ignored = frame.folder.ignored || frame.ignores.matches(&path, kind == FileKind::Folder);
        let entry = SurveyEntry { path, kind, ignored };
        if visit(&entry) && kind == FileKind::Folder {
            let below = open(disk, entry, &frame.ignores);
            stack.extend(below);
        }
    }
}

fn open(disk: &Disk, folder: SurveyEntry, above: &Ignores) -> Option<SurveyFrame> {
    let handle = disk.jail.folder(&folder.path).ok()?;
    let listing = handle.list().ok()?;
    let ignores = if folder.ignored { above.clone() } else { disk.ignores_in(&handle, &folder.path, &listing, above) };
    Some(SurveyFrame { folder, ignores, remaining: listing.entries.into_iter() })
}
