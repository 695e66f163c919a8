//! A walk that leaves nothing out, for planning the sandbox.

use super::disk::Disk;
use super::ignores::Ignores;
use crate::jail::FileKind;
use crate::types::path::RelPath;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seen {
    pub path: RelPath,
    pub kind: FileKind,
    /// Ignore rules match it or a folder above it.
    pub ignored: bool,
}

struct Frame {
    folder: Seen,
    ignores: Ignores,
    ahead: std::vec::IntoIter<(String, FileKind)>,
}

/// A folder that cannot be listed is visited, and seems empty.
pub fn run(disk: &Disk, visit: &mut dyn FnMut(&Seen) -> bool) {
    let root = Seen { path: RelPath::root(), kind: FileKind::Folder, ignored: false };
    let mut stack = Vec::from_iter(open(disk, root, &Ignores::default()));
    while let Some(frame) = stack.last_mut() {
        let Some((name, kind)) = frame.ahead.next() else {
            stack.pop();
            continue;
        };
        let path = frame.folder.path.join(&name);
        let ignored = frame.folder.ignored || frame.ignores.matches(&path, kind == FileKind::Folder);
        let seen = Seen { path, kind, ignored };
        if visit(&seen) && kind == FileKind::Folder {
            let below = open(disk, seen, &frame.ignores);
            stack.extend(below);
        }
    }
}

fn open(disk: &Disk, folder: Seen, above: &Ignores) -> Option<Frame> {
    let handle = disk.jail.folder(&folder.path).ok()?;
    let listing = handle.list().ok()?;
    let ignores = if folder.ignored { above.clone() } else { disk.ignores_in(&handle, &folder.path, &listing, above) };
    Some(Frame { folder, ignores, ahead: listing.entries.into_iter() })
}
