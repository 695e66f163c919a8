//! What a walk passed over, and the notes that say so.

use std::collections::BTreeMap;

use super::node::ListingProblem;
use crate::types::limits::PATH_BYTES;
use crate::types::path::RelPath;
use crate::types::reply::clipped;

const EXAMPLES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Ignored,
    Folder(ListingProblem),
    UnreadableFile,
    GiantLine,
    TooLargeForMultiline,
}

/// The first few paths for each reason, so that the notes do not depend on how far a thread ran ahead.
#[derive(Default)]
pub struct Skipped(BTreeMap<Reason, Vec<RelPath>>);

impl Skipped {
    /// False once no later path would be kept.
    pub fn add(&mut self, reason: Reason, path: &RelPath) -> bool {
        let paths = self.0.entry(reason).or_default();
        if paths.len() <= EXAMPLES || paths.last().is_some_and(|last| path < last) {
            paths.insert(paths.partition_point(|known| known < path), path.clone());
            paths.truncate(EXAMPLES + 1);
        }
        paths.len() <= EXAMPLES
    }

    /// The notes for a page that ends before `end`. Ignore rules get one only when nothing was found.
    pub fn notes(&self, end: Option<&RelPath>, found_nothing: bool) -> Vec<String> {
        let reasons = self.0.iter().filter(|(reason, _)| found_nothing || **reason != Reason::Ignored);
        let notes = reasons.filter_map(|(reason, paths)| {
            let paths = &paths[..paths.partition_point(|path| end.is_none_or(|end| path < end))];
            (!paths.is_empty()).then(|| reason.note(&examples(paths)))
        });
        notes.collect()
    }
}

impl Reason {
    fn note(self, paths: &str) -> String {
        match self {
            Self::Ignored => format!("Ignore rules skipped {paths}; set \"ignored\" to true to include them."),
            Self::Folder(ListingProblem::Unreadable) => format!("Skipped folders that could not be read: {paths}."),
            Self::Folder(ListingProblem::TooDeep) => {
                format!("Skipped folders whose paths pass {PATH_BYTES} bytes: {paths}.")
            }
            Self::Folder(ListingProblem::NonUtf8Names) => format!("Skipped names that are not UTF-8, in: {paths}."),
            Self::UnreadableFile => format!("Skipped files that could not be read: {paths}."),
            Self::TooLargeForMultiline => {
                format!("`multiline` skipped files over 64 MiB, or with a line over 4 MiB: {paths}.")
            }
            Self::GiantLine => format!("A match over 64 KiB can be missed in the lines over 4 MiB of: {paths}."),
        }
    }
}

fn examples(paths: &[RelPath]) -> String {
    let shown: Vec<String> = paths.iter().take(EXAMPLES).map(|path| clipped(&path.to_string(), 60)).collect();
    shown.join(", ") + if paths.len() > EXAMPLES { " and more" } else { "" }
}
