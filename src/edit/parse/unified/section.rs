//! One file's part of a unified or git diff.

use super::recognize::{cannot_apply, opens_file};
use super::subject::{ComparedFolders, belongs_to_next, name};
use super::{cut_off, extent};
use crate::edit::binary::has_id;
use crate::edit::parse::git::GitHeader;
use crate::edit::parse::hunk::{self, HunkExtent, HunkHeader};
use crate::edit::parse::names::Label;
use crate::edit::parse::prose::{Prose, UNMARKED};
use crate::edit::parse::reader::{DiffReader, LineCursor};
use crate::edit::patch::{FilePatch, Hunk, PatchBody};
use crate::text::lines::LineEnd;
use crate::types::failure::Result;

pub struct FileSection {
    pub file: FilePatch,
    pub trees: Option<ComparedFolders>,
}

pub fn read(reader: &mut DiffReader, prose: &Prose) -> Result<FileSection> {
    let opening = reader.at;
    let mut git =
        if opening.starts_with("diff --git ") { GitHeader::read(&mut reader.at)? } else { GitHeader::default() };
    let mut labels = None;
    if opens_file(reader.at) && !belongs_to_next(&git, reader.at)? {
        let (old, new) = Label::pair(reader.at, git.from.is_some())?;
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
        PatchBody::Binary(git.read_binary(&mut reader.at)?)
    } else {
        let hunks = read_hunks(reader, &git, opening.end() == Some(LineEnd::Crlf))?;
        if let (Some((old, new)), [hunk]) = (&labels, &hunks[..]) {
            git.adds |= old.is_dated_zero && hunk.stated == Some(0) && hunk.old().next().is_none();
            git.deletes |= new.is_dated_zero && hunk.stated == Some(0) && hunk.new_lines().next().is_none();
        }
        check_end(reader.at, prose, &hunks)?;
        text_body(hunks, &git, opening)?
    };

    let (from, to, trees, ambiguity) = match (git.from.clone(), git.to.clone()) {
        (Some(_), Some(_)) if git.adds || git.deletes => return Err(opening.refuse("a rename cannot use /dev/null.")),
        (Some(from), Some(to)) => (from, to, None, None),
        _ => {
            let (name, trees, ambiguity) = name(reader, opening, &git, labels.as_ref())?;
            (name.clone(), name, trees, ambiguity)
        }
    };
    let file = FilePatch::new(Some(from).filter(|_| !git.adds), Some(to).filter(|_| !git.deletes), body);
    Ok(FileSection {
        file: FilePatch { copy: git.copy, mode: git.mode, is_symlink: git.is_symlink, ambiguity, ..file },
        trees,
    })
}

/// Hunks with no header, for a file that the request names.
pub fn read_bare(reader: &mut DiffReader, prose: &Prose, path: &str) -> Result<FileSection> {
    let (opening, git) = (reader.at, GitHeader::default());
    let hunks = read_hunks(reader, &git, false)?;
    check_end(reader.at, prose, &hunks)?;
    let file = FilePatch::new(Some(path.into()), Some(path.into()), text_body(hunks, &git, opening)?);
    Ok(FileSection { file, trees: None })
}

fn check_end(at: LineCursor, prose: &Prose, hunks: &[Hunk]) -> Result<()> {
    if extent::is_boundary(at, prose) {
        return Ok(());
    }
    let expected = if hunks.is_empty() { "expected an `@@` line to open a hunk." } else { UNMARKED };
    Err(at.refuse(at.line().and_then(cannot_apply).unwrap_or(expected)))
}

fn text_body(hunks: Vec<Hunk>, git: &GitHeader, opening: LineCursor) -> Result<PatchBody> {
    let does_more = git.adds || git.deletes || git.from.is_some() || git.mode.is_some();
    if !does_more && !hunks.iter().any(Hunk::changes_something) {
        return Err(opening.refuse("no `@@` hunk with a - or + line follows this header, so it changes nothing."));
    }
    let (was_empty, is_empty) =
        git.ids.as_ref().map_or((false, true), |(old, new)| (has_id(&[], old), has_id(&[], new)));
    match (hunks.is_empty(), git.deletes) {
        (true, true) if !was_empty => Ok(PatchBody::Unchecked),
        (true, false) if !is_empty && git.ids.as_ref().is_some_and(|(old, new)| old != new) => Err(opening.refuse(
            "its `index` line says that the content changes, yet no hunk follows. If the diff was cut off, send it \
             again whole.",
        )),
        _ => Ok(PatchBody::Hunks(hunks)),
    }
}

fn read_hunks(reader: &mut DiffReader, git: &GitHeader, is_crlf: bool) -> Result<Vec<Hunk>> {
    let mut hunks = Vec::new();
    while extent::after_blanks(reader.at).starts_with("@@") {
        reader.at = extent::after_blanks(reader.at);
        let opening = reader.at;
        let header = HunkHeader::read(&mut reader.at)?;
        let counted = header.counts.and_then(|counts| extent::by_counts(reader.at, counts, git.ids.is_some()));
        let stop = counted.unwrap_or_else(|| extent::by_line_prefixes(reader.at));
        if header.counts.is_some() && counted.is_none() {
            reader.note("Wrong line counts in `@@` headers were ignored", opening.number);
        }
        let extent = HunkExtent {
            opening,
            stop: stop.number,
            counts_are_right: counted.is_some(),
            is_crlf,
            adds_file: git.adds,
        };
        let unmet_counts = header.counts.filter(|_| counted.is_none());
        let hunk = hunk::read(reader, header, extent)?;
        if let Some(counts) = unmet_counts {
            cut_off::check(reader, opening, &hunk, counts)?;
        }
        let old_id = git.ids.as_ref().filter(|_| hunks.is_empty()).map(|(old, _)| old.clone());
        hunks.push(Hunk { may_state_ends: !is_crlf, old_id, ..hunk });
    }
    Ok(hunks)
}
