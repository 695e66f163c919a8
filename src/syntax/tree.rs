//! Parsing with tree-sitter, and walking its trees without recursion.

use std::borrow::Cow;

use tree_sitter::{Node, Parser, Tree};

use super::language::Language;

pub fn parse(language: Language, text: &str) -> Option<Tree> {
    // Some grammars need the last line to be ended.
    let text = if text.ends_with('\n') { Cow::from(text) } else { format!("{text}\n").into() };
    parse_again(language, &text, parse_with(language, &text, None)?)
}

/// Gives `tree` back, unless its error may come from a gap in the grammar that can be bridged.
pub fn parse_again(language: Language, text: &str, tree: Tree) -> Option<Tree> {
    match (language == Language::TypeScript && tree.root_node().has_error()).then(|| with_separators(text)) {
        Some(separated) if separated != text => parse_with(language, &separated, None),
        _ => Some(tree),
    }
}

/// `old` is the tree of an earlier version, which has been told of the edit.
pub fn parse_with(language: Language, text: &str, old: Option<&Tree>) -> Option<Tree> {
    let grammar = match language {
        Language::Python => tree_sitter_python::LANGUAGE,
        Language::Rust => tree_sitter_rust::LANGUAGE,
        Language::JavaScript => tree_sitter_javascript::LANGUAGE,
        Language::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        Language::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
        Language::Go => tree_sitter_go::LANGUAGE,
        Language::Java => tree_sitter_java::LANGUAGE,
        Language::C => tree_sitter_c::LANGUAGE,
        Language::Cpp => tree_sitter_cpp::LANGUAGE,
        _ => return None,
    };
    let mut parser = Parser::new();
    parser.set_language(&grammar.into()).ok()?;
    parser.parse(text, old)
}

/// The grammar needs a `;` before an overload that starts with `<T>`. It takes a space's place, so no offset moves.
fn with_separators(text: &str) -> String {
    let (mut separated, mut is_complete) = (String::with_capacity(text.len()), false);
    for line in text.split_inclusive('\n') {
        let code = line.trim();
        if is_complete && code.starts_with('<') && line.starts_with([' ', '\t']) {
            separated.extend([";", &line[1..]]);
        } else {
            separated.push_str(line);
        }
        if !code.is_empty() && !["*", "/*", "//"].iter().any(|comment| code.starts_with(comment)) {
            is_complete =
                !code.ends_with(['(', '[', '{', ',', ';', ':', '=', '?', '|', '&', '<']) && !code.ends_with("=>");
        }
    }
    separated
}

/// Visits nodes in source order, each with its ancestors from the root down. A node is entered if `visit` says so.
pub fn walk<'t>(root: Node<'t>, mut visit: impl FnMut(Node<'t>, &[Node<'t>]) -> bool) {
    let (mut cursor, mut ancestors) = (root.walk(), Vec::new());
    loop {
        let node = cursor.node();
        if visit(node, &ancestors) && cursor.goto_first_child() {
            ancestors.push(node);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
            ancestors.pop();
        }
    }
}

/// The kind of the ancestor that is `levels` up.
pub fn kind_above(ancestors: &[Node], levels: usize) -> &'static str {
    ancestors.len().checked_sub(levels).map_or("", |index| ancestors[index].kind())
}

/// Whether a kind of Python node can have a statement inside it. Most of a tree lies in those that cannot.
pub fn holds_python_statements(kind: &str) -> bool {
    let is_compound = |word| matches!(word, "if" | "for" | "while" | "try" | "with" | "match");
    matches!(kind, "module" | "block")
        || kind.ends_with("_definition")
        || kind.ends_with("_clause")
        || kind.strip_suffix("_statement").is_some_and(is_compound)
}

pub fn is_comment(node: Node) -> bool {
    matches!(node.kind(), "comment" | "line_comment" | "block_comment")
}
