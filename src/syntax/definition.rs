//! One definition in a file.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::types::reply::{clipped, prefix};

const SIGNATURE_BYTES: usize = 160;
/// Definitions that are nested deeper than this are left out.
pub(super) const MAX_DEPTH: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SymbolKind {
    Function,
    Type,
    Variable,
    Macro,
    Module,
    Heading,
    /// A prototype or an overload's signature, whose body is elsewhere.
    Prototype,
    /// It holds members of something that is defined elsewhere, as `impl` does.
    Extension,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Symbol {
    pub name: String,
    /// The names of what it belongs to, joined by dots.
    pub scope: String,
    pub kind: SymbolKind,
    /// How many definitions it is written inside.
    pub depth: usize,
    /// No other code uses it by this name: it is inside a function, or its name is a trait's choice.
    pub is_local: bool,
    /// Its head on one line, without its body.
    pub signature: String,
    /// The line of its name.
    pub line: usize,
    /// These three include its comments and decorators.
    pub first_line: usize,
    pub last_line: usize,
    pub bytes: Range<usize>,
}

impl Symbol {
    pub fn full_name(&self) -> String {
        joined(&self.scope, &self.name)
    }

    /// False for what only repeats the name of a definition.
    pub fn is_primary(&self) -> bool {
        !matches!(self.kind, SymbolKind::Prototype | SymbolKind::Extension)
    }
}

pub(super) fn joined(scope: &str, name: &str) -> String {
    if scope.is_empty() || name.is_empty() { format!("{scope}{name}") } else { format!("{scope}.{name}") }
}

pub(super) fn one_line(head: &str) -> String {
    let words: Vec<_> = prefix(head, 4 * SIGNATURE_BYTES).split_whitespace().collect();
    let line = words.join(" ").replace("( ", "(").replace(", )", ")").replace(" )", ")");
    clipped(line.trim_end_matches([' ', '{', ':', ';', '=']), SIGNATURE_BYTES)
}
