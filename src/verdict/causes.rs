//! Failures that have one cause, and their wording.

use std::collections::HashMap;

use super::message::fitted;
use super::output::joined_names;
use super::test_results::{FailureKind, TestFailure};
use crate::text::pattern;
use crate::types::reply::{clipped, prefix};

const BRIEF_BYTES: usize = 100;
const NAMES_BYTES: usize = 200;
/// So many of a cause's other failures are shown with their own values.
const VARIANTS: usize = 2;

/// Failures that happened in one place, with messages that differ at most in their values.
pub struct Cause<'a> {
    pub first: &'a TestFailure,
    pub others: Vec<&'a TestFailure>,
    /// A line for each frame of `first`.
    pub trace: Vec<String>,
}

/// Each test's first failure comes before any test's second, so that one test's many cases hide no other.
pub fn interleaved(failures: &[TestFailure]) -> Vec<&TestFailure> {
    let mut turns = HashMap::new();
    let mut turn = |failure: &TestFailure| match failure.kind {
        FailureKind::CaseOf(test) => *turns.entry(test).and_modify(|turn| *turn += 1).or_insert(0),
        _ => 0,
    };
    let mut ordered: Vec<(usize, _)> = failures.iter().map(|failure| (turn(failure), failure)).collect();
    ordered.sort_by_key(|(turn, _)| *turn);
    ordered.into_iter().map(|(_, failure)| failure).collect()
}

/// In the order of their first failures.
pub fn causes<'a>(failures: &[&'a TestFailure]) -> Vec<Cause<'a>> {
    let mut causes: Vec<Cause> = Vec::new();
    let mut known = HashMap::new();
    for &failure in failures {
        let new = causes.len();
        let at = signature(failure).map_or(new, |signature| *known.entry(signature).or_insert(new));
        match causes.get_mut(at) {
            Some(cause) => cause.others.push(failure),
            None => causes.push(Cause { first: failure, others: Vec::new(), trace: Vec::new() }),
        }
    }
    causes
}

/// `None` if too little is known to say that another failure has the same cause.
fn signature(failure: &TestFailure) -> Option<String> {
    let place = failure.stack().first()?;
    let opening = prefix(failure.message.lines().next()?, 2 * BRIEF_BYTES);
    let values = pattern!(r#""[^"]*"?|'[^']*'?|[\[{(<].*|-?[0-9][0-9a-fx.]*"#);
    Some(format!("{place} {}", values.replace_all(opening, "")))
}

impl Cause<'_> {
    pub fn failures(&self) -> usize {
        1 + self.others.len()
    }

    /// With a message of `bytes`, or for `None` on one line.
    pub fn text(&self, bytes: Option<usize>) -> String {
        let TestFailure { name, location, message, .. } = self.first;
        let location = location.as_ref().map(|location| format!(" at {location}")).unwrap_or_default();
        let Some(bytes) = bytes else {
            let more = if self.others.is_empty() { String::new() } else { format!(" and {} more", self.others.len()) };
            let opening = message.lines().next().map(|line| format!(": {}", clipped(line.trim(), BRIEF_BYTES)));
            return format!("FAIL {name}{more}{location}{}", opening.unwrap_or_default());
        };
        let mut lines = vec![format!("FAIL {name}{location}")];
        lines.extend((!message.is_empty()).then(|| fitted(&message.replace('\n', "\n  "), bytes)));
        lines.extend(self.trace.iter().cloned());
        lines.extend(self.other_failures());
        lines.join("\n  ")
    }

    fn other_failures(&self) -> Vec<String> {
        let (mut lines, mut names) = (Vec::new(), Vec::new());
        let mut shown = vec![&self.first.message];
        for other in &self.others {
            if lines.len() < VARIANTS && !shown.contains(&&other.message) {
                shown.push(&other.message);
                let words = Vec::from_iter(other.message.split_whitespace().take(BRIEF_BYTES));
                lines.push(format!("also {}: {}", other.name, clipped(&words.join(" "), BRIEF_BYTES)));
            } else {
                names.push(other.name.clone());
            }
        }
        lines.extend(joined_names(&names, NAMES_BYTES).map(|names| format!("same cause: {names}")));
        lines
    }
}
