//! The change under review.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use super::decode::diff_text;
use super::file::{NewLine, ReviewedFile};
use super::rows::{DiffRow, FileRows};
use super::series::{compared, net_rows};
use super::source::DiffSource;
use crate::edit::{Unshown, parse_exact};
use crate::git::{BranchChange, GitProgram};
use crate::text::Document;
use crate::types::failure::Result;
use crate::types::reply::{clipped, first_few};

const NAMED_IN_A_NOTE: usize = 10;

pub struct ReviewedChange {
    pub source: DiffSource,
    pub text: String,
    /// By the new path, or by the old one of a deleted file.
    pub files: BTreeMap<String, FileRows>,
}

impl ReviewedChange {
    pub fn read(mut source: DiffSource) -> Result<Self> {
        source.check_size()?;
        let text = diff_text(&source.bytes);
        let diff = parse_exact(&text)?;
        let files = net_rows(diff.files)?;
        source.notes.extend(note("The diff names changes that it does not show", diff.without_content.iter()));
        if !text.trim().is_empty() && !text.ends_with('\n') {
            source.notes.push("The diff does not end in a newline, so it may have been cut off.".to_owned());
        }
        Ok(Self { source, text, files })
    }

    /// Lets the detectors see what stands above each hunk, such as the start of a comment.
    pub fn load_wholes(&mut self, git: &GitProgram, branch: &BranchChange) -> Result<()> {
        let paths = self.files.iter().filter(|(_, file)| file.added().next().is_some());
        let contents =
            BranchChange::contents(git, branch.head.as_str(), &Vec::from_iter(paths.map(|(path, _)| path.as_str())))?;
        let text = |(path, bytes)| Some((path, Document::new(bytes)?.text().to_owned()));
        self.source.wholes = contents.into_iter().filter_map(text).collect();
        Ok(())
    }

    /// Lets the detectors see a file in UTF-16, and code that is kept out of git's diff by a NUL or an attribute.
    pub fn load_text_taken_for_binary(&mut self, git: &GitProgram, branch: &BranchChange) -> Result<()> {
        let binaries = self.files.iter().filter(|(_, file)| file.unshown == Some(Unshown::Binary) && !file.is_deleted);
        let paths = Vec::from_iter(binaries.map(|(path, _)| path.as_str()));
        let contents = BranchChange::contents(git, branch.head.as_str(), &paths)?;
        let texts: BTreeMap<_, _> = contents.into_iter().filter_map(|(path, it)| Some((path, as_text(it)?))).collect();
        let old_paths = Vec::from_iter(texts.keys().map(|it| self.files[it].origin.as_deref().unwrap_or(it)));
        let mut olds = BranchChange::contents(git, &branch.merge_base, &old_paths)?;
        for (path, file) in &mut self.files {
            if let Some(new) = texts.get(path) {
                let old = olds.remove(file.origin.as_ref().unwrap_or(path)).and_then(as_text);
                file.rows = compared(&old.unwrap_or_default(), new);
            }
        }
        Ok(())
    }

    /// What went unreviewed.
    pub fn notes(&self) -> Vec<String> {
        let unshown = [(Unshown::Binary, "binary files"), (Unshown::Submodule, "submodules")].map(|(kind, name)| {
            let is_unread = |file: &FileRows| file.unshown == Some(kind) && !file.is_deleted && file.rows.is_empty();
            let paths = self.files.iter().filter(|(_, file)| is_unread(file)).map(|(path, _)| path);
            note(&format!("These {name} were not reviewed"), paths)
        });
        unshown.into_iter().flatten().chain(self.source.notes.clone()).collect()
    }

    pub fn sha256(&self) -> String {
        Sha256::digest(&self.source.bytes).iter().map(|byte| format!("{byte:02x}")).collect()
    }

    pub fn added_lines(&self) -> usize {
        self.files.values().map(|file| file.added().count()).sum()
    }

    pub(super) fn for_detectors(&self) -> impl Iterator<Item = ReviewedFile> {
        let line = |row: &DiffRow| NewLine { number: row.number, text: row.text.clone(), added: row.is_added() };
        let new_side = move |hunk: &[DiffRow]| Vec::from_iter(hunk.iter().filter(|row| !row.is_removed()).map(line));
        self.files.iter().filter(|(_, file)| file.added().next().is_some()).map(move |(path, file)| ReviewedFile {
            path: path.clone(),
            hunks: file.hunks().map(new_side).filter(|lines| !lines.is_empty()).collect(),
            removed: file.rows.iter().filter(|row| row.is_removed()).map(|row| row.text.clone()).collect(),
            whole: self.source.wholes.get(path).cloned(),
        })
    }
}

/// Source code with a NUL in a comment still runs.
fn as_text(bytes: Vec<u8>) -> Option<String> {
    let few_nuls = str::from_utf8(&bytes).ok().filter(|it| it.matches('\0').count() <= it.lines().count());
    few_nuls.map(str::to_owned).or_else(|| Some(Document::new(bytes)?.text().to_owned()))
}

fn note<'a>(opening: &str, items: impl Iterator<Item = &'a String>) -> Option<String> {
    let mut items = items.peekable();
    items.peek()?;
    Some(format!("{opening}: {}.", first_few(items, NAMED_IN_A_NOTE, |item| clipped(item, 200))))
}
