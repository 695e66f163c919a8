//! What an action has to say.

use serde::Serialize;

use super::data::Data;

#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub output: String,
    /// Whole sentences on what was cut, skipped or adapted, the most important first.
    pub notes: Vec<String>,
    pub data: Data,
}

impl Reply {
    pub fn new(output: impl Into<String>) -> Self {
        Self { output: output.into(), ..Self::default() }
    }

    pub fn note(mut self, sentence: impl Into<String>) -> Self {
        self.notes.push(sentence.into());
        self
    }

    pub fn notes(mut self, sentences: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(sentences);
        self
    }

    pub fn data(mut self, key: &str, value: impl Serialize) -> Self {
        self.data.add_detail(key, value);
        self
    }
}

/// The longest start of `text` that fits in `bytes` and ends between characters.
pub fn prefix(text: &str, bytes: usize) -> &str {
    let end = (0..=bytes.min(text.len())).rev().find(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

/// The longest end of `text` that fits in `bytes` and starts between characters.
pub fn suffix(text: &str, bytes: usize) -> &str {
    let start = (text.len().saturating_sub(bytes)..text.len()).find(|&start| text.is_char_boundary(start));
    &text[start.unwrap_or(text.len())..]
}

/// `text` within `bytes`, ending in an ellipsis if it was cut.
pub fn clipped(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        text.to_owned()
    } else {
        format!("{}…", prefix(text, bytes.saturating_sub('…'.len_utf8())))
    }
}

/// Up to `most` items, each as `show` words it: "a, b and 3 more".
pub fn first_few<T>(items: impl IntoIterator<Item = T>, most: usize, show: impl Fn(T) -> String) -> String {
    let mut items = items.into_iter();
    let shown = Vec::from_iter(items.by_ref().take(most).map(show)).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
