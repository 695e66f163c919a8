//! The rules that give a hunk its one place.

use super::file::{AnchorMatch, NumberedFile};
use crate::edit::near;
use crate::edit::patch::{Hunk, HunkLine, LineKind};
use crate::edit::wording::{MUST_MATCH_ONCE, listed};
use crate::text::lines::{line_number, line_start};
use crate::types::failure::{Code, Failure, Result};
use crate::types::reply::{clipped, counted};

const QUOTED_BYTES: usize = 100;
/// git cuts a hint at 80 bytes, then drops white space and any part of a character.
const CUT_HINT_BYTES: usize = 70;

pub struct Placed<'a> {
    pub hunk: &'a Hunk,
    /// How many of the file's lines are above it.
    pub start: usize,
}

impl Placed<'_> {
    fn end(&self) -> usize {
        self.start + self.hunk.old().count()
    }

    fn end_of_changes(&self) -> usize {
        self.end() - self.hunk.lines.iter().rev().take_while(|line| line.kind == LineKind::Context).count()
    }
}

/// How many of the file's lines are above `hunk`.
pub fn locate(file: &NumberedFile, hunk: &Hunk, previous: Option<&Placed>) -> Result<usize> {
    // Line numbers that go backwards say that the hunks are not in the file's order.
    let previous = previous.filter(|previous| hunk.stated.is_none() || hunk.stated >= previous.hunk.stated);
    let search = HunkSearch { file, hunk, previous, length: hunk.old().count() };
    match hunk.stated {
        _ if search.length == 0 => search.insertion(),
        Some(stated) if search.stands_at(stated) => search.confirm(stated),
        _ => search.only_place(),
    }
}

pub fn stands_as_stated(file: &NumberedFile, hunk: &Hunk) -> bool {
    let search = HunkSearch { file, hunk, previous: None, length: hunk.old().count() };
    hunk.stated.is_some_and(|stated| search.stands_at(stated))
}

struct HunkSearch<'a> {
    file: &'a NumberedFile<'a>,
    hunk: &'a Hunk,
    previous: Option<&'a Placed<'a>>,
    /// Of the old text, in lines.
    length: usize,
}

impl HunkSearch<'_> {
    fn stands_at(&self, start: usize) -> bool {
        let Some(room) = self.file.len().checked_sub(start) else { return false };
        (room == self.length || (room > self.length && !self.hunk.at_end))
            && self.hunk.old().zip(start..).all(|(line, at)| {
                let (text, end) = self.file.line(at);
                // A hunk may leave out "\ No newline at end of file", but not claim it falsely.
                text == line.text && (line.end.is_some() || end.is_none())
            })
    }

    fn places(&self, from: usize) -> Result<Vec<usize>> {
        if self.hunk.at_end {
            let last = self.file.len().checked_sub(self.length);
            return Ok(last.into_iter().filter(|&start| start >= from && self.stands_at(start)).collect());
        }
        self.file.find(&joined(self.hunk.old()), from)
    }

    /// The text is at its stated line. That settles it, unless the anchor points at another copy.
    fn confirm(&self, stated: usize) -> Result<usize> {
        let Some(anchor) = self.hunk.anchors.last() else { return Ok(stated) };
        if self.file.has_anchor_above(anchor, stated + 1)? {
            return Ok(stated);
        }
        let Some(anchor_line) = self.anchor_from(0)?.filter(|&line| line > stated) else { return Ok(stated) };
        let places = self.places(0)?;
        if places.len() < 2 {
            return Ok(stated);
        }
        let (stated, anchor_line) = (stated + 1, anchor_line + 1);
        let advice = format!(
            "The hunk states line {stated}, yet its @@ anchor is at line {anchor_line}. Correct one of the two."
        );
        Err(ambiguous("its old text", &places, &advice))
    }

    fn only_place(&self) -> Result<usize> {
        let anchor = self.anchor()?;
        let floor = self.previous.map_or(0, Placed::end).max(anchor.unwrap_or(0));
        let mut places = self.places(floor)?;
        if places.is_empty() {
            // Its context may take in the anchor, or the last context lines of the hunk before.
            let with_anchor = anchor.map_or(0, |line| (line + 1).saturating_sub(self.length));
            let lower = self.previous.map_or(0, Placed::end_of_changes).max(with_anchor);
            places = if lower < floor { self.places(lower)? } else { places };
        }
        match places[..] {
            [place] => Ok(place),
            [] => Err(self.missing(anchor)?),
            _ => Err(ambiguous("its old text", &places, "Add context lines until it fits one place only.")),
        }
    }

    /// A hunk with no old text has only its header to go by.
    fn insertion(&self) -> Result<usize> {
        let lines = self.file.len();
        match (self.hunk.stated, self.hunk.anchors.last()) {
            _ if lines == 0 && self.hunk.anchors.is_empty() && self.hunk.stated.is_none_or(|above| above <= 1) => Ok(0),
            (Some(stated), _) if stated == lines || (stated < lines && !self.hunk.at_end) => Ok(stated),
            (Some(stated), _) => Err(no_match(format!(
                "it adds {} after line {stated}, and the file has {}. Correct the number, or add context lines.",
                if self.hunk.at_end { "the last line" } else { "lines" },
                counted(lines, "line")
            ))),
            _ if self.hunk.at_end => self.anchor().map(|_| lines),
            (None, Some(anchor)) => {
                let line = self.anchor()?.ok_or_else(|| self.missing_anchor())?;
                let fit = if self.file.line(line).0.trim() == anchor { AnchorMatch::Whole } else { AnchorMatch::Part };
                match self.file.find_anchor(anchor, fit, line + 1..lines)? {
                    Some(other) => Err(ambiguous("its @@ anchor", &[line, other], "Add context lines to the hunk.")),
                    None => Ok(line + 1),
                }
            }
            (None, None) => Err(Failure::new(
                Code::Ambiguous,
                format!(
                    "{MUST_MATCH_ONCE}, but it has neither a line number nor context, so it fits anywhere. \
                     Add context lines."
                ),
            )),
        }
    }

    /// The line of the last anchor. None if there is none, or only a hint that is not in the file.
    fn anchor(&self) -> Result<Option<usize>> {
        if self.hunk.anchors.is_empty() {
            return Ok(None);
        }
        if self.hunk.anchor_is_hint {
            return self.anchor_from(0);
        }
        // Two hunks in one function may both name it, so the anchor can be above the hunk before.
        let found = match self.anchor_from(self.previous.map_or(0, Placed::end_of_changes))? {
            None if self.previous.is_some() => self.anchor_from(0)?,
            found => found,
        };
        found.map(Some).ok_or_else(|| self.missing_anchor())
    }

    fn anchor_from(&self, mut from: usize) -> Result<Option<usize>> {
        let mut found = None;
        for anchor in &self.hunk.anchors {
            // git cuts its hints short, so the first line that starts with one may be the one it meant.
            let is_gits = self.hunk.anchor_is_hint && anchor.len() > CUT_HINT_BYTES;
            let fits =
                [AnchorMatch::Whole, AnchorMatch::Start, AnchorMatch::Part].into_iter().skip(usize::from(is_gits));
            let mut lines = fits.map(|fit| self.file.find_anchor(anchor, fit, from..self.file.len()));
            let Some(line) = lines.find_map(Result::transpose).transpose()? else { return Ok(None) };
            (found, from) = (Some(line), line + 1);
        }
        Ok(found)
    }

    fn missing_anchor(&self) -> Failure {
        let is_absent = |anchor: &&String| !self.file.text.contains(anchor.as_str());
        match self.hunk.anchors.iter().take(8).find(is_absent) {
            Some(anchor) => {
                let subject = format!("its @@ anchor `{}`", clipped(anchor, QUOTED_BYTES));
                near::miss(self.file.folded(), anchor, "", &subject)
            }
            None => no_match("its @@ anchors are not in the file in that order. Give the outermost first.".into()),
        }
    }

    fn missing(&self, anchor: Option<usize>) -> Result<Failure> {
        let old = joined(self.hunk.old());
        let Some(&place) = self.file.find(&old, 0)?.last() else {
            let new = joined(self.hunk.new_lines());
            return Ok(self.missing_as_lines(&old, &new));
        };
        let why = if self.hunk.at_end && place + self.length < self.file.len() {
            "not at the end of the file, where the hunk says it is. Add the lines that follow, or drop that marker."
        } else if !self.stands_at(place) {
            "and the file does end in a newline. Drop the \"\\ No newline at end of file\" after the old text."
        } else if anchor.is_some_and(|anchor| place < anchor) {
            "above its @@ anchor. Correct the anchor, or drop it."
        } else {
            "not below the hunk before it. Give hunks in the file's order, and join those that overlap."
        };
        Ok(no_match(format!("its old text is at line {}, {why}", place + 1)).data("nearest_line", place + 1))
    }

    fn missing_as_lines(&self, old: &str, new: &str) -> Failure {
        let text = self.file.folded();
        // A near miss takes its text as a string, which may start in mid-line. A hunk's may not.
        let Some(at) = memchr::memmem::find(text.as_bytes(), old.as_bytes()) else {
            return near::miss(text, old, new, "its old text (the context and - lines)");
        };
        let line = line_number(text, at);
        let whole = self.file.line(line - 1).0;
        let lost = &text[line_start(text, at)..at];
        let how = if lost.trim().is_empty() { "its indentation (tabs or spaces)" } else { "its start" };
        no_match(format!(
            "its old text is not in the file. The nearest text is at line {line}, and your copy of that line lacks \
             {how}. After its space, - or +, each line must be whole.\nThe file, from line {line}:\n{}\n",
            clipped(whole, 4 * QUOTED_BYTES)
        ))
        .data("nearest_line", line)
    }
}

fn joined<'a>(lines: impl Iterator<Item = &'a HunkLine>) -> String {
    lines.flat_map(|line| [line.text.as_str(), "\n"]).collect()
}

fn no_match(why: String) -> Failure {
    Failure::new(Code::NoMatch, format!("{MUST_MATCH_ONCE}, but {why}"))
}

fn ambiguous(subject: &str, places: &[usize], advice: &str) -> Failure {
    let lines: Vec<_> = places.iter().map(|place| place + 1).collect();
    Failure::new(Code::Ambiguous, format!("{MUST_MATCH_ONCE}, but {subject} occurs at {}. {advice}", listed(&lines)))
        .data("lines", lines)
}
