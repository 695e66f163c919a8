//! Finds added lines that hold characters which a reader does not see.

use std::ops::Range;

use super::passage::Passage;
use super::rules::{Hit, INVISIBLE_CHARACTER};
use crate::text::invisible_runs;

/// In prose one of these is a stray mark. Among the ASCII of a program it makes a name or a string another one.
const BLANKS: [char; 7] = ['\u{200b}', '\u{200c}', '\u{200d}', '\u{2060}', '\u{feff}', '\u{3164}', '\u{ffa0}'];
/// How many visible characters before them are quoted, to show the place.
const LEAD: usize = 20;

pub fn hits(passage: &Passage, is_code: bool) -> Vec<Hit<'_>> {
    let runs = invisible_runs(&passage.text);
    let mut hits = Vec::new();
    for line in passage.lines.iter().filter(|line| line.added) {
        let (text, offset) = (passage.line_text(line), line.range.start);
        let next = runs.get(runs.partition_point(|run| run.start < offset)).filter(|run| run.end <= line.range.end);
        let run = next.map(|run| run.start - offset..run.end - offset);
        let Some(run) = run.or_else(|| lone_blank(text, line.number).filter(|_| is_code)) else { continue };
        let first = text[run.clone()].chars().next().map_or(0, u32::from);
        let start = text[..run.start].char_indices().rev().take(LEAD).last().map_or(run.start, |(at, _)| at);
        let column = text[..run.start].chars().count() + 1;
        let detail = Some(format!("Invisible characters start with U+{first:04X} in column {column}."));
        hits.push(Hit { rule: &INVISIBLE_CHARACTER, number: line.number, line: text, range: start..run.end, detail });
    }
    hits
}

fn lone_blank(text: &str, number: usize) -> Option<Range<usize>> {
    if text.is_ascii() || !text.chars().all(|it| it.is_ascii() || BLANKS.contains(&it)) {
        return None;
    }
    let is_byte_order_mark = |at: usize, blank: &str| number == 1 && at == 0 && blank == "\u{feff}";
    let (at, blank) = text.match_indices(BLANKS).find(|(at, blank)| !is_byte_order_mark(*at, blank))?;
    Some(at..at + blank.len())
}
