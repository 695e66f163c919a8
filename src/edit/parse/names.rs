//! Paths as headers write them: quoted, dated, or under a prefix.

use super::reader::LineCursor;
use crate::edit::quote::unquote;
use crate::text::pattern;
use crate::types::failure::Result;

const COPY_SUFFIXES: &[&str] =
    &["~", ".orig", ".original", ".old", ".bak", ".backup", ".new", ".fixed", ".modified", ".patched", ".tmp"];

/// What follows `---` or `+++`.
pub struct Label {
    /// None for /dev/null.
    pub name: Option<String>,
    /// `diff -N` dates a missing file to the start of 1970.
    pub is_dated_zero: bool,
}

impl Label {
    /// Both headers. Opposite another name, `a/dev/null` is a mistake for /dev/null, but for a rename or copy.
    pub fn pair(at: LineCursor, is_rename: bool) -> Result<(Self, Self)> {
        let (mut old, mut new) = (Self::read(at)?, Self::read(at.next())?);
        let is_null = |name: &str| name.strip_prefix(['a', 'b']).unwrap_or(name).trim_start_matches('/') == "dev/null";
        match (old.name.as_deref().map(is_null), new.name.as_deref().map(is_null)) {
            _ if is_rename => {}
            (Some(true), Some(false)) => old.name = None,
            (Some(false), Some(true)) => new.name = None,
            _ => {}
        }
        Ok((old, new))
    }

    fn read(at: LineCursor) -> Result<Self> {
        let text = at.line().and_then(|line| line.get(4..)).unwrap_or_default();
        let text = if text.ends_with('\t') { text } else { text.trim_start_matches(' ') };
        let timestamp =
            pattern!(r"(?-u)\s(\d{4}-\d\d-\d\d) (\d\d):(\d\d):(\d\d(?:\.\d+)?)(?: ([-+]\d\d):?(\d\d))?\s*$")
                .captures(text);
        let name = match text.split_once('\t') {
            _ if text.starts_with('"') => path(text, at)?,
            Some((name, _)) => name.to_owned(),
            None => {
                text[..timestamp.as_ref().map_or(text.len(), |found| text.len() - found[0].len())].trim_end().into()
            }
        };
        if name.is_empty() {
            return Err(at.refuse("a path must follow."));
        }
        let is_dated_zero = timestamp.is_some_and(|found| {
            let number = |group| found.get(group).and_then(|digits| digits.as_str().parse().ok()).unwrap_or(0.0);
            let zone = number(5) * 60.0 + f64::copysign(number(6), number(5));
            let minutes = number(2) * 60.0 + number(3) + number(4) / 60.0 - zone;
            (&found[1], minutes) == ("1970-01-01", 0.0) || (&found[1], minutes) == ("1969-12-31", 24.0 * 60.0)
        });
        Ok(Self { name: (name != "/dev/null").then_some(name), is_dated_zero })
    }
}

/// A path that may be quoted.
pub fn path(text: &str, at: LineCursor) -> Result<String> {
    if !text.starts_with('"') {
        return Ok(text.to_owned());
    }
    unquote(text).map(|(path, _)| path).ok_or_else(|| at.refuse("the quoted path is malformed, or is not UTF-8."))
}

/// The two names after `diff --git`. Spaces are not quoted there, so the split is where the halves agree.
pub fn git_pair(text: &str) -> Option<(String, String)> {
    let unquoted = |name: &str| if name.starts_with('"') { Some(unquote(name)?.0) } else { Some(name.to_owned()) };
    if let Some((old, rest)) = unquote(text) {
        return Some((old, unquoted(rest.trim_start())?));
    }
    let halves = text.split_at_checked(text.len() / 2).and_then(|(old, new)| Some((old, new.strip_prefix(' ')?)));
    let (old, new) = halves.filter(|(old, new)| old.rsplit('/').next() == new.rsplit('/').next()).or_else(|| {
        [" \"", " b/", " "].iter().find_map(|gap| text.find(gap)).map(|at| (&text[..at], &text[at + 1..]))
    })?;
    Some((old.to_owned(), unquoted(new)?))
}

/// Drops `a/` and `b/`, or the letters of git's `diff.mnemonicPrefix`, when the two names show them to be prefixes.
pub fn without_prefixes<'a>(old: Option<&'a str>, new: Option<&'a str>) -> (Option<&'a str>, Option<&'a str>) {
    let split = |name: &'a str| name.split_once('/').filter(|(first, rest)| first.len() == 1 && !rest.is_empty());
    match (old.map(split), new.map(split)) {
        (Some(Some(("a", old))), Some(Some(("b", new)))) => (Some(old), Some(new)),
        (Some(Some((x, old))), Some(Some((y, new)))) if x != y && old == new => (Some(old), Some(new)),
        (Some(Some(("a", old))), None) => (Some(old), None),
        (None, Some(Some(("b", new)))) => (None, Some(new)),
        _ => (old, new),
    }
}

/// The one file that two different names mean: `f` for `f.orig` and `f`, or for `v1/f` and `v2/f`.
pub fn one_file<'a>(old: &'a str, new: &'a str) -> Option<&'a str> {
    let is_copy_of = |copy: &str, name: &str| copy.strip_prefix(name).is_some_and(|end| COPY_SUFFIXES.contains(&end));
    let is_scratch =
        |name: &str| name == "-" || ["/dev/", "/proc/self/fd/"].iter().any(|start| name.starts_with(start));
    if is_copy_of(old, new) || is_scratch(old) {
        return Some(new);
    }
    if is_copy_of(new, old) || is_scratch(new) {
        return Some(old);
    }
    let common = old.rsplit('/').zip(new.rsplit('/')).take_while(|(old, new)| old == new);
    let length = common.map(|(name, _)| name.len() + 1).sum::<usize>().checked_sub(1)?;
    Some(&new[new.len() - length..]).filter(|name| !name.is_empty() && !name.starts_with('/'))
}

/// Whether two headers may mean one file: the paths are equal, or one only has more folders in front.
pub fn names_agree(one: &str, other: &str) -> bool {
    let is_tail = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|head| head.ends_with('/'));
    one == other || is_tail(one, other) || is_tail(other, one)
}
