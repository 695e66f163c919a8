//! From a command's output to a verdict.
//!
//! [`Cleaner`] turns bytes into plain text, [`Parser`] reads that text into [`Findings`], and [`test_reply`] or
//! [`run_reply`] words them for a model. The first two stream, in bounded memory. Before the last step, call
//! [`Findings::locate`], and [`junit`] if the command wrote a report.

mod clean;
mod compiler;
mod excerpt;
mod exit;
mod findings;
mod junit;
mod location;
mod output;
mod parser;
mod pattern;
mod reply;
mod runner_parser;
mod runners;
mod runs;
mod test_history;
#[cfg(test)]
mod tests;

pub use clean::Cleaner;
pub use exit::Exit;
pub use findings::Findings;
pub use junit::junit;
pub use parser::Parser;
pub use reply::{log_ends, run_reply, test_reply};
pub use test_history::{Baseline, TestHistory};
