//! What Python refuses and its grammar accepts: above all, wrong indentation.

use tree_sitter::Node;

use super::extent::SourceLines;
use super::fault::SyntaxFault;
use super::tree::{holds_python_statements, walk};

const CLAUSES: [&str; 4] = ["elif", "else", "except", "finally"];

pub fn layout_faults(root: Node, lines: &SourceLines) -> Vec<SyntaxFault> {
    let mut layout = Indentation { levels: vec![(0, 0)], ..Indentation::default() };
    let mut misplaced = Vec::new();
    walk(root, |node, ancestors| {
        if !root.has_error() {
            let line = node.start_position().row + 1;
            misplaced.extend(misplacement(node, ancestors, lines).map(|message| SyntaxFault::cause(line, message)));
        }
        let kind = node.kind();
        let is_token =
            node.child_count() == 0 || kind == "string" || !root.has_error() && is_like_a_token(node, kind, lines);
        if is_token && !node.byte_range().is_empty() && !matches!(kind, "comment" | "module") {
            layout.take(node, lines);
        }
        !is_token
    });
    layout.faults.extend(layout.header.map(expected_block));
    layout.faults.extend(misplaced);
    layout.faults
}

/// Its brackets pair, it opens no block, and nothing inside it can start a line or be misplaced.
fn is_like_a_token(node: Node, kind: &str, lines: &SourceLines) -> bool {
    let text = || lines.slice(node.byte_range());
    !holds_python_statements(kind) && !text().contains('\n') && !CLAUSES.iter().any(|word| text().contains(word))
}

fn misplacement(node: Node, ancestors: &[Node], lines: &SourceLines) -> Option<&'static str> {
    let within = |kinds: &[&str]| {
        let mut scopes = ancestors.iter().rev().map(Node::kind);
        let scope = scopes.find(|it| kinds.contains(it) || matches!(*it, "function_definition" | "class_definition"));
        scope.is_some_and(|scope| kinds.contains(&scope))
    };
    match node.kind() {
        "return_statement" if !within(&["function_definition"]) => Some("`return` is outside a function"),
        "break_statement" | "continue_statement" if !within(&["for_statement", "while_statement"]) => {
            Some("`break` or `continue` is outside a loop")
        }
        "identifier" if CLAUSES.contains(&lines.slice(node.byte_range())) => {
            Some("this clause follows no statement that can take it")
        }
        "try_statement" => {
            let is_handler = |it: Node| it.kind().starts_with("except") || it.kind() == "finally_clause";
            (!node.children(&mut node.walk()).any(is_handler)).then_some("`try` has no `except` or `finally`")
        }
        _ => None,
    }
}

fn expected_block(line: usize) -> SyntaxFault {
    SyntaxFault::cause(line, "expected an indented block")
}

#[derive(Default)]
struct Indentation {
    /// Each open block's width, with a tab as up to 8 columns and as 1. Python wants both to agree.
    levels: Vec<(usize, usize)>,
    open_brackets: usize,
    /// The last token's last line.
    line: usize,
    /// The last token's line, if it was a colon that can open a block.
    header: Option<usize>,
    faults: Vec<SyntaxFault>,
}

impl Indentation {
    fn take(&mut self, token: Node, lines: &SourceLines) {
        let line = token.start_position().row + 1;
        let above = || lines.line(line - 1).trim_end();
        let continues = || line > 1 && above().ends_with('\\') && !above().contains('#');
        let kind = token.kind();
        if kind == "line_continuation" {
            self.line = line + 1;
            return;
        }
        if line > self.line && self.open_brackets == 0 && !continues() {
            self.start_statement(line, lines.before(token.start_byte()));
        }
        match kind {
            "(" | "[" | "{" => self.open_brackets += 1,
            ")" | "]" | "}" => self.open_brackets = self.open_brackets.saturating_sub(1),
            _ => {}
        }
        self.line = token.end_position().row + 1;
        self.header = (kind == ":" && self.open_brackets == 0).then_some(line);
    }

    fn start_statement(&mut self, line: usize, indent: &str) {
        let width = indent.bytes().fold((0, 0), |(wide, narrow), byte| match byte {
            b'\t' => (wide / 8 * 8 + 8, narrow + 1),
            b' ' => (wide + 1, narrow + 1),
            _ => (0, 0),
        });
        let outer = self.levels.last().copied().unwrap_or_default();
        let mixed = || SyntaxFault::cause(line, "the indentation mixes tabs and spaces");
        let fault = if width.0 > outer.0 {
            self.levels.push(width);
            let unexpected = self.header.is_none().then(|| SyntaxFault::cause(line, "unexpected indent"));
            unexpected.or_else(|| (width.1 <= outer.1).then(mixed))
        } else {
            self.levels.retain(|level| level.0 <= width.0);
            let level = self.levels.last().copied().unwrap_or_default();
            if self.header.is_some() {
                Some(expected_block(line))
            } else if level.0 != width.0 {
                self.levels.push(width);
                Some(SyntaxFault::cause(line, "the indentation matches no outer level"))
            } else {
                (level != width).then(mixed)
            }
        };
        self.faults.extend(fault);
    }
}
