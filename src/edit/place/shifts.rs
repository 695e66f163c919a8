//! How a diff's earlier sections moved a file's lines, since stated lines count in the file before the diff.

use super::file::NumberedFile;
use super::locate::{Placed, stands_as_stated};
use crate::edit::binary::has_id;
use crate::edit::patch::{Hunk, LineKind};

/// One list of shifts for each section that added or removed lines.
#[derive(Default)]
pub struct LineShifts(Vec<Vec<Shift>>);

/// From line `at` on, `old` lines gave way to `new` lines.
struct Shift {
    at: usize,
    old: usize,
    new: usize,
}

impl LineShifts {
    pub(super) fn record(&mut self, placed: &[Placed]) {
        let mut runs = Vec::new();
        for Placed { hunk, start } in placed {
            let mut at = *start;
            for run in hunk.runs() {
                let without = |kind| run.iter().filter(|line| line.kind != kind).count();
                let (old, new) = (without(LineKind::Added), without(LineKind::Removed));
                runs.extend((old != new).then_some(Shift { at, old, new }));
                at += old;
            }
        }
        self.0.extend((!runs.is_empty()).then_some(runs));
    }

    /// The hunks with their lines as they now are. None if they fit better as they stand, as in a series of commits.
    pub(super) fn renumbered(&self, file: &NumberedFile, hunks: &[Hunk]) -> Option<Vec<Hunk>> {
        if self.0.is_empty() || hunks.first()?.old_id.as_ref().is_some_and(|id| has_id(&[file.text.as_bytes()], id)) {
            return None;
        }
        let moved = |hunk: &Hunk| Hunk { stated: hunk.stated.map(|line| self.shifted(line)), ..hunk.clone() };
        let renumbered: Vec<_> = hunks.iter().map(moved).collect();
        let fitting = |hunks: &[Hunk]| hunks.iter().filter(|hunk| stands_as_stated(file, hunk)).count();
        (fitting(&renumbered) >= fitting(hunks)).then_some(renumbered)
    }

    fn shifted(&self, line: usize) -> usize {
        self.0.iter().fold(line, |line, runs| {
            let above = runs.iter().filter(|shift| shift.at + shift.old <= line);
            above.fold(line, |line, shift| line.saturating_add(shift.new).saturating_sub(shift.old))
        })
    }
}
