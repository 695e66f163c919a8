//! Paths that one shell holds, and that no other may change.
//!
//! Claims are made, and changes are checked against them, under the workspace's lock. A claim lives in a file that its
//! shell keeps locked, so it cannot outlast that shell.
#![allow(dead_code, unused_imports)]

mod live;
mod record;

pub use self::live::{LiveClaim, live_claims};
