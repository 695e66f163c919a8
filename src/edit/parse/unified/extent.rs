//! Where a unified hunk ends: by its counts if they are right, and otherwise by the look of its lines.

use super::recognize::{is_preface, opens_file};
use crate::edit::parse::hunk::{is_hunk_line, is_no_newline, kind_of};
use crate::edit::parse::prose::{Prose, SIGNATURE, opens_commit};
use crate::edit::parse::reader::LineCursor;
use crate::edit::patch::LineKind;

/// The line after the hunk, if `counts` lead to a place where a hunk can end.
pub fn by_counts(mut at: LineCursor<'_>, counts: (usize, usize), is_gits: bool) -> Option<LineCursor<'_>> {
    let (mut old, mut new) = counts;
    while old > 0 || new > 0 {
        let line = at.line()?;
        // Counts that are one too high would take in the next file's header. git's never are.
        if !is_gits && (old, new) == (1, 1) && is_surely_header(at) && at.next().next().starts_with("@@") {
            return None;
        }
        if !is_no_newline(line) {
            let kind = kind_of(line)?;
            old = old.checked_sub(usize::from(kind != LineKind::Added))?;
            new = new.checked_sub(usize::from(kind != LineKind::Removed))?;
        }
        at.advance();
    }
    if at.line().is_some_and(is_no_newline) {
        at.advance();
    }
    let next = after_blanks(at);
    let is_signed = is_signature(next) || (is_gits && next.line() == Some(SIGNATURE));
    (!next.line().is_some_and(is_hunk_line) || is_header(next) || is_signed).then_some(at)
}

pub fn by_line_prefixes(mut at: LineCursor<'_>) -> LineCursor<'_> {
    while at.line().is_some_and(is_hunk_line) && !is_header(at) && !is_signature(at) {
        at.advance();
    }
    at
}

pub fn after_blanks(mut at: LineCursor<'_>) -> LineCursor<'_> {
    while at.line() == Some("") {
        at.advance();
    }
    at
}

/// Whether a file's section can end here. Any other text may be a line of a hunk that lost its sign.
pub fn is_boundary(at: LineCursor, prose: &Prose) -> bool {
    at.line().is_none_or(|line| {
        line.is_empty()
            || ["@@", "diff --git ", "Only in "].iter().any(|start| line.starts_with(start))
            || line == SIGNATURE
            || opens_file(at)
            || is_preface(at)
            || opens_commit(line)
            || prose.closes(line)
            || (line.trim_end() == "```" && after_blanks(at.next()).line().is_none())
    })
}

/// A removed `-- x` and an added `++ y` look like a header, but a hunk follows a header.
fn is_header(at: LineCursor) -> bool {
    opens_file(at) && (at.next().next().starts_with("@@") || is_surely_header(at))
}

fn is_surely_header(at: LineCursor) -> bool {
    (at.starts_with("--- a/") || at.starts_with("--- /dev/null"))
        && (at.next().starts_with("+++ b/") || at.next().starts_with("+++ /dev/null"))
}

/// Only the version that follows tells it from a removed "- ".
fn is_signature(at: LineCursor) -> bool {
    at.line() == Some(SIGNATURE) && at.next().line().is_some_and(|line| line.starts_with(|c: char| c.is_ascii_digit()))
}
