//! The actions. Each is an argument struct, whose doc comments are what a model reads, and a plan function.
//!
//! Actions only read. They return a plan, and the session carries it out if policy permits.

mod answer;
mod apply_diff;
mod arguments;
mod claim;
mod command;
mod context;
mod delete;
mod dependency;
mod diff;
mod diff_pages;
mod diff_paths;
mod document;
mod draft;
mod exec;
mod file_kinds;
mod file_summary;
mod find_definitions;
mod folder_outline;
mod git;
mod image;
mod inquiry;
mod inspect;
mod inspect_code;
mod list;
mod meta;
mod r#move;
mod notebook;
mod patch;
mod path_slips;
mod plan;
mod read;
mod read_structure;
mod redo;
mod region;
mod replace_many;
mod reverse;
mod schema;
mod search;
mod source_file;
mod sources;
mod still_used;
mod structure;
mod table;
#[cfg(test)]
mod tests;
mod text_slips;
mod tool;
mod undo;
mod verify;
mod view;
mod workbench;
mod write;

pub use self::context::Context;
pub use self::diff_pages::DiffPages;
pub use self::inquiry::Inquiry;
pub use self::inspect_code::inspect_code;
pub use self::plan::{Answer, Plan, Proposal};
pub use self::schema::Definition;
pub use self::table::{TOOLS, definitions, redo_last, tool_named, undo_all};
pub use self::tool::{Comparison, Tool};
pub use self::view::View;
pub use self::workbench::{add_reminders, check_decisions_stay};
