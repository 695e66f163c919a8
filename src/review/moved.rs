//! A test that moves to another file takes its skip or its focus along, and that is no new one.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use super::detectors::marks_test;
use super::finding::Finding;
use super::rows::{DiffRow, FileRows};

/// A mark and the lines below it, which are enough to tell its test from another.
const LINES: usize = 3;

pub fn drop_moved_marks(findings: &mut Vec<Finding>, files: &BTreeMap<String, FileRows>) {
    let removed = LazyCell::new(|| {
        let runs = files.values().flat_map(|file| file.rows.windows(LINES));
        runs.filter(|rows| rows.iter().all(DiffRow::is_removed)).map(trimmed).collect::<HashSet<_>>()
    });
    findings.retain(|finding| {
        let file = files.get(&finding.file).filter(|_| marks_test(&finding.rule));
        let rows = file.and_then(|file| file.rows[file.position(finding.line)?..].get(..LINES));
        !rows.is_some_and(|rows| rows.iter().all(DiffRow::is_added) && removed.contains(&trimmed(rows)))
    });
}

fn trimmed(rows: &[DiffRow]) -> Vec<&str> {
    rows.iter().map(|row| row.text.trim()).collect()
}
