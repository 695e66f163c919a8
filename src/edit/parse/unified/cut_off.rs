//! Tells a diff that was cut off from one that only has wrong counts and no final newline.

use crate::edit::parse::reader::{DiffReader, LineCursor};
use crate::edit::patch::{Hunk, LineKind};
use crate::types::failure::Result;

/// For a hunk that was just read from `opening` on, and does not have the `counts` that it states.
pub fn check(reader: &mut DiffReader, opening: LineCursor, hunk: &Hunk, counts: (usize, usize)) -> Result<()> {
    let (old, new) = (hunk.old().count(), hunk.new_lines().count());
    if reader.at.line().is_some() || old > counts.0 || new > counts.1 {
        return Ok(());
    }
    let mut last = opening;
    while last.next().line().is_some() {
        last.advance();
    }
    if last.end().is_some() || last.starts_with("\\") {
        return Ok(());
    }
    if new < counts.1 && stops_in_mid_phrase(hunk) {
        return Err(last.refuse(
            "the diff was cut off: this line is unfinished, and its hunk has fewer lines than it states. Send it \
             again whole, ending in a newline.",
        ));
    }
    let doubt =
        "The diff may have been cut off, so check the result: its last hunk is short and ends without a newline";
    reader.note(doubt, last.number);
    Ok(())
}

/// The last line is new, and leaves a bracket or a string open where the removed lines did not.
fn stops_in_mid_phrase(hunk: &Hunk) -> bool {
    let Some(last) = hunk.lines.last().filter(|line| line.kind == LineKind::Added) else { return false };
    let depth = |text: &str| text.matches(['(', '[']).count() as isize - text.matches([')', ']']).count() as isize;
    let quotes = |text: &str| text.matches('"').count() as isize;
    let gained = |measure: &dyn Fn(&str) -> isize| {
        let sum = |kind| {
            let lines = hunk.lines.iter().filter(|line| line.kind == kind);
            lines.map(|line| measure(&line.text)).sum::<isize>()
        };
        sum(LineKind::Added) - sum(LineKind::Removed)
    };
    (depth(&last.text) > 0 && gained(&depth) > 0) || (quotes(&last.text) % 2 != 0 && gained(&quotes) % 2 != 0)
}
