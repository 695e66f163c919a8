//! A request's `glob`.

use camino::Utf8Path;
use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::settings::globs::{Reach, normalise};
use crate::types::failure::{Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::clipped;

const GLOB_BYTES: usize = 4096;

pub struct Glob {
    written: String,
    matcher: Gitignore,
    /// The length of the named folder's path and its slash, if the glob is to be tried from there too.
    base: Option<usize>,
    /// Whether the named folder counts as matched, which passes to all that it holds.
    pub covers_top: bool,
}

impl Glob {
    /// `None` for a blank glob, which chooses everything.
    pub fn new(written: &str, top: &RelPath, workspace: &Utf8Path) -> Result<Option<Self>> {
        let bad = |cause: &str| {
            let advice = "Use .gitignore syntax, as in `*.py`, `src/**/*.{js,ts}` or `!vendor/`.";
            Failure::arguments(format!("bad glob `{}`: {cause}. {advice}", clipped(written, 200)))
        };
        if written.len() > GLOB_BYTES {
            return Err(bad(&format!("it may hold {GLOB_BYTES} bytes")));
        }
        let lines = written.lines().filter(|line| !line.trim().is_empty());
        let lines = lines.map(|line| normalise(line, &[workspace.to_owned()], Reach::Wide));
        let lines = lines.collect::<Result<Vec<_>, _>>().map_err(bad)?.concat();
        if lines.is_empty() {
            return Ok(None);
        }
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        let explain = |error| match error {
            ignore::Error::Glob { err, .. } => bad(&err),
            other => bad(&other.to_string()),
        };
        for line in &lines {
            builder.add_line(None, line).map_err(explain)?;
        }
        let matcher = builder.build().map_err(explain)?;
        let by_path = written.contains('/') || written.trim() == ".";
        let mut lineage = top.folders_above().chain((!top.is_root()).then(|| top.clone()));
        let covers_top = lines.iter().all(|line| line.starts_with('!'))
            || by_path && lineage.any(|folder| matcher.matched(folder.as_str(), true).is_ignore());
        let base = (by_path && !top.is_root()).then(|| top.as_str().len() + 1);
        Ok(Some(Self { written: written.to_owned(), matcher, base, covers_top }))
    }

    /// `Some(true)` if the glob chooses `path`, `Some(false)` if a `!` rules it out.
    pub fn verdict(&self, path: &RelPath, is_folder: bool) -> Option<bool> {
        let mut spellings = [Some(0), self.base].into_iter().flatten().map(|start| &path.as_str()[start..]);
        spellings.find_map(|path| match self.matcher.matched(path, is_folder) {
            Match::None => None,
            fit => Some(fit.is_ignore()),
        })
    }

    pub fn note_on_matching_nothing(&self) -> String {
        let advice = if self.written.contains([',', ' ', '|']) && !self.written.contains('{') {
            "Write alternatives in braces, as in `*.{js,ts}`."
        } else if self.written.contains(['\\', '[']) {
            "Folders are parted by `/`, and a literal `[` is written `\\[`."
        } else {
            "It must match whole names, in the same letter case, as `*.py` or `*test*` do."
        };
        format!("The glob `{}` matched nothing. {advice}", clipped(&self.written, 100))
    }
}
