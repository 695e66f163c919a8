//! `diff` and `show`: git's patch, less the files that may not be shown.

use super::program::GitProgram;
use super::revision::{CommitId, Revisions};
use super::status::NOT_IN_SUBMODULES;
use super::view::{RepositoryView, unquoted};
use crate::types::failure::Result;
use crate::types::limits::DATA_ITEMS;
use crate::types::path::RelPath;
use crate::types::reply::Reply;

const OPTIONS: [&str; 6] = ["--patch", "--relative", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color"];
const HEADER: &str = "--format=commit %H%d%nAuthor: %an <%ae>%nDate: %ai%nParents: %p%n%n%w(0,4,4)%B";

#[derive(Default)]
struct ShownPatch {
    text: String,
    files: Vec<RelPath>,
    /// The visible ends of renames from or to a hidden path, whose text is much the same as the hidden file's.
    half_hidden: Vec<RelPath>,
    has_left_out: bool,
}

/// From `rev` to the working tree, or across a range. An empty `rev` is HEAD.
pub fn diff(git: &GitProgram, view: &RepositoryView, rev: &str) -> Result<Reply> {
    let revisions = match rev {
        "" => match CommitId::find(rev, git)? {
            Some(head) => head.as_str().to_owned(),
            None => git.text(&["hash-object", "-t", "tree", "/dev/null"])?.trim().to_owned(),
        },
        _ => Revisions::of(rev, git)?.argument(),
    };
    let patch = ShownPatch::of(&["diff", NOT_IN_SUBMODULES, &revisions], git, view)?;
    let nothing = "No tracked file here differs. New files that git does not track yet are only in `status`.";
    let note = patch.text.is_empty().then(|| nothing.to_owned());
    Ok(patch.into_reply("", note))
}

/// A commit's message, and what it changed from its first parent. `None` if it changed nothing that can be shown:
/// its message is then about something else.
pub fn show(git: &GitProgram, view: &RepositoryView, commit: &CommitId) -> Result<Option<Reply>> {
    let patch = ShownPatch::of(&["show", "--format=", "-m", "--first-parent", commit.as_str()], git, view)?;
    let is_empty_commit = view.is_whole_repository() && !patch.has_left_out;
    if patch.text.is_empty() && patch.half_hidden.is_empty() && !is_empty_commit {
        return Ok(None);
    }
    let header = git.text(&["log", "-1", HEADER, commit.as_str(), "--"])?.replace("Parents: \n", "");
    Ok(Some(patch.into_reply(&format!("{}\n\n", header.trim_end()), None)))
}

impl ShownPatch {
    fn of(command: &[&str], git: &GitProgram, view: &RepositoryView) -> Result<Self> {
        let folder = if view.folder.is_root() { String::new() } else { format!("{}/", view.folder.as_str()) };
        let (old, new) = (format!("--src-prefix=a/{folder}"), format!("--dst-prefix=b/{folder}"));
        let limit = view.limit();
        let printed = git.text(&[command, &OPTIONS, &[&old, &new, "--"], limit.as_deref().as_slice()].concat())?;
        let mut patch = Self::default();
        for section in sections(&printed) {
            let sides = sides(section, &folder).map(|side| view.shown(&side?));
            patch.has_left_out |= sides.contains(&None);
            match sides {
                [Some(_), Some(path)] => {
                    patch.text += section;
                    patch.files.push(path);
                }
                [Some(path), None] | [None, Some(path)] => patch.half_hidden.push(path),
                [None, None] => {}
            }
        }
        patch.files.dedup();
        Ok(patch)
    }

    fn into_reply(self, header: &str, note: Option<String>) -> Reply {
        let renamed = |path| format!("{path} is left out: it was renamed from or to a hidden path.");
        Reply::new([header, &self.text].concat())
            .notes(note)
            .notes(self.half_hidden.iter().take(3).map(renamed))
            .notes(self.has_left_out.then(|| "Hidden files are left out.".to_owned()))
            .data("files", &self.files[..self.files.len().min(DATA_ITEMS)])
            .data("file_count", self.files.len())
    }
}

/// One for each file. No line of a file's own text can start one, since each has a sign before it.
fn sections(patch: &str) -> Vec<&str> {
    let first = patch.starts_with("diff ").then_some(0);
    let starts: Vec<_> = first.into_iter().chain(patch.match_indices("\ndiff ").map(|(at, _)| at + 1)).collect();
    let ends = starts.iter().copied().skip(1).chain([patch.len()]);
    starts.iter().zip(ends).map(|(&start, end)| &patch[start..end]).collect()
}

/// A section's old and new path, from where git ran. `None` for one that cannot be read, and so is not shown.
fn sides(section: &str, folder: &str) -> [Option<String>; 2] {
    let header = || section.split('\n').take_while(|line| !line.starts_with("@@"));
    let field = |name: &str| header().find_map(|line| line.strip_prefix(name));
    if let (Some(from), Some(to)) = (field("rename from "), field("rename to ")) {
        return [unquoted(from), unquoted(to)];
    }
    // Without a rename, the line names one path twice.
    let path = field("diff --git ").and_then(|names| unquoted(names.get(..names.len() / 2)?));
    let path = path.and_then(|path| Some(path.strip_prefix("a/")?.strip_prefix(folder)?.to_owned()));
    [path.clone(), path]
}
