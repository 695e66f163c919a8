//! Tells from a name alone that no rule of an ignore file can match, which is far quicker than trying the rules.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::types::reply::prefix;

/// The longest name that most file systems take, and a slash at each end.
const FRAMED_BYTES: usize = 255 + 2;
/// Past these, building the filter could cost more than it saves.
const MAX_TEXTS: usize = 2000;
const TEXT_BYTES: usize = 32;

/// Some text that each rule needs in a path's last name. A slash stands for either end of the name.
/// There is none if a rule such as `out/*` can match any name.
pub struct NameFilter(Option<AhoCorasick>);

impl NameFilter {
    pub fn new<'a>(rules: impl Iterator<Item = &'a str>) -> Self {
        let rules = rules.filter(|rule| !rule.is_empty() && !rule.starts_with('#'));
        let needed: Option<BTreeSet<String>> = rules.map(needed_text).collect();
        let mut builder = AhoCorasick::builder();
        // This kind is quick to build, and most ignore files are asked about few names.
        builder.kind(Some(AhoCorasickKind::NoncontiguousNFA)).prefilter(false);
        Self(needed.filter(|texts| texts.len() <= MAX_TEXTS).and_then(|texts| builder.build(texts).ok()))
    }

    pub fn may_match(&self, name: &str) -> bool {
        let mut framed = [b'/'; FRAMED_BYTES];
        let (Some(needed), Some(framed)) = (&self.0, framed.get_mut(..name.len() + 2)) else { return true };
        framed[1..=name.len()].copy_from_slice(name.as_bytes());
        needed.is_match(&*framed)
    }
}

/// The longest plain text in the rule's last name, as far as its first class or escape. `None` if that could be any.
fn needed_text(rule: &str) -> Option<String> {
    let rule =
        rule.strip_prefix('!').or(rule.strip_prefix('\\').filter(|rest| rest.starts_with(['#', '!']))).unwrap_or(rule);
    let rule = rule.trim_end();
    let rule = rule.strip_suffix('/').unwrap_or(rule);
    let (plain, rest) = rule.split_at(rule.find(['[', '\\', '{', '}']).unwrap_or(rule.len()));
    // A negated class or a range can match a slash, and then the text before it lies in another name.
    let may_span_slash = |pair: &[u8]| pair[0] < b'/' && pair[1] == b'-';
    if rest.contains(['/', '!', '^']) || rest.as_bytes().windows(2).any(may_span_slash) {
        return None;
    }
    let name = plain.rsplit('/').next().unwrap_or_default();
    let framed = format!("/{name}{}", if rest.is_empty() { "/" } else { "" });
    let longest = framed.split(['*', '?']).max_by_key(|text| text.len())?;
    longest.contains(|character| character != '/').then(|| prefix(longest, TEXT_BYTES).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn its_size_does_not_grow_with_the_number_of_rules() {
        let size = |rules: Vec<String>| NameFilter::new(rules.iter().map(String::as_str)).0.map(|it| it.memory_usage());
        let alike = |count| Vec::from_iter((0..count).map(|n| format!("/d{n}/*.o")));
        assert_eq!(size(alike(5000)).unwrap(), size(alike(1)).unwrap());
        assert_eq!(size(Vec::from_iter((0..5000).map(|n| format!("f{n}.o")))), None);
    }
}
