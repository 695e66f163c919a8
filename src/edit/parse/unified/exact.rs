//! A diff as a program wrote it, read for what it says about each line rather than to be applied.
//!
//! No file is at hand to check it against, so its numbers must be right. In return, it may name changes that it does
//! not hold, such as a binary file's.

use super::extent::{after_blanks, is_boundary};
use super::recognize::{is_preface, opens_file};
use super::subject::{ComparedFolders, belongs_to_next, name};
use crate::edit::binary::has_id;
use crate::edit::exact::{ExactDiff, ExactFile, ExactHunk, Unshown};
use crate::edit::parse::git::GitHeader;
use crate::edit::parse::hunk::{is_no_newline, kind_of};
use crate::edit::parse::names::{Label, git_pair, one_file, without_prefixes};
use crate::edit::parse::prose::{Prose, SIGNATURE, opens_commit};
use crate::edit::parse::reader::{DiffReader, LineCursor};
use crate::edit::patch::LineKind;
use crate::text::pattern;
use crate::types::failure::{Failure, Result};

const MAKE_AGAIN: &str = "The diff was cut off or edited; make it again.";
const NOT_UNIFIED: &str = "this is not a unified diff. Make one with `git diff` or `diff -u`.";

pub fn parse_exact(diff: &str) -> Result<ExactDiff> {
    let mut reader = DiffReader::new(diff);
    let (mut files, mut without_content, mut prose) = (Vec::new(), Vec::new(), Prose::default());
    let mut trees: Option<ComparedFolders> = None;
    let mut unfinished_mail = None;
    while let Some(line) = reader.at.line() {
        let at = reader.at;
        if line.starts_with("diff --git ") || (opens_file(at) && (!prose.in_message || opens_hunk(at.next().next()))) {
            let (file, compared) = section(&mut reader, &prose)?;
            files.push((file, compared.is_some()));
            trees = trees.or(compared);
            (prose.in_message, prose.follows_hunk, unfinished_mail) = (false, true, None);
        } else if line.starts_with("diff --cc ") || line.starts_with("diff --combined ") {
            return Err(at.refuse("this is a merge's combined diff. Make one against a single parent."));
        } else if is_encoding_header(line) {
            return Err(at.refuse("this mail is encoded. Apply it with `git am`, and review the branch with --repo."));
        } else if opens_hunk(at) {
            return Err(at.refuse(&format!("this hunk has no file. {MAKE_AGAIN}")));
        } else if !prose.in_message && names_without_content(line) {
            without_content.push(line.to_owned());
            reader.at.advance();
        } else if is_signature(at) {
            (prose.in_message, unfinished_mail) = (true, None);
            reader.at.advance();
        } else if is_preface(at) {
            reader.at.advance();
        } else if opens_normal_hunk(at) || (!prose.in_message && opens_unread_section(line)) {
            return Err(at.refuse(NOT_UNIFIED));
        } else {
            prose.skip(&mut reader).map_err(|_| at.refuse(&format!("this line is in no hunk. {MAKE_AGAIN}")))?;
            if opens_commit(line) && line.starts_with("From ") {
                unfinished_mail = Some(at);
                reader.at = after_diffstat(reader.at).unwrap_or(reader.at);
            }
        }
    }
    if let Some(at) = unfinished_mail {
        return Err(at.refuse(&format!("this mail ends before its patch. {MAKE_AGAIN}")));
    }
    if files.is_empty() && without_content.is_empty() && !diff.trim().is_empty() {
        return Err(Failure::arguments(NOT_UNIFIED));
    }
    let files = files.into_iter().map(|(file, is_relative)| relative_to(trees.as_ref().filter(|_| !is_relative), file));
    Ok(ExactDiff { files: files.collect(), without_content })
}

fn opens_hunk(at: LineCursor) -> bool {
    at.starts_with("@@ -")
}

/// What `diff` writes with no `-u`. Nothing else need stand above it.
fn opens_normal_hunk(at: LineCursor) -> bool {
    let is_command = |line: &str| pattern!(r"(?-u)^\d+(,\d+)?[acd]\d+(,\d+)?$").is_match(line);
    (at.next().starts_with("<") || at.next().starts_with(">")) && at.line().is_some_and(is_command)
}

/// From `git log --graph`, or from `diff -r` in another format, whose two paths tell it from a sentence.
fn opens_unread_section(line: &str) -> bool {
    (line.starts_with('|') && line.trim_start_matches(['|', ' ']).starts_with("diff --git "))
        || (line.starts_with("diff -") && line.split(' ').filter(|word| word.contains('/')).count() >= 2)
}

/// Under it, the patch is unreadable, or seems readable and has `=3D` for each `=`.
fn is_encoding_header(line: &str) -> bool {
    let headers = ["Content-Transfer-Encoding: quoted-printable", "Content-Transfer-Encoding: base64"];
    headers.iter().any(|header| line.eq_ignore_ascii_case(header))
}

/// An editor may have taken its space. The version that follows then tells it from a removed "-".
fn is_signature(at: LineCursor) -> bool {
    let is_version = |line: &str| line.starts_with(|c: char| c.is_ascii_digit());
    at.line() == Some(SIGNATURE) || (at.line() == Some("--") && at.next().line().is_some_and(is_version))
}

/// What `diff -r`, `hg diff` and `git diff --submodule` say in place of a section.
fn names_without_content(line: &str) -> bool {
    let differs = ["Binary files ", "Files ", "Symbolic links "].iter().any(|start| line.starts_with(start));
    line.starts_with("Only in ")
        || (differs && line.ends_with(" differ"))
        || (line.starts_with("Binary file ") && line.ends_with(" has changed"))
        || line.starts_with("Submodule ")
}

/// Where a mail's patch starts. The message above it may quote a diff of its own.
fn after_diffstat(mut at: LineCursor<'_>) -> Option<LineCursor<'_>> {
    loop {
        let is_rule = at.line().filter(|line| !opens_commit(line) && !is_encoding_header(line))? == "---";
        at.advance();
        while is_rule && at.starts_with(" ") && at.line()?.contains(" | ") {
            at.advance();
            let (count, rest) = at.line()?.trim_start().split_once(' ').unwrap_or_default();
            if count.parse::<usize>().is_ok() && (rest.starts_with("file changed") || rest.starts_with("files changed"))
            {
                return Some(at);
            }
        }
    }
}

/// `git diff --no-index v1 v2` shows both folders only for files that are in both.
fn relative_to(trees: Option<&ComparedFolders>, mut file: ExactFile) -> ExactFile {
    let Some(trees) = trees else { return file };
    for (path, tree) in [(&mut file.from, &trees.old), (&mut file.to, &trees.new)] {
        if let Some(inner) = path.as_ref().and_then(|path| path.strip_prefix(tree)) {
            *path = Some(inner.to_owned());
        }
    }
    file
}

fn section(reader: &mut DiffReader, prose: &Prose) -> Result<(ExactFile, Option<ComparedFolders>)> {
    let opening = reader.at;
    let is_gits = opening.starts_with("diff --git ");
    let mut git = if is_gits { GitHeader::read_with_submodules(&mut reader.at)? } else { GitHeader::default() };
    let mut labels = None;
    if opens_file(reader.at) && !belongs_to_next(&git, reader.at)? {
        let (old, new) = Label::pair(reader.at, git.from.is_some())?;
        git.adds |= old.name.is_none();
        git.deletes |= new.name.is_none();
        labels = Some((old, new));
        reader.at = reader.at.next().next();
    }

    let is_binary = skip_binary(&mut reader.at)?;
    let hunks = hunks(&mut reader.at)?;
    let has_new_content = git.ids.as_ref().is_some_and(|(old, new)| old != new && !git.deletes && !is_empty_blob(new));
    let needs_no_hunks = git.adds || git.deletes || git.from.is_some() || git.mode.is_some();
    if hunks.is_empty() && !is_binary && (labels.is_some() || has_new_content || !needs_no_hunks) {
        return Err(opening.refuse(&format!("no hunk follows this header. {MAKE_AGAIN}")));
    }
    let stands_apart = |line: &str| line.trim().is_empty() || names_without_content(line) || is_signature(reader.at);
    if !is_boundary(reader.at, prose) && !reader.at.line().is_some_and(stands_apart) {
        return Err(reader.at.refuse(&format!("the `@@` line above does not count this line. {MAKE_AGAIN}")));
    }

    let (from, to, trees) = match (git.from.clone().zip(git.to.clone()), name(reader, opening, &git, labels.as_ref())) {
        (Some((from, to)), _) => (from, to, None),
        (None, Ok((path, trees, _))) => (path.clone(), path, trees),
        (None, Err(failure)) => {
            let path = new_name(opening, labels.as_ref()).ok_or(failure)?;
            (path.clone(), path, None)
        }
    };
    let unshown = (is_binary.then_some(Unshown::Binary)).or(git.is_submodule.then_some(Unshown::Submodule));
    let (from, to) = (Some(from).filter(|_| !git.adds), Some(to).filter(|_| !git.deletes));
    let hunks = if unshown.is_some() { Vec::new() } else { hunks };
    Ok((ExactFile { from, to, copy: git.copy, ids: git.ids, unshown, hunks }, trees))
}

fn is_empty_blob(id: &str) -> bool {
    const IN_SHA256: &str = "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813";
    has_id(&[], id) || IN_SHA256.starts_with(id)
}

/// For two files with unrelated names, as from `diff -u old.py new.py`.
fn new_name(opening: LineCursor, labels: Option<&(Label, Label)>) -> Option<String> {
    let (old, new) = match labels {
        Some((old, new)) => (old.name.clone()?, new.name.clone()?),
        None => git_pair(opening.line()?.strip_prefix("diff --git ")?)?,
    };
    let (Some(old), Some(new)) = without_prefixes(Some(&old), Some(&new)) else { return None };
    Some(one_file(old, new).filter(|name| *name == old).unwrap_or(new).to_owned())
}

fn skip_binary(at: &mut LineCursor) -> Result<bool> {
    if at.starts_with("Binary files ") {
        at.advance();
        return Ok(true);
    }
    if !at.starts_with("GIT binary patch") {
        return Ok(false);
    }
    at.advance();
    loop {
        while !at.line().ok_or_else(|| at.refuse(&format!("a binary patch is unfinished. {MAKE_AGAIN}")))?.is_empty() {
            at.advance();
        }
        if !at.next().starts_with("literal ") && !at.next().starts_with("delta ") {
            return Ok(true);
        }
        at.advance();
    }
}

fn hunks(at: &mut LineCursor) -> Result<Vec<ExactHunk>> {
    let mut hunks = Vec::new();
    let mut reached = (0, 0);
    while after_blanks(*at).starts_with("@@") {
        let opening = after_blanks(*at);
        let fault = |problem: &str| opening.refuse(&format!("{problem}. {MAKE_AGAIN}"));
        let [(old_start, mut old), (new_start, mut new)] =
            opening.line().and_then(spans).ok_or_else(|| fault("expected `@@ -LINE,COUNT +LINE,COUNT @@`"))?;
        if old_start < reached.0 || new_start < reached.1 {
            return Err(fault("this hunk starts above the end of the one before it"));
        }
        reached = (old_start + old, new_start + new);
        *at = opening.next();
        let mut lines = Vec::new();
        while old > 0 || new > 0 {
            let miscounted = || fault("this hunk does not have the lines that it counts");
            let line = at.line().ok_or_else(miscounted)?;
            let kind = kind_of(line).ok_or_else(miscounted)?;
            old = old.checked_sub(usize::from(kind != LineKind::Added)).ok_or_else(miscounted)?;
            new = new.checked_sub(usize::from(kind != LineKind::Removed)).ok_or_else(miscounted)?;
            lines.push((kind, line.get(1..).unwrap_or_default().trim_end_matches('\r').to_owned()));
            at.advance();
            if at.line().is_some_and(is_no_newline) {
                at.advance();
            }
        }
        hunks.push(ExactHunk { old_start, new_start, lines });
    }
    Ok(hunks)
}

/// The first line and the count, of the old side and of the new.
fn spans(header: &str) -> Option<[(usize, usize); 2]> {
    let span = |text: &str| {
        let (line, count) = text.split_once(',').unwrap_or((text, "1"));
        let (line, count) = (line.parse::<u32>().ok()? as usize, count.parse::<u32>().ok()? as usize);
        // An empty side is numbered by the line above it.
        Some((line + usize::from(count == 0), count)).filter(|(line, _)| *line > 0)
    };
    let (old, new) = header.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
    Some([span(old)?, span(new)?])
}
