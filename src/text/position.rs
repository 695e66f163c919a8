//! Where the next page of a file starts.

use std::fmt;
use std::str::FromStr;

use super::charset::{Charset, ENCODINGS};
use crate::types::failure::Failure;

/// Holds the charset and the line number too, so that going on costs the same anywhere in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub(super) charset: Charset,
    pub(super) offset: u64,
    /// Unknown when reading began near the end of a large file.
    pub(super) line: Option<u64>,
    pub(super) lines_left: Option<u64>,
    pub(super) inside_line: bool,
}

impl fmt::Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flags = self.charset.index() << 2 | usize::from(self.charset.has_bom) << 1 | usize::from(self.inside_line);
        write!(out, "{:x}.{:x}.{:x}.{flags:x}", self.offset, self.line.unwrap_or(0), self.lines_left.unwrap_or(0))
    }
}

impl FromStr for Position {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self, Failure> {
        parse(text).ok_or_else(unknown_cursor)
    }
}

fn parse(text: &str) -> Option<Position> {
    let fields: Option<Vec<u64>> = text.splitn(4, '.').map(|field| u64::from_str_radix(field, 16).ok()).collect();
    let [offset, line, lines_left, flags] = fields?[..] else { return None };
    let (encoding, _) = ENCODINGS.get(usize::try_from(flags >> 2).ok()?)?;
    Some(Position {
        charset: Charset { encoding, has_bom: flags & 2 != 0 },
        offset,
        line: (line > 0).then_some(line),
        lines_left: (lines_left > 0).then_some(lines_left),
        inside_line: flags & 1 != 0,
    })
}

pub(super) fn unknown_cursor() -> Failure {
    Failure::arguments("`cursor` is not one that `read` gave for this file. Copy it exactly, or use `line` instead.")
}
