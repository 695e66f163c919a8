//! The diff in pieces that a model can read, with the line numbers that the quote gate expects.

use serde::Serialize;
use serde_json::{Value, json};

use crate::edit::Unshown;
use crate::policy::FileRules;
use crate::review::report::ReviewReport;
use crate::review::rows::FileRows;
use crate::text::visible;
use crate::types::path::RelPath;
use crate::types::reply::clipped;

const LINE_BYTES: usize = 2000;
const LOCK_FILE_ENDS: [&str; 5] = [".lock", "-lock.json", "-lock.yaml", "npm-shrinkwrap.json", "go.sum"];

#[derive(Default, Serialize)]
struct DiffPart<'a> {
    files: Vec<&'a str>,
    text: String,
}

/// What `rules` hide from a model is in no part.
pub fn parts(report: &ReviewReport, part_bytes: usize, rules: &FileRules) -> Value {
    let (mut parts, mut skipped) = (Vec::<DiffPart>::new(), Vec::new());
    let line_bytes = LINE_BYTES.min(part_bytes);
    for (path, file) in &report.change.files {
        let mut skip = |reason: &str| skipped.push(json!({"file": path, "reason": reason}));
        if let Some(reason) = why_skipped(path, file, rules) {
            skip(reason);
            continue;
        }
        if file.added().any(|row| row.text.len() > line_bytes) {
            skip(&format!("only the first {line_bytes} bytes of its long lines are shown"));
        }
        let (heading, lines) = (heading(path, file), numbered(file, report, line_bytes));
        // A file is split only if it fits in no part.
        let bytes = heading.len() + lines.iter().map(String::len).sum::<usize>();
        if parts.last().is_none_or(|part| part.text.len() + bytes > part_bytes) {
            parts.push(DiffPart::default());
        }
        let mut part = parts.pop().unwrap_or_default();
        part.files.push(path);
        part.text += &heading;
        for (index, line) in lines.iter().enumerate() {
            if index > 0 && part.text.len() + line.len() > part_bytes {
                parts.push(std::mem::replace(&mut part, DiffPart { files: vec![path], text: heading.clone() }));
            }
            part.text += line;
        }
        parts.push(part);
    }
    json!({"diff": report.change.text, "parts": parts, "skipped": skipped})
}

fn why_skipped(path: &str, file: &FileRows, rules: &FileRules) -> Option<&'static str> {
    let is_hidden = |path: &str| path.parse::<RelPath>().is_ok_and(|path| rules.hiding_rule(&path, false).is_some());
    Some(match file.unshown {
        _ if is_hidden(path) || file.origin.as_deref().is_some_and(is_hidden) => "it is hidden from models",
        _ if file.is_deleted => return None,
        Some(Unshown::Binary) => "it is binary",
        Some(Unshown::Submodule) => "it is a submodule",
        None if LOCK_FILE_ENDS.iter().any(|end| path.ends_with(end)) => "it is a lock file",
        None => return None,
    })
}

fn heading(path: &str, file: &FileRows) -> String {
    let fate = match &file.origin {
        _ if file.is_deleted => " (deleted)".to_owned(),
        Some(origin) => format!(" (was {origin})"),
        None => String::new(),
    };
    visible(&format!("File: {path}{fate}")).replace('\n', "\\n") + "\n"
}

fn numbered(file: &FileRows, report: &ReviewReport, line_bytes: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for hunk in file.hunks().filter(|_| !file.is_deleted) {
        lines.extend((!lines.is_empty()).then(|| "  ...\n".to_owned()));
        for row in hunk {
            let number = if row.is_removed() { String::new() } else { row.number.to_string() };
            let text = clipped(&report.secrets.mask(&row.text), line_bytes);
            lines.push(format!("{number:>5} {}{text}\n", row.sign()));
        }
    }
    lines
}
