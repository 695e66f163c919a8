//! The result of an action that changes nothing.

use crate::history::seen::SeenPart;
use crate::types::reply::Reply;

#[derive(Default)]
pub struct Answer {
    pub reply: Reply,
    /// The cursor of the next page, if the result was cut.
    pub next: Option<String>,
    /// The part of a file that the reply shows.
    pub seen: Option<SeenPart>,
}
