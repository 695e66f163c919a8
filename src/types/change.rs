//! A change to the workspace as plain data: what each path was, and what it becomes.
//!
//! Journals store `Step` and `Node`, so their JSON form is part of the format in docs/formats.md.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::types::digest::Digest;
use crate::types::path::RelPath;

/// Starts the name of each file that a commit stages. Walks leave such names out.
pub const STAGING_PREFIX: &str = ".action-shell-";

/// User and group. `None` on a new path, which gets whatever the system gives it.
pub type Owner = Option<(u32, u32)>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Node {
    Absent,
    File(FileNode),
    Symlink {
        target: String,
        owner: Owner,
    },
    Folder {
        mode: Option<u32>,
        owner: Owner,
    },
    /// A FIFO, socket or device. No change starts or ends with one.
    Special,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileNode {
    pub digest: Digest,
    pub size: u64,
    pub mode: u32,
    pub owner: Owner,
}

impl Node {
    pub fn file(&self) -> Option<&FileNode> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    /// A file or symlink: what diffs show, and what a commit stages.
    pub fn has_content(&self) -> bool {
        matches!(self, Self::File(_) | Self::Symlink { .. })
    }

    pub fn same_content(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(a), Self::File(b)) => a.digest == b.digest,
            (Self::Symlink { target: a, .. }, Self::Symlink { target: b, .. }) => a == b,
            (Self::Folder { .. }, Self::Folder { .. }) | (Self::Absent, Self::Absent) => true,
            _ => false,
        }
    }

    /// The same content, and the same mode where both have one.
    pub fn same_state(&self, other: &Self) -> bool {
        self.same_content(other) && self.mode().zip(other.mode()).is_none_or(|(own, other)| own == other)
    }

    pub fn mode(&self) -> Option<u32> {
        match self {
            Self::File(file) => Some(file.mode),
            Self::Folder { mode, .. } => *mode,
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub path: RelPath,
    pub before: Node,
    pub after: Node,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<RelPath>,
}

impl Step {
    pub fn new(path: RelPath, before: Node, after: Node) -> Self {
        Self { path, before, after, moved_from: None }
    }

    /// Whether a folder stands here both before and after, so that only its mode changes.
    pub fn keeps_folder(&self) -> bool {
        self.before.is_folder() && self.after.is_folder()
    }

    pub fn has_content(&self) -> bool {
        self.before.has_content() || self.after.has_content()
    }
}

/// The step for `path` among `steps`, which are sorted by path.
pub fn step_at<'a>(steps: &'a [Step], path: &RelPath) -> Option<&'a Step> {
    steps.binary_search_by(|step| step.path.cmp(path)).ok().map(|index| &steps[index])
}

#[derive(Debug, Default)]
pub struct ChangeSet {
    /// Sorted by path, so a folder comes just before what it holds.
    pub steps: Vec<Step>,
    /// What was read or made while planning. Other contents are in the workspace or in the session's store.
    pub contents: HashMap<Digest, Vec<u8>>,
    /// Spellings through symlinks, each with the path that it stands for.
    pub aliases: Vec<(RelPath, RelPath)>,
    /// What it does beyond editing, as when a diff deletes a file.
    pub operations: BTreeSet<Operation>,
    /// Set if it is no new change, but takes earlier ones back or puts them back.
    pub reversal: Option<Reversal>,
}

impl ChangeSet {
    pub fn undo_to(&self) -> Option<u64> {
        if let Some(Reversal::Undo(scope)) = &self.reversal { Some(scope.to) } else { None }
    }
}

#[derive(Debug)]
pub enum Reversal {
    Undo(UndoScope),
    Redo,
}

/// What an undo takes back.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UndoScope {
    /// Every change with a higher number.
    pub to: u64,
    /// Every side effect since then too, not only those in the files of these changes.
    pub all: bool,
    /// Also the side effects in those files that came before the changes.
    pub with_earlier: bool,
    /// Paths that stay as they are.
    pub left: BTreeSet<RelPath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    Delete,
    Move,
    Create,
}
