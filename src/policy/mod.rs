//! The operator's rules, as pure logic.

mod files;
mod globs;

use serde::{Deserialize, Serialize};

pub use self::files::{Access, FileRules, FileSettings, is_git};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    #[default]
    Allow,
    Ask,
    Deny,
}
