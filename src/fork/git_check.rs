//! What makes a git folder unfit for an unconfined git to work in.

use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use camino::Utf8Path;

use crate::repository::Repository;

/// People link these to shared places, and git neither packs nor writes them here.
const MAY_BE_LINKED: [&str; 3] = ["hooks", "info", "lfs"];
/// The repositories of submodules and other worktrees, which are checked in their own turn.
const OF_OTHERS: [&str; 2] = ["modules", "worktrees"];

/// A command can write a repository in the workspace. If that led git to another, the fork would get its files.
pub fn require_self_contained(repository: &Repository, workspace: &Utf8Path) -> io::Result<()> {
    let Repository { git_folder, common_folder, .. } = repository;
    let mut folders = vec![git_folder, common_folder];
    folders.dedup();
    for folder in folders.into_iter().filter(|folder| folder.starts_with(workspace)) {
        if let Some(path) = first_link_or_fifo(folder)? {
            return Err(io::Error::other(format!("{} is a symlink or a FIFO; make it a plain file", path.display())));
        }
    }
    if !common_folder.starts_with(workspace) {
        return Ok(());
    }
    let holds = |name| common_folder.join(name).metadata().is_ok_and(|found| found.len() > 0);
    if holds("objects/info/alternates") || holds("commondir") {
        return Err(io::Error::other(
            "it borrows from another repository, which --no-history does not read. Clone it with --dissociate",
        ));
    }
    Ok(())
}

/// git reads and writes through a link, and waits for ever on a FIFO.
pub fn first_link_or_fifo(git_folder: &Utf8Path) -> io::Result<Option<PathBuf>> {
    let is_passed_over = |path: &Path| MAY_BE_LINKED.iter().chain(&OF_OTHERS).any(|name| path == git_folder.join(name));
    let mut pending = vec![git_folder.as_std_path().to_owned()];
    while let Some(folder) = pending.pop() {
        for entry in folder.read_dir()? {
            let entry = entry?;
            let (path, kind) = (entry.path(), entry.file_type()?);
            if is_passed_over(&path) {
                continue;
            }
            if kind.is_symlink() || kind.is_fifo() {
                return Ok(Some(path));
            }
            if kind.is_dir() {
                pending.push(path);
            }
        }
    }
    Ok(None)
}
