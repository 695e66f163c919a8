//! From a command's output to a verdict.
//!
//! [`Cleaner`] turns bytes into plain text, [`Parser`] reads that text into [`Findings`], and [`test_reply`] or
//! [`run_reply`] words them for a model. Both stages stream, in bounded memory. In between, call
//! [`Findings::locate`], and [`junit`] if the command wrote a report.

mod clean;
mod compiler;
mod ends;
mod exit;
mod findings;
mod junit;
mod memory;
mod page;
mod parser;
mod place;
mod report;
mod runners;
mod runs;
#[cfg(test)]
mod tests;

pub use clean::Cleaner;
pub use exit::Exit;
pub use findings::Findings;
pub use junit::junit;
pub use memory::Memory;
pub use parser::Parser;
pub use report::{log_ends, run_reply, test_reply};

/// A regex that is compiled at its first use.
macro_rules! pattern {
    ($source:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("the pattern is valid"));
        &*PATTERN
    }};
}
use pattern;
