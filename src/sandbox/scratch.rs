//! A private temporary folder.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

use super::view::entries;

const PREFIX: &str = "action-shell-";
/// A file that marks a folder as ours, and is locked while the folder is in use.
const LOCK: &str = "scratch.lock";
/// Longer than it takes to make a folder and lock it.
const SETTLED: Duration = Duration::from_secs(60);

/// Removed when dropped.
pub struct Scratch {
    path: Utf8PathBuf,
    _lock: File,
}

impl Scratch {
    /// The system's folder for such things, free of symlinks.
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

    /// Removes the folders of this user's shells that were killed before they could.
    pub fn sweep(parent: &Utf8Path) {
        for path in entries(parent).filter(|path| path.file_name().is_some_and(|name| name.starts_with(PREFIX))) {
            let is_ours =
                path.symlink_metadata().is_ok_and(|it| it.is_dir() && it.uid() == rustix::process::geteuid().as_raw());
            let is_settled = |it: fs::Metadata| {
                it.is_file() && it.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > SETTLED))
            };
            if is_ours
                && path.join(LOCK).symlink_metadata().is_ok_and(is_settled)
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

impl Drop for Scratch {
    fn drop(&mut self) {
        if fs::remove_dir_all(&self.path).is_err() {
            unlock_folders(self.path.as_std_path());
            let _ = fs::remove_dir_all(&self.path);
        }
    }
}

/// Go's module cache, and tests of permissions, leave folders that their owner cannot empty.
fn unlock_folders(top: &Path) {
    let mut ahead: Vec<PathBuf> = vec![top.to_owned()];
    while let Some(folder) = ahead.pop() {
        let _ = fs::set_permissions(&folder, Permissions::from_mode(0o700));
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        ahead.extend(
            entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path()),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_takes_only_what_was_abandoned() {
        let parent = tempfile::tempdir().unwrap();
        let parent = Utf8Path::from_path(parent.path()).unwrap();
        let live = Scratch::new(parent).unwrap();
        let [abandoned, unrelated] = ["0", "notes"].map(|name| parent.join(format!("{PREFIX}{name}")));
        fs::create_dir(&abandoned).unwrap();
        fs::create_dir(&unrelated).unwrap();
        for folder in [&abandoned, live.path()] {
            File::create(folder.join(LOCK)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        }
        Scratch::sweep(parent);
        assert_eq!([&abandoned, &unrelated, live.path()].map(|folder| folder.exists()), [false, true, true]);
    }
}
