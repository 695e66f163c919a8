//! Recognises the lines that stand between hunks.

use crate::edit::parse::begin_patch;
use crate::edit::parse::git::SUBMODULE;
use crate::edit::parse::hunk::COMBINED_DIFF;
use crate::edit::parse::reader::LineCursor;

pub fn opens_file(at: LineCursor) -> bool {
    at.starts_with("--- ") && at.next().starts_with("+++ ")
}

/// What `diff -r` and Subversion put before a file's header. It says nothing that the header does not.
pub fn is_preface(at: LineCursor) -> bool {
    let is_rule = |at: LineCursor| at.starts_with("==========");
    let leads_on = |at: LineCursor| opens_file(at) || at.starts_with("diff -");
    (at.starts_with("diff -") && opens_file(at.next()))
        || (is_rule(at) && leads_on(at.next()))
        || (at.starts_with("Index: ") && (is_rule(at.next()) || leads_on(at.next())))
}

/// Why a diff that holds `line` is refused, if it is.
pub fn cannot_apply(line: &str) -> Option<&'static str> {
    let starts = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
    Some(if starts(&["Binary files ", "Files ", "Symbolic links "]) && line.ends_with(" differ") {
        "the diff does not hold this file's content. Make it with `git diff --binary`, or leave the file out."
    } else if starts(&["Submodule "]) && line.contains("..") {
        SUBMODULE
    } else if starts(&["diff --cc ", "diff --combined "]) {
        COMBINED_DIFF
    } else if starts(&["@@"]) {
        "this hunk has no file. Put `--- a/PATH` and `+++ b/PATH` right above it."
    } else if begin_patch::is_marker(line) {
        "one diff cannot mix unified headers with `***` markers. Use one format."
    } else if starts(&["rename from ", "rename to ", "new file mode ", "deleted file mode ", "old mode ", "new mode "])
    {
        "this must come right under a `diff --git a/PATH b/PATH` line."
    } else {
        return None;
    })
}
