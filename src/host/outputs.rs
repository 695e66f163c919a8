//! Checks the files that a subcommand is to write, before it writes the first.

use std::os::unix::fs::MetadataExt;

use camino::Utf8Path;
use rustix::fs::{Access, access};

use super::spellings;

/// Says why not all of `outputs` can be written without harm to each other or to `inputs`.
pub fn check(outputs: &[&Utf8Path], inputs: &[&Utf8Path]) -> Result<(), String> {
    let files: Vec<_> = outputs.iter().copied().filter(|path| !is_stream(path)).collect();
    for (index, &path) in files.iter().enumerate() {
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(".".into());
        let fault = if path.is_symlink() {
            // A branch under review could have put it there.
            "it is a symlink".to_owned()
        } else if path.is_dir() || path.as_str().ends_with('/') {
            "it is a folder".to_owned()
        } else if !folder.is_dir() {
            format!("there is no folder {folder}")
        } else if access(if path.exists() { path } else { folder }.as_std_path(), Access::WRITE_OK).is_err() {
            "permission is denied".to_owned()
        } else if inputs.iter().any(|input| is_same_file(path, input)) {
            "it is also an input".to_owned()
        } else if files[..index].iter().any(|other| is_same_file(path, other)) {
            "another output goes there too".to_owned()
        } else {
            continue;
        };
        return Err(format!("cannot write {path}: {fault}"));
    }
    Ok(())
}

/// Such as /dev/null, or the pipe that a shell gives for `>(command)`.
fn is_stream(path: &Utf8Path) -> bool {
    path.parent().is_some_and(|folder| ["/dev", "/dev/fd", "/proc/self/fd"].contains(&folder.as_str())) && path.exists()
}

fn is_same_file(one: &Utf8Path, other: &Utf8Path) -> bool {
    match (one.metadata(), other.metadata()) {
        (Ok(one), Ok(other)) => (one.dev(), one.ino()) == (other.dev(), other.ino()),
        _ => spellings(one).iter().any(|spelling| spellings(other).contains(spelling)),
    }
}
