//! A finished review: its findings merged and in order, and no secret left in any of its text.

use std::ops::Range;

use serde::Serialize;
use serde_json::Value;

use super::change::ReviewedChange;
use super::detectors::detect;
use super::finding::{Finding, Severity, merged};
use super::gate::QuoteGate;
use super::moved::drop_moved_marks;
use super::secrets::KnownSecrets;

#[derive(Serialize)]
pub struct ReviewReport<'a> {
    schema_version: u32,
    pub(super) diff_sha256: String,
    pub(super) added_lines: usize,
    pub(super) findings: Vec<Finding>,
    pub(super) rejected: Vec<Value>,
    pub(super) reasons: Vec<String>,
    pub(super) detector: &'static str,
    pub(super) notes: Vec<String>,
    #[serde(skip)]
    pub(super) change: &'a ReviewedChange,
    #[serde(skip)]
    pub(super) secrets: KnownSecrets,
    /// Where each finding's quote stands on its line, in UTF-16 units from 1.
    #[serde(skip)]
    pub(super) columns: Vec<Range<usize>>,
}

impl<'a> ReviewReport<'a> {
    /// With no `candidates`, the detectors run.
    pub fn new(change: &'a ReviewedChange, candidates: Option<Vec<Value>>, notes: &[String]) -> Self {
        let (mut findings, mut rejected, mut reasons) = (Vec::new(), Vec::new(), Vec::new());
        let detector = if candidates.is_some() { "candidates" } else { "builtin" };
        if candidates.is_none() {
            findings.extend(change.for_detectors().flat_map(|file| detect(&file)));
            drop_moved_marks(&mut findings, &change.files);
        }
        let (gate, secrets) = (QuoteGate::new(&change.files), KnownSecrets::in_files(change.files.values()));
        for mut candidate in candidates.unwrap_or_default() {
            match gate.admit(&candidate) {
                Ok(finding) => findings.push(finding),
                Err(reason) => {
                    secrets.mask_value(&mut candidate);
                    rejected.push(candidate);
                    reasons.push(secrets.mask(&reason));
                }
            }
        }
        let mut findings = merged(findings);
        let columns = findings.iter().map(|finding| columns(change, finding)).collect();
        findings.iter_mut().for_each(|finding| mask(finding, &secrets));
        Self {
            schema_version: 1,
            diff_sha256: change.sha256(),
            added_lines: change.added_lines(),
            notes: notes.iter().chain(&change.notes()).map(|note| secrets.mask(note)).collect(),
            findings,
            rejected,
            reasons,
            detector,
            change,
            secrets,
            columns,
        }
    }

    /// How many findings are of `severity` or graver.
    pub fn reaching(&self, severity: Severity) -> usize {
        self.findings.partition_point(|finding| finding.severity <= severity)
    }

    pub(super) fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    pub(super) fn summary(&self) -> String {
        format!("{} findings; {} rejected", self.findings.len(), self.rejected.len())
    }
}

fn columns(change: &ReviewedChange, finding: &Finding) -> Range<usize> {
    let units = |text: &str| text.encode_utf16().count();
    let line = change.files.get(&finding.file).and_then(|file| file.line(finding.line)).map_or("", |row| &row.text);
    match line.split_once(&finding.quote) {
        Some((before, _)) => units(before) + 1..units(before) + units(&finding.quote) + 1,
        None => 1..units(line) + 1,
    }
}

fn mask(finding: &mut Finding, secrets: &KnownSecrets) {
    // Applied, a fix with a masked secret would break the code.
    if finding.suggestion().is_some_and(|fix| secrets.mask(&fix.text) != fix.text) {
        finding.extra.shift_remove("suggestion");
    }
    for text in [&mut finding.quote, &mut finding.rule, &mut finding.message] {
        *text = secrets.mask(text);
    }
    finding.extra.values_mut().for_each(|value| secrets.mask_value(value));
}
