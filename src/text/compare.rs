//! What differs between two texts.
//!
//! Work is bounded by counts and never by a clock, so one input always gives one answer.

use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};

use super::lines::{boundary, line_start, next_line};
use crate::types::splice::Splice;

/// Lines of each side that are compared at once.
const WINDOW_LINES: usize = 50_000;
/// Once this many lines have differed, the rest counts as one change.
const DIFFERING_LINES: usize = 100_000;
const BLOCK_BYTES: usize = 256;

/// A byte range of the old text, and the range of the new text that takes its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedRange {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The runs of whole lines that differ. In order, with at least one unchanged line between any two.
pub fn changes(old: &str, new: &str) -> Vec<ChangedRange> {
    let head = line_start(old, common_prefix(old, new));
    let tail = common_last_lines(&old[head..], &new[head..]);
    let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
    let mut found = ChangeList { changes: Vec::new(), old: head, new: head };
    let mut differing = 0;
    while found.old < old.len() && found.new < new.len() && differing < DIFFERING_LINES {
        let (before, after) = (window(&old[found.old..]), window(&new[found.new..]));
        let ops = capture_diff_slices(Algorithm::Myers, &before, &after);
        let is_last = before.len() < WINDOW_LINES && after.len() < WINDOW_LINES;
        let (mut before, mut after) = (before.iter(), after.iter());
        for op in if is_last { &ops } else { settled(&ops) } {
            let old_bytes = before.by_ref().take(op.old_range().len()).map(|line| line.len()).sum();
            let new_bytes = after.by_ref().take(op.new_range().len()).map(|line| line.len()).sum();
            if op.tag() == DiffTag::Equal {
                found.keep(old_bytes);
            } else {
                differing += op.old_range().len() + op.new_range().len();
                found.change(old_bytes, new_bytes);
            }
        }
        let rest = &old[found.old..];
        found.keep(line_start(rest, common_prefix(rest, &new[found.new..])));
    }
    found.change(old.len() - found.old, new.len() - found.new);
    found.changes
}

struct ChangeList {
    changes: Vec<ChangedRange>,
    old: usize,
    new: usize,
}

impl ChangeList {
    fn keep(&mut self, bytes: usize) {
        self.old += bytes;
        self.new += bytes;
    }

    fn change(&mut self, old_bytes: usize, new_bytes: usize) {
        let change = ChangedRange { old: self.old..self.old + old_bytes, new: self.new..self.new + new_bytes };
        (self.old, self.new) = (change.old.end, change.new.end);
        match self.changes.last_mut() {
            Some(last) if last.old.end == change.old.start => (last.old.end, last.new.end) = (self.old, self.new),
            _ if old_bytes + new_bytes > 0 => self.changes.push(change),
            _ => {}
        }
    }
}

fn window(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').take(WINDOW_LINES).collect()
}

/// Leaves a difference at a window's edge to the next window, unless that would be too little progress.
fn settled(ops: &[DiffOp]) -> &[DiffOp] {
    let kept = &ops[..ops.iter().rposition(|op| op.tag() == DiffTag::Equal).map_or(0, |last| last + 1)];
    let lines: usize = kept.iter().map(|op| op.old_range().len() + op.new_range().len()).sum();
    if lines < WINDOW_LINES / 2 { ops } else { kept }
}

fn common_last_lines(old: &str, new: &str) -> usize {
    let common = common_suffix(old, new);
    let starts_line = |text: &str| text.len() == common || text[..text.len() - common].ends_with('\n');
    if starts_line(old) && starts_line(new) { common } else { old.len() - next_line(old, old.len() - common) }
}

/// In bytes, and ending between characters.
pub fn common_prefix(old: &str, new: &str) -> usize {
    let (a, b) = (old.as_bytes(), new.as_bytes());
    let blocks = a.chunks_exact(BLOCK_BYTES).zip(b.chunks_exact(BLOCK_BYTES)).take_while(|(a, b)| a == b).count();
    let known = blocks * BLOCK_BYTES;
    boundary(old, known + a[known..].iter().zip(&b[known..]).take_while(|(a, b)| a == b).count())
}

fn common_suffix(old: &str, new: &str) -> usize {
    let (a, b) = (old.as_bytes(), new.as_bytes());
    let blocks = a.rchunks_exact(BLOCK_BYTES).zip(b.rchunks_exact(BLOCK_BYTES)).take_while(|(a, b)| a == b).count();
    let known = blocks * BLOCK_BYTES;
    let rest = a[..a.len() - known].iter().rev().zip(b[..b.len() - known].iter().rev());
    let common = known + rest.take_while(|(a, b)| a == b).count();
    (0..=common).rev().find(|bytes| old.is_char_boundary(old.len() - bytes)).unwrap_or(0)
}

/// The lengths of the common start and the common end, which do not overlap.
pub fn common_ends(old: &str, new: &str) -> (usize, usize) {
    let head = common_prefix(old, new);
    (head, common_suffix(&old[head..], &new[head..]))
}

/// The splice that puts `new` in place of `text[range]`, less what both start and end with.
pub fn narrowed(text: &str, range: Range<usize>, new: &str) -> Option<Splice> {
    let old = &text[range.clone()];
    let (head, tail) = common_ends(old, new);
    if old == new {
        return None;
    }
    let range = range.start + head..range.end - tail;
    Some(Splice { range, text: new[head..new.len() - tail].into() })
}
