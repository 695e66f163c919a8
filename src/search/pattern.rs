//! A search's pattern, checked and compiled.

use std::fmt::Display;
use std::ops::Range;

use grep_matcher::{LineMatchKind, Matcher};
use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, HirKind, Look};

use super::SearchQuery;
use crate::failure::{Failure, Result};
use crate::limits::MIB;
use crate::reply::clipped;

const PATTERN_BYTES: usize = 16 * 1024;
const CONTEXT_LINES: usize = 1000;

#[derive(Clone)]
pub struct Pattern {
    matcher: RegexMatcher,
    pub syntax: Hir,
    /// It matches nothing but runs of ASCII, whatever stands beside them. Such a run has the same bytes in every
    /// encoding but UTF-16, so finding none in a file's bytes proves that its text has none.
    pub is_ascii: bool,
    pub is_literal: bool,
    /// `\A` and `\z` hold at the ends of each line, so lines must be tried one by one.
    is_anchored: bool,
}

impl Pattern {
    pub fn new(query: &SearchQuery) -> Result<Self> {
        check(query)?;
        let source = if query.regex { query.pattern.clone() } else { regex_syntax::escape(&query.pattern) };
        let mut parser = ParserBuilder::new();
        parser.utf8(false).multi_line(true).crlf(true).case_insensitive(query.ignore_case);
        let syntax = parser.build().parse(&source).map_err(bad_regex)?;
        let mut builder = RegexMatcherBuilder::new();
        builder.multi_line(true).crlf(true).case_insensitive(query.ignore_case).fixed_strings(!query.regex);
        builder.size_limit(32 * MIB).dfa_size_limit(32 * MIB);
        let matcher = builder.build(&query.pattern).map_err(|error| match error.kind() {
            ErrorKind::NotAllowed(_) => spans_lines(),
            _ => bad_regex(error),
        })?;
        let is_anchored = syntax.properties().look_set().contains_anchor_haystack();
        Ok(Self { matcher, is_ascii: is_ascii(&syntax), is_literal: !query.regex, is_anchored, syntax })
    }

    /// A place in, or at the end of, the first of `lines` that may match.
    pub fn candidate(&self, lines: &[u8]) -> Option<usize> {
        if self.is_anchored {
            return Some(0);
        }
        match self.matcher.find_candidate_line(lines).ok()?? {
            LineMatchKind::Confirmed(place) | LineMatchKind::Candidate(place) => Some(place),
        }
    }

    /// The first match at or after `start` in one line, which comes without its line end.
    pub fn find(&self, line: &[u8], start: usize) -> Option<Range<usize>> {
        self.matcher.find_at(line, start).ok()?.map(|found| found.start()..found.end())
    }

    /// Where a match is first certain, however far it could run on.
    pub fn earliest_end(&self, line: &[u8], start: usize) -> Option<usize> {
        self.matcher.shortest_match_at(line, start).ok()?
    }
}

/// Advice for a search that found nothing and may have been meant another way.
pub fn hint(query: &SearchQuery) -> Option<String> {
    const SIGNS: [&str; 14] =
        ["|", ".*", ".+", "\\b", "\\s", "\\w", "\\d", "\\.", "\\(", "\\[", "(?", "]+", "]*", "-z]"];
    let pattern = query.pattern.as_str();
    let hint = if query.regex {
        pattern.contains("\\|").then_some("In this regex syntax `\\|` is a literal bar; write `a|b` for either.")
    } else {
        let is_regex = pattern.starts_with('^') || pattern.ends_with('$') || SIGNS.iter().any(|s| pattern.contains(s));
        is_regex.then_some("The pattern was taken literally; if it is a regular expression, set \"regex\" to true.")
    };
    hint.map(str::to_owned)
}

fn check(query: &SearchQuery) -> Result<()> {
    let message = if query.pattern.is_empty() {
        "`pattern` is empty. Give the text to find, or use `list` with a `glob` to find files by name.".to_owned()
    } else if query.pattern.len() > PATTERN_BYTES {
        format!("`pattern` may hold {PATTERN_BYTES} bytes. Search for a distinctive part of it.")
    } else if !query.regex && query.pattern.contains(['\n', '\r']) {
        return Err(spans_lines());
    } else if query.max == 0 {
        "`max` must be at least 1.".to_owned()
    } else if query.context > CONTEXT_LINES {
        format!("`context` may be at most {CONTEXT_LINES}. Use `read` to see more of a file.")
    } else {
        return Ok(());
    };
    Err(Failure::arguments(message))
}

fn spans_lines() -> Failure {
    Failure::arguments(
        "`pattern` holds a line break, but a match lies within one line. Search for a single line of it, \
         with `context` to see the lines around.",
    )
}

fn bad_regex(error: impl Display) -> Failure {
    // The parser's message repeats the pattern, and ends with the cause.
    let message = error.to_string();
    let cause = if message.len() > 500 { message.lines().last().unwrap_or_default() } else { &message };
    let advice = "Escape special characters with a backslash, or set \"regex\" to false to find the text as it is.";
    Failure::arguments(format!("`pattern` is not a regex in Rust's syntax: {}\n{advice}", clipped(cause, 500)))
}

fn is_ascii(syntax: &Hir) -> bool {
    match syntax.kind() {
        HirKind::Empty => true,
        HirKind::Literal(literal) => literal.0.is_ascii(),
        HirKind::Class(class) => match class {
            regex_syntax::hir::Class::Unicode(class) => class.is_ascii(),
            regex_syntax::hir::Class::Bytes(class) => class.is_ascii(),
        },
        // A word boundary depends on its neighbour, whose last byte may look like a letter in Shift-JIS.
        HirKind::Look(look) => matches!(look, Look::StartLF | Look::EndLF | Look::StartCRLF | Look::EndCRLF),
        kind => kind.subs().iter().all(is_ascii),
    }
}
