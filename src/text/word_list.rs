//! Long lists of words, written as one string so that they stay short in the source.

/// Whether `word` is one of the words of `list`.
pub fn is_among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}
