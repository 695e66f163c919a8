//! One page of results, from a listing or a search.

use crate::types::reply::suffix;

const LONG_PATH_NOTE: &str = "A path too long for a page is shown without its start.";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ResultPage {
    pub output: String,
    pub notes: Vec<String>,
    /// The cursor of the next page: under 300 bytes of ASCII that need no quoting.
    pub next: Option<String>,
}

impl ResultPage {
    /// Adds `line` if it fits. A first line is made to fit, so that every page makes progress.
    pub(super) fn add(&mut self, line: &str, max_bytes: usize) -> bool {
        if self.output.len() + line.len() <= max_bytes {
            self.output.push_str(line);
        } else if self.output.is_empty() {
            self.output = format!("…{}", suffix(line, max_bytes.saturating_sub('…'.len_utf8())));
            self.notes.push(LONG_PATH_NOTE.to_owned());
        } else {
            return false;
        }
        true
    }
}
