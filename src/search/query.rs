//! The arguments of a listing and of a search.

use crate::types::path::RelPath;

#[derive(Clone, Debug, Default)]
pub struct ListQuery {
    pub path: RelPath,
    /// The spellings of `path` through symlinks. What is hidden under one of them is hidden.
    pub aliases: Vec<RelPath>,
    /// `None` is unlimited.
    pub depth: Option<usize>,
    pub glob: Option<String>,
    pub ignored: bool,
    pub cursor: Option<String>,
    pub max_bytes: usize,
}

#[derive(Clone, Debug, Default)]
pub struct SearchQuery {
    pub path: RelPath,
    /// As in `ListQuery`.
    pub aliases: Vec<RelPath>,
    pub pattern: String,
    pub regex: bool,
    pub ignore_case: bool,
    /// A match may span lines.
    pub multiline: bool,
    pub glob: Option<String>,
    pub context: usize,
    pub files_only: bool,
    pub ignored: bool,
    /// Matching lines, or paths. Context lines do not count.
    pub max: usize,
    pub cursor: Option<String>,
    pub max_bytes: usize,
}
