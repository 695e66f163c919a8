//! Questions to the machine that the shell runs on.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};

use crate::sandbox::grants::GrantTable;
use crate::types::limits::MIB;

pub fn variable(name: &str) -> Option<Utf8PathBuf> {
    std::env::var(name).ok().filter(|value| !value.is_empty()).map(Into::into)
}

/// A relative folder on `path` counts from `cwd`.
pub fn is_on_path(path: &str, cwd: &Utf8Path, program: &str) -> bool {
    let mut files = path.split(':').filter_map(|folder| cwd.join(folder).join(program).metadata().ok());
    files.any(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// A regular file that no command can write.
pub fn trusted_file(grants: &GrantTable, path: &Utf8Path) -> Option<File> {
    let real = grants.trace(path)?.real;
    if !real.is_file() || grants.is_writable(&real) {
        return None;
    }
    File::open(real).ok()
}

/// The first MiB of such a file, without a byte order mark.
pub fn trusted_text(grants: &GrantTable, path: &Utf8Path) -> Option<String> {
    let mut bytes = Vec::new();
    trusted_file(grants, path)?.take(MIB as u64).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}
