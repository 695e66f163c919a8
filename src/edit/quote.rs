//! git's C-style quoting of paths.

use crate::types::path::RelPath;

const ESCAPES: [(u8, u8); 9] = [
    (7, b'a'),
    (8, b'b'),
    (b'\t', b't'),
    (b'\n', b'n'),
    (11, b'v'),
    (12, b'f'),
    (b'\r', b'r'),
    (b'"', b'"'),
    (b'\\', b'\\'),
];

/// Quotes only where it must. Other scripts stay readable, which git accepts.
pub fn quote(path: &str) -> String {
    let is_special = |c: char| c.is_control() || matches!(c, '"' | '\\');
    if !path.contains(is_special) && path.trim() == path {
        return path.to_owned();
    }
    let mut quoted = String::from('"');
    for c in path.chars() {
        match ESCAPES.iter().find(|(byte, _)| char::from(*byte) == c) {
            Some((_, letter)) => quoted.extend(['\\', char::from(*letter)]),
            None if c.is_control() => quoted.extend(c.to_string().bytes().map(|byte| format!("\\{byte:03o}"))),
            None => quoted.push(c),
        }
    }
    quoted + "\""
}

/// The quoted path that `text` starts with, and what follows it. None if it is malformed or not UTF-8.
pub fn unquote(text: &str) -> Option<(String, &str)> {
    let mut rest = text.strip_prefix('"')?.as_bytes();
    let mut path = Vec::new();
    loop {
        let (byte, length) = match *rest {
            [] | [b'\\'] => return None,
            [b'"', ..] => return Some((String::from_utf8(path).ok()?, &text[text.len() - rest.len() + 1..])),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4),
            [b'\\', letter, ..] => (ESCAPES.iter().find(|(_, known)| *known == letter)?.0, 2),
            [byte, ..] => (byte, 1),
        };
        path.push(byte);
        rest = &rest[length..];
    }
}

/// A path as a diff's header writes it, such as `a/src/main.rs`.
pub fn label(prefix: &str, path: Option<&RelPath>) -> String {
    path.map_or_else(|| "/dev/null".to_owned(), |path| quote(&format!("{prefix}/{}", path.as_str())))
}
