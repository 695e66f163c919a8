//! The operator's rules, as pure logic.

mod approvals;
mod checks;
mod effect;
mod files;
mod paths;
mod reservations;
#[cfg(test)]
mod tests;
mod tools;

pub use self::approvals::{Approval, Approvals, MAX_HELD, stale_approval};
pub use self::checks::{Permit, Policy, Ruling, Spent};
pub use self::effect::{CommandEffect, Effect, Subject};
pub use self::files::{Access, CONFIG_FILE_RULE, FileRules, is_git};
pub use self::paths::{check_change, check_visible};
pub use self::reservations::{Ownership, Reservations};
pub use self::tools::{Audience, ToolKind, ToolProfile};
