//! Reviewing a diff: a finding stands only on a line that the change added, quoted exactly.
//!
//! A `source` gives the diff, and `change` reads it into numbered rows. The findings come from the `detectors`, or
//! from another reviewer through the `gate`. `report` merges them and masks secrets, and each `output` shows them.

mod change;
mod decode;
mod detectors;
mod file;
mod finding;
mod gate;
mod moved;
pub mod output;
mod report;
mod rows;
mod secrets;
mod series;
mod source;
#[cfg(test)]
mod tests;

pub use self::change::ReviewedChange;
pub use self::finding::Severity;
pub use self::gate::parse_candidates;
pub use self::report::ReviewReport;
pub use self::source::{DIFF_BYTES, DiffSource};
