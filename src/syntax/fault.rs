//! Syntax errors, and which of them an edit added.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};

/// More than these in one file are nearly always echoes of the first.
const SHOWN: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SyntaxFault {
    pub line: usize,
    pub message: String,
    /// It names the slip itself, so the file's other faults are likely to follow from it.
    pub is_cause: bool,
}

impl SyntaxFault {
    pub(super) fn cause(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into(), is_cause: true }
    }
}

/// The faults of a text's new version that its old one did not have. Each version is its text and its faults.
pub fn added_faults(old: (&str, &[SyntaxFault]), new: (&str, &[SyntaxFault])) -> Vec<SyntaxFault> {
    let mut added: Vec<&SyntaxFault> = new.1.iter().collect();
    if !old.1.is_empty() {
        // Recovery from an old error can end anywhere after an edit, so only more errors, at the edit, count.
        let causes = |faults: &[SyntaxFault]| faults.iter().filter(|fault| fault.is_cause).count();
        let has_more = |fault: &SyntaxFault| match fault.is_cause {
            true => causes(new.1) > causes(old.1),
            false => new.1.len() - causes(new.1) > old.1.len() - causes(old.1),
        };
        let (old_lines, new_lines): (Vec<_>, Vec<_>) = (old.0.lines().collect(), new.0.lines().collect());
        let mut known: HashMap<_, usize> = HashMap::new();
        for fault in old.1 {
            *known.entry((old_lines.get(fault.line.wrapping_sub(1)), &fault.message)).or_default() += 1;
        }
        let deadline = std::time::Instant::now() + std::time::Duration::from_millis(200);
        let mut edits = similar::capture_diff_slices_deadline(Algorithm::Myers, &old_lines, &new_lines, Some(deadline));
        edits.retain(|edit| edit.tag() != DiffTag::Equal);
        let is_at_edit = |line| edits.iter().any(|it| (it.new_range().start..=it.new_range().end + 1).contains(&line));
        added.retain(|fault| match known.get_mut(&(new_lines.get(fault.line.wrapping_sub(1)), &fault.message)) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => has_more(fault) && (fault.is_cause || is_at_edit(fault.line)),
        });
    }
    added.dedup_by_key(|fault| fault.line);
    match added.iter().find(|fault| fault.is_cause) {
        Some(&cause) => vec![cause.clone()],
        None => added.into_iter().take(SHOWN).cloned().collect(),
    }
}
