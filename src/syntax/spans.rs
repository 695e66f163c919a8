//! Which bytes of a text are comments and strings, and where its calls are.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use tree_sitter::Node;

use super::tree::{is_comment, walk};

/// Each list is in source order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CodeSpans {
    pub comments: Vec<Range<usize>>,
    /// Strings, characters and regexes, without the code that is interpolated into them.
    pub strings: Vec<Range<usize>>,
    pub calls: Vec<CallSite>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallSite {
    /// All before the arguments, as `os.system` or `new Function`.
    pub callee: Range<usize>,
    /// With their brackets.
    pub arguments: Range<usize>,
}

pub(super) fn spans(root: Node) -> CodeSpans {
    let mut spans = CodeSpans::default();
    walk(root, |node, _| {
        match node.kind() {
            _ if !node.is_named() => {}
            _ if is_comment(node) => spans.comments.push(node.byte_range()),
            "string"
            | "template_string"
            | "regex"
            | "jsx_text"
            | "string_literal"
            | "raw_string_literal"
            | "interpreted_string_literal"
            | "char_literal"
            | "character_literal"
            | "rune_literal" => {
                let mut start = node.start_byte();
                for part in node.children(&mut node.walk()) {
                    if matches!(part.kind(), "interpolation" | "template_substitution") {
                        spans.strings.push(start..part.start_byte());
                        start = part.end_byte();
                    }
                }
                spans.strings.push(start..node.end_byte());
            }
            "call" | "call_expression" | "new_expression" | "method_invocation" | "object_creation_expression" => {
                spans.calls.extend(node.child_by_field_name("arguments").map(|arguments| CallSite {
                    callee: node.start_byte()..arguments.start_byte(),
                    arguments: arguments.byte_range(),
                }));
            }
            _ => {}
        }
        !is_comment(node)
    });
    spans.strings.sort_by_key(|string| string.start);
    spans
}
