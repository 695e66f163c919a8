//! Finds credentials by their shape, and masks them.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use super::passage::Passage;
use super::rules::{Hit, SECRET};
use super::source::ChangedSource;
use crate::text::pattern;
use crate::verify::is_test;

/// How much of a token stays visible: enough for its issuer's prefix, and none of its secret part.
const SHOWN_BYTES: usize = 4;
const SUSPECT_REACH: usize = 40;
pub const MASK: &str = "[redacted]";
const PLACEHOLDERS: &str =
    "example xxxx your sample dummy fake placeholder changeme redacted password secret test 123456 abcdef";

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// Its prefix names the service that issued it.
    Token,
    /// The password in a URL, or the value of a name such as `api_key`.
    Password,
    /// A line of a private key.
    KeyText,
    /// A word soon after one such as `password`. It may as well be a hash or a name, so it is only masked.
    Suspect,
}

struct Secret {
    shape: Shape,
    /// Where the prefix or the name starts.
    start: usize,
    hidden: Range<usize>,
}

/// `line` with a mark in place of all that may be a secret. It masks more than is reported.
pub fn redact(line: &str) -> Cow<'_, str> {
    let (mut shown, mut end) = (String::new(), 0);
    for hidden in hidden_ranges(line) {
        if hidden.start >= end {
            shown.extend([&line[end..hidden.start], MASK]);
        }
        end = end.max(hidden.end);
    }
    if end == 0 { Cow::Borrowed(line) } else { Cow::Owned(shown + &line[end..]) }
}

/// What `redact` masks, in order.
pub fn hidden_ranges(line: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<_> = secrets(line).into_iter().map(|secret| secret.hidden).collect();
    ranges.sort_by_key(|range| range.start);
    ranges
}

pub fn hits<'a>(source: &'a ChangedSource) -> Vec<Hit<'a>> {
    let mut hits = Vec::new();
    for passage in &source.passages {
        let inline_tests = ["#[cfg(test)]", "#[test]"].iter().filter_map(|mark| passage.text.find(mark)).min();
        for (index, line) in passage.lines.iter().enumerate().filter(|(_, line)| line.added) {
            let text = passage.line_text(line);
            // Tests and examples are full of made-up passwords and keys, but an issuer's token is real anywhere.
            let is_made_up = || inline_tests.is_some_and(|start| start < line.range.start) || is_illustration(source);
            let is_real = |secret: &Secret| match secret.shape {
                Shape::Token => is_issued(&text[secret.hidden.clone()]),
                Shape::Password => is_random(&text[secret.hidden.clone()]) && !is_made_up(),
                Shape::KeyText | Shape::Suspect => false,
            };
            let found = secrets(text).into_iter().find(is_real).map(|secret| {
                let what = if secret.shape == Shape::Token { "an access token" } else { "a password or key" };
                (secret.start..secret.hidden.start, what)
            });
            let key = || private_key(passage, index).filter(|_| !is_made_up());
            if let Some((range, what)) = found.or_else(|| Some((key()?, "a private key"))) {
                let detail = Some(format!("This looks like {what}."));
                hits.push(Hit { rule: &SECRET, number: line.number, line: text, range, detail });
            }
        }
    }
    hits
}

fn secrets(line: &str) -> Vec<Secret> {
    let tokens = pattern!(
        r"(?x-u) \b(?: (?:AKIA|ASIA)[A-Z0-9]{16}\b | gh[pousr]_[A-Za-z0-9]{36,} | github_pat_\w{40,} | glpat-[\w-]{20,}
        | xox[abprs]-[0-9]{6,}-[A-Za-z0-9-]{10,} | [sr]k_live_[A-Za-z0-9]{20,} | sk-(?:ant|proj|svcacct)-[\w-]{32,}
        | sk-[A-Za-z0-9]{48}\b | AIza[\w-]{35} | npm_[A-Za-z0-9]{36}\b | pypi-AgE[\w-]{50,} | hf_[A-Za-z]{34}\b
        | SG\.[\w-]{22}\.[\w-]{43} | hooks\.slack\.com/services/T\w+/B\w+/\w{24} )"
    );
    let passwords = pattern!(
        r#"(?xi-u) (?:password|passwd|secret|token|(?:api|access|secret|private)[_-]?key) ["']?\]?
          (?: (?:\s*:\s*&?\w+|\ string)? \s*(?::=|=>|[:=])\s* [bru]? (?: "([!\#-~]{8,})" | '([!-&(-~]{8,})' )
            | (?:=|:\ +) ([\w+/=-]{16,}) (?:\s*$|\s+\#) )
        | \bBearer\ ([\w+/=.~-]{20,})
        | ://[\w.%-]*: ([\w.%+!~*=-]{6,}) @"#
    );
    // A key's text fills its line, or follows its header or an escaped line end.
    let key_text = pattern!(r#"(?-u)(?:^[\s"'+]*|\\n|KEY----- ?)([A-Za-z0-9+/]{40,}=*)"#);
    // As in YAML or a .env file, where a password has no quotes and may be short.
    let settings = pattern!(r"(?i-u)(?:password|passwd|pwd)(?:=|: +)([\w!@#$%^&*+-]{6,})(?:\s*$|\s+#)");
    let mut found = Vec::new();
    for token in tokens.find_iter(line) {
        found.push(Secret {
            shape: Shape::Token,
            start: token.start(),
            hidden: token.start() + SHOWN_BYTES..token.end(),
        });
    }
    for (shape, regex) in [(Shape::Password, passwords), (Shape::KeyText, key_text), (Shape::Suspect, settings)] {
        // Most lines match nothing, and to learn that needs no captures.
        for captures in regex.is_match(line).then(|| regex.captures_iter(line)).into_iter().flatten() {
            let mut groups = captures.iter().flatten();
            let (Some(all), Some(value)) = (groups.next(), groups.next()) else { continue };
            let is_token = tokens.find(value.as_str()).is_some_and(|token| token.len() == value.len());
            let is_secret = match shape {
                Shape::KeyText => character_kinds(value.as_str()) == 3,
                Shape::Suspect => {
                    !value.as_str().starts_with('$') && value.as_str().contains(|it: char| it.is_ascii_digit())
                }
                _ => !is_template(value.as_str()),
            };
            if is_secret && !is_token {
                found.push(Secret { shape, start: all.start(), hidden: value.range() });
            }
        }
    }
    // Both lists are sorted, so one pass finds the suspects that are not known already.
    found.sort_by_key(|secret| secret.hidden.start);
    let mut known = Vec::from_iter(found.iter().map(|secret| secret.hidden.clone())).into_iter().peekable();
    for hidden in suspects(line) {
        while known.next_if(|range| range.end <= hidden.start).is_some() {}
        if known.peek().is_none_or(|range| range.start >= hidden.end) {
            found.push(Secret { shape: Shape::Suspect, start: hidden.start, hidden });
        }
    }
    found
}

fn suspects(line: &str) -> Vec<Range<usize>> {
    let names = pattern!(r"(?i-u)pass|pwd|secret|token|credential|auth|login|(?:api|access|private)[_-]?key");
    let name_ends = Vec::from_iter(names.find_iter(line).map(|name| name.end()));
    if name_ends.is_empty() {
        return Vec::new();
    }
    let follows_name = |at: usize| {
        name_ends[..name_ends.partition_point(|&end| end <= at)].last().is_some_and(|end| at - end <= SUSPECT_REACH)
    };
    // A call's bracket is taken with its name, which is then not random.
    let words = pattern!(r"(?-u)[\w+/~!@#$%^*-]{12,}\(?").find_iter(line);
    words.filter(|word| follows_name(word.start()) && is_random(word.as_str())).map(|word| word.range()).collect()
}

/// As in `"${TOKEN}"` and `"<your-key>"`.
fn is_template(value: &str) -> bool {
    [('{', '}'), ('<', '>')].iter().any(|&(open, close)| value.contains(open) && value.contains(close))
}

/// The header of a private key on this line, if the key's text follows.
fn private_key(passage: &Passage, index: usize) -> Option<Range<usize>> {
    let line = &passage.lines[index];
    let header = pattern!(r"(?-u)-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----").find(passage.line_text(line))?;
    let mut nearby = passage.lines[index..].iter().take(5).map(|line| passage.line_text(line));
    nearby.any(|text| secrets(text).iter().any(|it| it.shape == Shape::KeyText)).then(|| header.range())
}

fn is_illustration(source: &ChangedSource) -> bool {
    let is_prose = [".md", ".mdx", ".rst", ".adoc"].iter().any(|it| source.path.name().ends_with(it));
    let is_example = |name: &str| ["example", "sample"].iter().any(|it| name.contains(it));
    is_prose
        || is_example(source.path.name())
        || source.path.names().any(|it| it == "examples")
        || is_test(&source.path)
}

fn is_issued(token: &str) -> bool {
    let lower = token.to_ascii_lowercase();
    !["example", "xxxxx", "your"].iter().any(|word| lower.contains(word)) && distinct(token) > 3
}

/// Names, paths and sentences have long runs of one kind of character, and a generated value has short ones.
fn is_random(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let kind = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let plain: Vec<u8> = value.bytes().filter(u8::is_ascii_alphanumeric).collect();
    let runs = plain.chunk_by(|one, next| kind(one) == kind(next)).count();
    value.len() >= 12
        && runs * 3 >= value.len()
        && distinct(value) >= 9
        && value.contains(|it: char| it.is_ascii_digit())
        && !value.starts_with(['$', '%', '/'])
        && !value.starts_with("0x")
        && !value.contains(['(', '[', '\\'])
        && !PLACEHOLDERS.split(' ').any(|word| lower.contains(word))
}

fn distinct(text: &str) -> usize {
    text.bytes().take(200).collect::<HashSet<_>>().len()
}

/// How many of digits, capitals and small letters it has.
fn character_kinds(text: &str) -> usize {
    let kinds = [u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase];
    kinds.iter().filter(|is_kind| text.as_bytes().iter().any(is_kind)).count()
}
