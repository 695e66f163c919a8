//! Whether a session's work passes the tests that it started with. docs/proof.md has the rules.
//!
//! A `census` of the workspace is taken before the first command. `differences` sets it and the journal (`past`)
//! against the workspace as it is now, and `sorting` tells source from tests and set-up. A `stand_in` for the workspace
//! then holds the starting tree, and next the new source with the starting tests. `compare` weighs those two runs, and
//! `answer` words the result. The session's executor runs the commands.

mod answer;
mod census;
mod compare;
mod differences;
mod grade;
mod inline;
mod inspection;
mod installed;
mod known;
mod layout;
mod manifests;
mod names;
mod past;
mod rust_items;
mod site;
mod sorting;
mod stand_in;
#[cfg(test)]
mod tests;

pub use self::answer::Verification;
pub use self::census::Census;
pub use self::compare::SuiteRun;
pub use self::grade::Grading;
pub use self::inspection::Inspection;
pub use self::known::{KnownRuns, StartingRun};
pub use self::names::is_test;
pub use self::site::Premises;
pub use self::stand_in::{StandIn, StandInUse};
