//! The body of one pull-request review. GitHub refuses all of it for one comment outside a hunk, or one long text.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::markdown::{fenced, plain};
use crate::edit::LineKind;
use crate::review::finding::{Finding, ProvingTest, Suggestion};
use crate::review::report::ReviewReport;
use crate::review::rows::FileRows;
use crate::text::visible;
use crate::types::reply::{clipped, counted};

/// GitHub takes 65,536 characters in one text. The limits below keep a comment under that however it is escaped.
const COMMENT_BYTES: usize = 65_000;
const BODY_BYTES: usize = 60_000;
const MESSAGE_BYTES: usize = 4000;
const QUOTE_BYTES: usize = 500;
const LABEL_BYTES: usize = 200;
const FIX_BYTES: usize = 6000;
const TEST_BYTES: usize = 8000;
/// A review with many more comments times out. The other findings are listed in its body.
const COMMENTS: usize = 50;
/// GitHub refuses a comment on a file whose diff it will not load. These are the lowest limits reported of it.
const FILES: usize = 3000;
const FILE_ROWS: usize = 3000;
const FILE_BYTES: usize = 100_000;
/// The unchanged lines that GitHub shows around a change, whatever our own diff shows.
const CONTEXT: usize = 3;

pub fn github(report: &ReviewReport) -> Value {
    let (mut comments, mut others) = (Vec::new(), Vec::new());
    let listed = report.change.files.iter().take(FILES);
    let open: BTreeMap<_, _> = listed.filter(|(path, file)| takes_comments(path, file)).collect();
    for finding in &report.findings {
        match open.get(&finding.file).filter(|_| comments.len() < COMMENTS) {
            Some(file) => comments.push(comment(finding, file)),
            None => others.push(finding),
        }
    }
    let mut review = json!({"event": "COMMENT", "body": body(report, &others), "comments": comments});
    if let Some(head) = &report.change.source.head {
        review["commit_id"] = json!(head);
    }
    review
}

fn takes_comments(path: &str, file: &FileRows) -> bool {
    let bytes: usize = file.rows.iter().map(|row| row.text.len() + "+\n".len()).sum();
    // A path that is not UTF-8 cannot be spelled so that GitHub knows it.
    !path.contains('\u{fffd}') && file.unshown.is_none() && file.rows.len() <= FILE_ROWS && bytes <= FILE_BYTES
}

fn body(report: &ReviewReport, others: &[&Finding]) -> String {
    let mut body =
        format!("action-shell reviewed {}: {}.\n", counted(report.added_lines, "added line"), report.summary());
    let notes = report.notes.iter().map(|note| format!("\n- Note: {}", plain(&clipped(note, MESSAGE_BYTES))));
    let findings = others.iter().map(|finding| {
        let (path, message) = (label(&finding.file), label(&finding.message));
        format!("\n- {} in {path}, line {}: {message}", heading(finding), finding.line)
    });
    for (index, item) in notes.chain(findings).enumerate() {
        if body.len() + item.len() > BODY_BYTES {
            let left = report.notes.len() + others.len() - index;
            return format!("{body}\n- {left} more are only in the review's JSON.");
        }
        body += &item;
    }
    body
}

fn comment(finding: &Finding, file: &FileRows) -> Value {
    let mut body = format!("{}: {}", heading(finding), plain(&clipped(&finding.message, MESSAGE_BYTES)));
    body += &format!("\n\n{}", fenced("", &clipped(&visible(&finding.quote), QUOTE_BYTES)));
    let (mut first, mut last) = (finding.line, finding.line);
    match finding.suggestion() {
        Some(fix) if finding.is_proved() && can_be_applied(&fix, file) => {
            (first, last) = (fix.first_line(), fix.line);
            if !(first..=last).contains(&finding.line) {
                body += &format!("\n\nThat is on line {}. The fix goes here.", finding.line);
            }
            body += &format!("\n\n{}", fenced("suggestion", &fix.text));
        }
        Some(fix) => {
            let text = fenced("", &clipped(&visible(&fix.text), FIX_BYTES));
            body += &format!("\n\nA proposed fix for {}:\n\n{text}", fix.place());
        }
        None => {}
    }
    if let Some(test) = finding.proving_test() {
        body += &folded(&test, COMMENT_BYTES.saturating_sub(body.len()));
    }
    let mut comment = json!({"path": finding.file, "line": last, "side": "RIGHT", "body": body});
    if first < last {
        (comment["start_line"], comment["start_side"]) = (json!(first), json!("RIGHT"));
    }
    comment
}

/// In about `room` bytes at most. The summary is fixed, since Markdown's escapes do not work there.
fn folded(test: &ProvingTest, room: usize) -> String {
    let mut text = format!("\n\n<details><summary>The test behind this proof</summary>\n\nIn {}", label(test.path));
    if !test.names.is_empty() {
        text += &format!(", failing before the fix and passing after it: {}", label(&test.names.join(", ")));
    }
    // Each of the two fences may be as long as the code.
    let (code, bytes) = (visible(test.content), TEST_BYTES.min(room.saturating_sub(text.len()) / 3));
    let rest = if code.len() > bytes { "The rest is only in the review's JSON.\n\n" } else { "" };
    format!("{text}\n\n{}\n\n{rest}</details>", fenced("", &clipped(&code, bytes)))
}

fn heading(finding: &Finding) -> String {
    let labels = finding.is_proved().then(|| "proved".to_owned()).into_iter().chain(finding.labels());
    let labels: Vec<_> = labels.map(|text| label(&text)).collect();
    let labels = if labels.is_empty() { String::new() } else { format!(" ({})", labels.join(", ")) };
    format!("**{}** {}{labels}", finding.severity.name(), label(&finding.rule))
}

fn label(text: &str) -> String {
    plain(&clipped(text, LABEL_BYTES))
}

/// Its lines are in one of GitHub's hunks, and its text is short and hides nothing from whoever accepts it.
fn can_be_applied(fix: &Suggestion, file: &FileRows) -> bool {
    let is_in_hunk = |line| file.around(line, CONTEXT).iter().any(|row| row.kind != LineKind::Context);
    let is_plain = fix.text.len() <= FIX_BYTES && visible(&fix.text) == fix.text.replace("\r\n", "\n");
    is_plain && fix.first_line() <= fix.line && (fix.first_line()..=fix.line).all(is_in_hunk)
}
