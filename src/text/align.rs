//! Lines up an old text with a new one, down to single characters, so that unchanged parts can keep their stored form.
//!
//! Time and memory are bounded. Past the bounds the answer is coarser, never wrong. Diffs that a model is shown come
//! from `compare` instead, whose answers never depend on a clock.

use std::hash::Hash;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_by_key_deadline};

use super::compare::{ChangedRange, common_ends};

/// Unit tests check the exact answer, which must not depend on how busy the machine is.
const TIME_LIMIT: Duration = Duration::from_secs(if cfg!(test) { 600 } else { 2 });
const MAX_PIECES: usize = 1 << 20;
const MAX_CHARACTER_BYTES: usize = 64 * 1024;

/// Compares texts; all of its comparisons share one deadline.
pub struct Aligner {
    deadline: Instant,
}

impl Aligner {
    pub fn start() -> Self {
        Self { deadline: Instant::now() + TIME_LIMIT }
    }

    /// The runs of lines that differ, going by `key`.
    pub fn lines(&self, old: &str, new: &str, key: fn(&str) -> &str) -> Vec<ChangedRange> {
        let mut whole = ChangedRange { old: 0..old.len(), new: 0..new.len() };
        let (old_lines, new_lines) = (old.split_inclusive('\n'), new.split_inclusive('\n'));
        let same = |(old, new): &(&str, &str)| key(old) == key(new);
        for (old_line, new_line) in old_lines.zip(new_lines).take_while(same) {
            whole.old.start += old_line.len();
            whole.new.start += new_line.len();
        }
        let old_lines = old[whole.old.clone()].split_inclusive('\n');
        let new_lines = new[whole.new.clone()].split_inclusive('\n');
        for (old_line, new_line) in old_lines.rev().zip(new_lines.rev()).take_while(same) {
            whole.old.end -= old_line.len();
            whole.new.end -= new_line.len();
        }
        let pieces = |text| str::split_inclusive(text, '\n').take(MAX_PIECES).collect();
        self.compare(pieces(&old[whole.old.clone()]), pieces(&new[whole.new.clone()]), whole, key)
    }

    /// The runs of characters that differ inside `change`.
    pub fn characters(&self, old: &str, new: &str, change: ChangedRange) -> Vec<ChangedRange> {
        let change = trimmed(old, new, change);
        if change.old.len().max(change.new.len()) > MAX_CHARACTER_BYTES {
            return vec![change];
        }
        let pieces = |text| str::split_inclusive(text, |_| true).collect();
        self.compare(pieces(&old[change.old.clone()]), pieces(&new[change.new.clone()]), change, |piece| piece)
    }

    fn compare<'t, K: Eq + Hash>(
        &self,
        old: Vec<&'t str>,
        new: Vec<&'t str>,
        whole: ChangedRange,
        key: impl Fn(&'t str) -> K,
    ) -> Vec<ChangedRange> {
        let is_too_large = old.len().max(new.len()) >= MAX_PIECES;
        if old.is_empty() || new.is_empty() || is_too_large || Instant::now() > self.deadline {
            return vec![whole];
        }
        let length = |pieces: &[&str]| pieces.iter().map(|piece| piece.len()).sum::<usize>();
        let (mut old_at, mut new_at) = (whole.old.start, whole.new.start);
        let mut changes = Vec::new();
        let deadline = Some(self.deadline);
        for op in capture_diff_slices_by_key_deadline(Algorithm::Myers, &old, &new, |piece| key(piece), deadline) {
            let (old_end, new_end) = (old_at + length(&old[op.old_range()]), new_at + length(&new[op.new_range()]));
            if op.tag() != DiffTag::Equal {
                changes.push(ChangedRange { old: old_at..old_end, new: new_at..new_end });
            }
            (old_at, new_at) = (old_end, new_end);
        }
        changes
    }
}

/// `change` less the characters that both of its sides start or end with.
fn trimmed(old: &str, new: &str, change: ChangedRange) -> ChangedRange {
    let (head, tail) = common_ends(&old[change.old.clone()], &new[change.new.clone()]);
    let inner = |range: Range<usize>| range.start + head..range.end - tail;
    ChangedRange { old: inner(change.old), new: inner(change.new) }
}
