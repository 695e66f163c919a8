//! From a command's output to a verdict.
//!
//! [`Cleaner`] turns bytes into plain text, [`Parser`] reads that text into [`Findings`], and [`test_reply`] or
//! [`run_reply`] words them for a model. The first two stream, in bounded memory. Before the last step, call
//! [`Findings::locate`], and [`junit`] if the command wrote a report.

mod causes;
mod clean;
mod code;
mod compiler;
mod excerpt;
mod excuse;
mod exit;
mod findings;
mod frames;
mod json_report;
mod junit;
mod listing;
mod location;
mod message;
mod output;
mod parser;
mod reply;
mod runner_parser;
mod runners;
mod runs;
mod stream;
mod test_history;
mod test_list;
mod test_results;
#[cfg(test)]
mod tests;
mod wrapped;

pub use clean::Cleaner;
pub use code::SourceFiles;
pub use exit::Exit;
pub use findings::Findings;
pub use json_report::json_report;
pub use junit::{junit, junit_files};
pub use parser::Parser;
pub use reply::{log_ends, run_reply, test_reply};
pub use test_history::{KnownResults, TestHistory};
pub use test_list::{NamedTest, TestList, TestOutcome};
pub use test_results::RunnerKind;
