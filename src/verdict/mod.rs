//! From a command's output to a verdict.
//!
//! [`Cleaner`] turns bytes into plain text, [`Parser`] reads that text into [`Findings`], and [`test_verdict`] or
//! [`run_verdict`] words them for a model. The first two stream, in bounded memory. Before the last step, call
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
mod status;
mod test_history;
#[cfg(test)]
mod tests;

pub use clean::Cleaner;
pub use exit::Exit;
pub use findings::Findings;
pub use junit::junit;
pub use parser::Parser;
#[allow(unused_imports)] // Until the callers of `run_reply` and `test_reply` have moved.
pub use reply::{Verdict, log_ends, run_reply, run_verdict, test_reply, test_verdict};
#[allow(unused_imports)] // As above.
pub use status::Status;
pub use test_history::TestHistory;

// The former name, for callers that have not moved to the new one.
pub use self::TestHistory as Memory;
