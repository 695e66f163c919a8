//! A private temporary folder.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

use super::files::entries;

const PREFIX: &str = "action-shell-";
/// A file that marks a folder as ours, and is locked while the folder is in use.
const LOCK: &str = "scratch.lock";
/// Longer than it takes to make a folder and lock it.
const MIN_ABANDONED_AGE: Duration = Duration::from_secs(60);

/// A folder that only this user can enter. It is removed when dropped.
pub struct PrivateFolder {
    path: Utf8PathBuf,
    _lock: File,
}

impl PrivateFolder {
    /// The system's folder for temporary files, with its symlinks resolved.
    pub fn parent() -> Utf8PathBuf {
        let real = std::env::temp_dir().canonicalize().ok();
        real.and_then(|real| real.try_into().ok()).unwrap_or_else(|| "/tmp".into())
    }

    /// The name is short, since the path of a unix socket made inside may hold only 107 bytes.
    pub fn new(parent: &Utf8Path) -> io::Result<Self> {
        let random = getrandom::u32().map_err(|error| io::Error::other(error.to_string()))?;
        let path = parent.join(format!("{PREFIX}{random:08x}"));
        DirBuilder::new().mode(0o700).create(&path)?;
        let lock = File::create_new(path.join(LOCK))?;
        // Some file systems have no locks, and then nothing is taken for abandoned either.
        let _ = lock.try_lock();
        Ok(Self { path, _lock: lock })
    }

    /// Removes the folders that this user's shells left behind when they were killed.
    pub fn remove_abandoned(parent: &Utf8Path) {
        for path in entries(parent) {
            if path.file_name().is_some_and(|name| name.starts_with(PREFIX))
                && is_own_folder(&path)
                && is_old_file(&path.join(LOCK))
                && let Ok(lock) = File::open(path.join(LOCK))
                && lock.try_lock().is_ok()
            {
                drop(Self { path, _lock: lock });
            }
        }
    }

    pub fn path(&self) -> &Utf8Path {
        &self.path
    }
}

impl Drop for PrivateFolder {
    fn drop(&mut self) {
        if fs::remove_dir_all(&self.path).is_err() {
            make_folders_writable(self.path.as_std_path());
            let _ = fs::remove_dir_all(&self.path);
        }
    }
}

fn is_own_folder(path: &Utf8Path) -> bool {
    let Ok(metadata) = path.symlink_metadata() else { return false };
    metadata.is_dir() && metadata.uid() == rustix::process::geteuid().as_raw()
}

fn is_old_file(path: &Utf8Path) -> bool {
    let Ok(metadata) = path.symlink_metadata() else { return false };
    let age = metadata.modified().ok().and_then(|time| time.elapsed().ok());
    metadata.is_file() && age.is_some_and(|age| age > MIN_ABANDONED_AGE)
}

/// Go's module cache, and tests of permissions, leave folders that their owner cannot empty.
fn make_folders_writable(top: &Path) {
    let mut pending: Vec<PathBuf> = vec![top.to_owned()];
    while let Some(folder) = pending.pop() {
        let _ = fs::set_permissions(&folder, Permissions::from_mode(0o700));
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        let subfolders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        pending.extend(subfolders.map(|entry| entry.path()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_abandoned_folders_are_removed() {
        let parent = tempfile::tempdir().unwrap();
        let parent = Utf8Path::from_path(parent.path()).unwrap();
        let live = PrivateFolder::new(parent).unwrap();
        let [abandoned, unrelated] = ["0", "notes"].map(|name| parent.join(format!("{PREFIX}{name}")));
        fs::create_dir(&abandoned).unwrap();
        fs::create_dir(&unrelated).unwrap();
        for folder in [&abandoned, live.path()] {
            File::create(folder.join(LOCK)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        }
        PrivateFolder::remove_abandoned(parent);
        assert_eq!([&abandoned, &unrelated, live.path()].map(|folder| folder.exists()), [false, true, true]);
    }
}
