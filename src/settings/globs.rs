//! Globs in .gitignore syntax: from how they were spelled, to what they match.

mod braces;
mod doubts;
mod lineage;
mod list;
mod normalise;
mod reading;
mod site;
#[cfg(test)]
mod tests;

pub use self::lineage::Lineage;
pub use self::list::{BadGlob, GlobMatch, Globs};
pub use self::normalise::{Reach, normalise, split_sign};
pub use self::reading::{RuleKind, read_rules};
pub use self::site::Site;
