//! One page of a file's text.

use std::fmt::Write;
use std::io::{Read, Seek};
use std::ops::Range;

use encoding_rs::UTF_8;

use super::blocks::{BlockReader, LineLookup};
use super::charset::Charset;
use super::position::{Position, unknown_cursor};
use crate::types::cancel::Cancel;
use crate::types::failure::Result;
use crate::types::limits::MIB;
use crate::types::reply::{counted, prefix};

/// Room for the longest line number and a character, so that every page moves on.
const MIN_PAGE_BYTES: usize = 32;
/// A read from the end counts the lines before it only this far, unless it must print their numbers.
const COUNT_BYTES: u64 = 16 * MIB as u64;

#[derive(Clone, Copy, Debug)]
pub struct PageRequest {
    /// Counts from 1, or from the end if negative.
    pub line: i64,
    pub lines: Option<u64>,
    /// Puts its number and a tab before each line.
    pub numbers: bool,
    /// Takes the place of `line` and `lines`.
    pub resume: Option<Position>,
    pub max_bytes: usize,
    /// For logs: UTF-8, and never binary.
    pub assume_text: bool,
}

#[derive(Clone, Debug)]
pub struct TextPage {
    pub output: String,
    pub notes: Vec<String>,
    pub charset: Charset,
    /// The file's bytes that this page shows. A BOM belongs to the first page.
    pub bytes: Range<u64>,
    /// `None` on an empty page, and far into a file that was read from its end without `numbers`.
    pub first_line: Option<u64>,
    pub last_line: Option<u64>,
    /// Set only when `max_bytes` cut the page.
    pub next: Option<Position>,
}

/// Reads a page of a file that is `len` bytes long. Failures do not name the file.
pub fn read_page(
    reader: &mut (impl Read + Seek),
    len: u64,
    request: &PageRequest,
    cancel: &dyn Cancel,
) -> Result<TextPage> {
    let mut file = BlockReader::new(reader, len, cancel);
    let charset = match request.resume {
        Some(position) if position.offset >= len => return Err(unknown_cursor()),
        Some(position) => position.charset,
        None if request.assume_text => Charset::without_bom(UTF_8),
        None => file.charset()?,
    };
    if len <= charset.bom_len() as u64 {
        return Ok(empty_page(charset, 0..len, "The file is empty.".to_owned()));
    }
    let at = |offset, line| Position { charset, offset, line, lines_left: request.lines, inside_line: false };
    let line = request.line.unsigned_abs().max(1);
    let mut start = match request.resume {
        Some(position) => position,
        None if request.line < 0 => at(file.last_lines(charset, line)?, None),
        None => match file.line(charset, line)? {
            LineLookup::StartsAt(offset) => at(offset, Some(line)),
            LineLookup::PastEnd { lines } => {
                let lines = counted(lines as usize, "line");
                let note = format!("Line {line} is past the end: the file has {lines}. `line` -1 is the last.");
                return Ok(empty_page(charset, len..len, note));
            }
        },
    };
    if start.line.is_none() && (request.numbers || (request.resume.is_none() && start.offset <= COUNT_BYTES)) {
        start.line = Some(file.line_number(charset, start.offset)?);
    }
    // Text is at least half as long as its bytes, so a character that the window cuts lies beyond the page.
    let max_bytes = request.max_bytes.max(MIN_PAGE_BYTES);
    let window = (max_bytes as u64).saturating_mul(if charset.is_utf8() { 1 } else { 2 }).saturating_add(8);
    Ok(fill_page(file.bytes(start.offset, window)?, start, max_bytes, request.numbers))
}

fn empty_page(charset: Charset, bytes: Range<u64>, note: String) -> TextPage {
    TextPage { output: String::new(), notes: vec![note], charset, bytes, first_line: None, last_line: None, next: None }
}

fn fill_page(window: &[u8], start: Position, max_bytes: usize, numbers: bool) -> TextPage {
    let charset = start.charset;
    let wanted = match start.lines_left {
        Some(0) => &[],
        Some(lines) => charset.line_ends(window).nth(lines as usize - 1).map_or(window, |end| &window[..end]),
        None => window,
    };
    let (mut text, mut undecodable) = charset.decode_part(wanted);
    let numbering = Numbering { first: start.line.filter(|_| numbers), inside_line: start.inside_line };
    let fitting = numbering.fitting(&text, max_bytes);
    let mut shown = wanted;
    if fitting < text.len() {
        shown = &wanted[..charset.span(wanted, fitting).bytes];
        (text, undecodable) = charset.decode_part(shown);
    }

    let end = start.offset + shown.len() as u64;
    let ended = charset.count_line_ends(shown);
    let inside_line = !text.ends_with('\n');
    let first_line = start.line.filter(|_| !text.is_empty());
    let next = (shown.len() < wanted.len()).then(|| Position {
        charset,
        offset: end,
        line: start.line.map(|line| line.saturating_add(ended)),
        lines_left: start.lines_left.map(|lines| lines.saturating_sub(ended)),
        inside_line,
    });
    let mut notes = Vec::new();
    if next.is_some() && inside_line {
        notes.push("The page ends inside a long line.".to_owned());
    }
    notes.extend(charset.guess_note());
    if undecodable {
        notes.push(format!("Bytes that are not valid {} show as U+FFFD; a patch keeps them.", charset.name()));
    }
    TextPage {
        output: numbering.render(&text),
        notes,
        charset,
        bytes: if start.offset == charset.bom_len() as u64 { 0..end } else { start.offset..end },
        first_line,
        last_line: first_line.map(|line| line.saturating_add(ended - u64::from(!inside_line))),
        next,
    }
}

/// How the lines of a page are numbered, if they are. The rest of a cut line gets no number, so pages still join.
struct Numbering {
    first: Option<u64>,
    inside_line: bool,
}

impl Numbering {
    fn lines<'t>(&self, text: &'t str) -> impl Iterator<Item = (Option<u64>, &'t str)> {
        text.split_inclusive('\n').zip(0..).map(|(line, index)| {
            let first = self.first.filter(|_| index > 0 || !self.inside_line);
            (first.map(|first| first.saturating_add(index)), line)
        })
    }

    /// How much of `text` to show: whole lines, unless that would leave over half of the page empty.
    fn fitting(&self, text: &str, max_bytes: usize) -> usize {
        if self.first.is_none() && text.len() <= max_bytes {
            return text.len();
        }
        let (mut taken, mut room) = (0, max_bytes);
        for (number, line) in self.lines(text) {
            let label = number.map_or(0, |number| number.ilog10() as usize + 2);
            if label + line.len() > room {
                if room <= max_bytes / 2 {
                    return taken;
                }
                let part = prefix(line, room.saturating_sub(label));
                let splits_crlf = part.ends_with('\r') && &line[part.len()..] == "\n";
                return taken + part.len() - usize::from(splits_crlf);
            }
            taken += line.len();
            room -= label + line.len();
        }
        taken
    }

    fn render(&self, text: &str) -> String {
        if self.first.is_none() {
            return text.to_owned();
        }
        let mut output = String::with_capacity(text.len() + text.len() / 4);
        for (number, line) in self.lines(text) {
            if let Some(number) = number {
                let _ = write!(output, "{number}\t");
            }
            output.push_str(line);
        }
        output
    }
}
