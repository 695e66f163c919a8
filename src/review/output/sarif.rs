//! SARIF 2.1.0, within the limits of GitHub's code scanning.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::{Value, json};

use crate::review::detectors::description;
use crate::review::finding::{Finding, Severity};
use crate::review::report::ReviewReport;
use crate::text::percent_encoded;
use crate::types::reply::clipped;

const RESULTS: usize = 25_000;
const RULE_BYTES: usize = 255;
const MESSAGE_BYTES: usize = 4000;

pub fn sarif(report: &ReviewReport) -> Value {
    let (mut rules, mut indices, mut results) = (Vec::new(), BTreeMap::new(), Vec::new());
    for (finding, columns) in report.findings.iter().zip(&report.columns).take(RESULTS) {
        let id = clipped(&finding.rule, RULE_BYTES);
        let index = *indices.entry(id.clone()).or_insert_with(|| {
            rules.push(rule(&id, finding.severity));
            rules.len() - 1
        });
        results.push(result(finding, columns, &id, index));
    }
    let cut = (report.findings.len() > RESULTS).then(|| format!("Only the gravest {RESULTS} findings are here."));
    let notes = report.notes.iter().chain(&cut).map(|note| json!({"level": "warning", "message": message(note)}));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": Vec::from_iter(notes)}],
            "columnKind": "utf16CodeUnits",
            "results": results,
        }],
    })
}

fn rule(id: &str, severity: Severity) -> Value {
    let text = description(id).map_or_else(|| format!("A reviewer's finding of the kind \"{id}\"."), str::to_owned);
    json!({
        "id": id,
        "shortDescription": {"text": id},
        "fullDescription": {"text": text},
        "help": {"text": text},
        "defaultConfiguration": {"level": level(severity)},
    })
}

fn result(finding: &Finding, columns: &Range<usize>, id: &str, index: usize) -> Value {
    let region = json!({
        "startLine": finding.line,
        "startColumn": columns.start,
        "endLine": finding.line,
        "endColumn": columns.end,
    });
    let kept = finding.extra.iter().filter(|(key, _)| ["confidence", "lens", "proved"].contains(&key.as_str()));
    json!({
        "ruleId": id,
        "ruleIndex": index,
        "level": level(finding.severity),
        "message": message(if finding.message.trim().is_empty() { id } else { &finding.message }),
        "locations": [{
            "physicalLocation": {"artifactLocation": {"uri": percent_encoded(&finding.file)}, "region": region},
        }],
        "properties": BTreeMap::from_iter(kept),
    })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    }
}

/// Even in SARIF's plain text, `[text](target)` is a link.
fn message(text: &str) -> Value {
    let text = clipped(text, MESSAGE_BYTES);
    let escaped = || text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({"text": if text.contains("](") { escaped() } else { text }})
}
