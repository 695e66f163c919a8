//! The definitions in a syntax tree, with their scopes.

use std::ops::Range;

use tree_sitter::Node;

use super::declarations::DeclarationSite;
use super::definition::{MAX_DEPTH, Symbol, SymbolKind, joined};
use super::extent::SourceLines;
use super::language::Language;
use super::tree::{holds_python_statements, is_comment, walk};

/// Statements that are part of the one definition that they hold.
const WRAPPERS: [&str; 11] = [
    "decorated_definition",
    "expression_statement",
    "export_statement",
    "ambient_declaration",
    "lexical_declaration",
    "variable_declaration",
    "type_declaration",
    "const_declaration",
    "var_declaration",
    "field_declaration",
    "constant_declaration",
];
const NAMELESS_FUNCTIONS: [&str; 5] =
    ["func_literal", "arrow_function", "function_expression", "lambda_expression", "closure_expression"];

struct OpenScope {
    end: usize,
    name: String,
    depth: usize,
    is_function: bool,
    members_are_local: bool,
}

pub fn definitions(language: Language, root: Node, lines: &mut SourceLines, with_signatures: bool) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    let file =
        OpenScope { end: usize::MAX, name: String::new(), depth: 0, is_function: false, members_are_local: false };
    let mut scopes = vec![file];
    // The latest run of decorators, with the comments among them. Some grammars put it beside its definition.
    let mut decorators: Option<Range<usize>> = None;
    walk(root, |node, ancestors| {
        if !node.is_named() {
            return false;
        }
        if is_comment(node) || matches!(node.kind(), "attribute_item" | "decorator") {
            if !["//!", "/*!", "#!"].iter().any(|of_file| lines.slice(node.byte_range()).starts_with(of_file)) {
                lines.add_preamble(node.byte_range());
            }
            let start = start_with(decorators.as_ref(), node, lines);
            if start < node.start_byte() || !is_comment(node) {
                decorators = Some(start..node.end_byte());
            }
            return false;
        }
        while scopes.pop_if(|scope| scope.end <= node.start_byte()).is_some() {}
        let Some(outer) = scopes.last().filter(|scope| scope.depth < MAX_DEPTH) else { return false };
        if language == Language::Python && !node.has_error() && !may_define_in_python(node.kind(), outer.is_function) {
            return false;
        }
        let site = DeclarationSite { node, ancestors, is_in_function: outer.is_function, text: lines.text };
        let mut inner = None;
        for declared in site.declared(language) {
            let name = lines.slice(declared.name.byte_range()).trim_matches(['"', '\'']);
            if name.is_empty() || name == "_" && declared.kind == SymbolKind::Variable {
                continue;
            }
            let whole = statement(node, ancestors);
            let head = if with_signatures { head(node, whole, declared.name, lines) } else { String::new() };
            let owner = declared.owner.map_or("", |owner| lines.slice(owner.byte_range()));
            let range = start_with(decorators.as_ref(), whole, lines)..whole.end_byte();
            let symbol = Symbol {
                scope: joined(&outer.name, owner),
                depth: outer.depth,
                is_local: outer.members_are_local,
                ..lines.symbol(name, declared.name.start_byte(), declared.kind, &head, range)
            };
            let is_function = declared.kind == SymbolKind::Function;
            let members_are_local = symbol.is_local || is_function || node.child_by_field_name("trait").is_some();
            let (end, name, depth) = (node.end_byte(), symbol.full_name(), outer.depth + 1);
            inner = Some(OpenScope { end, name, depth, is_function, members_are_local });
            symbols.push(symbol);
        }
        if inner.is_none() && NAMELESS_FUNCTIONS.contains(&node.kind()) {
            let (end, name) = (node.end_byte(), outer.name.clone());
            inner = Some(OpenScope { end, name, depth: outer.depth, is_function: true, members_are_local: true });
        }
        scopes.extend(inner);
        true
    });
    symbols
}

fn may_define_in_python(kind: &str, is_in_function: bool) -> bool {
    holds_python_statements(kind)
        || !is_in_function && matches!(kind, "expression_statement" | "assignment" | "type_alias_statement")
}

/// Where `node` starts, counting the decorators if only white space parts them from it.
fn start_with(decorators: Option<&Range<usize>>, node: Node, lines: &SourceLines) -> usize {
    let start = node.start_byte();
    let adjoins = |run: &&Range<usize>| {
        run.end <= start && lines.slice(run.end..start).bytes().rev().all(|byte| byte.is_ascii_whitespace())
    };
    decorators.filter(adjoins).map_or(start, |run| run.start)
}

fn statement<'t>(node: Node<'t>, ancestors: &[Node<'t>]) -> Node<'t> {
    let holds_only_it = |parent: &&Node| {
        let is_group = || {
            let mut cursor = parent.walk();
            let mut alike = parent.children(&mut cursor).filter(|it| it.kind() == node.kind() || it.kind() == "(");
            alike.nth(1).is_some()
        };
        WRAPPERS.contains(&parent.kind()) && !is_group()
    };
    ancestors.iter().rev().take_while(holds_only_it).last().copied().unwrap_or(node)
}

/// The text up to the body, without decorators and comments.
fn head(node: Node, whole: Node, name: Node, lines: &SourceLines) -> String {
    let value = node.child_by_field_name("value").or_else(|| node.child_by_field_name("right"));
    let body = node.child_by_field_name("body").or_else(|| value?.child_by_field_name("body")).or(value);
    let end = body.map_or_else(
        || {
            let rest = lines.slice(name.end_byte()..node.end_byte());
            let end = if node.kind() == "macro_definition" { Some(0) } else { rest.find('{') };
            name.end_byte() + end.unwrap_or(rest.len())
        },
        |body| body.start_byte(),
    );
    let (mut head, mut from) = (String::new(), whole.start_byte());
    walk(whole, |part, _| {
        let is_aside = is_comment(part) || matches!(part.kind(), "decorator" | "annotation" | "marker_annotation");
        if is_aside && part.start_byte() < end {
            head.push_str(lines.slice(from..part.start_byte()));
            from = part.end_byte();
        }
        !is_aside && part.start_byte() < end
    });
    head + lines.slice(from..end)
}
