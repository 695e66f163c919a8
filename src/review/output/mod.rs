//! The forms in which a review is written.

mod github;
mod markdown;
mod page;
mod parts;
mod sarif;

use serde::Serialize;

pub use self::github::github;
pub use self::page::page;
pub use self::parts::parts;
pub use self::sarif::sarif;
use crate::text::visible;

/// Safe to print: what could steer a terminal is escaped.
pub fn json(value: &impl Serialize) -> String {
    visible(&serde_json::to_string_pretty(value).expect("every key is a string")) + "\n"
}
