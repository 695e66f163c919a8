//! Consecutive lines of the new file, with their tokens: the whole file when it is known, or else one hunk.

use std::ops::Range;

use super::dialect::Dialect;
use super::hunk_start::hunk_tokens;
use super::lexer::tokens;
use super::token::{Kind, Token};
use crate::review::file::ReviewedFile;

pub struct PassageLine {
    pub number: usize,
    pub added: bool,
    pub range: Range<usize>,
}

#[derive(Default)]
pub struct Passage {
    pub text: String,
    pub lines: Vec<PassageLine>,
    /// None in a language that has no dialect.
    pub tokens: Vec<Token>,
}

impl Passage {
    pub fn all(file: &ReviewedFile, dialect: Option<&Dialect>) -> Vec<Self> {
        let shown = || file.hunks.iter().map(|hunk| hunk.iter().map(|it| (it.number, it.text.as_str(), it.added)));
        let Some(whole) = &file.whole else { return shown().map(|hunk| Self::new(hunk, dialect)).collect() };
        let mut lines: Vec<_> = whole.lines().zip(1..).map(|(text, number)| (number, text, false)).collect();
        // The diff's own text wins, since quotes are checked against it.
        for line in shown().flatten() {
            match lines.get_mut(line.0.wrapping_sub(1)) {
                Some(place) => *place = line,
                None => lines.push(line),
            }
        }
        vec![Self::new(lines.into_iter(), dialect)]
    }

    fn new<'a>(lines: impl Iterator<Item = (usize, &'a str, bool)>, dialect: Option<&Dialect>) -> Self {
        let mut passage = Self::default();
        for (number, text, added) in lines {
            let start = passage.text.len();
            passage.text.extend([text, "\n"]);
            passage.lines.push(PassageLine { number, added, range: start..start + text.len() });
        }
        passage.tokens = match dialect {
            Some(dialect) if passage.starts_file() => tokens(&passage.text, dialect, None),
            Some(dialect) => hunk_tokens(&passage.text, dialect),
            None => Vec::new(),
        };
        passage
    }

    pub fn starts_file(&self) -> bool {
        self.lines.first().is_some_and(|line| line.number == 1)
    }

    pub fn line_text(&self, line: &PassageLine) -> &str {
        &self.text[line.range.clone()]
    }

    /// The index of the line that holds this offset.
    pub fn line_index(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.range.end < offset)
    }

    pub fn line_of(&self, token: usize) -> &PassageLine {
        &self.lines[self.line_index(self.tokens[token].range().start)]
    }

    /// A token's text, with any quotes. Empty where there is no token.
    pub fn word(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| token.text(&self.text))
    }

    pub fn kind(&self, index: usize) -> Option<Kind> {
        self.tokens.get(index).map(|token| token.kind)
    }

    /// A string token's text, without its quotes.
    pub fn content(&self, index: usize) -> Option<&str> {
        (self.kind(index)? == Kind::Text).then(|| {
            let literal = self.word(index);
            let literal = literal.strip_prefix(['"', '\'', '`']).unwrap_or(literal);
            literal.strip_suffix(['"', '\'', '`']).unwrap_or(literal)
        })
    }

    pub fn partner(&self, index: usize) -> Option<usize> {
        self.tokens.get(index)?.partner()
    }

    /// The string that holds this offset.
    pub fn string_at(&self, offset: usize) -> Option<&Token> {
        let token = self.tokens.get(self.tokens.partition_point(|token| token.range().end <= offset))?;
        (token.kind == Kind::Text && token.range().start <= offset).then_some(token)
    }
}
