//! Where a fork may go.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use super::error::{At, ForkError, ForkResult};
use super::handle::FolderHandle;

/// The real places of the workspace and of its copy, which need not exist yet.
pub fn locate(workspace: &Utf8Path, to: &Utf8Path) -> ForkResult<(Utf8PathBuf, Utf8PathBuf)> {
    let source = workspace.canonicalize_utf8().ok().filter(|source| source.is_dir());
    let source = source.ok_or_else(|| ForkError::Refused(format!("the workspace {workspace} is not a folder")))?;
    let copy = real_place(&camino::absolute_utf8(to).at(to).map_err(ForkError::into_refusal)?);
    if source.starts_with(&copy) {
        let message = format!("a fork needs a new or empty folder, and {to} is the workspace or holds it");
        return Err(ForkError::Refused(message));
    }
    Ok((source, copy))
}

fn real_place(absolute: &Utf8Path) -> Utf8PathBuf {
    let mut real = Utf8PathBuf::new();
    for component in absolute.components() {
        if component == Utf8Component::ParentDir {
            real.pop();
        } else {
            real.push(component);
            real = real.canonicalize_utf8().unwrap_or(real);
        }
    }
    real
}

pub fn open_empty(copy: &Utf8Path) -> ForkResult<FolderHandle> {
    let not_free = |advice| ForkError::Refused(format!("a fork needs a new or empty folder, and {copy} {advice}"));
    if copy.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
        return Err(not_free("is not a folder"));
    }
    let opened = std::fs::create_dir_all(copy).and_then(|()| FolderHandle::open(copy.as_std_path()));
    let folder = opened.at(copy).map_err(ForkError::into_refusal)?;
    if !folder.names().at(copy)?.is_empty() {
        return Err(not_free("is neither. If it is an earlier fork, `fork --reset` makes it match again"));
    }
    Ok(folder)
}
