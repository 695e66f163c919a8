//! The operator's file rules in one workspace: what their reading needs to know, and what `doctor` shows of them.

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

use crate::jail::{FileKind, FinalLink, Jail, real_location};
use crate::policy::is_git;
use crate::search::Tree;
use crate::settings::globs::{BadGlob, Globs, Site, split_sign};
use crate::settings::rules::FileSettings;
use crate::types::path::RelPath;
use crate::types::reply::counted;

const EXAMPLES: usize = 3;

impl Site for Jail {
    fn spellings(&self) -> &[Utf8PathBuf] {
        Jail::spellings(self)
    }

    fn home(&self) -> Option<Utf8PathBuf> {
        std::env::home_dir()?.try_into().ok()
    }

    fn in_workspace(&self, path: &str) -> Option<RelPath> {
        let found = self.resolve(path, FinalLink::Follow).ok()?;
        found.stat.map(|_| found.path)
    }

    fn on_machine(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        real_location(path)
    }
}

/// What each rule matches now, taken alone.
#[derive(Serialize)]
pub struct RuleMatches(Vec<RuleMatch>);

#[derive(Serialize)]
struct RuleMatch {
    rule: &'static str,
    glob: String,
    files: usize,
    examples: Vec<RelPath>,
    #[serde(skip)]
    matcher: Globs,
}

pub fn matches(files: &FileSettings, tree: &Tree) -> Result<RuleMatches, BadGlob> {
    let scope = files.write.clone().unwrap_or_default();
    let mut found = Vec::new();
    for (rule, globs) in [("write", &scope), ("protect", &files.protect), ("hide", &files.hide), ("ask", &files.ask)] {
        for glob in globs {
            let matcher = Globs::new(&[split_sign(glob).1.to_owned()])?;
            found.push(RuleMatch { rule, glob: glob.clone(), files: 0, examples: Vec::new(), matcher });
        }
    }
    tree.survey(&mut |entry| {
        let is_file = entry.kind != FileKind::Folder;
        for rule in found.iter_mut().filter(|rule| is_file && rule.matcher.covering(&entry.path, false).is_some()) {
            rule.files += 1;
            if rule.examples.len() < EXAMPLES {
                rule.examples.push(entry.path.clone());
            }
        }
        !found.is_empty() && !is_git(entry.path.name())
    });
    Ok(RuleMatches(found))
}

impl fmt::Display for RuleMatches {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(width) = self.0.iter().map(|found| found.glob.chars().count()).max() else { return Ok(()) };
        writeln!(out, "What each file rule matches now:")?;
        for RuleMatch { rule, glob, files, examples, .. } in &self.0 {
            let examples = examples.iter().map(RelPath::to_string).collect::<Vec<_>>().join(", ");
            let matched = match *files {
                0 => "no file; check its spelling and letter case".to_owned(),
                1..=EXAMPLES => examples,
                _ => format!("{}, such as {examples}", counted(*files, "file")),
            };
            writeln!(out, "  {rule:7}  {glob:width$}  {matched}")?;
        }
        Ok(())
    }
}
