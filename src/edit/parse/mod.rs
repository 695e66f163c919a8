//! Diffs in: unified, git and `*** Begin Patch`.
//!
//! Every line is used, refused with its number, or named in a note.

mod begin_patch;
mod git;
mod hunk;
mod mark;
mod names;
mod prose;
mod reader;
mod unified;

use super::patch::Diff;
use crate::failure::{Failure, Result};
use reader::Reader;

pub fn parse(diff: &str) -> Result<Diff> {
    let diff = diff.strip_prefix('\u{FEFF}').unwrap_or(diff);
    // A commit message may speak of anything, but a mail never holds a block.
    let opens_unified = |line: &str| ["diff --git ", "--- ", "@@"].iter().any(|start| line.starts_with(start));
    let first =
        diff.lines().find(|line| begin_patch::is_marker(line) || opens_unified(line) || prose::opens_commit(line));
    let is_block = first.is_some_and(begin_patch::is_marker);

    let mut reader = Reader::new(diff);
    let mut files = if is_block { begin_patch::files(&mut reader)? } else { unified::files(&mut reader)? };
    if files.is_empty() {
        let hint = match diff.trim().lines().count() {
            1 if diff.contains("\\n") => " It is one line with literal \\n in it: escape line breaks once only.",
            _ => "",
        };
        return Err(Failure::arguments(format!(
            "from line 1 on, the diff changes no file.{hint} Start each file with `--- a/PATH` and `+++ b/PATH`, \
             unindented, then give `@@` hunks."
        )));
    }
    files.iter_mut().for_each(mark::lift);
    Ok(Diff { files, notes: reader.into_notes(), removes_empty_folders: !is_block })
}
