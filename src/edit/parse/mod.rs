//! Diffs in: unified, git and `*** Begin Patch`.
//!
//! Every line is used, refused with its number, or named in a note.

mod begin_patch;
mod bom;
mod git;
mod hunk;
mod names;
mod prose;
mod reader;
mod unified;

use super::patch::ParsedDiff;
use crate::text::BOM;
use crate::text::lines::{count_lines, line_start};
use crate::types::failure::{Code, Failure, Result};
use reader::DiffReader;
pub use unified::parse_exact;

const MAX_LINES: usize = 2_000_000;

pub fn parse(diff: &str) -> Result<ParsedDiff> {
    read(diff, None)
}

/// As `parse`, but hunks without headers are for `path`.
pub fn parse_for(diff: &str, path: &str) -> Result<ParsedDiff> {
    read(diff, Some(path))
}

fn read(diff: &str, path: Option<&str>) -> Result<ParsedDiff> {
    let diff = diff.strip_prefix(BOM).unwrap_or(diff);
    // An indented closing quote in a program leaves a last line of spaces. One space alone is a context line.
    let last = line_start(diff, diff.len());
    let diff = if diff.len() > last + 1 && diff[last..].trim().is_empty() { &diff[..last] } else { diff };
    if count_lines(diff) > MAX_LINES {
        return Err(Failure::new(Code::TooLarge, format!("the diff has over {MAX_LINES} lines. Send it in parts.")));
    }
    if !diff.trim_end().contains('\n') && diff.contains("\\n") {
        return Err(Failure::arguments(
            "line 1 of the diff is all of it, with literal \\n for line breaks. Escape once only.",
        ));
    }
    // Whichever format shows first is the diff's: each can quote the other.
    let opens_unified = |line: &str| ["diff --git ", "--- ", "@@"].iter().any(|start| line.starts_with(start));
    let first =
        diff.lines().find(|line| begin_patch::is_marker(line) || opens_unified(line) || prose::opens_commit(line));
    let is_block = first.is_some_and(begin_patch::is_marker);

    let mut reader = DiffReader::new(diff);
    let mut files = if is_block { begin_patch::files(&mut reader)? } else { unified::files(&mut reader, path)? };
    if files.is_empty() {
        return Err(Failure::arguments(
            "from line 1 on, the diff changes no file. Start each file with `--- a/PATH` and `+++ b/PATH`, \
             unindented, then give `@@` hunks.",
        ));
    }
    files.iter_mut().for_each(bom::extract);
    Ok(ParsedDiff { files, notes: reader.into_notes(), removes_empty_folders: !is_block })
}
