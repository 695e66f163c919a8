//! The built-in detectors, which read the added lines of one file. docs/detectors.md lists what each finds.

mod catches;
mod code;
mod conflicts;
mod dialect;
mod execution;
mod hunk_start;
mod invisible;
mod lexer;
mod passage;
mod rules;
mod secrets;
mod sequence;
mod skips;
mod source;
#[cfg(test)]
mod tests;
mod tls;
mod token;

use self::rules::Hit;
pub use self::rules::{SECRET, description, marks_test};
pub use self::secrets::{MASK, hidden_ranges, redact};
use self::source::ChangedSource;
use super::file::ReviewedFile;
use super::finding::Finding;

const QUOTE_CHARACTERS: usize = 120;

/// At most one finding for each added line and rule, in the order of the lines.
pub fn detect(file: &ReviewedFile) -> Vec<Finding> {
    if !file.hunks.iter().flatten().any(|line| line.added) {
        return Vec::new();
    }
    let source = ChangedSource::new(file);
    let is_code = source.dialect.is_some();
    let mut hits = code::hits(&source);
    hits.extend(secrets::hits(&source));
    for passage in &source.passages {
        hits.extend(conflicts::hits(passage, !is_code));
        hits.extend(invisible::hits(passage, is_code));
    }
    hits.sort_by_key(|hit| (hit.number, hit.rule.name));
    hits.iter().filter_map(|hit| finding(file, hit)).collect()
}

fn finding(file: &ReviewedFile, hit: &Hit) -> Option<Finding> {
    let message = hit.rule.message;
    Some(Finding {
        file: file.path.clone(),
        line: hit.number,
        quote: quote(hit)?.to_owned(),
        rule: hit.rule.name.to_owned(),
        severity: hit.rule.severity,
        message: hit.detail.as_ref().map_or_else(|| message.to_owned(), |detail| format!("{detail} {message}")),
        extra: Default::default(),
    })
}

/// The first part of the hit that holds no secret, so that a quote never needs masking.
fn quote<'a>(hit: &Hit<'a>) -> Option<&'a str> {
    let mut range = hit.range.clone();
    for hidden in secrets::hidden_ranges(hit.line) {
        if hidden.start <= range.start {
            range.start = range.start.max(hidden.end);
        } else {
            range.end = range.end.min(hidden.start);
        }
    }
    let text = hit.line.get(range)?;
    let end = text.char_indices().nth(QUOTE_CHARACTERS).map_or(text.len(), |(at, _)| at);
    Some(text[..end].trim_ascii()).filter(|quote| !quote.is_empty())
}
