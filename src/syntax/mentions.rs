//! Where given names stand in code, as opposed to comments and strings.

use serde::{Deserialize, Serialize};
use tree_sitter::Node;

use super::extent::SourceLines;
use super::tree::walk;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MentionRole {
    Plain,
    /// After a dot or an arrow.
    Member,
    Import,
    /// A parameter, variable or field of the same name.
    Binding,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mention {
    pub name: String,
    pub line: usize,
    pub role: MentionRole,
}

pub(super) fn mentions(names: &[String], root: Node, lines: &SourceLines) -> Vec<Mention> {
    let mut mentions = Vec::new();
    walk(root, |node, ancestors| {
        if node.child_count() == 0 && node.kind().contains("identifier") {
            let name = lines.slice(node.byte_range());
            if names.iter().any(|wanted| wanted == name) {
                let role = role(node, ancestors, lines);
                mentions.push(Mention { name: name.to_owned(), line: node.start_position().row + 1, role });
            }
        }
        true
    });
    mentions
}

fn role(node: Node, ancestors: &[Node], lines: &SourceLines) -> MentionRole {
    let is_import = |it: &Node| {
        it.kind().starts_with("import_")
            || matches!(it.kind(), "use_declaration" | "object_pattern")
            || it.kind() == "export_statement" && it.child_by_field_name("source").is_some()
    };
    let binds = |parent: &Node| {
        let is = |field| parent.child_by_field_name(field) == Some(node);
        match parent.kind() {
            "assignment" | "for_statement" | "for_in_clause" | "for_in_statement" => is("left"),
            "variable_declarator" | "keyword_argument" | "field_declaration" => is("name") || is("declarator"),
            "init_declarator" | "declaration" => is("declarator"),
            "pair" => is("key"),
            kind if kind.contains("parameter") => node.kind() == "identifier" && !is("value"),
            _ => is("pattern"),
        }
    };
    let before = lines.slice(0..node.start_byte()).trim_end_matches([' ', '\t']);
    if ancestors.iter().any(is_import) {
        MentionRole::Import
    } else if ancestors.last().is_some_and(binds) {
        MentionRole::Binding
    } else if before.ends_with('.') && !before.ends_with("..")
        || before.ends_with("->") && node.kind() == "field_identifier"
    {
        MentionRole::Member
    } else {
        MentionRole::Plain
    }
}
