//! A file or a folder as a commit has it.

use super::program::GitProgram;
use super::revision::CommitId;
use super::view::RepositoryView;
use crate::types::failure::Result;

pub enum CommittedEntry {
    /// For a symlink, its target.
    File(Vec<u8>),
    /// A line for each entry, as `list` gives them.
    Folder(String),
}

/// What `commit` has at the path of `view`, if anything.
pub fn stored_at(git: &GitProgram, view: &RepositoryView, commit: &CommitId) -> Result<Option<CommittedEntry>> {
    let list = |pathspec: &str| git.text(&["ls-tree", "-z", commit.as_str(), "--", pathspec]);
    let pathspec = view.pathspec();
    if view.path != view.folder {
        match entries(&list(&pathspec)?).next() {
            Some(("blob", id, _)) => return Ok(Some(CommittedEntry::File(git.bytes(&["cat-file", "blob", id])?))),
            Some(("tree", ..)) => {}
            _ => return Ok(None),
        }
    }
    let printed = list(&format!("{}/", pathspec.trim_end_matches('/')))?;
    let lines = entries(&printed).filter_map(|(kind, _, path)| match view.shown(path)? {
        path if kind == "blob" => Some(format!("{path}\n")),
        path => (!view.hides_folder(&path)).then(|| format!("{path}/\n")),
    });
    Ok(Some(CommittedEntry::Folder(lines.collect())))
}

/// The kind, id and path of each.
fn entries(printed: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    printed.split_terminator('\0').filter_map(|entry| {
        let (about, path) = entry.split_once('\t')?;
        let (kind, id) = about.split_once(' ')?.1.split_once(' ')?;
        Some((kind, id, path))
    })
}
