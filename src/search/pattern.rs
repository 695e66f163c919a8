//! A search's pattern, checked and compiled.

use std::fmt::Display;
use std::ops::Range;

use grep_matcher::{LineMatchKind, Matcher};
use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::Hir;

use super::index::GramQuery;
use super::prefilter::RunPrefilter;
use super::query::SearchQuery;
use super::syntax::{has_large_class, is_ascii, loosened, without_line_breaks};
use crate::text::lines::fold;
use crate::types::failure::{Failure, Result};
use crate::types::limits::MIB;
use crate::types::reply::clipped;

const PATTERN_BYTES: usize = 16 * 1024;
const REGEX_BYTES: usize = 32 * MIB;
/// For each thread's lazily built automaton.
const CACHE_BYTES: usize = 8 * MIB;
const CONTEXT_LINES: usize = 1000;

#[derive(Clone)]
pub struct Pattern {
    /// Finds lines that may match, among many.
    finder: RegexMatcher,
    /// The exact pattern, if `finder` has a looser one.
    exact: Option<Regex>,
    prefilter: Option<RunPrefilter>,
    /// `None` if it has no literal text to look up.
    pub gram_query: Option<GramQuery>,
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
        let source = if query.regex { query.pattern.clone() } else { regex_syntax::escape(&fold(&query.pattern)) };
        let mut parser = ParserBuilder::new();
        parser.utf8(false).multi_line(true).crlf(true).case_insensitive(query.ignore_case);
        let syntax = parser.build().parse(&source).map_err(bad_regex)?;
        if query.multiline {
            return Self::across_lines(&source, &syntax, query);
        }
        let mut builder = RegexMatcherBuilder::new();
        builder.multi_line(true).crlf(true).size_limit(REGEX_BYTES).dfa_size_limit(CACHE_BYTES);
        let finder = if query.regex {
            builder.build(&loosened(&syntax).to_string())
        } else {
            builder.case_insensitive(query.ignore_case).fixed_strings(true).build(&query.pattern)
        };
        let finder = finder.map_err(|error| match error.kind() {
            ErrorKind::NotAllowed(_) => spans_lines(),
            _ => bad_regex(error),
        })?;
        let mut exact = RegexBuilder::new(&source);
        exact.multi_line(true).crlf(true).case_insensitive(query.ignore_case).size_limit(REGEX_BYTES);
        let exact = has_large_class(&syntax).then(|| exact.build()).transpose().map_err(bad_regex)?;
        let gram_query = GramQuery::of(&syntax);
        let can_match = |byte| finder.non_matching_bytes().is_none_or(|others| !others.contains(byte));
        let length = syntax.properties().minimum_len().filter(|_| gram_query.is_none());
        let prefilter = length.and_then(|length| RunPrefilter::new(can_match, length));
        let is_anchored = syntax.properties().look_set().contains_anchor_haystack();
        Ok(Self {
            finder,
            exact,
            is_ascii: is_ascii(&syntax),
            is_literal: !query.regex,
            is_anchored,
            prefilter,
            gram_query,
        })
    }

    /// It is for `find` alone, in a whole file whose line ends are all LF.
    fn across_lines(source: &str, syntax: &Hir, query: &SearchQuery) -> Result<Self> {
        let mut builder = RegexMatcherBuilder::new();
        builder.multi_line(true).case_insensitive(query.ignore_case);
        builder.size_limit(REGEX_BYTES).dfa_size_limit(CACHE_BYTES);
        Ok(Self {
            finder: builder.build(source).map_err(bad_regex)?,
            exact: None,
            prefilter: None,
            gram_query: GramQuery::of(&without_line_breaks(syntax)).map(GramQuery::for_one_run),
            is_ascii: false,
            is_literal: !query.regex,
            is_anchored: true,
        })
    }

    /// Whether looking for it costs little beside reading, so that a file with a hit may be looked through twice.
    pub fn is_worth_a_glance(&self) -> bool {
        self.gram_query.is_some() && !self.is_anchored
    }

    /// A place in, or at the end of, the first of `lines` that may match.
    pub fn candidate(&self, lines: &[u8]) -> Option<usize> {
        if self.is_anchored {
            return Some(0);
        }
        let Some(prefilter) = &self.prefilter else { return self.ask_finder(lines) };
        let mut from = 0;
        loop {
            let stretch = prefilter.stretch(lines, from)?;
            from = stretch.end;
            if let Some(place) = self.ask_finder(&lines[stretch.clone()]) {
                return Some(stretch.start + place);
            }
        }
    }

    fn ask_finder(&self, lines: &[u8]) -> Option<usize> {
        match self.finder.find_candidate_line(lines).ok()?? {
            LineMatchKind::Confirmed(place) | LineMatchKind::Candidate(place) => Some(place),
        }
    }

    /// The first match at or after `start` in one line, which comes without its line end.
    pub fn find(&self, line: &[u8], start: usize) -> Option<Range<usize>> {
        match &self.exact {
            Some(exact) => exact.find_at(line, start).map(|found| found.range()),
            None => self.finder.find_at(line, start).ok()?.map(|found| found.start()..found.end()),
        }
    }

    /// Where a match is first certain, however far it could run on.
    pub fn earliest_end(&self, line: &[u8], start: usize) -> Option<usize> {
        match &self.exact {
            Some(exact) => exact.shortest_match_at(line, start),
            None => self.finder.shortest_match_at(line, start).ok()?,
        }
    }
}

pub const NO_MATCHES: &str = "There are no matches.";

/// Advice for a search that found nothing and may have been meant another way.
pub fn hint(query: &SearchQuery) -> Option<String> {
    const SIGNS: [&str; 14] =
        ["|", ".*", ".+", "\\b", "\\s", "\\w", "\\d", "\\.", "\\(", "\\[", "(?", "]+", "]*", "-z]"];
    let pattern = query.pattern.as_str();
    let means_lines = ["(?s", "(?ms", "(?is", "\\s\\S", "\\S\\s", "\\n"].iter().any(|sign| pattern.contains(sign));
    let hint = if query.regex && means_lines && !query.multiline {
        Some("A match lies within one line unless \"multiline\" is true.")
    } else if query.regex && query.multiline && pattern.contains("\\r\\n") {
        Some("Every line end is matched as `\\n`, so leave out `\\r`.")
    } else if query.regex {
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
    } else if !query.regex && !query.multiline && query.pattern.contains(['\n', '\r']) {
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
        "`pattern` holds a line break, but a match lies within one line. Set \"multiline\" to true to match \
         across lines. `$` already matches before CRLF, so leave out any `\\r`.",
    )
}

fn bad_regex(error: impl Display) -> Failure {
    // The parser's message repeats the pattern, and ends with the cause.
    let message = error.to_string();
    let cause = if message.len() > 500 { message.lines().last().unwrap_or_default() } else { &message };
    let advice = "Escape special characters with a backslash, or set \"regex\" to false to find the text as it is.";
    Failure::arguments(format!("`pattern` is not a regex in Rust's syntax: {}\n{advice}", clipped(cause, 500)))
}
