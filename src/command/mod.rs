//! Running the operator's commands: which words, under which rules, and what to say of the result.

mod breaches;
mod commands;
mod conclude;
mod coverage;
mod detect;
mod doctor;
mod environment;
mod exec;
mod folder;
mod hints;
mod invocation;
mod judge;
mod junit;
mod memo;
mod mounts;
mod needs;
mod network;
mod package;
mod probe;
mod project_files;
mod quiet;
mod read_only;
mod recognise;
mod reports;
mod run;
mod secrets;
mod seen;
mod select;
mod sources;
mod starter;
mod test_plan;
mod trial;
mod wording;
mod words;

pub use self::commands::{Commands, Prepared};
pub use self::doctor::doctor;
pub use self::invocation::Invocation;
pub use self::memo::Memo;
pub use self::needs::Sequence;
pub use self::probe::ImportProbe;
pub use self::read_only::{ReadOnlyAccess, ReadOnlySandbox};
pub use self::run::RunContext;
pub use self::starter::{CheckCommand, Starter, starter};
#[cfg(test)]
mod tests;
