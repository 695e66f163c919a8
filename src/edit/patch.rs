//! A diff, once it is parsed.

use super::binary::BinaryPatch;
use super::lines::End;

#[derive(Debug)]
pub struct Diff {
    /// To be applied in order, each to the result of those before.
    pub files: Vec<FilePatch>,
    /// What was forgiven or skipped.
    pub notes: Vec<String>,
    /// True for unified and git diffs, which cannot speak of folders.
    pub removes_empty_folders: bool,
}

#[derive(Debug)]
pub struct FilePatch {
    /// None when the file is added.
    pub from: Option<String>,
    /// None when the file is deleted. If it differs from `from`, the file is renamed or copied.
    pub to: Option<String>,
    /// `from` stays.
    pub copy: bool,
    /// The new mode, if the diff sets one.
    pub mode: Option<Mode>,
    /// The content is a link's target.
    pub is_symlink: bool,
    /// Whether the file is to have a byte-order mark, if the diff adds or drops one. The hunks of an existing file
    /// never hold the mark; those of an added file do, as the first character.
    pub mark: Option<bool>,
    pub body: Body,
    /// What the headers leave for the workspace to settle.
    pub doubt: Option<Doubt>,
}

#[derive(Debug)]
pub enum Doubt {
    /// The headers gave these two paths, and the end that they share was taken.
    SharedTail([String; 2]),
    /// The path starts with `a/` or `b/`, which may be a prefix or a folder.
    Prefix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Plain,
    Executable,
}

#[derive(Debug)]
pub enum Body {
    /// Empty for a pure rename, a change of mode or an empty file.
    Hunks(Vec<Hunk>),
    Binary(BinaryPatch),
    /// A deletion that does not state the content.
    Unchecked,
}

impl FilePatch {
    pub(super) fn new(from: Option<String>, to: Option<String>, body: Body) -> Self {
        Self { from, to, copy: false, mode: None, is_symlink: false, mark: None, body, doubt: None }
    }

    /// True for a lone `@@ -0,0` hunk under headers that name one file, which is how some tools and models add a file.
    pub fn adds_if_missing(&self) -> bool {
        let Body::Hunks(hunks) = &self.body else { return false };
        self.from == self.to && matches!(&hunks[..], [hunk] if hunk.stated == Some(0) && hunk.old().next().is_none())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Hunk {
    /// Where it starts in the diff, from 1.
    pub(super) diff_line: usize,
    /// How many lines of the old file it says are above it.
    pub(super) stated: Option<usize>,
    /// Lines that stand above it, each below the one before.
    pub(super) anchors: Vec<String>,
    /// The anchor follows a closing `@@`, where git puts its guess at the function's name: it need not be in the file.
    pub(super) anchor_is_hint: bool,
    /// It must reach the end of the file.
    pub(super) at_end: bool,
    /// Its line ends may be those of the files that were compared, and not just those of the diff's own text.
    pub(super) may_state_ends: bool,
    /// git's id for the old file, or the start of it.
    pub(super) old_id: Option<String>,
    pub(super) lines: Vec<Line>,
}

#[derive(Clone, Debug)]
pub(super) struct Line {
    pub kind: Kind,
    pub text: String,
    /// None before `\ No newline at end of file`.
    pub end: Option<End>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Context,
    Removed,
    Added,
}

impl Hunk {
    pub(super) fn old(&self) -> impl DoubleEndedIterator<Item = &Line> {
        self.lines.iter().filter(|line| line.kind != Kind::Added)
    }

    pub(super) fn new_lines(&self) -> impl DoubleEndedIterator<Item = &Line> {
        self.lines.iter().filter(|line| line.kind != Kind::Removed)
    }

    pub(super) fn changes_something(&self) -> bool {
        self.lines.iter().any(|line| line.kind != Kind::Context)
    }
}
