//! The lines of one file that a search shows: hits and their context, each clipped.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::{AddAssign, ControlFlow, Range};

use memchr::{memchr, memchr_iter, memrchr};

use super::chunks::{Chunk, ChunkSink, is_utf8, lossy_utf8};
use super::pattern::Pattern;
use super::query::SearchQuery;
use super::skipped::Reason;
use crate::text::lines::fold;
use crate::types::limits::MIB;

pub const SHOWN_BYTES: usize = 500;
/// A match across lines needs the whole file in memory.
const MULTILINE_BYTES: usize = 64 * MIB;
/// At the cut ends of a giant line's part, `^`, `$` and `\b` would hold falsely, and a character may be split.
const EDGE_BYTES: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineRole {
    Before,
    Hit,
    After,
}

#[derive(Debug)]
pub struct ShownLine {
    pub number: u64,
    pub role: LineRole,
    pub text: String,
    pub clipped: bool,
}

/// A lower bound on how much of a page some lines take.
#[derive(Clone, Copy, Default)]
pub struct PageUsage {
    pub hits: usize,
    pub bytes: usize,
}

/// Collects lines until they overfill a page, which shows where the next page starts.
pub struct LineCollector<'a> {
    pattern: &'a Pattern,
    query: &'a SearchQuery,
    should_stop: &'a dyn Fn() -> bool,
    context: usize,
    /// Earlier lines were on earlier pages.
    from: u64,
    /// The number of the line that comes next.
    number: u64,
    before: VecDeque<ShownLine>,
    /// How many more lines of context the last hit is owed.
    after: usize,
    /// The start of a giant line that has not matched so far.
    giant_line_start: Option<(String, bool)>,
    /// Whether a file with no hit may be passed over without finding out if it is binary.
    pub skips_detection: bool,
    pub lines: Vec<ShownLine>,
    pub usage: PageUsage,
    /// Why a match may not have been seen.
    pub may_miss_match: Option<Reason>,
    /// The file so far, in a search across lines.
    gathered: String,
}

impl PageUsage {
    pub fn overfills(self, query: &SearchQuery) -> bool {
        self.hits > query.max || self.bytes > query.max_bytes
    }
}

impl AddAssign for PageUsage {
    fn add_assign(&mut self, more: Self) {
        self.hits += more.hits;
        self.bytes += more.bytes;
    }
}

impl<'a> LineCollector<'a> {
    pub fn new(pattern: &'a Pattern, query: &'a SearchQuery, from: u64, should_stop: &'a dyn Fn() -> bool) -> Self {
        let context = if query.files_only { 0 } else { query.context };
        let (before, lines, usage) = Default::default();
        Self {
            pattern,
            query,
            should_stop,
            context,
            from,
            number: 1,
            before,
            after: 0,
            giant_line_start: None,
            skips_detection: true,
            lines,
            usage,
            may_miss_match: None,
            gathered: String::new(),
        }
    }

    /// Whether the lines between passages can be left unread when one of them has a hit.
    pub fn takes_passages(&self) -> bool {
        self.context == 0
    }

    pub fn take_passage(&mut self, bytes: &[u8], first_line: u32) -> ControlFlow<()> {
        self.number = first_line.into();
        self.take_lines(&self.searchable(bytes), true);
        self.flow()
    }

    fn searchable<'b>(&self, bytes: &'b [u8]) -> Cow<'b, [u8]> {
        if self.pattern.is_ascii { Cow::Borrowed(bytes) } else { lossy_utf8(bytes) }
    }

    fn flow(&self) -> ControlFlow<()> {
        if self.is_full() || (self.should_stop)() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn is_full(&self) -> bool {
        // One line alone is made to fit, so it does not show where the page ends.
        self.usage.overfills(self.query) && self.lines.len() > 1 || self.query.files_only && self.usage.hits > 0
    }

    fn take_lines(&mut self, text: &[u8], ends_file: bool) {
        let mut gap = self.skip_earlier_pages(text);
        let mut at = gap;
        while at < text.len() && !self.is_full() {
            let Some(place) = self.pattern.candidate(&text[at..]).map(|place| at + place) else { break };
            let start = memrchr(b'\n', &text[at..place]).map_or(at, |newline| at + newline + 1);
            at = memchr(b'\n', &text[place..]).map_or(text.len(), |newline| place + newline + 1);
            let line = without_end(&text[start..at]);
            if let Some(found) = self.pattern.find(line, 0).filter(|_| start < at) {
                self.take_non_matching(&text[gap..start]);
                self.add_hit(window(line, found, false, false));
                gap = at;
            }
        }
        if !ends_file || self.after > 0 {
            self.take_non_matching(&text[gap..]);
        }
    }

    fn gather(&mut self, chunk: Chunk) -> ControlFlow<()> {
        match chunk {
            Chunk::Lines { bytes, ends_file } if self.gathered.len() + bytes.len() <= MULTILINE_BYTES => {
                self.gathered.push_str(&fold(&String::from_utf8_lossy(bytes)));
                if ends_file {
                    let text = std::mem::take(&mut self.gathered);
                    self.take_across_lines(text.as_bytes());
                } else if !(self.should_stop)() {
                    return ControlFlow::Continue(());
                }
            }
            _ => self.may_miss_match = Some(Reason::TooLargeForMultiline),
        }
        ControlFlow::Break(())
    }

    /// Every line that a match touches is a hit.
    fn take_across_lines(&mut self, text: &[u8]) {
        let next_line = |place: usize| memchr(b'\n', &text[place..]).map_or(text.len(), |newline| place + newline + 1);
        // The lines before `taken` are dealt with.
        let (mut taken, mut from) = (0, 0);
        while taken < text.len() && from <= text.len() && !self.is_full() && !(self.should_stop)() {
            let Some(found) = self.pattern.find(text, from) else { break };
            from = found.end + usize::from(found.is_empty());
            let before = &text[taken..found.start.max(taken)];
            let start = memrchr(b'\n', before).map_or(taken, |newline| taken + newline + 1);
            self.take_non_matching(&text[taken..start]);
            taken = start;
            while taken < from.min(text.len()) && !self.is_full() {
                let end = next_line(taken);
                let part = found.start.saturating_sub(taken)..found.end.min(end) - taken;
                self.add_hit(window(without_end(&text[taken..end]), part, false, false));
                taken = end;
            }
        }
        if self.after > 0 && !self.is_full() {
            self.take_non_matching(&text[taken..]);
        }
    }

    /// Skips the lines that are too early even to give this page context.
    fn skip_earlier_pages(&mut self, text: &[u8]) -> usize {
        let early = self.from.saturating_sub(self.context as u64).saturating_sub(self.number);
        let Some(last) = early.checked_sub(1) else { return 0 };
        let count = memchr_iter(b'\n', text).count() as u64;
        self.number += early.min(count);
        if count < early {
            return text.len();
        }
        memchr_iter(b'\n', text).nth(last as usize).map_or(0, |end| end + 1)
    }

    /// Takes lines that do not match: the first may follow a hit, and the last may lead to one.
    fn take_non_matching(&mut self, mut text: &[u8]) {
        let next_line = |text: &mut &[u8]| {
            let (line, rest) = text.split_at(memchr(b'\n', text).map_or(text.len(), |newline| newline + 1));
            *text = rest;
            window(without_end(line), 0..0, false, false)
        };
        while self.after > 0 && !text.is_empty() {
            self.add_context(next_line(&mut text));
        }
        let far = memchr_iter(b'\n', text).nth_back(self.context).map_or(0, |newline| newline + 1);
        self.number += memchr_iter(b'\n', &text[..far]).count() as u64;
        text = &text[far..];
        while !text.is_empty() {
            self.add_context(next_line(&mut text));
        }
    }

    fn take_part(&mut self, text: &[u8], starts_line: bool, ends_line: bool) {
        let line = if ends_line { without_end(text) } else { text };
        if starts_line {
            self.giant_line_start = Some(window(line, 0..0, false, true));
        }
        let Some(head) = self.giant_line_start.take() else { return };
        let start = if starts_line { 0 } else { EDGE_BYTES };
        let is_inner = |end: &usize| ends_line || end + EDGE_BYTES <= line.len();
        let earliest_end = self.pattern.candidate(line).and_then(|_| self.pattern.earliest_end(line, start));
        let end = earliest_end.filter(is_inner);
        if let Some(found) = end.and_then(|_| self.pattern.find(line, start)) {
            self.add_hit(window(line, found, !starts_line, !ends_line));
        } else if ends_line {
            self.may_miss_match = (!self.pattern.is_literal).then_some(Reason::GiantLine);
            self.add_context(head);
        } else {
            self.giant_line_start = Some(head);
        }
    }

    fn add_hit(&mut self, shown: (String, bool)) {
        while let Some(line) = self.before.pop_front() {
            self.keep(line);
        }
        let line = self.numbered(LineRole::Hit, shown);
        self.keep(line);
        self.after = self.context;
    }

    fn add_context(&mut self, shown: (String, bool)) {
        if self.after > 0 {
            self.after -= 1;
            let line = self.numbered(LineRole::After, shown);
            self.keep(line);
        } else {
            let line = self.numbered(LineRole::Before, shown);
            self.before.push_back(line);
            if self.before.len() > self.context {
                self.before.pop_front();
            }
        }
    }

    fn numbered(&mut self, role: LineRole, (text, clipped): (String, bool)) -> ShownLine {
        self.number += 1;
        ShownLine { number: self.number - 1, role, text, clipped }
    }

    fn keep(&mut self, line: ShownLine) {
        if line.number >= self.from {
            self.usage.hits += usize::from(line.role == LineRole::Hit);
            self.usage.bytes += if self.query.files_only { ".\n".len() } else { line.text.len() + "1:\n".len() };
            self.lines.push(line);
        }
    }
}

impl ChunkSink for LineCollector<'_> {
    fn rules_out(&mut self, raw: &[u8]) -> bool {
        // UTF-16 has a BOM, or else a NUL in each of its ASCII characters.
        let may_be_utf16 =
            raw.first().is_some_and(|&byte| byte >= 0xEF) || memchr(0, &raw[..raw.len().min(8192)]).is_some();
        self.skips_detection
            && !may_be_utf16
            && self.pattern.candidate(raw).is_none()
            && (self.pattern.is_ascii || is_utf8(raw))
    }

    fn take(&mut self, chunk: Chunk) -> ControlFlow<()> {
        if self.query.multiline {
            return self.gather(chunk);
        }
        match chunk {
            Chunk::Lines { bytes, ends_file: true } => {
                self.take_lines(&self.searchable(bytes), true);
                return ControlFlow::Break(());
            }
            Chunk::Lines { bytes, .. } => self.take_lines(&self.searchable(bytes), false),
            Chunk::Part { bytes, starts_line, ends_line } => {
                self.take_part(&self.searchable(bytes), starts_line, ends_line)
            }
        }
        self.flow()
    }
}

fn without_end(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").map_or(line, |line| line.strip_suffix(b"\r").unwrap_or(line))
}

/// As much of `line` around `found` as is shown, with `…` at each cut, and whether there is a cut.
fn window(line: &[u8], found: Range<usize>, cut_before: bool, cut_after: bool) -> (String, bool) {
    let margin = SHOWN_BYTES.saturating_sub(found.len()) / 2;
    let start = found.start.saturating_sub(margin).min(line.len().saturating_sub(SHOWN_BYTES));
    let end = line.len().min(start + SHOWN_BYTES);
    let (cut_before, cut_after) = (cut_before || start > 0, cut_after || end < line.len());
    let is_inside_character = |place: &usize| line.get(*place).is_some_and(|byte| byte & 0xC0 == 0x80);
    // Neither cut may split a character, which has at most three bytes after its first.
    let may_skip = if cut_before { 3 } else { 0 };
    let start = start + (start..end).take(may_skip).take_while(is_inside_character).count();
    let end = end - (start + 1..=end).rev().take(3).take_while(is_inside_character).count();
    let mark = |is_cut| if is_cut { "…" } else { "" };
    let text = [mark(cut_before), &String::from_utf8_lossy(&line[start..end]), mark(cut_after)].concat();
    (text, cut_before || cut_after)
}
