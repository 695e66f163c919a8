//! What source text means: its definitions, its syntax errors, and where its names are used.
//!
//! The shell asks a `SourceParser`, which has a worker process run `analyse`. So no grammar ever runs in the shell.

mod analyse;
mod brackets;
mod c;
mod data_formats;
mod declarations;
mod definition;
mod extent;
mod fault;
mod grammar_faults;
mod language;
mod lookup;
mod markdown;
mod mentions;
mod parser;
mod python_layout;
mod recent_trees;
#[cfg(test)]
mod tests;
mod tree;
mod tree_definitions;

pub use self::analyse::Analysis;
pub use self::definition::{Symbol, SymbolKind};
pub use self::fault::{SyntaxFault, added_faults};
pub use self::language::{Language, OUTLINED};
pub use self::lookup::{choose_symbol, last_name};
pub use self::mentions::{Mention, MentionRole};
pub use self::parser::{Deadline, SOURCE_BYTES, SourceParser, Unparsed};
