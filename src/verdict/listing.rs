//! The lines of a source file that explain one of them. It goes by indents, so it serves any language.

use std::ops::RangeInclusive;

use crate::text::pattern;

/// A longer function is shown only around the line.
const FUNCTION_LINES: usize = 30;
const LINES_BEFORE: usize = 6;
const LINES_AFTER: usize = 3;
/// How far up a function's first line is looked for.
const REACH_LINES: usize = 200;

/// The function that holds `lines[at]` if that is short, or else the lines around it.
pub fn around(lines: &[&str], at: usize) -> RangeInclusive<usize> {
    match function(lines, at) {
        Some(whole) if whole.end() - whole.start() < FUNCTION_LINES => whole,
        _ => nearby(lines, at),
    }
}

pub fn nearby(lines: &[&str], at: usize) -> RangeInclusive<usize> {
    let (first, last) = function(lines, at).map_or((0, lines.len() - 1), RangeInclusive::into_inner);
    first.max(at.saturating_sub(LINES_BEFORE))..=last.min(at + LINES_AFTER)
}

/// The function that starts at `lines[first]`.
pub fn body(lines: &[&str], first: usize) -> RangeInclusive<usize> {
    let mut last = first;
    for (at, line) in lines.iter().enumerate().skip(first + 1).filter(|(_, line)| !line.trim().is_empty()) {
        let text = line.trim();
        let is_inside = indent(line) > indent(lines[first]);
        // A long signature closes at the function's own indent, and the body follows.
        let goes_on = text == "where" || text == "{" || text.starts_with(')') && text.ends_with([':', '{']);
        if is_inside || goes_on || text.starts_with(['}', ')']) && indent(line) == indent(lines[first]) {
            last = at;
        }
        if !is_inside && !goes_on {
            break;
        }
    }
    first..=last
}

fn function(lines: &[&str], at: usize) -> Option<RangeInclusive<usize>> {
    let starts = (at.saturating_sub(REACH_LINES)..=at).rev().filter(|&first| starts_function(lines[first]));
    starts.map(|first| body(lines, first)).find(|body| body.contains(&at))
}

fn starts_function(line: &str) -> bool {
    let by_word = pattern!(r"^\s*(?:[a-z()]+ )*(?:def|fn|func) |(?-u:\b)function(?-u:\b).*\{\s*$|=> \{\s*$");
    let by_shape = pattern!(r"^\s*[A-Za-z_][^=(;]*\([^;]*\)[^;=]*\{\s*$");
    let is_statement = pattern!(r"^\s*(?:if|else|for|while|switch|match|try|catch|do|return|synchronized)(?-u:\b)");
    !is_statement.is_match(line) && (by_word.is_match(line) || by_shape.is_match(line))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
