//! Encodings, lines, comparisons and pages of text.
//!
//! `read`, `search` and `patch` all learn a file's encoding from `detect`, so they agree on what it says.

mod align;
mod binary;
mod blocks;
mod charset;
pub mod compare;
pub mod damage;
mod declared;
mod detect;
mod document;
mod html;
mod invisible;
mod legacy;
mod line_ends;
pub mod lines;
mod page;
mod pattern;
mod position;
mod reader;
mod recode;
#[cfg(test)]
mod tests;
mod url;
mod visible;
mod word_list;

pub use charset::{BOM, Charset};
pub use detect::{decode_versions, detect, detect_stream};
pub use document::{Document, spliced};
pub use html::html_page;
pub use invisible::{count_invisible, describe_invisible, invisible_note, invisible_runs, without_invisible};
pub use page::{PageRequest, TextPage, read_page};
pub(crate) use pattern::pattern;
pub use url::percent_encoded;
pub use visible::visible;
pub use word_list::is_among;
