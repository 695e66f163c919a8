//! A file as numbered lines, and the searches that placing a hunk needs.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use memchr::{memchr_iter, memmem};

use crate::edit::wording::LISTED_PLACES;
use crate::text::lines::{LineEnd, fold, overlapping, split_end};
use crate::types::failure::{Code, Failure, Result};

/// Each hunk that is not at its stated line is looked for in the rest of the file, so their sum needs a bound.
const SEARCH_BYTES: u64 = 4 << 30;
/// What looking at one line costs beyond its length, as bytes searched.
const LINE_COST: usize = 256;
const SHORT_LINE_BYTES: usize = 4096;

/// Lines count from 0 here.
pub struct NumberedFile<'a> {
    pub text: &'a str,
    /// Where each line starts, then where the text ends.
    starts: Vec<u32>,
    searchable: OnceCell<Searchable>,
    searched: Cell<u64>,
    /// In a data file, git gives every hunk the same far-off anchor.
    last_anchor: Cell<usize>,
}

/// The text with a plain LF before and after every line, so that a search for whole lines is one for a string.
struct Searchable {
    text: String,
    /// The LF before each line, then the last one.
    breaks: Vec<u32>,
}

/// How much of a line, white space aside, an anchor gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AnchorMatch {
    Whole,
    Start,
    Part,
}

impl<'a> NumberedFile<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        if u32::try_from(text.len() + 2).is_err() {
            return Err(Failure::new(Code::TooLarge, "the file is too large to edit."));
        }
        let mut starts = vec![0];
        starts.extend(memchr_iter(b'\n', text.as_bytes()).map(|end| end as u32 + 1));
        if !text.is_empty() && !text.ends_with('\n') {
            starts.push(text.len() as u32);
        }
        Ok(Self { text, starts, searchable: OnceCell::new(), searched: Cell::new(0), last_anchor: Cell::new(0) })
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn lacks_final_newline(&self) -> bool {
        !self.text.is_empty() && !self.text.ends_with('\n')
    }

    pub fn bytes(&self, lines: Range<usize>) -> Range<usize> {
        self.starts[lines.start] as usize..self.starts[lines.end] as usize
    }

    pub fn line(&self, line: usize) -> (&'a str, Option<LineEnd>) {
        split_end(&self.text[self.bytes(line..line + 1)])
    }

    /// None for a last line without one, and past the last line.
    pub fn end(&self, line: usize) -> Option<LineEnd> {
        if line < self.len() { self.line(line).1 } else { None }
    }

    /// Every line, each with an LF.
    pub fn folded(&self) -> &str {
        &self.searchable().text[1..]
    }

    /// The first places, from line `from` on, where `lines` stand. Each of those ends in an LF.
    pub fn find(&self, lines: &str, from: usize) -> Result<Vec<usize>> {
        let Searchable { text, breaks } = self.searchable();
        let Some(from) = breaks.get(from).map(|&at| at as usize) else { return Ok(Vec::new()) };
        self.charge(text.len() - from)?;
        let needle = format!("\n{lines}");
        let places = overlapping(&text[from..], &needle).take(LISTED_PLACES);
        Ok(places.map(|at| breaks.partition_point(|&other| (other as usize) < from + at)).collect())
    }

    /// The first of `lines` that `anchor` fits.
    pub fn find_anchor(&self, anchor: &str, fit: AnchorMatch, lines: Range<usize>) -> Result<Option<usize>> {
        let finder = memmem::Finder::new(anchor);
        let mut rest = self.bytes(lines.start.min(lines.end)..lines.end);
        while let Some(at) = finder.find(&self.text.as_bytes()[rest.clone()]) {
            let line = self.starts.partition_point(|&start| start as usize <= rest.start + at) - 1;
            let next = self.bytes(line..line + 1).end;
            self.charge(next - rest.start + LINE_COST)?;
            if self.fits(line, anchor, fit) {
                return Ok(Some(line));
            }
            rest.start = next;
        }
        self.charge(rest.len())?;
        Ok(None)
    }

    /// Whether one of the first `lines` starts with `anchor`. It looks upwards, since git names the nearest.
    pub fn has_anchor_above(&self, anchor: &str, lines: usize) -> Result<bool> {
        let last = self.last_anchor.get();
        if last < lines
            && self.bytes(last..last + 1).len() < SHORT_LINE_BYTES
            && self.fits(last, anchor, AnchorMatch::Start)
        {
            return Ok(true);
        }
        let finder = memmem::FinderRev::new(anchor);
        let mut end = self.bytes(0..lines).end;
        while let Some(at) = finder.rfind(&self.text.as_bytes()[..end]) {
            let line = self.starts.partition_point(|&start| start as usize <= at) - 1;
            let start = self.bytes(line..line).start;
            self.charge(end - start + LINE_COST)?;
            if self.fits(line, anchor, AnchorMatch::Start) {
                self.last_anchor.set(line);
                return Ok(true);
            }
            end = start;
        }
        self.charge(end)?;
        Ok(false)
    }

    fn fits(&self, line: usize, anchor: &str, fit: AnchorMatch) -> bool {
        let text = self.line(line).0.trim();
        match fit {
            AnchorMatch::Whole => text == anchor,
            AnchorMatch::Start => text.starts_with(anchor),
            AnchorMatch::Part => text.contains(anchor),
        }
    }

    fn charge(&self, bytes: usize) -> Result<()> {
        self.searched.set(self.searched.get() + bytes as u64);
        if self.searched.get() > SEARCH_BYTES {
            let message = "too many hunks have to be searched for in a file this large. \
                           Give each its right line number, or send fewer at a time.";
            return Err(Failure::new(Code::TooLarge, message));
        }
        Ok(())
    }

    fn searchable(&self) -> &Searchable {
        self.searchable.get_or_init(|| {
            let text = ["\n", &fold(self.text), if self.lacks_final_newline() { "\n" } else { "" }].concat();
            let breaks = memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32).collect();
            Searchable { text, breaks }
        })
    }
}
