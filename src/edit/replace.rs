//! The exact-once matcher.

use std::ops::Range;

use memchr::{memchr_iter, memmem, memrchr};

use super::near;
use super::wording::{LISTED_PLACES, MUST_MATCH_ONCE, listed};
use crate::text::compare::{changes, narrowed};
use crate::text::lines::{LineEnd, Unfold, count_ends, fold, next_line, overlapping};
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::{EDIT_FILE_BYTES, MIB};
use crate::types::reply::counted;
use crate::types::splice::Splice;

pub const MAX_COUNT: usize = 1_000_000;

/// The splices that put `new` in place of `old`, which must occur exactly `count` times.
///
/// LF and CRLF match each other, and new lines take the line end of the text that they replace.
pub fn replace(text: &str, old: &str, new: &str, count: usize) -> Result<Vec<Splice>> {
    if old.is_empty() {
        return Err(Failure::arguments("`old` is empty. Give the text to replace."));
    }
    if !(1..=MAX_COUNT).contains(&count) {
        return Err(Failure::arguments(format!("`count` must be from 1 to {MAX_COUNT}.")));
    }
    let mut ends = LineEndChooser::new(text, if new.contains("\r\n") { LineEnd::Crlf } else { LineEnd::Lf });
    let (old, new) = (fold(old), fold(new));
    let places = find_exactly(&fold(text), &old, &new, count)?;
    if new.len().saturating_sub(old.len()).saturating_mul(count) as u64 > EDIT_FILE_BYTES {
        return Err(too_large());
    }

    let changes = changes(&old, &new);
    let mut unfold = Unfold::new(text);
    let mut splices = Vec::new();
    for place in places {
        for change in &changes {
            let range = unfold.offset(place + change.old.start)..unfold.offset(place + change.old.end);
            let lines = if range.is_empty() && change.old.start > 0 {
                // Lines put in after a matched line end as it does.
                new[change.new.clone()].replace('\n', LineEnd::at(text, range.start - 1).as_str())
            } else {
                ends.give(&new[change.new.clone()], range.clone())
            };
            splices.extend(narrowed(text, range, &lines));
        }
    }
    Ok(splices)
}

pub fn too_large() -> Failure {
    let limit = EDIT_FILE_BYTES / MIB as u64;
    Failure::new(Code::TooLarge, format!("this edit would make the file larger than {limit} MiB. Use a shorter `new`."))
}

fn find_exactly(text: &str, old: &str, new: &str, count: usize) -> Result<Vec<usize>> {
    let finder = memmem::Finder::new(old);
    let mut places = Vec::new();
    let mut found = 0;
    for place in finder.find_iter(text.as_bytes()) {
        // An occurrence that the iterator skips starts inside one that it gives, so this stays linear.
        let inside = &text.as_bytes()[place + 1..text.len().min(place + 2 * old.len() - 1)];
        if finder.find(inside).is_some() {
            let advice = "Add neighbouring text to `old` and `new` until it fits one place only.";
            return Err(miscount(Code::Ambiguous, text, old, "in places that overlap", advice));
        }
        found += 1;
        if found <= count {
            places.push(place);
        } else if found > MAX_COUNT {
            let advice = "Add neighbouring lines to `old` and `new` to single one out.";
            return Err(miscount(Code::Ambiguous, text, old, &format!("over {MAX_COUNT} times"), advice));
        }
    }
    let mut times = counted(found, "time");
    if count != 1 {
        times += &format!(" and `count` is {count}");
    }
    match found {
        0 => Err(near::miss(text, old, new, "`old`")),
        _ if found > count => {
            let advice = format!(
                "Add neighbouring lines to `old` and `new` to single one out, or set `count` to {found} to replace all."
            );
            Err(miscount(Code::Ambiguous, text, old, &times, &advice))
        }
        _ if found < count => {
            let advice = format!("Set `count` to {found}, or search for the others: they differ from `old`.");
            let nearest = count_ends(&text[..places[0]]) + 1;
            Err(miscount(Code::NoMatch, text, old, &times, &advice).data("nearest_line", nearest))
        }
        _ => Ok(places),
    }
}

fn miscount(code: Code, text: &str, old: &str, how: &str, advice: &str) -> Failure {
    let (mut line, mut counted_to) = (1, 0);
    let mut lines = Vec::new();
    for place in overlapping(text, old).take(LISTED_PLACES + 1) {
        line += count_ends(&text[counted_to..place]);
        counted_to = place;
        lines.push(line);
    }
    let first = if lines.len() > LISTED_PLACES { "first " } else { "" };
    lines.truncate(LISTED_PLACES);
    Failure::new(code, format!("{MUST_MATCH_ONCE}, but `old` occurs {how}, {first}at {}. {advice}", listed(&lines)))
        .data("lines", lines)
}

/// Chooses line ends for new text, at rising places in a file.
pub struct LineEndChooser<'a> {
    text: &'a str,
    /// For a last line that has no end of its own.
    last: LineEnd,
    /// Remembered, or many matches on one long line would each look for it.
    next_line: usize,
}

impl<'a> LineEndChooser<'a> {
    pub fn new(text: &'a str, default: LineEnd) -> Self {
        Self { text, last: memrchr(b'\n', text.as_bytes()).map_or(default, |at| LineEnd::at(text, at)), next_line: 0 }
    }

    /// Each line of `new` takes the end of the line in `range` that it stands for.
    pub fn give(&mut self, new: &str, range: Range<usize>) -> String {
        let replaced = &self.text[range.clone()];
        let mut ends = memchr_iter(b'\n', replaced.as_bytes()).map(|at| LineEnd::at(replaced, at));
        let mut end = self.of_line(range.start);
        let mut lines = String::with_capacity(new.len());
        for line in new.split_inclusive('\n') {
            end = ends.next().unwrap_or(end);
            lines.extend(line.strip_suffix('\n').map_or([line, ""], |text| [text, end.as_str()]));
        }
        lines
    }

    fn of_line(&mut self, offset: usize) -> LineEnd {
        if self.next_line <= offset {
            self.next_line = next_line(self.text, offset);
        }
        if self.text[..self.next_line].ends_with('\n') { LineEnd::at(self.text, self.next_line - 1) } else { self.last }
    }
}
