//! The first syntax error in JSON, TOML or YAML.

use serde::de::IgnoredAny;

use super::extent::SourceLines;
use super::fault::SyntaxFault;
use super::language::Language;
use crate::types::reply::clipped;

pub fn first_fault(language: Language, lines: &SourceLines) -> Option<SyntaxFault> {
    let text = lines.text;
    let (line, message) = match language {
        Language::Json => json(text),
        Language::JsonWithComments => json(&as_plain_json(text)),
        Language::Toml => toml::de::DeTable::parse(text)
            .err()
            .map(|error| (lines.line_at(error.span().map_or(0, |span| span.start)), error.message().to_owned())),
        _ => yaml(text),
    }?;
    let line = line.clamp(1, lines.line_at(text.trim_end().len()));
    // YAML reads a template's marks as mappings, and stumbles only later.
    let is_filled_in =
        if language == Language::Yaml { text.lines().any(is_template) } else { is_template(lines.line(line)) };
    (!is_filled_in).then(|| SyntaxFault::cause(line, clipped(&message.replace('\n', "; "), 160)))
}

fn json(text: &str) -> Option<(usize, String)> {
    let error = serde_json::from_str::<IgnoredAny>(text).err()?;
    // This also lets an empty file pass.
    let is_json_lines = text.lines().all(|it| it.trim().is_empty() || serde_json::from_str::<IgnoredAny>(it).is_ok());
    // Skipping values is not recursive, but building them words the error better.
    let built = serde_json::from_str::<serde_json::Value>(text).err().filter(|it| it.line() == error.line());
    let error = built.unwrap_or(error);
    let message = error.to_string();
    (!is_json_lines).then(|| (error.line(), message.split(" at line ").next().unwrap_or_default().to_owned()))
}

fn yaml(text: &str) -> Option<(usize, String)> {
    let error = saphyr_parser::Parser::new_from_str(text).find_map(Result::err)?;
    // The standard is stricter here than the parsers that people use.
    let is_tolerated = ["comments must be separated", "wasn't declared", "recursion limit"];
    let is_tolerated = is_tolerated.iter().any(|words| error.info().contains(words));
    let is_paired =
        || [('[', ']'), ('{', '}')].iter().all(|&(a, b)| text.matches(a).count() == text.matches(b).count());
    let is_tolerated = is_tolerated || error.info().contains("invalid indentation") && is_paired();
    (!is_tolerated).then(|| (error.marker().line(), error.info().to_owned()))
}

/// Whether a template's mark stands outside quotes. `${{` is plain text to GitHub's workflows.
fn is_template(line: &str) -> bool {
    ["{{", "{%", "<%"].iter().filter_map(|mark| line.find(mark)).any(|at| {
        let before = &line[..at];
        !before.ends_with('$') && ['"', '\''].iter().all(|&quote| before.matches(quote).count() % 2 == 0)
    })
}

/// With spaces for comments and trailing commas.
fn as_plain_json(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    let (mut at, mut comma) = (0, None);
    while at < bytes.len() {
        let end_of = |mark: &[u8]| memchr::memmem::find(&bytes[at + 2..], mark).map(|it| at + 2 + it + mark.len());
        let comment_end = match &bytes[at..] {
            [b'/', b'/', ..] => Some(end_of(b"\n").unwrap_or(bytes.len())),
            [b'/', b'*', ..] => end_of(b"*/"),
            _ => None,
        };
        if let Some(end) = comment_end {
            bytes[at..end].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
            at = end;
            continue;
        }
        match (bytes[at], comma) {
            (b']' | b'}', Some(trailing)) => bytes[trailing] = b' ',
            (b'"', _) => {
                at += 1;
                while bytes.get(at).is_some_and(|&byte| byte != b'"') {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
            }
            _ => {}
        }
        if let Some(&byte) = bytes.get(at).filter(|byte| !byte.is_ascii_whitespace()) {
            comma = (byte == b',').then_some(at);
        }
        at += 1;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
