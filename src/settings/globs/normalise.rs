//! From a glob as someone spelled it to the lines of an ignore file that mean it. Rules and searches share this.

use camino::Utf8PathBuf;
use unicode_normalization::UnicodeNormalization;

use super::braces::{spelled_out, trimmed};

/// Which reading to take of `src/**.py`, and of `*.py` in `{docs/**,*.py}`.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// In one folder, as git has it. For a glob that grants.
    Narrow,
    /// At any depth. For a glob that forbids or finds.
    Wide,
}

/// The `!`, if there is one, and the rest.
pub fn split_sign(glob: &str) -> (&str, &str) {
    let glob = glob.trim_start();
    glob.split_at(usize::from(glob.starts_with('!')))
}

/// `workspace` has the absolute paths that mean the root.
pub fn normalise(written: &str, workspace: &[Utf8PathBuf], reach: Reach) -> Result<Vec<String>, &'static str> {
    let (sign, glob) = split_sign(written);
    let mut lines = Vec::new();
    for alternative in alternatives(glob, workspace, reach)? {
        let line = as_line(&from_root(&alternative, workspace).unwrap_or(alternative), reach)?;
        // Systems differ in how they store an accent, and a person cannot see which form a name has.
        for form in [line.clone(), line.nfc().collect(), line.nfd().collect()] {
            let line = format!("{sign}{form}");
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
    }
    Ok(lines)
}

/// The globs that an unsigned one stands for, each still as it was spelled.
pub(super) fn alternatives(glob: &str, workspace: &[Utf8PathBuf], reach: Reach) -> Result<Vec<String>, &'static str> {
    let glob = trimmed(glob);
    // The workspace's own path is literal, whatever it holds.
    let root = workspace.iter().map(|root| root.as_str()).find(|root| glob.starts_with(&format!("{root}/")));
    let (root, glob) = glob.split_at(root.map_or(0, str::len));
    let stays_anchored = reach == Reach::Narrow && is_anchored(glob);
    let whole = |alternative: String| match alternative.as_str() {
        part if stays_anchored && !part.is_empty() && !is_anchored(part) => format!("./{part}"),
        part => format!("{root}{part}"),
    };
    Ok(spelled_out(glob)?.into_iter().map(whole).collect())
}

/// An absolute glob with `./` in place of the workspace's path, if it starts with that.
pub(super) fn from_root(glob: &str, workspace: &[Utf8PathBuf]) -> Option<String> {
    let all: Vec<_> = names(glob.strip_prefix('/')?).collect();
    let below = |root: &Utf8PathBuf| {
        let (start, rest) = all.split_at_checked(names(root.as_str()).count())?;
        names(root.as_str()).eq(start.iter().copied()).then_some(rest)
    };
    let rest = workspace.iter().filter_map(below).min_by_key(|rest| rest.len())?;
    Some(format!("./{}{}", rest.join("/"), if names_a_folder(glob) && !rest.is_empty() { "/" } else { "" }))
}

pub(super) fn names(glob: &str) -> impl Iterator<Item = &str> {
    glob.split('/').filter(|name| !matches!(*name, "" | "."))
}

fn is_anchored(glob: &str) -> bool {
    glob.trim_end_matches('/').contains('/')
}

fn names_a_folder(glob: &str) -> bool {
    glob.ends_with('/') || glob.ends_with("/.")
}

fn as_line(glob: &str, reach: Reach) -> Result<String, &'static str> {
    if glob.is_empty() {
        return Err("it is empty");
    }
    if names(glob).any(|name| name == "..") {
        return Err("globs are relative to the workspace and cannot hold `..`");
    }
    let at_any_depth = |name: &str| match name.strip_prefix("**") {
        Some(end) if reach == Reach::Wide && is_anchored(glob) && !end.is_empty() => format!("**/*{end}"),
        _ => name.to_owned(),
    };
    let path = names(glob).map(at_any_depth).collect::<Vec<_>>().join("/");
    if path.is_empty() {
        return Ok("*".to_owned());
    }
    let start = match glob.as_bytes() {
        [b'/', ..] | [b'.', b'/', ..] => "/",
        _ if is_anchored(glob) && !is_anchored(&path) => "/",
        [b'#' | b'!', ..] => "\\",
        _ => "",
    };
    Ok(format!("{start}{path}{}", if names_a_folder(glob) { "/" } else { "" }))
}
