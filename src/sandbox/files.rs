//! Reading the host's files where a failure only means that there is nothing to find.

use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};

const HEAD_BYTES: u64 = 4096;

/// The paths in `folder`, or none if it cannot be listed.
pub fn entries(folder: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    folder.read_dir_utf8().into_iter().flatten().flatten().map(camino::Utf8DirEntry::into_path)
}

/// The start of a file, as text.
pub fn head(file: impl Read) -> String {
    let mut bytes = Vec::new();
    let _ = file.take(HEAD_BYTES).read_to_end(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}
