//! Finds sequences of tokens, whatever the spaces, line ends and comments between them.
//!
//! A pattern is steps with spaces between them. A step is one of:
//!
//! - `a|b`: one of these tokens. `"a"` is a string with that content, and `a*` is a token that starts so.
//! - `NAME` or `TEXT`: any word, or any string.
//! - `(..)`: round brackets and all that they hold.
//! - `..`: a few tokens on the same line. `...` may cross lines.
//! - any of the first three with a `?` after it, which may be absent.

use std::ops::Range;

use super::dialect::{Dialects, leads_expression};
use super::passage::Passage;
use super::source::ChangedSource;
use super::token::Kind;
use crate::text::is_among;

/// The most tokens that a gap passes over, which keeps the time linear.
const GAP_TOKENS: usize = 24;

/// The languages, the pattern, and what else must hold. The first step lists plain tokens.
pub type Row = (Dialects, &'static str, fn(&Match) -> bool);

pub struct Match<'a> {
    pub source: &'a ChangedSource<'a>,
    pub passage: &'a Passage,
    pub tokens: Range<usize>,
}

/// Where the match of `pattern` at this token ends.
pub fn match_end(passage: &Passage, pattern: &str, at: usize) -> Option<usize> {
    if pattern.is_empty() {
        return Some(at);
    }
    let (step, rest) = pattern.split_once(' ').unwrap_or((pattern, ""));
    if matches!(step, ".." | "...") {
        let may_pass = |index: usize| passage.tokens.get(index).is_some_and(|it| step == "..." || !it.starts_line);
        let gap = (at..at + GAP_TOKENS).take_while(|&index| may_pass(index)).count();
        let mut ends = (at..=at + gap).filter(|&index| may_pass(index));
        return ends.find_map(|index| match_end(passage, rest, index));
    }
    let optional = step.strip_suffix('?').filter(|it| !it.is_empty());
    let next = match optional.unwrap_or(step) {
        "(..)" => passage.partner(at).filter(|_| passage.word(at) == "(").map(|closer| closer + 1),
        choices => choices.split('|').any(|choice| is_token(passage, choice, at)).then_some(at + 1),
    };
    let taken = next.and_then(|next| match_end(passage, rest, next));
    taken.or_else(|| optional.and_then(|_| match_end(passage, rest, at)))
}

fn is_token(passage: &Passage, choice: &str, at: usize) -> bool {
    let (text, wanted) = match choice {
        "NAME" => return passage.kind(at) == Some(Kind::Word),
        "TEXT" => return passage.kind(at) == Some(Kind::Text),
        _ if choice.starts_with('"') => (passage.content(at).unwrap_or_default(), choice.trim_matches('"')),
        _ => (passage.word(at), choice),
    };
    wanted.strip_suffix('*').filter(|it| !it.is_empty()).map_or(text == wanted, |start| text.starts_with(start))
}

/// For a row whose pattern says it all.
pub fn always(_: &Match) -> bool {
    true
}

impl Match<'_> {
    /// The token this many places before the first.
    pub fn before(&self, places: usize) -> &str {
        self.passage.word(self.tokens.start.wrapping_sub(places))
    }

    pub fn is_followed_by(&self, pattern: &str) -> bool {
        match_end(self.passage, pattern, self.tokens.end).is_some()
    }

    pub fn has(&self, words: &str) -> bool {
        self.tokens.clone().take(2 * GAP_TOKENS).any(|index| is_among(words, self.passage.word(index)))
    }

    /// Whether the first token belongs to something else, as in `a.b`, `a->b` and `a::b`.
    pub fn is_member(&self) -> bool {
        let is_spread = self.before(2) == ".";
        (self.before(1) == "." && !is_spread) || matches!((self.before(2), self.before(1)), ("-", ">") | (":", ":"))
    }

    /// Whether the first token follows a word that makes it a definition or part of a sentence.
    pub fn follows_word(&self) -> bool {
        let start = self.tokens.start;
        let touches_word = self.passage.kind(start.wrapping_sub(1)) == Some(Kind::Word);
        touches_word && !self.passage.tokens[start].starts_line && !leads_expression(self.before(1))
    }

    /// For a pattern that ends in `(`: whether it calls, with arguments, rather than defines.
    pub fn is_call(&self) -> bool {
        let after = self.passage.partner(self.tokens.end - 1).map_or(usize::MAX, |closer| closer + 1);
        let starts_member = matches!(self.before(1), "" | "{" | "}" | ";" | "," | "async");
        let has_body = self.passage.word(after) == "{" || (self.passage.word(after) == ":" && starts_member);
        !self.follows_word() && !has_body && !self.is_followed_by(")") && !self.is_followed_by("NAME ?? :")
    }

    /// Whether it calls the language's own function of that name.
    pub fn calls_built_in(&self) -> bool {
        let is_quoted = matches!(self.before(1), "`" | "#" | "@");
        self.is_call() && !self.is_member() && !is_quoted && !self.source.defines(self.passage.word(self.tokens.start))
    }

    /// For `name=value` in Python: whether it is an argument of a call, and no parameter's default or variable.
    pub fn is_argument(&self) -> bool {
        let passage = self.passage;
        match passage.tokens[self.tokens.start].parent() {
            Some(bracket) => passage.word(bracket) == "(" && passage.word(bracket.wrapping_sub(2)) != "def",
            // The call opened above the hunk.
            None => {
                let mut later = (self.tokens.end..passage.tokens.len()).take(4 * GAP_TOKENS);
                let closer = later.find(|&index| passage.word(index) == ")" && passage.partner(index).is_none());
                let is_listed = self.is_followed_by(",|)") || self.before(1) == ",";
                is_listed && closer.is_none_or(|closer| !matches!(passage.word(closer + 1), ":" | "-"))
            }
        }
    }
}
