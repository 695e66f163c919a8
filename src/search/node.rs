//! One folder and its entries, as a walk sees them.

use std::sync::Arc;

use super::ignores::Ignores;
use super::stamp::Stamp;
use crate::jail::FileKind;
use crate::types::path::RelPath;

/// One folder, less `.git`, staging files and hidden entries.
#[derive(Clone, Default)]
pub struct FolderNode {
    pub path: RelPath,
    pub ignores: Ignores,
    /// Sorted by name.
    pub entries: Vec<TreeEntry>,
    pub problem: Option<ListingProblem>,
}

#[derive(Clone)]
pub struct TreeEntry {
    pub path: Arc<RelPath>,
    pub kind: FileKind,
    pub ignored: bool,
    /// Only where changes are tracked, and never for a folder or an ignored entry.
    pub stamp: Option<Stamp>,
    /// The id of its record in the index's catalog. Zero where there is no index.
    pub id: u32,
}

/// Why some or all of a folder's entries are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ListingProblem {
    Unreadable,
    TooDeep,
    NonUtf8Names,
}

impl FolderNode {
    pub fn without_entries(path: &RelPath, problem: Option<ListingProblem>) -> Self {
        Self { path: path.clone(), problem, ..Self::default() }
    }

    pub fn could_not_be_listed(&self) -> bool {
        self.entries.is_empty() && self.problem.is_some()
    }

    pub fn entry(&self, name: &str) -> Option<&TreeEntry> {
        self.entries.binary_search_by(|entry| entry.path.name().cmp(name)).ok().map(|place| &self.entries[place])
    }

    /// True under a rule such as `out/**`, or a virtual environment's own `*`, which ignores a folder by its contents.
    pub fn is_wholly_ignored(&self) -> bool {
        let is_placeholder = |entry: &TreeEntry| matches!(entry.path.name(), ".gitignore" | ".gitkeep" | ".keep");
        let would_be_ignored = |entry: &TreeEntry| self.ignores.matches_if_untracked(&entry.path, entry.is_folder());
        !self.path.is_root()
            && self.ignores.matches_if_untracked(&self.path.join("\u{1}"), true)
            && self.entries.iter().all(|entry| entry.ignored || is_placeholder(entry) || would_be_ignored(entry))
    }
}

impl TreeEntry {
    pub fn is_folder(&self) -> bool {
        self.kind == FileKind::Folder
    }

    /// Whether changes to it are looked for.
    pub fn is_tracked(&self) -> bool {
        !self.ignored && !self.is_folder()
    }
}
