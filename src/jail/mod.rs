//! The only way to the workspace: directory handles that never follow a symlink.
//!
//! `resolve` turns a model's spelling into a path free of symlinks, policy checks that path, and it is then
//! opened without following any. A folder swapped for a symlink in between makes the open fail.

#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod folder;
mod glance;
mod resolve;
mod root;
#[cfg(all(test, target_os = "linux"))]
mod tests;
pub mod watch;
pub mod watch_shares;
pub mod write;

pub use self::folder::*;
pub use self::glance::Glance;
pub use self::resolve::{FinalLink, Resolved};
pub use self::root::{Jail, real_location};
