//! The operator's rules, as pure logic.

mod files;
mod gates;
mod globs;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::files::{Access, CONFIG_FILE_RULE, FileRules, FileSettings, is_git};
pub use self::gates::{Effect, Permit, Policy, Ruling, Spent, check_change, check_sight};
pub use self::globs::BadGlob;
use crate::types::limits::DEFAULT_OUTPUT_BYTES;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    #[default]
    Allow,
    Ask,
    Deny,
}

/// The whole policy as written. A journal stores it, for replay.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    pub limits: Limits,
    pub files: FileSettings,
    pub tools: BTreeMap<String, Permission>,
}

/// `None` is no limit.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    pub actions: Option<u64>,
    pub repeats: Option<u64>,
    pub output_bytes: usize,
    pub total_output_bytes: Option<u64>,
    pub milliseconds: Option<u64>,
}

impl Default for Limits {
    fn default() -> Self {
        let output_bytes = DEFAULT_OUTPUT_BYTES;
        Self { actions: None, repeats: None, output_bytes, total_output_bytes: None, milliseconds: None }
    }
}

/// What a tool does, as far as policy cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    Looks,
    Changes,
    Runs,
    /// About the session itself; not offered to models.
    Meta,
}
