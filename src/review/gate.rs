//! The quote gate: a candidate becomes a finding only if its line was added, and holds its quote exactly.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use memchr::memmem;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::finding::{Finding, Severity};
use super::rows::FileRows;
use crate::text::Document;

const FIELDS: [&str; 6] = ["file", "line", "quote", "rule", "severity", "message"];

pub fn parse_candidates(bytes: Vec<u8>) -> Result<Vec<Value>, String> {
    let shape = format!("Give a JSON array of objects with {}; with no candidates, give []", FIELDS.join(", "));
    let document = Document::new(bytes).ok_or_else(|| format!("it is not text. {shape}"))?;
    match serde_json::from_str(document.text()) {
        Ok(Value::Array(candidates)) => Ok(candidates),
        Ok(_) => Err(format!("it is not an array. {shape}")),
        Err(error) => Err(format!("it is not JSON ({error}). {shape}")),
    }
}

pub struct QuoteGate<'a> {
    files: &'a BTreeMap<String, FileRows>,
    added: OnceCell<AddedText<'a>>,
}

impl<'a> QuoteGate<'a> {
    pub fn new(files: &'a BTreeMap<String, FileRows>) -> Self {
        Self { files, added: OnceCell::new() }
    }

    /// The error is the reason for rejecting it.
    pub fn admit(&self, candidate: &Value) -> Result<Finding, String> {
        let finding = well_formed(candidate.as_object().ok_or("a candidate must be a JSON object")?)?;
        let Finding { file: path, line, quote, .. } = &finding;
        let fault = match self.files.get(path).map(|file| (file, file.line(*line))) {
            None => format!("the diff does not change {path}"),
            Some((_, Some(row))) if row.is_added() && row.text.contains(quote) => return Ok(finding),
            Some((file, _)) if file.is_deleted => format!("the diff deletes {path}"),
            Some((file, _)) if file.unshown.is_some() => format!("the diff shows no lines of {path}"),
            Some((_, Some(row))) if row.is_added() => format!("line {line} does not hold the quote exactly"),
            Some(_) => format!("line {line} is not an added line"),
        };
        if quote.contains('\n') {
            return Err(format!("{fault}; a quote must lie within one line"));
        }
        Err(match self.added.get_or_init(|| AddedText::of(self.files)).nearest(quote, path, *line) {
            Some((other, line)) if other == path => format!("{fault}; the quote is on added line {line}"),
            Some((other, line)) => format!("{fault}; the quote is on added line {line} of {other}"),
            None => format!("{fault}; the quote is on no added line"),
        })
    }
}

fn well_formed(fields: &Map<String, Value>) -> Result<Finding, String> {
    let field = |name: &str| fields.get(name).ok_or_else(|| format!("`{name}` is missing"));
    let text =
        |name: &str| field(name)?.as_str().map(str::to_owned).ok_or_else(|| format!("`{name}` must be a string"));
    let filled =
        |name: &str| Some(text(name)?).filter(|it| !it.trim().is_empty()).ok_or_else(|| format!("`{name}` is blank"));
    let line = field("line")?.as_f64().filter(|line| line.fract() == 0.0 && *line >= 1.0);
    let line = line.ok_or("`line` must be an integer, from 1")?;
    let severity = Severity::deserialize(field("severity")?).ok().filter(|_| fields["severity"].is_string());
    let extra = fields.iter().filter(|(key, _)| !FIELDS.contains(&key.as_str()));
    Ok(Finding {
        file: filled("file")?,
        line: line as usize,
        quote: filled("quote")?,
        rule: filled("rule")?,
        severity: severity.ok_or("`severity` must be high, medium or low")?,
        message: text("message")?,
        extra: extra.map(|(key, value)| (key.clone(), value.clone())).collect(),
    })
}

/// All added lines as one text, so that a misplaced quote costs one search.
struct AddedText<'a> {
    text: String,
    /// Each line's path and number, and where it starts in the text. In order, by either.
    lines: Vec<((&'a str, usize), usize)>,
}

impl<'a> AddedText<'a> {
    fn of(files: &'a BTreeMap<String, FileRows>) -> Self {
        let (mut text, mut lines) = (String::new(), Vec::new());
        for (path, file) in files {
            for row in file.added() {
                lines.push(((path.as_str(), row.number), text.len()));
                text.extend([&row.text, "\n"]);
            }
        }
        Self { text, lines }
    }

    /// The line that holds `quote`, in the same file if it can be.
    fn nearest(&self, quote: &str, path: &str, line: usize) -> Option<(&'a str, usize)> {
        let offset = |line| {
            let next = self.lines.get(self.lines.partition_point(|(place, _)| *place < (path, line)));
            next.map_or(self.text.len(), |(_, start)| *start)
        };
        let place = |at| self.lines[self.lines.partition_point(|(_, start)| *start <= at) - 1].0;
        let (text, quote) = (self.text.as_bytes(), quote.as_bytes());
        let (start, middle, end) = (offset(0), offset(line), offset(usize::MAX));
        let above = memmem::rfind(&text[start..middle], quote).map(|at| place(start + at));
        let below = memmem::find(&text[middle..end], quote).map(|at| place(middle + at));
        let nearest = above.into_iter().chain(below).min_by_key(|(_, number)| number.abs_diff(line));
        nearest.or_else(|| memmem::find(text, quote).map(place))
    }
}
