//! A list of globs in .gitignore syntax.

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::types::path::RelPath;

#[derive(Debug, thiserror::Error)]
#[error("bad glob {glob:?}: {cause}")]
pub struct BadGlob {
    glob: String,
    cause: String,
}

pub struct Globs {
    written: Vec<String>,
    matcher: Gitignore,
}

/// What the last glob that fits one path says of it.
pub(super) enum Fit<'a> {
    Matched(&'a str),
    Excepted,
    Silent,
}

impl Globs {
    pub fn new(written: &[String]) -> Result<Self, BadGlob> {
        let bad = |glob: &str, cause: String| BadGlob { glob: glob.to_owned(), cause };
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        for glob in written {
            let line = as_line(glob).map_err(|cause| bad(glob, cause.to_owned()))?;
            builder.add_line(None, &line).map_err(|error| bad(glob, error.to_string()))?;
        }
        let matcher = match written {
            [] => Gitignore::empty(),
            _ => builder.build().map_err(|error| bad(&written.join(", "), error.to_string()))?,
        };
        Ok(Self { written: written.to_vec(), matcher })
    }

    pub fn written(&self) -> &[String] {
        &self.written
    }

    pub(super) fn fit(&self, path: &RelPath, is_folder: bool) -> Fit<'_> {
        match self.matcher.matched(path.as_str(), is_folder) {
            Match::Ignore(glob) => Fit::Matched(glob.original()),
            Match::Whitelist(_) => Fit::Excepted,
            Match::None => Fit::Silent,
        }
    }

    /// The glob that matches `path` or a folder above it. As in git, no `!` reaches into a matched folder.
    pub(super) fn covering(&self, path: &RelPath, is_folder: bool) -> Option<&str> {
        self.fits(path, is_folder).find_map(|fit| if let Fit::Matched(glob) = fit { Some(glob) } else { None })
    }

    /// For globs that grant: a `!` on the path or any folder above it wins.
    pub(super) fn grants(&self, path: &RelPath, is_folder: bool) -> bool {
        self.covering(path, is_folder).is_some() && !self.fits(path, is_folder).any(|fit| matches!(fit, Fit::Excepted))
    }

    fn fits(&self, path: &RelPath, is_folder: bool) -> impl Iterator<Item = Fit<'_>> {
        let levels = (!self.written.is_empty()).then(|| lineage(path, is_folder));
        levels.into_iter().flatten().map(|(path, is_folder)| self.fit(&path, is_folder))
    }
}

/// `path` and the folders above it, each with whether it is a folder.
pub(super) fn lineage(path: &RelPath, is_folder: bool) -> impl Iterator<Item = (RelPath, bool)> + use<> {
    let own = (!path.is_root()).then(|| (path.clone(), is_folder));
    own.into_iter().chain(path.folders_above().map(|folder| (folder, true)))
}

/// A rule that could never match would fail silently, so such spellings are mended or refused.
fn as_line(glob: &str) -> Result<String, &'static str> {
    let (sign, rest) = glob.strip_prefix('!').map_or(("", glob), |rest| ("!", rest));
    if rest.trim().is_empty() {
        return Err("it is empty");
    }
    if rest.split('/').any(|name| name == "..") {
        return Err("globs are relative to the workspace and cannot hold `..`");
    }
    if rest.contains("//") || rest.contains("/./") || rest.ends_with("/.") {
        return Err("no path has an empty or `.` part");
    }
    Ok(match rest {
        "." | "./" | "/" => format!("{sign}*"),
        _ if rest.starts_with("./") => format!("{sign}{}", &rest[1..]),
        _ if rest.starts_with('#') => format!("{sign}\\{rest}"),
        _ => glob.to_owned(),
    })
}
