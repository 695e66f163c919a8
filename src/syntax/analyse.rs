//! The work that the worker process does.

use serde::{Deserialize, Serialize};

use super::data_formats::first_fault;
use super::definition::Symbol;
use super::extent::SourceLines;
use super::fault::SyntaxFault;
use super::grammar_faults::{grammar_faults, is_another_language};
use super::language::Language;
use super::mentions::{Mention, mentions};
use super::python_layout::layout_faults;
use super::recent_trees::RecentTrees;
use super::tree::parse;
use super::{c, markdown, tree_definitions};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SourceQuestion {
    Symbols,
    /// The symbols may lack their signatures.
    SymbolsAndFaults,
    /// With the symbols.
    Mentions(Vec<String>),
}

/// What was not asked for is empty.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Analysis {
    pub symbols: Vec<Symbol>,
    pub faults: Vec<SyntaxFault>,
    pub mentions: Vec<Mention>,
}

pub fn analyse(language: Language, question: &SourceQuestion, text: &str, recent: &mut RecentTrees) -> Analysis {
    let mut lines = SourceLines::new(language, text);
    let mut found = Analysis::default();
    let is_c = language.family() == Language::C;
    match language {
        Language::Markdown => found.symbols = markdown::sections(&lines),
        _ if !language.is_code() => found.faults.extend(first_fault(language, &lines)),
        _ if is_c => found.symbols = c::definitions(&mut lines),
        _ => {}
    }
    if is_c && *question == SourceQuestion::Symbols {
        return found;
    }
    if is_c && *question == SourceQuestion::SymbolsAndFaults {
        found.faults = c::faults(&lines);
        return found;
    }
    let is_of_edit = *question == SourceQuestion::SymbolsAndFaults;
    let Some(tree) = (if is_of_edit { recent.parse(language, text) } else { parse(language, text) }) else {
        return found;
    };
    let root = tree.root_node();
    if !is_c {
        found.symbols = tree_definitions::definitions(language, root, &mut lines, !is_of_edit);
    }
    match question {
        SourceQuestion::Symbols => {}
        SourceQuestion::SymbolsAndFaults if root.has_error() && is_another_language(language, text) => {}
        SourceQuestion::SymbolsAndFaults => {
            found.faults = grammar_faults(language, root, &lines);
            if language == Language::Python {
                found.faults.extend(layout_faults(root, &lines));
            }
        }
        SourceQuestion::Mentions(names) => found.mentions = mentions(names, root, &lines),
    }
    found
}
