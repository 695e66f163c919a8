//! Where a definition starts and ends, with the comments and decorators that belong to it.

use std::collections::HashMap;
use std::ops::Range;

use super::definition::{Symbol, SymbolKind, one_line};
use super::language::Language;
use crate::types::reply::clipped;

const NAME_BYTES: usize = 200;

pub struct SourceLines<'a> {
    pub text: &'a str,
    starts: Vec<usize>,
    line_comment: &'static str,
    /// For each comment or decorator that has its lines to itself: its first line, by its last.
    preambles: HashMap<usize, usize>,
}

impl<'a> SourceLines<'a> {
    pub fn new(language: Language, text: &'a str) -> Self {
        let starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1));
        let line_comment = if language == Language::Python { "#" } else { "//" };
        Self { text, starts: starts.collect(), line_comment, preambles: HashMap::new() }
    }

    /// Counts from 1.
    pub fn line_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset)
    }

    pub fn slice(&self, range: Range<usize>) -> &'a str {
        self.text.get(range).unwrap_or_default()
    }

    /// With its line end.
    pub fn line(&self, line: usize) -> &'a str {
        self.slice(self.start_of(line)..self.start_of(line + 1))
    }

    pub fn starts_line(&self, offset: usize) -> bool {
        self.before(offset).bytes().rev().all(|byte| byte.is_ascii_whitespace())
    }

    /// The part of its line before `offset`.
    pub fn before(&self, offset: usize) -> &'a str {
        self.slice(self.start_of(self.line_at(offset))..offset)
    }

    pub fn add_preamble(&mut self, range: Range<usize>) {
        let end = self.trimmed_end(&range);
        if self.starts_line(range.start) && self.has_no_code(self.rest_of_line(end)) {
            self.preambles.entry(self.line_at(end)).or_insert(self.starts.partition_point(|&it| it <= range.start));
        }
    }

    /// A definition at the top level.
    pub fn symbol(&self, name: &str, name_at: usize, kind: SymbolKind, head: &str, range: Range<usize>) -> Symbol {
        let (mut start, mut end) = (range.start, self.trimmed_end(&range));
        let (mut first_line, last_line) = (self.line_at(start), self.line_at(end));
        if self.starts_line(start) {
            // In Python, a comment that is indented further ends the block above.
            let indent = self.indent(first_line);
            let is_its_own = |above: &&usize| self.line_comment != "#" || self.indent(**above) <= indent;
            while let Some(&above) = self.preambles.get(&(first_line - 1)).filter(is_its_own) {
                first_line = above;
            }
            start = self.start_of(first_line);
        }
        if self.has_no_code(self.rest_of_line(end).trim_start_matches([';', ','])) {
            end = self.start_of(last_line + 1);
        }
        Symbol {
            name: clipped(name, NAME_BYTES),
            scope: String::new(),
            kind,
            depth: 0,
            is_local: false,
            signature: one_line(head),
            line: self.line_at(name_at),
            first_line,
            last_line,
            bytes: start..end,
        }
    }

    fn has_no_code(&self, rest_of_line: &str) -> bool {
        let mut rest = rest_of_line.trim_start();
        while let Some(comment) = rest.strip_prefix("/*") {
            rest = comment.split_once("*/").map_or("", |(_, after)| after.trim_start());
        }
        rest.is_empty() || rest.starts_with(self.line_comment)
    }

    fn indent(&self, line: usize) -> usize {
        self.line(line).bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
    }

    fn start_of(&self, line: usize) -> usize {
        self.starts.get(line.saturating_sub(1)).copied().unwrap_or(self.text.len())
    }

    fn rest_of_line(&self, offset: usize) -> &'a str {
        self.slice(offset..self.start_of(self.line_at(offset) + 1))
    }

    fn trimmed_end(&self, range: &Range<usize>) -> usize {
        range.start + self.slice(range.clone()).trim_end().len()
    }
}
