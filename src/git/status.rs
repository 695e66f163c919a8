//! `status`: the branch, then a line for each changed file, as `git status --short` has them.

use super::program::GitProgram;
use super::view::RepositoryView;
use crate::types::failure::Result;
use crate::types::reply::Reply;

/// To look inside a submodule, git would start itself again there, under that repository's own config.
pub(super) const NOT_IN_SUBMODULES: &str = "--ignore-submodules=dirty";

pub fn status(git: &GitProgram, view: &RepositoryView) -> Result<Reply> {
    let options = ["--porcelain", "-z", "--branch", "--untracked-files=all", NOT_IN_SUBMODULES];
    let printed = git.text(&[&["status"], &options[..], &["--", &view.pathspec()]].concat())?;
    let mut records = printed.split_terminator('\0');
    let branch = records.next().unwrap_or_default();
    let mut files = String::new();
    while let Some((state, path)) = records.next().and_then(|record| record.split_at_checked(3)) {
        let shown = view.shown_from_top(path).filter(|shown| !(path.ends_with('/') && view.hides_folder(shown)));
        let from = state.contains(['R', 'C']).then(|| view.shown_from_top(records.next()?));
        files += &match (from, shown) {
            (None, Some(to)) => format!("{state}{to}{}\n", if path.ends_with('/') { "/" } else { "" }),
            (Some(Some(from)), Some(to)) => format!("{state}{from} -> {to}\n"),
            (Some(None), Some(to)) => format!("{}{to}\n", state.replace(['R', 'C'], "A")),
            (Some(Some(from)), None) => format!("D  {from}\n"),
            (_, None) => continue,
        };
    }
    let reply = Reply::new(format!("{branch}\n{files}"));
    Ok(if files.is_empty() { reply.note("No file here differs from HEAD.") } else { reply })
}
