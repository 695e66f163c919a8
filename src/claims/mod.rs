//! Paths that one shell holds, and that no other may change.
//!
//! Claims are made, and changes are checked against them, under the workspace's lock. A claim lives in a file that its
//! shell keeps locked, so it cannot outlast that shell.

mod live;
mod own;
mod record;
mod request;

pub use self::live::{LiveClaim, live_claims};
pub use self::own::{Claims, MAX_CLAIMS};
pub use self::record::{ClaimEvent, ClaimRecord};
pub use self::request::ClaimRequest;
