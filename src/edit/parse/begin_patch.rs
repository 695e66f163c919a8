//! `*** Begin Patch` blocks.

use super::hunk::{self, HunkExtent, HunkHeader, NOT_ADDED, is_hunk_line};
use super::names::{Label, names_agree};
use super::prose::{Prose, UNMARKED};
use super::reader::{DiffReader, LineCursor};
use crate::edit::patch::{FilePatch, Hunk, PatchBody};
use crate::text::lines::LineEnd;
use crate::types::failure::{Failure, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Marker<'a> {
    Begin,
    End,
    EndOfFile,
    Add(&'a str),
    Delete(&'a str),
    Update(&'a str),
    Move(&'a str),
}

fn marker(line: &str) -> Option<Marker<'_>> {
    let words = line.trim().strip_prefix("***")?.trim_start();
    let (name, path) = words.split_once(':').unwrap_or((words.trim_end_matches(['*', ' ']), ""));
    let path = path.strip_suffix("***").unwrap_or(path).trim();
    let path = path.strip_prefix('`').and_then(|path| path.strip_suffix('`')).unwrap_or(path);
    let markers = [
        ("Begin Patch", Marker::Begin),
        ("End Patch", Marker::End),
        ("End of File", Marker::EndOfFile),
        ("Add File", Marker::Add(path)),
        ("Delete File", Marker::Delete(path)),
        ("Update File", Marker::Update(path)),
        ("Move to", Marker::Move(path)),
    ];
    markers.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, marker)| marker)
}

pub fn is_marker(line: &str) -> bool {
    marker(line).is_some()
}

pub fn files(reader: &mut DiffReader) -> Result<Vec<FilePatch>> {
    let mut files = Vec::new();
    let mut prose = Prose::default();
    while let Some(line) = reader.at.line() {
        if marker(line) == Some(Marker::Begin) {
            PatchBlock::open(reader)?.read(reader, &mut files)?;
            prose.follows_hunk = true;
        } else if is_marker(line) || line.starts_with("@@") || line.starts_with("diff --git ") {
            return Err(reader.at.refuse("this must stand between `*** Begin Patch` and `*** End Patch`."));
        } else {
            prose.skip(reader)?;
        }
    }
    Ok(files)
}

struct PatchBlock {
    /// The number of the `*** LineEnd Patch` line.
    end: usize,
    is_crlf: bool,
}

impl PatchBlock {
    /// Finds the end first, so that a block which was cut off is called that and nothing else.
    fn open(reader: &mut DiffReader) -> Result<Self> {
        let begin = reader.at;
        reader.at.advance();
        let (mut at, mut end) = (reader.at, None);
        while let Some(line) = at.line() {
            // An indented marker may be a context line, so it ends the block only if no other does.
            let is_flush = line.starts_with('*');
            match marker(line) {
                Some(Marker::Begin) if is_flush || (end.is_some() && !begin.starts_with("*")) => break,
                Some(Marker::End) => end = Some(at.number),
                _ if line.starts_with(['+', '-', '@']) && begin.starts_with("*") => end = None,
                _ => {}
            }
            if is_flush && end == Some(at.number) {
                break;
            }
            at.advance();
        }
        let end = end.ok_or_else(|| {
            Failure::arguments(format!(
                "the block at line {} of the diff has no `*** End Patch`, so it was cut off at line {}. \
                 Send it again whole, or as several smaller patches.",
                begin.number,
                at.number - 1
            ))
        })?;
        Ok(Self { end, is_crlf: begin.end() == Some(LineEnd::Crlf) })
    }

    fn read(&self, reader: &mut DiffReader, files: &mut Vec<FilePatch>) -> Result<()> {
        while let Some(line) = reader.at.line().filter(|_| reader.at.number < self.end) {
            let header = reader.at;
            reader.at.advance();
            files.push(match marker(line) {
                Some(Marker::Add(path)) => {
                    FilePatch::new(None, named(path, header)?, PatchBody::Hunks(self.hunks(reader, header, true)?))
                }
                Some(Marker::Delete(path)) => {
                    let hunks = self.hunks(reader, header, false)?;
                    let body = if hunks.is_empty() { PatchBody::Unchecked } else { PatchBody::Hunks(hunks) };
                    FilePatch::new(named(path, header)?, None, body)
                }
                Some(Marker::Update(path)) => self.update(reader, header, path)?,
                Some(Marker::Move(_)) => return Err(header.refuse("this must come right after `*** Update File:`.")),
                _ if line.trim().is_empty() => continue,
                _ => {
                    let expected = "expected `*** Update File: PATH`, `*** Add File: PATH` or `*** Delete File: PATH`.";
                    return Err(header.refuse(expected));
                }
            });
        }
        reader.at.advance();
        Ok(())
    }

    fn update(&self, reader: &mut DiffReader, header: LineCursor, path: &str) -> Result<FilePatch> {
        let from = named(path, header)?;
        let mut to = from.clone();
        if let Some(Marker::Move(path)) = reader.at.line().and_then(marker) {
            to = named(path, reader.at)?;
            reader.at.advance();
        }
        let hunks = self.hunks(reader, header, false)?;
        if from == to && !hunks.iter().any(Hunk::changes_something) {
            return Err(header.refuse("no line under this starts with - or +, so it changes nothing."));
        }
        Ok(FilePatch::new(from, to, PatchBody::Hunks(hunks)))
    }

    fn hunks(&self, reader: &mut DiffReader, file_header: LineCursor, adds_file: bool) -> Result<Vec<Hunk>> {
        skip_unified_headers(reader, file_header)?;
        let mut hunks: Vec<Hunk> = Vec::new();
        loop {
            let mut content = reader.at;
            while content.line() == Some("") {
                content.advance();
            }
            if content.number >= self.end || content.line().is_some_and(is_marker) {
                reader.at = content;
                return Ok(hunks);
            }
            if content.starts_with("@@") {
                reader.at = content;
            } else if !hunks.is_empty() || !content.line().is_some_and(is_hunk_line) {
                return Err(content.refuse(if adds_file { NOT_ADDED } else { UNMARKED }));
            }
            let opening = reader.at;
            let header = HunkHeader::read(&mut reader.at)?;
            // Under a header that is not indented, neither are the markers: an indented one is a line of the file.
            let stop = self.hunk_end(reader.at, adds_file || !file_header.starts_with("*"));
            if stop.number < self.end && !stop.starts_with("@@") && !stop.line().is_some_and(is_marker) {
                return Err(stop.refuse(if adds_file { NOT_ADDED } else { UNMARKED }));
            }
            let extent =
                HunkExtent { opening, stop: stop.number, counts_are_right: false, is_crlf: self.is_crlf, adds_file };
            let mut hunk = hunk::read(reader, header, extent)?;
            hunk.at_end |= hunk.stated.is_none() && hunk.anchors.is_empty() && hunk.old().next().is_none();
            if reader.at.line().and_then(marker) == Some(Marker::EndOfFile) {
                hunk.at_end = true;
                reader.at.advance();
            }
            hunks.push(hunk);
        }
    }

    fn hunk_end<'a>(&self, mut at: LineCursor<'a>, markers_may_be_indented: bool) -> LineCursor<'a> {
        while let Some(line) = at.line().filter(|line| at.number < self.end && is_hunk_line(line)) {
            let is_last = || at.next().starts_with("@@") || at.next().line().is_none_or(is_marker);
            match marker(line) {
                Some(_) if markers_may_be_indented => break,
                Some(Marker::EndOfFile) if is_last() => break,
                _ => at.advance(),
            }
        }
        at
    }
}

/// `---` and `+++` lines that only repeat the marker's path.
fn skip_unified_headers(reader: &mut DiffReader, file_header: LineCursor) -> Result<()> {
    let (at, after) = (reader.at, reader.at.next().next());
    let Some(Marker::Add(path) | Marker::Delete(path) | Marker::Update(path)) = file_header.line().and_then(marker)
    else {
        return Ok(());
    };
    if !at.starts_with("--- ") || !at.next().starts_with("+++ ") {
        return Ok(());
    }
    let agrees = |label: Label| label.name.is_some_and(|name| names_agree(&name, path));
    if Label::pair(at, false).is_ok_and(|(old, new)| agrees(old) || agrees(new)) {
        reader.at = after;
    } else if at.starts_with("--- a/") && after.starts_with("@@") {
        return Err(
            at.refuse("this header and the `***` line above it name different files. Drop the --- and +++ lines.")
        );
    }
    Ok(())
}

fn named(path: &str, header: LineCursor) -> Result<Option<String>> {
    if path.is_empty() { Err(header.refuse("a path must follow the colon.")) } else { Ok(Some(path.to_owned())) }
}
