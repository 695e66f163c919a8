//! Help when the old text is not in the file: the nearest text, and how it differs.
//! A near match is shown, never applied.

mod difference;
mod mistakes;
mod skeleton;

use memchr::memmem;

use super::wording::MUST_MATCH_ONCE;
use crate::text::lines::{boundary, count_lines, line_number, line_start, lines_up, next_line};
use crate::types::failure::{Code, Failure};
use crate::types::reply::clipped;
use difference::{NAMED_DIFFERENCES, NearDifference, differences};
use skeleton::Skeleton;

const EXCERPT_LINES: usize = 20;
const EXCERPT_BYTES: usize = 2048;
const EXCERPT_LINE_BYTES: usize = 400;
/// Shorter text may well be in the file by chance.
const DISTINCTIVE_BYTES: usize = 8;
/// Shorter text says nothing, even as a whole line.
const SHORTEST_LINE_BYTES: usize = 3;

struct Nearest {
    start: usize,
    /// How many bytes of the skeleton of `old` it has. None if it has them all, so that the two look alike.
    shared: Option<usize>,
    /// What was done to `old` as a whole, such as pasting line numbers with it.
    mistake: Option<&'static str>,
    differences: Vec<NearDifference>,
    lines: usize,
}

/// The `no_match` for an `old` that is not in `text`. All three texts have LF line ends.
/// `subject` is what the message calls `old`.
pub fn miss(text: &str, old: &str, new: &str, subject: &str) -> Failure {
    let mut message = format!("{MUST_MATCH_ONCE}, but {subject} is not in the file.");
    let nearest = nearest(text, old);
    let applied = already_applied(text, old, new, nearest.as_ref());
    if let Some(start) = applied {
        let line = line_number(text, start);
        message += &format!(
            " The new text is already at line {line}, so this edit may be already applied. If so, go on without it."
        );
        if nearest.is_none() {
            message += &format!("\n{}", excerpt(text, start, start, count_lines(new)));
            return Failure::new(Code::NoMatch, message).data("nearest_line", line);
        }
    }
    let Some(nearest) = nearest else {
        message += match text {
            "" => " The file is empty: use `write` to fill it.",
            _ => " Nothing there is like it. Check the path, then read the file and copy the text exactly.",
        };
        return Failure::new(Code::NoMatch, message);
    };

    let line = line_number(text, nearest.start);
    message += &format!(" The nearest text is at line {line}.");
    if let Some(mistake) = nearest.mistake {
        message += &format!(" {mistake}");
    }
    for difference in nearest.differences.iter().take(NAMED_DIFFERENCES) {
        message += &format!(" Line {}: {}.", line_number(text, difference.at), difference.words);
    }
    let focus = nearest.differences.last().filter(|_| nearest.shared.is_some()).or(nearest.differences.first());
    let focus = focus.map_or(nearest.start, |difference| difference.at);
    let advice = if applied.is_some() { "If the edit is still needed, copy" } else { "Copy" };
    message += &format!(" {advice} the file's text exactly.\n{}", excerpt(text, nearest.start, focus, nearest.lines));
    Failure::new(Code::NoMatch, message).data("nearest_line", line)
}

fn nearest(text: &str, old: &str) -> Option<Nearest> {
    let (file, sent) = (Skeleton::of(text), Skeleton::of(old));
    let compared = |old: &str, start: usize, shared, mistake| {
        let (start, differences) = differences(text, start, old);
        Nearest { start, shared, mistake, differences, lines: count_lines(old) }
    };
    let same_looking = |old: &str, skeleton: &Skeleton, mistake| {
        let candidates = file.find(skeleton).into_iter().map(|start| compared(old, start, None, mistake));
        candidates.min_by_key(|candidate| candidate.differences.len())
    };
    let after_correction = || {
        let mut corrections = mistakes::undone(old);
        corrections.find_map(|(old, mistake)| same_looking(&old, &Skeleton::of(&old), Some(mistake)))
    };
    let most_similar = || {
        let (start, shared) = file.most_like(&sent)?;
        Some(compared(old, start, Some(shared), None))
    };
    same_looking(old, &sent, None).or_else(after_correction).or_else(most_similar)
}

/// Where `new` stands, if that explains the miss better than the nearest text does. A model that is told so moves on,
/// so the answer is `None` when in doubt.
fn already_applied(text: &str, old: &str, new: &str, nearest: Option<&Nearest>) -> Option<usize> {
    // What an edit merely keeps is in the file both before and after it.
    if new.trim().len() < SHORTEST_LINE_BYTES || old.contains(new.trim_matches('\n')) {
        return None;
    }
    let places = || memmem::find_iter(text.as_bytes(), new);
    let only_place = || places().next().filter(|_| places().nth(1).is_none());
    let fills_lines = |&at: &usize| {
        let last = boundary(text, at + new.len() - 1);
        text[line_start(text, at)..next_line(text, last)].trim() == new.trim()
    };
    let Some(nearest) = nearest else { return only_place().filter(fills_lines) };
    let (old_size, new_size) = (Skeleton::of(old).len(), Skeleton::of(new).len());
    let shared = nearest.shared.unwrap_or(old_size);
    if new_size < old_size && 2 * shared > old_size + new_size {
        // Most of what the edit would remove is still there.
        return None;
    }
    let is_distinctive = new.trim().len() >= DISTINCTIVE_BYTES;
    let (from, to) = (line_start(text, nearest.start), next_line(text, nearest.start));
    let here = places().take_while(|&at| at < to).find(|at| at + new.len() > from);
    here.filter(|at| is_distinctive || (2 * new_size >= old_size && fills_lines(at)))
}

/// The file's own text, with nothing added that could be copied by mistake. It always shows `focus`.
fn excerpt(text: &str, start: usize, focus: usize, lines: usize) -> String {
    let is_far = focus - start > EXCERPT_BYTES / 2 || count_lines(&text[start..focus]) > EXCERPT_LINES - 2;
    let mut at = if is_far { lines_up(text, focus, 2).max(line_start(text, start)) } else { line_start(text, start) };
    let wanted = (line_number(text, start) + lines).max(line_number(text, focus) + 1) - line_number(text, at);
    let mut shown = format!("The file, from line {}:\n", line_number(text, at));
    for line in text[at..].split_inclusive('\n').take(wanted.min(EXCERPT_LINES)) {
        if shown.len() > EXCERPT_BYTES && at > focus {
            break;
        }
        let content = line.trim_end_matches('\n');
        let column = if (at..at + line.len()).contains(&focus) { focus - at } else { 0 };
        let skipped =
            if content.len() > EXCERPT_LINE_BYTES { column.saturating_sub(EXCERPT_LINE_BYTES / 2) } else { 0 };
        shown += if skipped > 0 { "…" } else { "" };
        shown += &clipped(&content[boundary(content, skipped)..], EXCERPT_LINE_BYTES);
        shown.push('\n');
        at += line.len();
    }
    shown
}
