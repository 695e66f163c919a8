//! From placed hunks to splices: which lines go, and how the new ones end.

use std::ops::Range;

use super::file::NumberedFile;
use super::locate::Placed;
use crate::edit::binary::has_id;
use crate::edit::patch::{Hunk, HunkLine, LineKind};
use crate::text::compare::{changes, narrowed};
use crate::text::lines::LineEnd;
use crate::types::failure::{Failure, Result};
use crate::types::splice::Splice;

/// Changed lines with no context between them.
struct ChangedRun<'a> {
    hunk: &'a Hunk,
    removed: Range<usize>,
    added: Vec<&'a HunkLine>,
}

pub fn splices(file: &NumberedFile, placed: &[Placed]) -> Result<Vec<Splice>> {
    let runs = runs(placed)?;
    let as_stated = states_its_ends(file, placed);
    // Unless the diff speaks of it, a file without a final newline stays without.
    let stays_open = file.lacks_final_newline() && placed.iter().all(|at| at.hunk.old().all(|line| line.end.is_some()));
    let mut splices = Vec::new();
    for run in &runs {
        let reaches_end = run.removed.end == file.len();
        let mut end = ending_near(file, run.removed.start, run.removed.is_empty());
        let mut new = String::new();
        for (index, line) in run.added.iter().enumerate() {
            let replaced = run.removed.start + index;
            end = file.end(replaced).filter(|_| run.removed.contains(&replaced)).or(end);
            let chosen = if as_stated { line.end } else { end.or(line.end) };
            if index == 0 && run.removed.start == file.len() && file.lacks_final_newline() {
                new += chosen.unwrap_or(LineEnd::Lf).as_str();
            }
            new += &line.text;
            let is_last = reaches_end && index + 1 == run.added.len();
            // An empty last line exists only by its end.
            if line.end.is_some() && !(is_last && stays_open && !line.text.is_empty()) {
                new += chosen.map_or("", LineEnd::as_str);
            }
        }
        // Models often remove and add lines that stay the same. Those keep their bytes.
        let range = file.bytes(run.removed.clone());
        for change in changes(&file.text[range.clone()], &new) {
            let old = range.start + change.old.start..range.start + change.old.end;
            splices.extend(narrowed(file.text, old, &new[change.new]));
        }
    }
    Ok(splices)
}

/// In the file's order, with those that touch joined.
fn runs<'a>(placed: &[Placed<'a>]) -> Result<Vec<ChangedRun<'a>>> {
    let mut runs = Vec::new();
    for &Placed { hunk, start } in placed {
        let mut at = start;
        for lines in hunk.runs() {
            let added: Vec<_> = lines.iter().filter(|line| line.kind == LineKind::Added).collect();
            let old = at..at + lines.len() - added.len();
            at = old.end;
            if lines[0].kind != LineKind::Context {
                runs.push(ChangedRun { hunk, removed: old, added });
            }
        }
    }
    runs.sort_by_key(|run| (run.removed.start, run.removed.end));
    let mut joined: Vec<ChangedRun> = Vec::with_capacity(runs.len());
    for run in runs {
        let Some(last) = joined.last_mut().filter(|last| last.removed.end >= run.removed.start) else {
            joined.push(run);
            continue;
        };
        let ends_file = last.added.last().is_some_and(|line| line.end.is_none());
        if last.removed.end > run.removed.start || ends_file {
            let (first, second, line) = (last.hunk.diff_line, run.hunk.diff_line, run.removed.start + 1);
            return Err(Failure::arguments(format!(
                "the hunks at line {first} and line {second} of the diff both change line {line}. Join them into one."
            )));
        }
        last.hunk = run.hunk;
        last.removed.end = run.removed.end;
        last.added.extend(run.added);
    }
    Ok(joined)
}

/// The end for lines that go in at `line`: that of the line which they replace, or else follow.
fn ending_near(file: &NumberedFile, line: usize, is_insertion: bool) -> Option<LineEnd> {
    let above = |lines| line.checked_sub(lines).and_then(|line| file.end(line));
    if is_insertion { above(1).or(file.end(line)).or(above(2)) } else { file.end(line).or(above(1)) }
}

/// Whether the diff was made from this very file by a tool that keeps line ends, so that its new lines are to end as
/// it says. Otherwise they end as their neighbours do.
fn states_its_ends(file: &NumberedFile, placed: &[Placed]) -> bool {
    let agrees = |at: &Placed| {
        let mut ends = at.hunk.old().zip(at.start..).map(|(line, number)| (line.end, file.end(number)));
        at.hunk.may_state_ends && ends.all(|(stated, real)| stated == real)
    };
    let is_evidence =
        |line: &HunkLine| line.end == Some(LineEnd::Crlf) || (line.kind != LineKind::Added && line.end.is_some());
    let is_its_source =
        |id: &String| ["", "\u{FEFF}"].iter().any(|mark| has_id(&[mark.as_bytes(), file.text.as_bytes()], id));
    let shows_ends = || placed.iter().any(|at| at.hunk.lines.iter().any(is_evidence));
    let old_id = placed.first().and_then(|at| at.hunk.old_id.as_ref());
    placed.iter().all(agrees) && (shows_ends() || old_id.is_some_and(is_its_source))
}
