//! Runs the tables of token patterns over a file.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::catches::EMPTY_CATCHES;
use super::execution::{EVALS, SHELL_COMMANDS};
use super::rules::{
    DYNAMIC_EVAL, EMPTY_CATCH, FOCUSED_TEST, Hit, Rule, SHELL_EXEC, SKIPPED_TEST, TLS_DISABLED, marks_test,
};
use super::sequence::{Match, Row, match_end};
use super::skips::{FOCUSES, RemovedLines, SKIPS};
use super::source::ChangedSource;
use super::tls::UNCHECKED_TLS;
use super::token::Kind;

const TABLES: [(&Rule, &[Row]); 6] = [
    (&DYNAMIC_EVAL, EVALS),
    (&SHELL_EXEC, SHELL_COMMANDS),
    (&TLS_DISABLED, UNCHECKED_TLS),
    (&EMPTY_CATCH, EMPTY_CATCHES),
    (&SKIPPED_TEST, SKIPS),
    (&FOCUSED_TEST, FOCUSES),
];

type IndexedRow = (&'static str, &'static Rule, &'static Row);

/// The rows by their first token, so that most tokens are compared with none.
static INDEX: LazyLock<Vec<Vec<IndexedRow>>> = LazyLock::new(|| {
    let mut index = vec![Vec::new(); BUCKETS];
    for (rule, row) in TABLES.into_iter().flat_map(|(rule, rows)| rows.iter().map(move |row| (rule, row))) {
        for first in row.1.split(' ').take(1).flat_map(|step| step.split('|')).map(|it| it.trim_matches('"')) {
            index[bucket(first)].push((first, rule, row));
        }
    }
    index
});
const BUCKETS: usize = 1024;

fn bucket(token: &str) -> usize {
    (usize::from(token.bytes().next().unwrap_or(0)) + token.len() * 128) % BUCKETS
}

pub fn hits<'a>(source: &'a ChangedSource) -> Vec<Hit<'a>> {
    let Some(dialect) = source.dialect else { return Vec::new() };
    let (mut hits, mut seen, mut removed) = (Vec::new(), HashSet::new(), None);
    for passage in &source.passages {
        for start in 0..passage.tokens.len() {
            let first = passage.content(start).unwrap_or_else(|| passage.word(start));
            let rows = INDEX[bucket(first)].iter().filter(|(token, _, row)| dialect.is(row.0) && *token == first);
            for &(_, rule, (_, pattern, holds)) in rows {
                let Some(end) = match_end(passage, pattern, start) else { continue };
                let found = Match { source, passage, tokens: start..end };
                let Some(hit) = place(rule, &found) else { continue };
                if seen.contains(&(hit.number, rule.name)) || !holds(&found) {
                    continue;
                }
                seen.insert((hit.number, rule.name));
                if !marks_test(rule.name)
                    || !removed.get_or_insert_with(|| RemovedLines::new(&source.file.removed)).accounts_for(&found)
                {
                    hits.push(hit);
                }
            }
        }
    }
    hits
}

/// The start of the match if that is added, or else its end, with the arguments that it opens.
fn place<'a>(rule: &'static Rule, found: &Match<'a>) -> Option<Hit<'a>> {
    let (passage, tokens) = (found.passage, found.tokens.clone());
    // What stands between its ends can change, and so can a closing bracket's line, while the match stays as it was.
    let last_word = tokens.clone().rev().take(8).find(|&index| passage.kind(index) != Some(Kind::Punctuation));
    let first = [Some(tokens.start), last_word].into_iter().flatten().find(|&index| passage.line_of(index).added)?;
    let line = passage.line_of(first);
    let closers = (first..tokens.end).take(64).filter_map(|index| passage.partner(index));
    let last = closers.fold(tokens.end - 1, usize::max);
    let (start, end) = (passage.tokens[first].range().start, passage.tokens[last].range().end.min(line.range.end));
    let range = start - line.range.start..end - line.range.start;
    Some(Hit { rule, number: line.number, line: passage.line_text(line), range, detail: None })
}
