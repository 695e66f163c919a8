//! Encodings and pages of text.
//!
//! `read`, `search` and `patch` all learn a file's encoding from `detect`, so they agree on what it says.

mod align;
mod binary;
mod blocks;
mod charset;
mod declared;
mod detect;
mod document;
mod legacy;
mod line_ends;
mod page;
mod position;
mod reader;
mod recode;
#[cfg(test)]
mod tests;

pub use charset::Charset;
pub use detect::{decode_versions, detect, detect_stream};
pub use document::Document;
pub use page::{PageRequest, TextPage, read_page};
pub use position::Position;
