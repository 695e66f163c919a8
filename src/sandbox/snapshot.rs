//! Saves the files that programs outside the sandbox trust, such as git's hooks, and restores them after a command.
//!
//! Changing one would let a command run code outside, and the `landlock` mode cannot make them read-only.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read, Write};

use camino::Utf8Path;
use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, OpenOptions, Permissions, PermissionsExt};

use crate::types::limits::EDIT_FILE_BYTES;
use crate::types::path::RelPath;

/// Bounds the recursion into a folder that a command made.
const MAX_DEPTH: usize = 16;

pub struct TrustedFileSnapshot {
    workspace: Dir,
    entries: BTreeMap<String, SavedEntry>,
}

/// What was put back, and what could not be.
#[derive(Default)]
pub struct Restored {
    pub paths: Vec<RelPath>,
    pub errors: Vec<String>,
}

#[derive(PartialEq)]
enum SavedEntry {
    Absent,
    File {
        mode: u32,
        bytes: Vec<u8>,
    },
    Link(std::path::PathBuf),
    /// If not `whole`, it only leads to saved paths, and its other entries are free to change.
    Folder {
        mode: u32,
        whole: bool,
        entries: BTreeMap<String, SavedEntry>,
    },
    /// Special or unreadable.
    Other,
}

impl TrustedFileSnapshot {
    /// Saves each of `paths` with all that is below it, or the fact that it does not exist.
    pub fn take(workspace: &Utf8Path, paths: &[RelPath]) -> io::Result<Self> {
        let workspace = Dir::open_ambient_dir(workspace, cap_std::ambient_authority())?;
        let mut entries = BTreeMap::new();
        for path in paths {
            record(&workspace, &path.names().collect::<Vec<_>>(), &mut entries)?;
        }
        Ok(Self { workspace, entries })
    }

    /// Undoes every change to the saved paths. The command's version of each is copied into `keep_folder` first.
    pub fn restore(&self, keep_folder: &Utf8Path) -> Restored {
        let mut restored = Restored::default();
        for (name, before) in &self.entries {
            restore(&self.workspace, &RelPath::root().join(name), before, keep_folder, &mut restored);
        }
        restored
    }
}

fn record(folder: &Dir, names: &[&str], entries: &mut BTreeMap<String, SavedEntry>) -> io::Result<()> {
    let Some((&name, below)) = names.split_first() else { return Ok(()) };
    let depth = if below.is_empty() { MAX_DEPTH } else { 0 };
    let entry = entries.entry(name.to_owned()).or_insert_with(|| read(folder, name, depth));
    match entry {
        SavedEntry::Folder { whole: false, entries, .. } => record(&folder.open_dir_nofollow(name)?, below, entries),
        _ => Ok(()),
    }
}

fn read(folder: &Dir, name: &str, depth: usize) -> SavedEntry {
    let try_read = || -> io::Result<SavedEntry> {
        let metadata = folder.symlink_metadata(name)?;
        let mode = metadata.permissions().mode() & 0o7777;
        Ok(if metadata.is_symlink() {
            SavedEntry::Link(folder.read_link_contents(name)?)
        } else if metadata.is_file() {
            let file =
                folder.open_with(name, OpenOptions::new().read(true).follow(FollowSymlinks::No).nonblock(true))?;
            let mut bytes = Vec::new();
            file.take(EDIT_FILE_BYTES).read_to_end(&mut bytes)?;
            SavedEntry::File { mode, bytes }
        } else if metadata.is_dir() {
            let mut entries = BTreeMap::new();
            if depth > 0 {
                let inner = folder.open_dir_nofollow(name)?;
                for name in names(&inner) {
                    let entry = read(&inner, &name, depth - 1);
                    entries.insert(name, entry);
                }
            }
            SavedEntry::Folder { mode, whole: depth > 0, entries }
        } else {
            SavedEntry::Other
        })
    };
    match try_read() {
        Ok(entry) => entry,
        Err(error) if error.kind() == io::ErrorKind::NotFound => SavedEntry::Absent,
        Err(_) => SavedEntry::Other,
    }
}

fn names(folder: &Dir) -> impl Iterator<Item = String> + use<> {
    folder.entries().into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok())
}

fn restore(folder: &Dir, path: &RelPath, before: &SavedEntry, keep_folder: &Utf8Path, restored: &mut Restored) {
    let name = path.name();
    let now = read(folder, name, 0);
    let result = match (before, &now) {
        (SavedEntry::Folder { mode, .. }, SavedEntry::Folder { mode: mode_now, .. }) if mode == mode_now => Ok(false),
        (SavedEntry::Folder { mode, .. }, SavedEntry::Folder { .. }) => set_mode(folder, name, *mode).map(|()| true),
        _ if *before == now || *before == SavedEntry::Other => Ok(false),
        _ => {
            if let Err(error) = keep_copy(&read(folder, name, MAX_DEPTH), &keep_folder.join(path)) {
                restored.errors.push(format!("could not keep a copy of {path}: {error}"));
            }
            // The command may have made the folder read-only to keep its change in place.
            with_write_access(folder, || replace(folder, name, &now, before)).map(|()| true)
        }
    };
    match result {
        Ok(changed) => restored.paths.extend(changed.then(|| path.clone())),
        Err(error) => restored.errors.push(format!("could not put back {path}: {error}")),
    }
    if let (SavedEntry::Folder { whole, entries, .. }, Ok(inner)) = (before, folder.open_dir_nofollow(name)) {
        let added: Vec<String> =
            if *whole { names(&inner).filter(|name| !entries.contains_key(name)).collect() } else { Vec::new() };
        for (name, before) in entries.iter().chain(added.iter().map(|name| (name, &SavedEntry::Absent))) {
            restore(&inner, &path.join(name), before, keep_folder, restored);
        }
    }
}

fn with_write_access(folder: &Dir, act: impl Fn() -> io::Result<()>) -> io::Result<()> {
    act().or_else(|_| {
        set_mode(folder, ".", folder.dir_metadata()?.permissions().mode() | 0o700)?;
        act()
    })
}

fn replace(folder: &Dir, name: &str, now: &SavedEntry, before: &SavedEntry) -> io::Result<()> {
    match now {
        SavedEntry::Absent => {}
        SavedEntry::Folder { .. } => folder.remove_dir_all(name)?,
        _ => folder.remove_file(name)?,
    }
    match before {
        SavedEntry::Absent | SavedEntry::Other => Ok(()),
        SavedEntry::Link(target) => folder.symlink_contents(target, name),
        SavedEntry::Folder { mode, .. } => folder.create_dir(name).and_then(|()| set_mode(folder, name, *mode)),
        SavedEntry::File { mode, bytes } => {
            let mut file = folder.open_with(name, OpenOptions::new().write(true).create_new(true))?;
            file.set_permissions(Permissions::from_mode(*mode))?;
            file.write_all(bytes)
        }
    }
}

fn set_mode(folder: &Dir, name: &str, mode: u32) -> io::Result<()> {
    folder.set_permissions(name, Permissions::from_mode(mode))
}

/// Copies `entry` as plain files, which nothing would run or follow.
fn keep_copy(entry: &SavedEntry, to: &Utf8Path) -> io::Result<()> {
    let write = |bytes: &[u8]| to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(to, bytes));
    match entry {
        SavedEntry::Absent | SavedEntry::Other => Ok(()),
        SavedEntry::File { bytes, .. } => write(bytes),
        SavedEntry::Link(target) => write(format!("a symlink to {}\n", target.display()).as_bytes()),
        SavedEntry::Folder { entries, .. } => {
            entries.iter().try_for_each(|(name, entry)| keep_copy(entry, &to.join(name)))
        }
    }
}
