//! The ways to skip a test everywhere, or to run it alone. A skip under a condition is left alone.

use std::collections::HashMap;

use super::dialect::{C, CSHARP, GO, JAVA, JS, PHP, PYTHON, RUBY, RUST};
use super::sequence::{Match, Row, always, match_end};
use super::token::Kind;

pub const SKIPS: &[Row] = &[
    (PYTHON, "@ pytest? .? mark . skip", always),
    (PYTHON, "@ unittest . skip", always),
    (PYTHON, "@ skip ( TEXT", always),
    (PYTHON, "pytestmark = [? pytest . mark . skip", |it| !is_indented(it)),
    (PYTHON, "pytest . skip (", starts_python_test),
    (PYTHON, "self . skipTest (", starts_python_test),
    (JS, "it|test|describe|context|suite|specify . concurrent? .? skip", names_test),
    (JS, "test . describe . skip", names_test),
    (JS, "xit|xtest|xdescribe|xcontext", names_test),
    (RUST, "# [ ignore", always),
    (GO, "t . Skip|Skipf|SkipNow (", |it| (1..=5).map(|n| it.before(n)).eq(["{", ")", "T", ".", "testing"])),
    (JAVA, "@ Disabled", always),
    (JAVA, "@ Ignore", |it| it.source.mentions("@Test") || it.source.mentions("junit")),
    (JAVA, "@ Test ( .. enabled = false", always),
    (C, "TEST|TEST_F|TEST_P ( NAME? ,? DISABLED_*", always),
    (CSHARP, "[ Ignore ( TEXT", always),
    (CSHARP, "Fact|Theory ( Skip =", always),
    (RUBY, "xit|xdescribe|xcontext|xspecify TEXT", |it| !it.is_member()),
    (PHP, "$this - > markTestSkipped (", |it| it.before(1) == "{" && (it.before(2) == "void" || it.before(3) == "(")),
];

pub const FOCUSES: &[Row] = &[
    (JS, "it|test|describe|context|suite|specify . concurrent? .? only", names_test),
    (JS, "test . describe . only", names_test),
    (JS, "fit|fdescribe", names_test),
    (GO, "FIt|FDescribe|FContext ( TEXT", always),
    (RUBY, "fit|fdescribe|fcontext TEXT", |it| !it.is_member()),
];

fn names_test(found: &Match) -> bool {
    let has_title = found.is_followed_by("( TEXT ,|{|+") || found.is_followed_by(". each");
    let has_computed_title = found.is_followed_by("( NAME .? NAME? , async|function|(");
    !found.is_member() && !found.follows_word() && (has_title || has_computed_title)
}

fn is_indented(found: &Match) -> bool {
    found.passage.line_of(found.tokens.start).range.start != found.passage.tokens[found.tokens.start].range().start
}

/// Whether it is the first statement of a test, so that no condition guards it.
fn starts_python_test(found: &Match) -> bool {
    let passage = found.passage;
    let back = |index: usize, places| index.wrapping_sub(places);
    let has_docstring = passage.kind(back(found.tokens.start, 1)) == Some(Kind::Text);
    let colon = back(found.tokens.start, 1 + usize::from(has_docstring));
    let closer = back(colon, if passage.word(back(colon, 1)) == "None" { 4 } else { 1 });
    let is_test = |opener| passage.word(back(opener, 2)) == "def" && passage.word(back(opener, 1)).starts_with("test");
    passage.word(colon) == ":" && passage.partner(closer).is_some_and(is_test)
}

/// The lines that a change took out, to tell a mark that is new from one that moved.
pub struct RemovedLines {
    /// How often each line is there, without its spacing and its choice of quotes.
    lines: HashMap<String, usize>,
    /// How often a line starts with each decorator or attribute.
    marks: HashMap<String, usize>,
    /// What stands on each line up to the end of its first string, such as `it.skip("adds"`.
    titles: HashMap<String, usize>,
}

impl RemovedLines {
    pub fn new(removed: &[String]) -> Self {
        let count = |key: fn(&str) -> &str| {
            let mut counts = HashMap::new();
            removed.iter().for_each(|line| *counts.entry(key(&squeezed(line)).to_owned()).or_default() += 1);
            counts
        };
        Self { lines: count(|line| line), marks: count(mark), titles: count(title) }
    }

    /// Whether the test had this mark before. Each removed line accounts for one mark at most.
    pub fn accounts_for(&mut self, found: &Match) -> bool {
        let passage = found.passage;
        let line = squeezed(passage.line_text(passage.line_of(found.tokens.start)));
        let take = |counts: &mut HashMap<String, usize>, key: &str| {
            counts.get_mut(key).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
        };
        let Some(test) = test_line(found).map(|index| passage.line_of(index)) else {
            return take(&mut self.titles, title(&line));
        };
        let is_same_test = if test.added {
            self.lines.contains_key(&squeezed(passage.line_text(test)))
        } else {
            // The test stayed. If the very same mark was removed, it came from another test.
            !self.lines.contains_key(&line)
        };
        is_same_test && take(&mut self.marks, mark(&line))
    }
}

/// A token on the line that names the test, where that is not the mark's own line.
fn test_line(found: &Match) -> Option<usize> {
    let (passage, start) = (found.passage, found.tokens.start);
    let is_definition =
        |index: &usize| match_end(passage, "def|fn|func|function|void|fun|class|Task", *index).is_some();
    match passage.word(start) {
        "@" | "#" | "[" | "Fact" | "Theory" => (start..start + 200).find(is_definition),
        "pytest" | "self" | "t" | "$this" => (start.saturating_sub(40)..start).rev().find(is_definition),
        _ => None,
    }
}

/// The start of a line is enough to know it by.
fn squeezed(line: &str) -> String {
    let kept = line.chars().take(400).filter(|it| !it.is_whitespace());
    kept.map(|it| if matches!(it, '\'' | '`') { '"' } else { it }).collect()
}

fn mark(line: &str) -> &str {
    line.split(['(', '=', ']']).next().unwrap_or(line)
}

fn title(line: &str) -> &str {
    line.match_indices('"').nth(1).map_or(line, |(end, _)| &line[..end])
}
