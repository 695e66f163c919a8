//! Gives new content the line ends of the text that it replaces.

use std::borrow::Cow;

use super::align::Aligner;
use super::compare::ChangedRange;
use super::lines::split_end;

/// The content as it should be stored, and the name of the style that it was given.
pub fn adapt<'c>(old: &str, content: &'c str) -> (Cow<'c, str>, &'static str) {
    let feeds = memchr::memchr_iter(b'\n', old.as_bytes()).count();
    let pairs = memchr::memmem::find_iter(old.as_bytes(), "\r\n").count();
    match (feeds - pairs, pairs) {
        (0, 0) if old.contains('\r') && !content.contains('\r') => (with_ends(content, "\r"), "CR"),
        (0, 0) => (content.into(), "own"),
        (_, 0) => (with_ends(content, "\n"), "LF"),
        (0, _) => (with_ends(content, "\r\n"), "CRLF"),
        (bare, _) => (with_mixed_ends(old, content, if pairs > bare { "\r\n" } else { "\n" }).into(), "mixed"),
    }
}

fn with_ends<'c>(content: &'c str, end: &str) -> Cow<'c, str> {
    if end == "\n" && !content.contains('\r') {
        return content.into();
    }
    let mut adapted = String::with_capacity(content.len());
    push_lines(&mut adapted, "", content, end);
    adapted.into()
}

fn with_mixed_ends(old: &str, content: &str, usual: &str) -> String {
    let mut adapted = String::with_capacity(content.len());
    let last = ChangedRange { old: old.len()..old.len(), new: content.len()..content.len() };
    let (mut old_at, mut new_at) = (0, 0);
    for change in Aligner::start().lines(old, content, without_end).into_iter().chain([last]) {
        push_lines(&mut adapted, &old[old_at..change.old.start], &content[new_at..change.new.start], usual);
        (old_at, new_at) = (change.old.end, change.new.end);
        push_lines(&mut adapted, &old[change.old], &content[change.new], usual);
    }
    adapted
}

/// Each line of `new` takes the end of the line at its place in `old`, or else `usual`.
fn push_lines(adapted: &mut String, old: &str, new: &str, usual: &str) {
    let mut old_ends =
        old.split_inclusive('\n').map(|line| &line[without_end(line).len()..]).filter(|end| !end.is_empty());
    for line in new.split_inclusive('\n') {
        adapted.push_str(without_end(line));
        if line.ends_with('\n') {
            adapted.push_str(old_ends.next().unwrap_or(usual));
        }
    }
}

fn without_end(line: &str) -> &str {
    split_end(line).0
}
