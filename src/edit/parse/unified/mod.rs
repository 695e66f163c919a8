//! Unified diffs, with or without git's headers.

mod cut_off;
mod exact;
mod extent;
mod recognize;
mod section;
mod subject;

use std::collections::HashMap;

use super::prose::{Prose, opens_commit};
use super::reader::DiffReader;
use crate::edit::patch::FilePatch;
use crate::types::failure::Result;
pub use exact::parse_exact;
use recognize::{cannot_apply, is_preface, opens_file};
use section::FileSection;
use subject::ComparedFolders;

pub fn files(reader: &mut DiffReader, mut path: Option<&str>) -> Result<Vec<FilePatch>> {
    let mut files = Vec::new();
    let mut commit = Vec::new();
    let mut prose = Prose::default();
    while let Some(line) = reader.at.line() {
        if opens_commit(line) {
            files.extend(in_order(std::mem::take(&mut commit)));
        }
        if line.starts_with("diff --git ") || opens_file(reader.at) {
            commit.push(section::read(reader, &prose)?);
            (prose.in_message, prose.follows_hunk, path) = (false, true, None);
        } else if let Some(path) = path.filter(|_| line.starts_with("@@")) {
            commit.push(section::read_bare(reader, &prose, path)?);
            (prose.in_message, prose.follows_hunk) = (false, true);
        } else if let Some(problem) = cannot_apply(line).filter(|_| !prose.in_message || line.starts_with(['@', 'd'])) {
            return Err(reader.at.refuse(problem));
        } else if line.starts_with("--- ") && reader.at.next().starts_with("***************") {
            return Err(reader.at.refuse("this is a context diff. Send a unified one, as from `diff -u`."));
        } else if line.starts_with("Only in ") {
            reader.note("The diff names files without their content, so those are unchanged", reader.at.number);
            reader.at.advance();
        } else if is_preface(reader.at) {
            reader.at.advance();
        } else {
            prose.skip(reader)?;
        }
    }
    files.extend(in_order(commit));
    Ok(files)
}

/// One commit's sections, ready to be applied one after another.
fn in_order(sections: Vec<FileSection>) -> Vec<FilePatch> {
    // `git diff --no-index v1 v2` shows both folders only for files that are in both.
    let trees = sections.iter().find_map(|section| section.trees.clone());
    let files = sections.into_iter().map(|section| relative_to(trees.as_ref(), section));
    // git's copies are of a file as it was, even where an earlier section changes it, so they go first.
    // Only a file that first appears as something the diff makes has to be waited for.
    let mut is_original = HashMap::new();
    let (copies, others): (Vec<_>, Vec<_>) = files.partition(|file| {
        let source_is_original = *is_original.entry(file.from.clone()).or_insert(true);
        is_original.entry(file.to.clone()).or_insert(false);
        file.copy && source_is_original
    });
    copies.into_iter().chain(others).collect()
}

fn relative_to(trees: Option<&ComparedFolders>, section: FileSection) -> FilePatch {
    let mut file = section.file;
    let Some(trees) = trees.filter(|_| section.trees.is_none()) else { return file };
    let within = |name: &Option<String>, tree: &str| match name {
        Some(name) => name.strip_prefix(tree).map(|name| Some(name.to_owned())),
        None => Some(None),
    };
    if let Some(names) = within(&file.from, &trees.old).zip(within(&file.to, &trees.new)) {
        (file.from, file.to) = names;
    }
    file
}
