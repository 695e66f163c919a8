//! A review as one HTML page. It has no script and loads nothing, and the templates escape all text.

use maud::{Markup, html};
use serde_json::Value;

use crate::review::detectors::SECRET;
use crate::review::finding::{Finding, ProvingTest, Severity};
use crate::review::report::ReviewReport;
use crate::review::rows::DiffRow;
use crate::text::html_page;
use crate::types::reply::{clipped, counted, prefix};

const STYLE: &str = include_str!("page.css");
/// Of findings, and again of rejected candidates, so that a browser can still open the page.
const SHOWN: usize = 2000;
const ROWS_AROUND: usize = 3;
const LINE_BYTES: usize = 400;
const TEXT_BYTES: usize = 8000;

pub fn page(report: &ReviewReport) -> String {
    let title = &report.change.source.title;
    let body = html! {
        h1 { (report.summary()) }
        p.origin {
            "Review of " (title) " · " (counted(report.added_lines, "added line")) " in a change to "
            (counted(report.change.files.len(), "file")) " · SHA-256 " (prefix(&report.diff_sha256, 12))
        }
        @for note in &report.notes { p.note { (note) } }
        @if report.findings.is_empty() {
            p.empty { "Nothing was found on the added lines." }
        } @else {
            @for severity in Severity::ALL {
                input #(severity.name()) type="checkbox" checked;
                label.(severity.name()) for=(severity.name()) { (report.count(severity)) " " (severity.name()) }
            }
        }
        main {
            @for finding in report.findings.iter().take(SHOWN) { (article(finding, report)) }
            (left_out(report.findings.len()))
        }
        @if !report.rejected.is_empty() {
            h2 { "Rejected" }
            p.origin { "These candidates did not pass the quote gate, and are not findings." }
            @for (candidate, reason) in report.rejected.iter().zip(&report.reasons).take(SHOWN) {
                (rejection(candidate, reason))
            }
            (left_out(report.rejected.len()))
        }
    };
    html_page(&format!("Review of {title}"), STYLE, &body)
}

fn left_out(count: usize) -> Markup {
    html! { @if count > SHOWN { p.note { (count - SHOWN) " more are only in the review's JSON." } } }
}

fn article(finding: &Finding, report: &ReviewReport) -> Markup {
    // The lines beside a secret often hold others, in shapes that nothing knows.
    let reach = if finding.rule == SECRET.name { 0 } else { ROWS_AROUND };
    let rows = report.change.files.get(&finding.file).map_or(&[][..], |file| file.around(finding.line, reach));
    html! {
        article.(finding.severity.name()) {
            h3 { (finding.file) ":" (finding.line) }
            div.words {
                p.labels {
                    span.badge { (finding.severity.name()) }
                    b { (clipped(&finding.rule, LINE_BYTES)) }
                    @if finding.is_proved() { span.badge.proved { "proved" } }
                    @for label in finding.labels() { span.origin { (clipped(&label, LINE_BYTES)) } }
                }
                p.message { (clipped(&finding.message, TEXT_BYTES)) }
                @if let Some(fix) = finding.suggestion() {
                    p.origin { @if finding.is_proved() { "The fix for " } @else { "A proposed fix for " } (fix.place()) ":" }
                    pre { (clipped(&fix.text, TEXT_BYTES)) }
                }
            }
            div.diff { @for row in rows { (line(row, finding, report)) } }
            @if let Some(test) = finding.proving_test() { (folded(&test)) }
        }
    }
}

fn folded(test: &ProvingTest) -> Markup {
    html! {
        details.test {
            summary { "The test behind this proof" }
            p.origin {
                "In " (clipped(test.path, LINE_BYTES))
                @if !test.names.is_empty() {
                    ", failing before the fix and passing after it: " (clipped(&test.names.join(", "), TEXT_BYTES))
                }
            }
            pre { (clipped(test.content, TEXT_BYTES)) }
            @if test.content.len() > TEXT_BYTES { p.note { "The rest is only in the review's JSON." } }
        }
    }
}

fn line(row: &DiffRow, finding: &Finding, report: &ReviewReport) -> Markup {
    let text = report.secrets.mask(&row.text);
    let is_quoted = row.is_added() && row.number == finding.line;
    html! {
        div.row.added[row.is_added()].removed[row.is_removed()].quoted[is_quoted] {
            span.number { @if !row.is_removed() { (row.number) } }
            span.sign { (row.sign()) }
            code {
                @if let Some((before, after)) = text.split_once(&finding.quote).filter(|_| is_quoted) {
                    (end_of(before)) mark { (clipped(&finding.quote, LINE_BYTES)) } (clipped(after, LINE_BYTES))
                } @else {
                    (clipped(&text, LINE_BYTES))
                }
            }
        }
    }
}

fn end_of(text: &str) -> String {
    match prefix(text, text.len().saturating_sub(LINE_BYTES)).len() {
        0 => text.to_owned(),
        cut => format!("…{}", &text[cut..]),
    }
}

fn rejection(candidate: &Value, reason: &str) -> Markup {
    html! {
        details {
            summary {
                @if let Some(file) = candidate["file"].as_str() {
                    b { (clipped(&format!("{file}:{}", candidate["line"]), LINE_BYTES)) } " "
                }
                (clipped(reason, TEXT_BYTES))
            }
            pre { (clipped(&format!("{candidate:#}"), TEXT_BYTES)) }
        }
    }
}
