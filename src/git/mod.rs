//! Reading a repository through the git program.
//!
//! `program` runs git so that nothing which the repository configures is obeyed. The other files each ask it one
//! kind of question, and keep all that `RepositoryView` does not show out of the answer.

mod blame;
mod branch;
mod config;
mod file;
mod log;
mod patch;
mod program;
mod revision;
mod status;
mod view;

pub use self::blame::blame;
pub use self::branch::BranchChange;
pub use self::file::{CommittedEntry, stored_at};
pub use self::log::log;
pub use self::patch::{diff, show};
pub use self::program::GitProgram;
pub use self::revision::{CommitId, Revisions, check_spelling};
pub use self::status::status;
pub use self::view::RepositoryView;
