//! Finds the items of a Rust file that only a test build has.

use std::ops::Range;

use crate::text::pattern;

pub struct TestItem {
    /// With its attributes.
    pub range: Range<usize>,
    /// Its words up to its body, such as `mod tests`.
    pub heading: String,
}

/// `text` with its comments and the insides of its literals blanked, so that offsets stay as they are.
pub fn code_only(text: &str) -> String {
    let token = pattern!(r##"(?s)//[^\n]*|/\*|\b[bc]?r#*"|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\[^\n][^'\n]{0,8})'"##);
    let mut code = String::with_capacity(text.len());
    while let Some(found) = token.find_at(text, code.len()) {
        let rest = &text[found.end()..];
        let length = match found.as_str() {
            "/*" => comment_length(rest),
            opening if opening.starts_with(['b', 'c', 'r']) => {
                let closing = format!("\"{}", "#".repeat(opening.matches('#').count()));
                rest.find(&closing).map_or(rest.len(), |at| at + closing.len())
            }
            _ => 0,
        };
        code.push_str(&text[code.len()..found.start()]);
        code.extend(std::iter::repeat_n(' ', found.len() + length));
    }
    code.push_str(&text[code.len()..]);
    code
}

/// Block comments nest.
fn comment_length(rest: &str) -> usize {
    let mut depth = 1;
    for mark in pattern!(r"/\*|\*/").find_iter(rest) {
        depth += if mark.as_str() == "/*" { 1 } else { -1 };
        if depth == 0 {
            return mark.end();
        }
    }
    rest.len()
}

/// In order. None lies in another.
pub fn test_items(text: &str) -> Vec<TestItem> {
    let (code, mut items, mut at) = (code_only(text), Vec::new(), 0);
    while let Some(first) = pattern!(r"#\s*\[").find_at(&code, at) {
        let mut is_test = false;
        at = first.start();
        while let Some(opening) = pattern!(r"^\s*#\s*\[").find(&code[at..]) {
            let end = end_of(&code, at + opening.end() - 1, b"]");
            is_test |= is_test_attribute(&code[at + opening.end()..end]);
            at = end;
        }
        if is_test {
            let rest = code[at..].trim_start();
            let is_item = pattern!(
                r"^(?:pub\s*(?:\([^)]*\))?\s*)?(?:mod|fn|use|impl|struct|enum|trait|type|const|static|async|unsafe|extern|let|macro_rules)\b"
            );
            // A field, a variant or a match arm ends at its comma.
            let end = end_of(&code, at, if is_item.is_match(rest) { b";}" } else { b";}," });
            let end = end + pattern!(r"^\s*[;,]").find(&code[end..]).map_or(0, |mark| mark.end());
            let heading = code[at..end].split(['{', ';', '=']).next().unwrap_or_default();
            items.push(TestItem { range: first.start()..end, heading: heading.split_whitespace().collect() });
            at = end;
        }
    }
    items
}

fn is_test_attribute(inside: &str) -> bool {
    let inside: String = inside.split_whitespace().collect();
    match inside.strip_prefix("cfg(") {
        Some(condition) => pattern!(r"^(?:all\((?:[^()]*,)?)?(?:doc)?test[,)]").is_match(condition),
        None => pattern!(r"^(?:\w*::)*(?:r#)?(?:test|rstest|test_case|quickcheck|\w+_test)\b").is_match(&inside),
    }
}

/// Just past the first of `ends` that leaves no bracket open, or else where the enclosing one closes.
fn end_of(code: &str, start: usize, ends: &[u8]) -> usize {
    let mut depth = 0;
    for (at, byte) in code.bytes().enumerate().skip(start) {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth == 0 => return at,
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
        if depth == 0 && ends.contains(&byte) {
            return at + 1;
        }
    }
    code.len()
}
