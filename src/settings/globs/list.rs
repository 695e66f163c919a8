//! A list of globs, ready to match paths.

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::lineage::Lineage;
use crate::types::path::RelPath;

#[derive(Debug, thiserror::Error)]
#[error("bad glob {glob:?}: {cause}")]
pub struct BadGlob {
    glob: String,
    cause: String,
}

impl BadGlob {
    pub(super) fn new(glob: &str, cause: impl ToString) -> Self {
        Self { glob: glob.to_owned(), cause: cause.to_string() }
    }
}

pub struct Globs {
    written: Vec<String>,
    matcher: Gitignore,
    matches: Lineage,
    exceptions: Lineage,
}

/// What the last glob that matches one path says of it.
pub enum GlobMatch<'a> {
    Matched(&'a str),
    Excepted,
    None,
}

impl PartialEq for Globs {
    fn eq(&self, other: &Self) -> bool {
        self.written() == other.written()
    }
}

impl Globs {
    /// Takes globs as `read_rules` gives them, or as a journal stored them.
    pub fn new(written: &[String]) -> Result<Self, BadGlob> {
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        for glob in written {
            let line = stored_line(glob).map_err(|cause| BadGlob::new(glob, cause))?;
            builder.add_line(None, &line).map_err(|error| BadGlob::new(glob, error))?;
        }
        let matcher = match written {
            [] => Gitignore::empty(),
            _ => builder.build().map_err(|error| BadGlob::new(&written.join(", "), error))?,
        };
        Ok(Self { written: written.to_vec(), matcher, matches: Lineage::default(), exceptions: Lineage::default() })
    }

    pub fn written(&self) -> &[String] {
        &self.written
    }

    pub fn last_match(&self, path: &RelPath, is_folder: bool) -> GlobMatch<'_> {
        match self.matcher.matched(path.as_str(), is_folder) {
            Match::Ignore(glob) => GlobMatch::Matched(glob.original()),
            Match::Whitelist(_) => GlobMatch::Excepted,
            Match::None => GlobMatch::None,
        }
    }

    /// The glob that matches `path` or a folder above it. As in git, no `!` reaches into a matched folder.
    pub fn covering(&self, path: &RelPath, is_folder: bool) -> Option<&str> {
        let matching = |path: &RelPath, is_folder| match self.last_match(path, is_folder) {
            GlobMatch::Matched(glob) => Some(glob),
            _ => None,
        };
        if self.written.is_empty() { None } else { self.matches.find(path, is_folder, matching) }
    }

    /// For globs that grant: a `!` on the path or any folder above it wins.
    pub fn grants(&self, path: &RelPath, is_folder: bool) -> bool {
        let excepting =
            |path: &RelPath, is_folder| matches!(self.last_match(path, is_folder), GlobMatch::Excepted).then_some(());
        self.covering(path, is_folder).is_some() && self.exceptions.find(path, is_folder, excepting).is_none()
    }
}

/// The ignore file's line for a stored rule. Old journals depend on this reading, so new spellings go in `normalise`.
pub(super) fn stored_line(rule: &str) -> Result<String, &'static str> {
    let (sign, glob) = rule.split_at(usize::from(rule.starts_with('!')));
    if glob.split('/').any(|name| name == "..") || glob.contains("//") || glob.contains("/./") || glob.ends_with("/.") {
        return Err("no path has an empty, `.` or `..` part");
    }
    Ok(match glob.trim_end() {
        "" => return Err("it is empty"),
        "." | "./" | "/" => format!("{sign}*"),
        _ if glob.starts_with("./") => format!("{sign}{}", &glob[1..]),
        _ if glob.starts_with('#') => format!("{sign}\\{glob}"),
        _ => format!("{sign}{glob}"),
    })
}
