//! A diff, once it is parsed.

use super::binary::BinaryPatch;
use crate::text::lines::LineEnd;

#[derive(Debug)]
pub struct ParsedDiff {
    /// To be applied in order, each to the result of those before.
    pub files: Vec<FilePatch>,
    /// The mistakes in the diff that were tolerated, and the text that was skipped.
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
    pub mode: Option<GitMode>,
    /// The content is a link's target.
    pub is_symlink: bool,
    /// Whether the file is to have a byte-order mark, if the diff adds or drops one. The hunks of an existing file
    /// never hold the BOM; those of an added file do, as the first character.
    pub bom: Option<bool>,
    pub body: PatchBody,
    /// Set if the headers can mean more than one path, so that the workspace's files must decide.
    pub ambiguity: Option<PathAmbiguity>,
}

#[derive(Debug)]
pub enum PathAmbiguity {
    /// The headers gave these two paths, and the end that they share was taken.
    SharedTail([String; 2]),
    /// The path starts with `a/` or `b/`, which may be a prefix or a folder.
    Prefix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GitMode {
    Plain,
    Executable,
}

#[derive(Debug)]
pub enum PatchBody {
    /// Empty for a pure rename, a change of mode or an empty file.
    Hunks(Vec<Hunk>),
    Binary(BinaryPatch),
    /// A deletion that does not state the content.
    Unchecked,
}

impl FilePatch {
    pub(super) fn new(from: Option<String>, to: Option<String>, body: PatchBody) -> Self {
        Self { from, to, copy: false, mode: None, is_symlink: false, bom: None, body, ambiguity: None }
    }

    /// True for a lone `@@ -0,0` hunk under headers that name one file, which is how some tools and models add a file.
    pub fn adds_if_missing(&self) -> bool {
        let PatchBody::Hunks(hunks) = &self.body else { return false };
        self.from == self.to && matches!(&hunks[..], [hunk] if hunk.stated == Some(0) && hunk.old().next().is_none())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Hunk {
    /// Where it starts in the diff, from 1.
    pub(super) diff_line: usize,
    /// How many lines of the old file it says are above it.
    pub(super) stated: Option<usize>,
    /// The text after its `@@` signs: lines of the file that stand above the hunk, outermost first.
    pub(super) anchors: Vec<String>,
    /// The anchor follows a closing `@@`, where git puts its guess at the function's name: it need not be in the file.
    pub(super) anchor_is_hint: bool,
    /// It must reach the end of the file.
    pub(super) at_end: bool,
    /// Its line ends may be those of the files that were compared, and not just those of the diff's own text.
    pub(super) may_state_ends: bool,
    /// git's id for the old file, or the start of it.
    pub(super) old_id: Option<String>,
    pub(super) lines: Vec<HunkLine>,
}

#[derive(Clone, Debug)]
pub(super) struct HunkLine {
    pub kind: LineKind,
    pub text: String,
    /// None before `\ No newline at end of file`.
    pub end: Option<LineEnd>,
}

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub enum LineKind {
    Context,
    Removed,
    Added,
}

impl Hunk {
    pub(super) fn old(&self) -> impl DoubleEndedIterator<Item = &HunkLine> {
        self.lines.iter().filter(|line| line.kind != LineKind::Added)
    }

    pub(super) fn new_lines(&self) -> impl DoubleEndedIterator<Item = &HunkLine> {
        self.lines.iter().filter(|line| line.kind != LineKind::Removed)
    }

    /// The lines in runs, each of context alone or of changed lines alone.
    pub(super) fn runs(&self) -> impl Iterator<Item = &[HunkLine]> {
        self.lines.chunk_by(|a, b| (a.kind == LineKind::Context) == (b.kind == LineKind::Context))
    }

    pub(super) fn changes_something(&self) -> bool {
        self.lines.iter().any(|line| line.kind != LineKind::Context)
    }
}
