//! A diff whose line numbers can be relied on, once it is parsed.

use super::patch::LineKind;

pub struct ExactDiff {
    /// In the diff's order. A series of patches may name one file many times.
    pub files: Vec<ExactFile>,
    /// Lines such as "Only in new: a.py", which tell of a change and do not show it.
    pub without_content: Vec<String>,
}

#[derive(Hash)]
pub struct ExactFile {
    /// None when the file is added.
    pub from: Option<String>,
    /// None when the file is deleted.
    pub to: Option<String>,
    /// `from` stays.
    pub copy: bool,
    /// git's ids for the old content and the new, or the start of them.
    pub ids: Option<(String, String)>,
    pub unshown: Option<Unshown>,
    pub hunks: Vec<ExactHunk>,
}

/// What changed, if it has no lines.
#[derive(Clone, Copy, Hash, PartialEq)]
pub enum Unshown {
    Binary,
    Submodule,
}

#[derive(Hash)]
pub struct ExactHunk {
    /// The number that its first old line has, or would have.
    pub old_start: usize,
    pub new_start: usize,
    /// Without their signs and line ends.
    pub lines: Vec<(LineKind, String)>,
}
