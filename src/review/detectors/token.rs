//! One piece of source text.

use std::ops::Range;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Word,
    /// A string, a piece of one between its holes, a character or a regex.
    Text,
    /// Always one byte, so `==` is two tokens.
    Punctuation,
}

/// Offsets and indexes have 32 bits, since a huge line can be nearly all tokens.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub starts_line: bool,
    pub follows_comment: bool,
    start: u32,
    end: u32,
    parent: u32,
    partner: u32,
}

impl Token {
    pub fn new(kind: Kind, range: Range<usize>, parent: Option<u32>) -> Self {
        let (start, end, parent) = (range.start as u32, range.end as u32, parent.unwrap_or(NONE));
        Self { kind, starts_line: false, follows_comment: false, start, end, parent, partner: NONE }
    }

    pub fn pair(tokens: &mut [Self], opener: u32, closer: u32) {
        tokens[opener as usize].partner = closer;
        tokens[closer as usize].partner = opener;
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn text<'a>(&self, source: &'a str) -> &'a str {
        &source[self.range()]
    }

    /// The index of the open bracket around it.
    pub fn parent(&self) -> Option<usize> {
        (self.parent != NONE).then_some(self.parent as usize)
    }

    /// The index of the bracket that matches it.
    pub fn partner(&self) -> Option<usize> {
        (self.partner != NONE).then_some(self.partner as usize)
    }
}
