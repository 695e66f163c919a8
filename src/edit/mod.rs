//! The exact-once matcher, and diffs in and out.
//!
//! Both ways to edit, [`replace`] and [`parse`] with [`place`], end in splices that cover only what really changes,
//! so the rest of a file is never encoded again.

mod base85;
mod binary;
mod exact;
mod near;
mod parse;
mod patch;
mod place;
mod quote;
mod render;
mod replace;
mod series;
mod substitute;
#[cfg(test)]
mod tests;
mod wording;

pub use exact::{ExactFile, ExactHunk, Unshown};
pub use parse::{parse, parse_exact, parse_for};
pub use patch::FilePatch;
pub use patch::{GitMode, LineKind, ParsedDiff, PatchBody, PathAmbiguity};
pub use place::LineShifts;
pub use place::{place, place_after};
pub use render::{Side, git_diff, readable_diff};
pub use replace::{MAX_COUNT, replace};
pub use series::{Replacement, replace_series};
pub use substitute::Substitution;
