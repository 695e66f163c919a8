//! A private temporary folder.

use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use camino::{Utf8Path, Utf8PathBuf};

/// Removed when dropped.
pub struct Scratch(Utf8PathBuf);

impl Scratch {
    /// The system's folder for such things, free of symlinks.
    pub fn parent() -> Utf8PathBuf {
        let real = std::env::temp_dir().canonicalize().ok();
        real.and_then(|real| real.try_into().ok()).unwrap_or_else(|| "/tmp".into())
    }

    /// The name is short, since the path of a unix socket made inside may hold only 107 bytes.
    pub fn new(parent: &Utf8Path) -> io::Result<Self> {
        let random = getrandom::u32().map_err(|error| io::Error::other(error.to_string()))?;
        let path = parent.join(format!("action-shell-{random:08x}"));
        DirBuilder::new().mode(0o700).create(&path)?;
        Ok(Self(path))
    }

    pub fn path(&self) -> &Utf8Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if fs::remove_dir_all(&self.0).is_err() {
            unlock_folders(self.0.as_std_path());
            let _ = fs::remove_dir_all(&self.0);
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
