//! Keeps the secrets in a diff out of every output, also where a reviewer repeats one without the line around it.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, MatchKind};
use serde_json::Value;

use super::detectors::{MASK, hidden_ranges, redact};
use super::rows::FileRows;

/// A shorter value with no digit, as in `token = "operator"`, is likely a word, and is masked only beside its name.
const WORD_BYTES: usize = 20;

pub struct KnownSecrets(Option<AhoCorasick>);

impl KnownSecrets {
    pub fn in_files<'a>(files: impl Iterator<Item = &'a FileRows>) -> Self {
        let lines = files.flat_map(|file| &file.rows).map(|row| row.text.as_str());
        let values = lines.flat_map(|line| hidden_ranges(line).into_iter().map(move |range| &line[range]));
        let is_no_word = |value: &&str| value.len() >= WORD_BYTES || value.contains(|c: char| c.is_ascii_digit());
        let secrets: BTreeSet<_> = values.filter(is_no_word).collect();
        let finder = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&secrets).ok();
        Self(if secrets.is_empty() { None } else { finder() })
    }

    pub fn mask(&self, text: &str) -> String {
        let text = text.split('\n').map(redact).collect::<Vec<_>>().join("\n");
        let Some(finder) = &self.0 else { return text };
        let mut masked = String::new();
        finder.replace_all_with(&text, &mut masked, |_, _, masked| {
            masked.push_str(MASK);
            true
        });
        masked
    }

    pub fn mask_value(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.mask(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_value(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.mask_value(field)),
            _ => {}
        }
    }
}
