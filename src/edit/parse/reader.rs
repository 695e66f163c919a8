//! A place in a diff's text, and the notes on the mistakes that were tolerated so far.

use crate::text::lines::{LineEnd, next_line, split_end};
use crate::types::failure::Failure;
use crate::types::reply::clipped;

const QUOTED_BYTES: usize = 80;
const LISTED_RANGES: usize = 8;

/// Cheap to copy, which is how the parsers look ahead.
#[derive(Clone, Copy)]
pub struct LineCursor<'a> {
    rest: &'a str,
    /// Of the current line, with its end.
    length: usize,
    pub number: usize,
}

impl<'a> LineCursor<'a> {
    fn at(rest: &'a str, number: usize) -> Self {
        Self { rest, length: next_line(rest, 0), number }
    }

    /// The current line without its end; None after the last.
    pub fn line(&self) -> Option<&'a str> {
        let line = &self.rest[..self.length];
        let text = if line.ends_with('\n') { split_end(line).0 } else { line.strip_suffix('\r').unwrap_or(line) };
        (self.length > 0).then_some(text)
    }

    /// None for a last line that has none. A CR alone there is a CRLF that lost its LF.
    pub fn end(&self) -> Option<LineEnd> {
        let line = &self.rest[..self.length];
        if line.ends_with('\r') { Some(LineEnd::Crlf) } else { split_end(line).1 }
    }

    pub fn starts_with(&self, start: &str) -> bool {
        self.rest.starts_with(start)
    }

    pub fn next(self) -> Self {
        Self::at(&self.rest[self.length..], self.number + 1)
    }

    pub fn advance(&mut self) {
        *self = self.next();
    }

    /// `problem` says what is wrong with the current line, and what to send.
    pub fn refuse(&self, problem: &str) -> Failure {
        Failure::arguments(match self.line() {
            Some(line) => format!("line {} of the diff, `{}`: {problem}", self.number, clipped(line, QUOTED_BYTES)),
            None => format!("line {} of the diff is its last: {problem}", self.number - 1),
        })
    }
}

pub struct DiffReader<'a> {
    pub at: LineCursor<'a>,
    /// Each kind of note, with the first and last line of each stretch that it is about.
    notes: Vec<(&'static str, Vec<(usize, usize)>)>,
}

impl<'a> DiffReader<'a> {
    pub fn new(diff: &'a str) -> Self {
        Self { at: LineCursor::at(diff, 1), notes: Vec::new() }
    }

    /// The note will read "`what` (line 3 of the diff)."
    pub fn note(&mut self, what: &'static str, line: usize) {
        let Some((_, ranges)) = self.notes.iter_mut().find(|(known, _)| *known == what) else {
            return self.notes.push((what, vec![(line, line)]));
        };
        match ranges.last_mut() {
            Some((_, last)) if *last + 1 == line => *last = line,
            _ => ranges.push((line, line)),
        }
    }

    pub fn into_notes(self) -> Vec<String> {
        let sentence = |(what, ranges): (&str, Vec<(usize, usize)>)| {
            let shown = ranges.iter().take(LISTED_RANGES);
            let shown: Vec<_> = shown.map(|&(a, b)| if a == b { a.to_string() } else { format!("{a}-{b}") }).collect();
            let plural = if matches!(ranges[..], [(first, last)] if first == last) { "" } else { "s" };
            let more = if ranges.len() > LISTED_RANGES { " and more" } else { "" };
            format!("{what} (line{plural} {}{more} of the diff).", shown.join(", "))
        };
        self.notes.into_iter().map(sentence).collect()
    }
}
