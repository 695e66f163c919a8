//! How much JSON text would hold once parsed. A parsed value takes a hundred times the two bytes that can spell it.

use memchr::memchr2;

const MAX_VALUES: usize = 150_000;
/// Each array or object takes several times what another value does.
const MAX_COLLECTIONS: usize = 32_000;
/// The parser refuses deeper nesting, and reads no further.
const PARSER_DEPTH: usize = 128;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("a request may hold {MAX_VALUES} JSON values, of which {MAX_COLLECTIONS} may be arrays or objects")]
pub struct TooManyValues;

/// Counts without parsing, and stops at the limit. An empty array or object counts twice.
pub fn count_values(mut json: &[u8]) -> Result<usize, TooManyValues> {
    let (mut values, mut collections, mut depth) = (1, 0, 0usize);
    while let [byte, rest @ ..] = json {
        json = rest;
        match byte {
            b'"' => json = after_string(rest),
            b',' => values += 1,
            b'[' | b'{' => (values, collections, depth) = (values + 1, collections + 1, depth + 1),
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if values > MAX_VALUES || collections > MAX_COLLECTIONS {
            return Err(TooManyValues);
        } else if depth > PARSER_DEPTH {
            break;
        }
    }
    Ok(values)
}

/// Text too short to pass the limits is not looked at.
pub fn check_values(json: &[u8]) -> Result<(), TooManyValues> {
    if json.len() < MAX_COLLECTIONS { Ok(()) } else { count_values(json).map(drop) }
}

fn after_string(mut json: &[u8]) -> &[u8] {
    while let Some(at) = memchr2(b'"', b'\\', json) {
        if json[at] == b'"' {
            return &json[at + 1..];
        }
        json = json.get(at + 2..).unwrap_or_default();
    }
    &[]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_strings_hold_is_not_counted() {
        assert_eq!(count_values(br#"{"a,[": ["\",{\\", 1], "b": null}"#), Ok(5));
        assert_eq!(count_values(br#"["cut off \"#), Ok(2));
    }

    #[test]
    fn the_limits_are_exact() {
        let array = |item: &str, count| format!("[{}]", vec![item; count].join(",")).into_bytes();
        assert_eq!(check_values(&array("0", MAX_VALUES - 1)), Ok(()));
        assert_eq!(check_values(&array("0", MAX_VALUES)), Err(TooManyValues));
        assert_eq!(check_values(&array("[0]", MAX_COLLECTIONS - 1)), Ok(()));
        assert_eq!(check_values(&array("[0]", MAX_COLLECTIONS)), Err(TooManyValues));
    }
}
