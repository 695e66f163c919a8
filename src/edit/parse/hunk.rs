//! A hunk's header and lines, which all three formats share.

use super::reader::{DiffReader, LineCursor};
use crate::edit::patch::{Hunk, HunkLine, LineKind};
use crate::text::lines::LineEnd;
use crate::types::failure::Result;

pub const COMBINED_DIFF: &str = "a merge's combined diff cannot be applied. Send a diff against one parent.";
pub const NOT_ADDED: &str = "each line of a new file must start with +.";

/// What the `@@` lines above a hunk say.
#[derive(Default)]
pub struct HunkHeader {
    /// The first old line, from 1; or, with an old count of 0, the line above.
    line: Option<usize>,
    /// Old lines and new lines.
    pub counts: Option<(usize, usize)>,
    anchors: Vec<String>,
    anchor_is_hint: bool,
}

impl HunkHeader {
    /// Reads any `@@` lines. Those without numbers may be stacked, each anchor narrowing the one before.
    pub fn read(at: &mut LineCursor) -> Result<Self> {
        let mut header = Self::default();
        while let Some(rest) = at.line().and_then(|line| line.strip_prefix("@@")).filter(|_| header.line.is_none()) {
            if rest.starts_with("@ ") {
                return Err(at.refuse(COMBINED_DIFF));
            }
            let (inside, after) = rest.split_once("@@").map_or((rest, None), |(inside, after)| (inside, Some(after)));
            let anchor = if let Some((line, counts)) = numbers(inside) {
                (header.line, header.counts, header.anchor_is_hint) = (Some(line), counts, header.anchors.is_empty());
                after.unwrap_or_default()
            } else if is_placeholder(inside) {
                header.anchor_is_hint = after.is_some() && header.anchors.is_empty();
                after.unwrap_or_default()
            } else {
                header.anchor_is_hint = false;
                rest.trim_end().strip_suffix("@@").unwrap_or(rest)
            };
            header.anchors.extend(Some(anchor.trim()).filter(|anchor| !anchor.is_empty()).map(str::to_owned));
            at.advance();
        }
        Ok(header)
    }
}

/// Reads "-12,3 +12,4".
fn numbers(text: &str) -> Option<(usize, Option<(usize, usize)>)> {
    let span = |text: &str| {
        let (line, count) = text.split_once(',').unwrap_or((text, "1"));
        Some((line.trim().parse::<usize>().ok()?, count.trim().parse::<usize>().ok()))
    };
    let text = text.trim().strip_prefix('-')?;
    let (old, new) = text.split_once('+').unwrap_or((text, ""));
    let (line, old_count) = span(old)?;
    Some((line, old_count.zip(span(new).and_then(|(_, count)| count))))
}

/// Nothing, "...", or "-X,Y +X,Y".
fn is_placeholder(text: &str) -> bool {
    let text = text.trim();
    text.chars().all(|c| matches!(c, '.' | '…'))
        || (text.starts_with('-') && text.contains(" +") && text.split_whitespace().count() == 2)
}

/// An empty line is context that lost its space.
pub fn kind_of(line: &str) -> Option<LineKind> {
    match line.bytes().next() {
        None | Some(b' ') => Some(LineKind::Context),
        Some(b'-') => Some(LineKind::Removed),
        Some(b'+') => Some(LineKind::Added),
        _ => None,
    }
}

/// "\ No newline at end of file", in whichever language `diff` spoke.
pub fn is_no_newline(line: &str) -> bool {
    line.starts_with("\\ ") || line.starts_with("\\No newline")
}

pub fn is_hunk_line(line: &str) -> bool {
    kind_of(line).is_some() || is_no_newline(line)
}

/// The lines of one hunk, whose extent the format has worked out.
pub struct HunkExtent<'a> {
    /// The first `@@` line, or the first line of a hunk that has none.
    pub opening: LineCursor<'a>,
    /// The number of the first line that is not part of the hunk.
    pub stop: usize,
    pub counts_are_right: bool,
    /// The diff's own lines end in CRLF, so a CR says nothing about the file.
    pub is_crlf: bool,
    pub adds_file: bool,
}

pub fn read(reader: &mut DiffReader, header: HunkHeader, extent: HunkExtent) -> Result<Hunk> {
    let mut lines: Vec<HunkLine> = Vec::new();
    let (mut old_is_over, mut new_is_over) = (false, false);
    let mut trailing_blanks = 0;
    while let Some(line) = reader.at.line().filter(|_| reader.at.number < extent.stop) {
        let at = reader.at;
        reader.at.advance();
        let Some(kind) = kind_of(line) else {
            let last = lines.last_mut().filter(|last| last.end.is_some());
            let last = last.ok_or_else(|| at.refuse("this must come right after the line that has no newline."))?;
            if last.end.take() == Some(LineEnd::Crlf) && !extent.is_crlf {
                last.text.push('\r');
            }
            old_is_over |= last.kind != LineKind::Added;
            new_is_over |= last.kind != LineKind::Removed;
            trailing_blanks = 0;
            continue;
        };
        if (old_is_over && kind != LineKind::Added) || (new_is_over && kind != LineKind::Removed) {
            if line.is_empty() {
                continue;
            }
            return Err(at.refuse("no line can follow one marked \"\\ No newline at end of file\". Drop that marker."));
        }
        if extent.adds_file && kind != LineKind::Added && !line.is_empty() {
            return Err(at.refuse(NOT_ADDED));
        }
        trailing_blanks = if line.is_empty() { trailing_blanks + 1 } else { 0 };
        let text = line.get(1..).unwrap_or_default();
        let text = text.strip_suffix('\r').filter(|_| extent.is_crlf).unwrap_or(text);
        let kind = if extent.adds_file { LineKind::Added } else { kind };
        let end = at.end().or(lines.last().and_then(|line| line.end)).or(Some(LineEnd::Lf));
        lines.push(HunkLine { kind, text: text.to_owned(), end });
    }
    // Empty lines at the end may only set the hunk apart, so they count just where nothing else could place it.
    let body = lines.len() - trailing_blanks;
    if !extent.counts_are_right || lines[..body].iter().any(|line| line.kind != LineKind::Added) {
        lines.truncate(body);
    }
    if lines.is_empty() && !extent.adds_file {
        return Err(extent.opening.refuse("this hunk has no lines. If the diff was cut off, send it again whole."));
    }

    let is_insertion =
        header.counts.is_some_and(|(old, _)| old == 0) && lines.iter().all(|l| l.kind == LineKind::Added);
    let stated = header.line.map(|line| if is_insertion { line } else { line.saturating_sub(1) });
    Ok(Hunk {
        diff_line: extent.opening.number,
        stated: if extent.adds_file { Some(0) } else { stated },
        anchors: if extent.adds_file { Vec::new() } else { header.anchors },
        anchor_is_hint: header.anchor_is_hint,
        at_end: old_is_over || new_is_over,
        lines,
        ..Hunk::default()
    })
}
