//! The errors in a syntax tree, without those where the grammar is known to fall short of its language.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::brackets::unpaired;
use super::extent::SourceLines;
use super::fault::SyntaxFault;
use super::language::Language;
use super::tree::{is_comment, walk};
use crate::types::reply::clipped;

const MAX_FAULTS: usize = 200;

/// Valid syntax that each grammar lacks, as it shows on the line of an error.
fn gaps(language: Language) -> &'static Regex {
    fn any(patterns: &[&str]) -> Regex {
        Regex::new(&patterns.join("|")).expect("the patterns are fixed")
    }
    static PYTHON: LazyLock<Regex> = LazyLock::new(|| {
        any(&[r"^\s*(def|class|type) \w+\[.*=", r"^\s*lazy (import|from) ", r"[\[,:]\s*\*[\w(\[]", r"^\s*except .*,"])
    });
    static RUST: LazyLock<Regex> = LazyLock::new(|| {
        any(&[
            r"\b(safe (fn|static)|unsafe extern|macro \w|auto trait|const trait|impl const|become|box \w|raw\b)",
            r"#!?\[",
            r"~const|\[const\]",
            r"\bwhere\b",
            r"\bdyn\b.*'\w",
            r"\btry!",
        ])
    });
    static GO: LazyLock<Regex> = LazyLock::new(|| any(&[r"\b(new|make)\("]));
    static JAVA: LazyLock<Regex> = LazyLock::new(|| {
        any(&[
            r"^\s*import module ",
            r"\bcase\b.*(\w\.\w+\(| _\b|\bfinal\b)",
            r"\binstanceof\b.*\(",
            r"@\w+\s*\.\.\.",
            r"^\s*(super|this)\(",
        ])
    });
    static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
        any(&[
            r"(^|[<,])\s*(in|out|in out) [A-Z_]",
            r"\bexport type \*",
            r"\b(accessor|using|import defer|import source) ",
            r#"["'] (with|assert) \{"#,
            r"\bimport\(",
            r"\bunique\b|\babstract\b",
            r"\s&\s.*<|>.*&|&\w+=|^[\w\s,.]*&[\w\s,.]*$",
        ])
    });
    match language {
        Language::Python => &PYTHON,
        Language::Rust => &RUST,
        Language::Go => &GO,
        Language::Java => &JAVA,
        _ => &SCRIPT,
    }
}

pub fn grammar_faults(language: Language, root: Node, lines: &SourceLines) -> Vec<SyntaxFault> {
    if !root.has_error() {
        return Vec::new();
    }
    let mut faults = unpaired(brackets(root), lines);
    let mut errors = Vec::new();
    let mut is_unsure = false;
    walk(root, |node, ancestors| {
        // Any tokens may stand in a macro, so long as their brackets pair.
        if matches!(node.kind(), "token_tree" | "macro_definition") || errors.len() >= MAX_FAULTS {
            return false;
        }
        let is_innermost = node.has_error() && !node.children(&mut node.walk()).any(|child| child.has_error());
        if node.is_missing() || is_innermost || node.is_error() && node.child_count() == 0 {
            let fault = describe(node, lines);
            let first = (node.start_position().row + 1).min(fault.line);
            let is_gap = (first.max(fault.line.saturating_sub(2))..=fault.line + usize::from(node.is_error()))
                .any(|it| gaps(language).is_match(lines.line(it)));
            // What follows a gap may only be the parser finding its way back.
            is_unsure |= is_gap && (node.is_error() || ancestors.iter().any(Node::is_error) || errors.is_empty());
            if !is_gap && !is_unsure {
                errors.push(fault);
            }
            return false;
        }
        node.has_error()
    });
    faults.extend(errors);
    faults
}

/// Flow's types, templates and Qt's translations go by the same extensions.
pub fn is_another_language(language: Language, text: &str) -> bool {
    let is_script = language.family() == Language::JavaScript;
    let is_flow = || text.contains("@flow") || text.contains("@noflow") || text.contains("\nimport type ");
    let is_template = |line: &str| ["{%", "<%"].iter().any(|mark| line.trim_start().starts_with(mark));
    language == Language::JavaScript && is_flow()
        || is_script && text.starts_with("<?xml")
        || text.contains("{{ cookiecutter.")
        || text.contains("{{cookiecutter.")
        || text.lines().any(is_template)
}

fn describe(node: Node, lines: &SourceLines) -> SyntaxFault {
    let (line, message) = if node.is_missing() {
        let what = if node.is_named() { node.kind().replace('_', " ") } else { format!("`{}`", node.kind()) };
        (node.start_position().row + 1, format!("missing {what}"))
    } else if !node.is_error() {
        // What is missing is a token that the tree does not show, such as the end of a statement.
        (lines.line_at(node.start_byte()), "invalid syntax in or after what starts here".to_owned())
    } else {
        // A long error starts with whole statements, which are not at fault.
        let is_loose = |child: &Node| child.child_count() == 0 && !is_comment(*child);
        let start = node.children(&mut node.walk()).find(is_loose).unwrap_or(node);
        let text = lines.slice(start.start_byte()..node.end_byte()).lines().next().unwrap_or_default();
        (start.start_position().row + 1, format!("invalid syntax at `{}`", clipped(text.trim(), 40)))
    };
    SyntaxFault { line, message, is_cause: false }
}

fn brackets(root: Node) -> Vec<(u8, usize)> {
    let mut brackets = Vec::new();
    walk(root, |node, _| {
        if !node.is_named() && !node.is_missing() && node.child_count() == 0 {
            let found = node.kind().bytes().filter(|byte| b"()[]{}".contains(byte));
            brackets.extend(found.map(|bracket| (bracket, node.start_byte())));
        }
        !is_comment(node)
    });
    brackets
}
