//! From a diff's bytes to its text. git copies each file's own bytes, so one diff can mix encodings.

use std::borrow::Cow;

use regex::Captures;

use crate::text::{BOM, Document, detect, pattern};

pub fn diff_text(bytes: &[u8]) -> String {
    let is_utf16 =
        bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") || bytes.iter().take(2).any(|&byte| byte == 0);
    let text = match (is_utf16.then(|| Document::new(bytes.to_vec())).flatten(), str::from_utf8(bytes)) {
        (Some(document), _) => document.text().to_owned(),
        (None, Ok(text)) => text.to_owned(),
        (None, Err(_)) => {
            let lines: Vec<_> = bytes.split_inclusive(|&byte| byte == b'\n').collect();
            lines.chunk_by(|_, next| !next.starts_with(b"diff ")).map(section_text).collect()
        }
    };
    // Each of several diffs that were joined may have its own byte-order mark. No line of a hunk starts with one.
    let text = text.strip_prefix(BOM).unwrap_or(&text).replace("\n\u{feff}", "\n");
    with_readable_paths(&without_colours(&text)).into_owned()
}

/// Only a code before a line's sign shows that the colours are the diff's, and not a file's own.
fn without_colours(text: &str) -> Cow<'_, str> {
    if pattern!(r"(?m-u)^\x1b\[[0-9;]*m(?:[-+@]|diff -)").is_match(text) {
        pattern!(r"(?-u)\x1b\[[0-9;]*m").replace_all(text, "")
    } else {
        text.into()
    }
}

/// The lines that are not UTF-8 are taken to share one encoding.
fn section_text<'a>(lines: &[&'a [u8]]) -> String {
    let others: Vec<&[u8]> = lines.iter().copied().filter(|line| str::from_utf8(line).is_err()).collect();
    let charset = if others.is_empty() { None } else { detect(&others.concat()) };
    let decode = |line: &'a [u8]| {
        let decoded = charset.filter(|_| str::from_utf8(line).is_err()).map(|charset| charset.decode(line));
        // No decoding may change how many lines there are.
        let is_one_line = |text: &Cow<str>| text.find('\n') == line.ends_with(b"\n").then(|| text.len() - 1);
        decoded.filter(is_one_line).unwrap_or_else(|| String::from_utf8_lossy(line))
    };
    lines.iter().copied().map(decode).collect()
}

/// Puts U+FFFD for the escapes in a quoted path that are not UTF-8, so that one such name does not stop a review.
fn with_readable_paths(text: &str) -> Cow<'_, str> {
    if !text.contains("\\2") && !text.contains("\\3") {
        return text.into();
    }
    let header = pattern!(r#"(?m)^(diff --git |--- "a/|\+\+\+ "b/|(rename|copy) (from|to) ").*"#);
    let escapes = pattern!(r"\\\\|(\\[23][0-7]{2})+");
    let readable = |run: &Captures| {
        let bytes: Vec<u8> = run[0].split('\\').filter_map(|digits| u8::from_str_radix(digits, 8).ok()).collect();
        if str::from_utf8(&bytes).is_ok() { run[0].to_owned() } else { String::from_utf8_lossy(&bytes).into_owned() }
    };
    header.replace_all(text, |line: &Captures| escapes.replace_all(&line[0], readable).into_owned())
}
