//! Diffs out: one form for `git apply`, and one for reading.

mod git;
mod hunks;

pub use git::{Side, git_diff};

use super::quote::label;
use crate::types::path::RelPath;
use hunks::{LongLines, write_hunks};

/// A unified diff of decoded text, with very long lines clipped. Empty if neither the path nor the text differs.
pub fn readable_diff(from: Option<&RelPath>, to: Option<&RelPath>, old: &str, new: &str) -> String {
    if from == to && old == new {
        return String::new();
    }
    let mut out = format!("--- {}\n+++ {}\n", label("a", from), label("b", to));
    write_hunks(old, new, LongLines::Clip, &mut out);
    out
}
