//! `patch` with a regex, or in every file that a glob chooses.

use std::collections::BTreeMap;

use super::context::Context;
use super::document::{as_document, splice};
use super::draft::Draft;
use super::notebook::{Notebook, is_notebook};
use super::region::FileRegion;
use crate::edit::{self, MAX_COUNT, Replacement, Substitution};
use crate::jail::{FileKind, FinalLink};
use crate::text::Document;
use crate::text::lines::fold;
use crate::types::cancel::Cancel;
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::{DATA_ITEMS, EDIT_FILE_BYTES, MIB};
use crate::types::path::RelPath;
use crate::types::reply::counted;
use crate::types::splice::Splice;

/// How many files a wrong count names in its text.
const LISTED_FILES: usize = 50;
const CELLS_NOTE: &str =
    "In notebooks, only the cells' source was matched. To change the JSON itself, give one's `path` and no `glob`.";

/// Where to replace. With a glob, `path` is the folder to look in.
#[derive(Clone, Copy)]
pub struct PatchTarget<'a> {
    pub path: Option<&'a str>,
    pub glob: Option<&'a str>,
    pub symbol: Option<&'a str>,
}

pub fn replace_many(
    draft: &mut Draft,
    target: PatchTarget,
    edit: &Replacement,
    regex: bool,
    context: &Context,
) -> Result<()> {
    if edit.old.is_empty() {
        return Err(Failure::arguments("`old` is empty. Give the text to replace."));
    }
    if edit.count > MAX_COUNT {
        return Err(Failure::arguments(format!("`count` must be from 1 to {MAX_COUNT}.")));
    }
    let substitution = regex.then(|| Substitution::new(edit.old, edit.new)).transpose()?;
    let replacer = Replacer { edit, substitution, cancel: context.cancel };
    let counts = match target {
        PatchTarget { glob: Some(_), symbol: Some(_), .. } => {
            return Err(Failure::arguments("`symbol` is a part of one file. Give `path` in place of `glob`."));
        }
        PatchTarget { path, glob: Some(glob), .. } => {
            counts_under(draft, path.unwrap_or_default(), glob, &replacer, context)?
        }
        PatchTarget { path: Some(path), .. } => {
            let path = draft.locate(path, FinalLink::Follow)?;
            let document = as_document(&path, draft.read(&path)?.1)?;
            let part = FileRegion::of(&path, document.text(), target.symbol, context).map_err(|it| it.within(&path))?;
            let count = replacer.count(&part.text).map_err(|failure| failure.within(&path))?;
            BTreeMap::from([(path, count)])
        }
        PatchTarget { .. } => return Err(Failure::arguments("patch: `path` is missing. Give it, or a `glob`.")),
    };
    if counts.values().sum::<usize>() != edit.count {
        draft.notes.extend(replacer.substitution.as_ref().and_then(Substitution::hint).map(str::to_owned));
        return Err(miscount(&counts, edit.count, &draft.notes));
    }
    for (path, &count) in counts.iter().filter(|(_, count)| **count > 0) {
        if target.glob.is_some() {
            draft.locate(path.as_str(), FinalLink::Follow).map_err(|failure| {
                failure.within(format_args!("nothing was changed; narrow `glob` so that it leaves out {path}"))
            })?;
        }
        let (file, bytes) = draft.read(path)?;
        let mut document = as_document(path, bytes)?;
        let splices = match target.glob.and_then(|_| as_notebook(path, document.text())) {
            Some(notebook) => replacer.splices_in_cells(&notebook, count),
            None => FileRegion::of(path, document.text(), target.symbol, context)
                .and_then(|part| part.in_file(replacer.splices(&part.text, count)?)),
        }
        .map_err(|failure| failure.within(path))?;
        splice(path, &mut document, &splices)?;
        draft.notes.extend(document.notes().into_iter().map(|note| format!("{path}: {note}")));
        draft.put_file(path, document.into_bytes(), Some(file))?;
    }
    draft.notes.splice(..0, replacer.substitution.and_then(|substitution| substitution.note()));
    Ok(())
}

struct Replacer<'a> {
    edit: &'a Replacement<'a>,
    /// `None` if `old` is literal.
    substitution: Option<Substitution>,
    cancel: &'a dyn Cancel,
}

impl Replacer<'_> {
    fn count(&self, text: &str) -> Result<usize> {
        match &self.substitution {
            Some(substitution) => substitution.count(text, self.cancel),
            None => Ok(memchr::memmem::find_iter(fold(text).as_bytes(), fold(self.edit.old).as_bytes()).count()),
        }
    }

    fn count_in_cells(&self, notebook: &Notebook) -> Result<usize> {
        notebook.sources().map(|source| self.count(&source)).sum()
    }

    fn splices_in_cells(&self, notebook: &Notebook, count: usize) -> Result<Vec<Splice>> {
        check_unchanged(self.count_in_cells(notebook)?, count)?;
        notebook.edit_cells(|source| match self.count(source)? {
            0 => Ok(Vec::new()),
            count => self.splices(source, count),
        })
    }

    fn splices(&self, text: &str, count: usize) -> Result<Vec<Splice>> {
        check_unchanged(self.count(text)?, count)?;
        match &self.substitution {
            Some(substitution) => substitution.splices(text, self.cancel),
            None => edit::replace(text, self.edit.old, self.edit.new, count),
        }
    }
}

fn check_unchanged(count: usize, earlier: usize) -> Result<()> {
    if count != earlier {
        return Err(Failure::new(Code::Stale, "it changed while it was read. Send the patch again."));
    }
    Ok(())
}

/// A glob reaches only a notebook's cells: its JSON also holds outputs and images, where a short name occurs by chance.
fn as_notebook<'a>(path: &RelPath, text: &'a str) -> Option<Notebook<'a>> {
    is_notebook(path.as_str()).then(|| Notebook::parse(text).ok())?
}

/// How often `old` occurs in each text file that `search` would look in.
fn counts_under(
    draft: &mut Draft,
    folder: &str,
    glob: &str,
    replacer: &Replacer,
    context: &Context,
) -> Result<BTreeMap<RelPath, usize>> {
    let view = &context.view;
    let (top, stat) = view.find(folder)?;
    if stat.kind != FileKind::Folder {
        return Err(Failure::arguments("with `glob`, `path` is the folder to look in. Leave out one of the two."));
    }
    let files = view.tree.files(&top.path, &top.aliases, glob, context.cancel)?;
    draft.notes.extend(files.notes);
    let (mut counts, mut skipped) = (BTreeMap::new(), Vec::new());
    let mut differs_from_json = false;
    for path in files.paths {
        context.cancel.check()?;
        let loaded =
            if draft.has_changed(&path) { draft.read(&path).map(|it| it.1) } else { view.load(&path).map(|it| it.0) };
        match loaded.map(Document::new) {
            Ok(Some(document)) => {
                let in_file = |failure: Failure| failure.within(&path);
                let in_text = replacer.count(document.text()).map_err(in_file)?;
                let count = match as_notebook(&path, document.text()) {
                    Some(notebook) => replacer.count_in_cells(&notebook).map_err(in_file)?,
                    None => in_text,
                };
                differs_from_json |= count != in_text;
                counts.insert(path, count);
            }
            Ok(None) => {}
            Err(_) => skipped.push(path),
        }
    }
    draft.notes.extend(differs_from_json.then(|| CELLS_NOTE.to_owned()));
    if let Some(first) = skipped.first() {
        let (files, limit) = (counted(skipped.len(), "file"), EDIT_FILE_BYTES / MIB as u64);
        draft.notes.push(format!("Skipped {files} over {limit} MiB or unreadable, such as {first}."));
    }
    Ok(counts)
}

fn miscount(counts: &BTreeMap<RelPath, usize>, wanted: usize, notes: &[String]) -> Failure {
    let holding = Vec::from_iter(counts.iter().filter(|(_, count)| **count > 0));
    let total: usize = counts.values().sum();
    let mut message = if total == 0 {
        let files = counted(counts.len(), "text file");
        format!("`old` does not occur in the {files} that this patch covers. Use `search` to see what is there.")
    } else {
        format!(
            "`old` occurs {} in {}, but `count` is {wanted}, so nothing was changed. Set `count` to {total} to replace \
             them all, or change `old` or the files.",
            counted(total, "time"),
            counted(holding.len(), "file")
        )
    };
    message.extend(holding.iter().take(LISTED_FILES).map(|(path, count)| format!("\n{path}: {count}")));
    if holding.len() > LISTED_FILES {
        message += &format!("\n… and {}", counted(holding.len() - LISTED_FILES, "more file"));
    }
    message.extend(notes.iter().map(|note| format!("\n{note}")));
    let each = holding.iter().take(DATA_ITEMS).map(|(path, count)| serde_json::json!({"path": path, "count": count}));
    let code = if total > wanted { Code::Ambiguous } else { Code::NoMatch };
    Failure::new(code, message).data("total", total).data("matches", Vec::from_iter(each))
}
