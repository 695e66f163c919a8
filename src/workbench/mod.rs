//! What lets work outlast one context: plans and their verdicts, remembered facts, and the handoff between sessions.
//!
//! This module holds the forms and the logic. The actions that use them are `plan`, `memory` and `brief`.

mod citation;
mod context;
mod fact;
mod front_matter;
mod handoff;
mod index;
mod notebook_change;
mod progress;

pub use self::citation::{Citation, TrimmedLines};
pub use self::context::WorkbenchContext;
pub use self::fact::{Fact, FactOrigin, check_fact_name};
pub use self::handoff::{EarlierSession, unfinished_sessions};
pub use self::index::{INDEX_FILE, fact_name, index_text, successor};
pub use self::notebook_change::NotebookChange;
pub use self::progress::{Progress, checklist, files_state, test_command_state};
