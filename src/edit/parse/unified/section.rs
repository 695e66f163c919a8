//! One file's part of a unified or git diff.

use super::{cannot_apply, extent, opens_file};
use crate::edit::binary::has_id;
use crate::edit::lines::End;
use crate::edit::parse::git::GitHeader;
use crate::edit::parse::hunk::{self, Extent, Header};
use crate::edit::parse::names::{Label, one_file, without_prefixes};
use crate::edit::parse::prose::{Prose, UNMARKED, opens_commit};
use crate::edit::parse::reader::{Cursor, Reader};
use crate::edit::patch::{Body, FilePatch, Hunk};
use crate::failure::Result;

const HOW_TO_RENAME: &str = "the headers name two different files. Give the same path in both; to rename, put \
                             `diff --git a/OLD b/NEW`, `rename from OLD` and `rename to NEW` above them.";

pub struct Section {
    pub file: FilePatch,
    pub trees: Option<Trees>,
}

/// The two folders that were compared, each with its slash.
#[derive(Clone)]
pub struct Trees {
    pub old: String,
    pub new: String,
}

pub fn read(reader: &mut Reader, prose: &Prose) -> Result<Section> {
    let opening = reader.at;
    let mut git =
        if opening.starts_with("diff --git ") { GitHeader::read(&mut reader.at)? } else { GitHeader::default() };
    let mut labels = None;
    if opens_file(reader.at) && !belongs_to_next(&git, reader.at)? {
        let (old, new) = (Label::read(reader.at)?, Label::read(reader.at.next())?);
        if (git.adds && new.name.is_none())
            || (git.deletes && old.name.is_none())
            || old.name.as_ref().or(new.name.as_ref()).is_none()
        {
            return Err(reader.at.refuse("/dev/null goes after --- for a new file, and after +++ for a deleted one."));
        }
        git.adds |= old.name.is_none();
        git.deletes |= new.name.is_none();
        labels = Some((old, new));
        reader.at = reader.at.next().next();
    }

    let body = if reader.at.starts_with("GIT binary patch") {
        Body::Binary(git.read_binary(&mut reader.at)?)
    } else {
        let hunks = read_hunks(reader, prose, &git, opening.end() == End::Crlf)?;
        if let (Some((old, new)), [hunk]) = (&labels, &hunks[..]) {
            git.adds |= old.is_dated_zero && hunk.stated == Some(0) && hunk.old().next().is_none();
            git.deletes |= new.is_dated_zero && hunk.stated == Some(0) && hunk.new_lines().next().is_none();
        }
        if let Some(problem) = reader.at.line().and_then(cannot_apply) {
            return Err(reader.at.refuse(problem));
        }
        let does_more = git.adds || git.deletes || git.from.is_some() || git.mode.is_some();
        if !does_more && !hunks.iter().any(Hunk::changes_something) {
            return Err(opening.refuse("no `@@` hunk with a - or + line follows this header, so it changes nothing."));
        }
        let was_empty = git.ids.as_ref().is_some_and(|(old, _)| has_id(&[], old));
        if git.deletes && hunks.is_empty() && !was_empty { Body::Unchecked } else { Body::Hunks(hunks) }
    };

    let (from, to, trees) = match (git.from.clone(), git.to.clone()) {
        (Some(_), Some(_)) if git.adds || git.deletes => return Err(opening.refuse("a rename cannot use /dev/null.")),
        (Some(from), Some(to)) => (from, to, None),
        _ => {
            let (name, trees) = name(reader, opening, &git, labels.as_ref())?;
            (name.clone(), name, trees)
        }
    };
    let file = FilePatch::new(Some(from).filter(|_| !git.adds), Some(to).filter(|_| !git.deletes), body);
    Ok(Section { file: FilePatch { copy: git.copy, mode: git.mode, is_symlink: git.is_symlink, ..file }, trees })
}

/// A git section that needs no hunks, such as a pure rename, may be followed by a plain section for another file.
fn belongs_to_next(git: &GitHeader, at: Cursor) -> Result<bool> {
    let own = git.from.as_ref().zip(git.to.as_ref()).or(git.names.as_ref().map(|(old, new)| (old, new)));
    let Some((own_old, own_new)) = own else { return Ok(false) };
    let agrees = |label: Label, own: &str| {
        label.name.is_none_or(|name| {
            let is_tail = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|head| head.ends_with('/'));
            name == own || is_tail(&name, own) || is_tail(own, &name)
        })
    };
    let (old, new) = (Label::read(at)?, Label::read(at.next())?);
    if (git.adds || agrees(old, own_old)) && (git.deletes || agrees(new, own_new)) {
        return Ok(false);
    }
    if git.from.is_some() || git.mode.is_some() || git.deletes {
        let is_own = |at| Label::read(at).map(|label| label.name.is_some() && (agrees(label, own_old)));
        if !is_own(at)? {
            return Ok(true);
        }
    }
    Err(at.refuse("this header and the `diff --git` lines above it name different files. Make them agree."))
}

/// The one path of a section that is not a rename or a copy.
fn name(
    reader: &mut Reader,
    opening: Cursor,
    git: &GitHeader,
    labels: Option<&(Label, Label)>,
) -> Result<(String, Option<Trees>)> {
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
        return Ok((bare_new.to_owned(), None));
    }
    let name = one_file(bare_old, bare_new).ok_or_else(|| opening.refuse(HOW_TO_RENAME))?;
    let tree = |path: &str| path.strip_suffix(name).filter(|tree| tree.ends_with('/')).map(str::to_owned);
    let trees = tree(bare_old).zip(tree(bare_new)).map(|(old, new)| Trees { old, new });
    if trees.is_some() && old != Some(bare_old) && git.ids.is_none() {
        // Under `a/` and `b/`, and not from git: these are two places in one tree.
        return Err(opening.refuse(HOW_TO_RENAME));
    }
    reader.note("Where two headers differ, the path that they share was taken; nothing was renamed", opening.number);
    Ok((name.to_owned(), trees))
}

fn read_hunks(reader: &mut Reader, prose: &Prose, git: &GitHeader, is_crlf: bool) -> Result<Vec<Hunk>> {
    let mut hunks = Vec::new();
    while extent::after_blanks(reader.at).starts_with("@@") {
        reader.at = extent::after_blanks(reader.at);
        let opening = reader.at;
        let header = Header::read(&mut reader.at)?;
        let counted = header.counts.and_then(|counts| extent::by_counts(reader.at, counts, git.ids.is_some()));
        let stop = counted.unwrap_or_else(|| extent::by_look(reader.at));
        // Text right after a hunk may be one of its lines that lost its sign.
        let is_set_apart = stop.line().is_none_or(|line| {
            line.is_empty() || prose.closes(line) || opens_commit(line) || cannot_apply(line).is_some()
        });
        if !is_set_apart && !extent::is_boundary(stop) {
            return Err(stop.refuse(UNMARKED));
        }
        if header.counts.is_some() && counted.is_none() {
            reader.note("Wrong line counts in `@@` headers were ignored", opening.number);
        }
        let extent =
            Extent { opening, stop: stop.number, counts_are_right: counted.is_some(), is_crlf, adds_file: git.adds };
        let hunk = hunk::read(reader, header, extent)?;
        let old_id = git.ids.as_ref().filter(|_| hunks.is_empty()).map(|(old, _)| old.clone());
        hunks.push(Hunk { may_state_ends: !is_crlf, old_id, ..hunk });
    }
    Ok(hunks)
}
