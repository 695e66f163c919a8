//! The session's diff, kept from one page to the next, so that paging it takes linear time.

use crate::history::NetStep;
use crate::types::path::RelPath;

pub struct DiffPages {
    pub query: DiffQuery,
    pub steps: Vec<NetStep>,
    /// The first of them, for `data.files`.
    pub files: Vec<RelPath>,
    pub file_count: usize,
    /// The step at which the last page was cut, and its text.
    pub cut_section: Option<(usize, String)>,
}

/// All that the diff depends on.
#[derive(PartialEq)]
pub struct DiffQuery {
    pub revision: u64,
    /// The path as named, and where it leads.
    pub folders: [RelPath; 2],
    pub all: bool,
}
