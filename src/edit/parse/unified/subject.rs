//! Which file a section is about, given all of its headers.

use crate::edit::parse::git::GitHeader;
use crate::edit::parse::names::{Label, names_agree, one_file, without_prefixes};
use crate::edit::parse::reader::{DiffReader, LineCursor};
use crate::edit::patch::PathAmbiguity;
use crate::types::failure::Result;

const HOW_TO_RENAME: &str = "the headers name two different files. Give the same path in both; to rename, put \
                             `diff --git a/OLD b/NEW`, `rename from OLD` and `rename to NEW` above them.";

/// The two folders that were compared, each with its slash.
#[derive(Clone)]
pub struct ComparedFolders {
    pub old: String,
    pub new: String,
}

/// A git section that needs no hunks, such as a pure rename, may be followed by a plain section for another file.
pub fn belongs_to_next(git: &GitHeader, at: LineCursor) -> Result<bool> {
    let own = git.from.as_ref().zip(git.to.as_ref()).or(git.names.as_ref().map(|(old, new)| (old, new)));
    let Some((own_old, own_new)) = own else { return Ok(false) };
    let agrees = |label: Label, own: &str| label.name.map(|name| names_agree(&name, own));
    let (old, new) = Label::pair(at, git.from.is_some())?;
    let old = agrees(old, own_old).filter(|_| !git.adds);
    let new = agrees(new, own_new).filter(|_| !git.deletes);
    let needs_no_hunks = git.from.is_some() || git.mode.is_some() || git.deletes;
    match [old, new] {
        sides if !sides.contains(&Some(false)) => Ok(false),
        sides if !sides.contains(&Some(true)) && needs_no_hunks => Ok(true),
        _ => Err(at.refuse("this header and the `diff --git` lines above it name different files. Make them agree.")),
    }
}

/// The one path of a section that is not a rename or a copy.
pub fn name(
    reader: &mut DiffReader,
    opening: LineCursor,
    git: &GitHeader,
    labels: Option<&(Label, Label)>,
) -> Result<(String, Option<ComparedFolders>, Option<PathAmbiguity>)> {
    let in_labels = labels.map(|(old, new)| (old.name.as_deref(), new.name.as_deref()));
    let on_git_line = git.names.as_ref().map(|(old, new)| (Some(old.as_str()), Some(new.as_str())));
    // Only a pair of names shows whether `a/` is a prefix or a folder.
    let pair = in_labels.filter(|(old, new)| old.is_some() && new.is_some() && !git.adds && !git.deletes);
    let (old, new) = pair.or(on_git_line).or(in_labels).unwrap_or_default();
    let (bare_old, bare_new) = without_prefixes(old, new);
    let (Some(bare_old), Some(bare_new)) = (bare_old.or(bare_new), bare_new.or(bare_old)) else {
        return Err(opening.refuse("expected `diff --git a/PATH b/PATH`."));
    };
    if bare_old == bare_new {
        let has_prefix = |name: &str| name.starts_with("a/") || name.starts_with("b/");
        let ambiguity = match (old, new) {
            (Some(old), Some(new)) if old != new && !has_prefix(old) => {
                Some(PathAmbiguity::SharedTail([old.into(), new.into()]))
            }
            // git may well add a folder of that name, under `--no-prefix`.
            _ if git.adds && git.ids.is_some() => None,
            _ => (new.or(old) == Some(bare_new) && has_prefix(bare_new)).then_some(PathAmbiguity::Prefix),
        };
        return Ok((bare_new.to_owned(), None, ambiguity));
    }
    let name = one_file(bare_old, bare_new).ok_or_else(|| opening.refuse(HOW_TO_RENAME))?;
    let tree = |path: &str| path.strip_suffix(name).filter(|tree| tree.ends_with('/')).map(str::to_owned);
    let trees = tree(bare_old).zip(tree(bare_new)).map(|(old, new)| ComparedFolders { old, new });
    if trees.is_some() && old != Some(bare_old) && git.ids.is_none() {
        // Under `a/` and `b/`, and not from git: these are two places in one tree.
        return Err(opening.refuse(HOW_TO_RENAME));
    }
    reader.note("Where two headers differ, the path that they share was taken; nothing was renamed", opening.number);
    let ambiguity = trees.is_some().then(|| PathAmbiguity::SharedTail([bare_old.into(), bare_new.into()]));
    Ok((name.to_owned(), trees, ambiguity))
}
