//! How the file's text differs from what a model sent, in words.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::skeleton::{is_invisible, is_quote, reduce};
use crate::text::compare::common_prefix;
use crate::text::lines::{boundary, count_ends, line_start, lines_up};
use crate::types::reply::{clipped, counted};

/// How many differences a failure describes.
pub const NAMED_DIFFERENCES: usize = 3;
const QUOTED_BYTES: usize = 60;
/// A hint needs the first few differences only.
const MAX_STEPS: usize = 10_000;
/// A letter and its accents.
const CLUSTER_CHARS: usize = 8;

pub struct NearDifference {
    /// An offset in the file.
    pub at: usize,
    pub words: String,
    kind: &'static str,
}

/// Walks `old` and the file together, from where the first visible character of `old` belongs, until their wording
/// parts. Gives the offset where `old` would start, and the first difference of each kind.
pub fn differences(text: &str, first_visible: usize, old: &str) -> (usize, Vec<NearDifference>) {
    let start = with_lead(text, first_visible, gap(old));
    let mut found: Vec<NearDifference> = Vec::new();
    let (mut at, mut sent) = (start, 0);
    for _ in 0..MAX_STEPS {
        let same = common_prefix(&text[at..], &old[sent..]);
        if sent + same == old.len() {
            break;
        }
        // Step back to the start of the white space or the accented letter that the difference is part of.
        let common = &old[sent..sent + same];
        let (ours, theirs) = (&text[at + same..], &old[sent + same..]);
        let same = if ours.starts_with(is_gap) || theirs.starts_with(is_gap) || ours.is_empty() {
            common.trim_end_matches(is_gap).len()
        } else if ours.starts_with(is_combining_mark) || theirs.starts_with(is_combining_mark) {
            common.rfind(|c| !is_combining_mark(c)).unwrap_or(0)
        } else {
            same
        };
        (at, sent) = (at + same, sent + same);
        let Some((mut difference, ours, theirs)) = step(text, at, &old[sent..]) else {
            found.truncate(NAMED_DIFFERENCES - 1);
            found.push(wording(text, at, old, sent));
            break;
        };
        difference.at += at;
        if found.iter().all(|known| known.kind != difference.kind) {
            found.push(difference);
        }
        (at, sent) = (at + ours, sent + theirs);
    }
    (start, found)
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || is_invisible(c)
}

fn gap(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches(is_gap).len()]
}

/// Takes in the file's white space before `offset`, over as many lines as `lead` has.
fn with_lead(text: &str, offset: usize, lead: &str) -> usize {
    if lead.is_empty() {
        return offset;
    }
    let start = text[..offset].trim_end_matches(is_gap).len().max(lines_up(text, offset, count_ends(lead)));
    if lead.starts_with('\n') { text[start..offset].find('\n').map_or(start, |end| start + end) } else { start }
}

/// Names the difference that `text[at..]` and `theirs` start with, and gives its length in each.
fn step(text: &str, at: usize, theirs: &str) -> Option<(NearDifference, usize, usize)> {
    let ours = &text[at..];
    let (mut our_gap, their_gap) = (gap(ours), gap(theirs));
    if our_gap != their_gap {
        if their_gap.len() == theirs.len() {
            // What follows their last line is no difference.
            let lines =
                our_gap.split_inclusive('\n').take(count_ends(their_gap) + usize::from(!theirs.ends_with('\n')));
            our_gap = &our_gap[..lines.map(str::len).sum()];
            our_gap = if theirs.ends_with('\n') { our_gap } else { our_gap.strip_suffix('\n').unwrap_or(our_gap) };
        }
        let (after_ours, after_theirs) = (&ours[our_gap.len()..], &theirs[their_gap.len()..]);
        let is_lopsided = our_gap.is_empty() || their_gap.is_empty() || count_ends(our_gap) != count_ends(their_gap);
        let goes_on_alike = after_theirs.is_empty() || alike(after_ours, after_theirs).is_some();
        let difference = in_gaps(our_gap, their_gap, at == 0 || text[..at].ends_with('\n'), after_ours.is_empty());
        return (goes_on_alike || !is_lopsided).then_some((difference, our_gap.len(), their_gap.len()));
    }
    let (ours, theirs) = alike(ours, theirs)?;
    let has = |ours: &str, theirs: &str| format!("the file has {ours} where yours has {theirs}");
    let (kind, words) = if ours.starts_with(is_quote) {
        ("quotes", format!("the quotes differ: {}", has(&named(ours), &named(theirs))))
    } else if ours.nfc().eq(theirs.nfc()) {
        let words = has(&code_points(ours), &code_points(theirs));
        ("form", format!("the Unicode normal form of {ours} differs: {words}"))
    } else if ours.to_lowercase() == theirs.to_lowercase() {
        ("case", format!("the letter case differs: {}", has(ours, theirs)))
    } else {
        ("alike", format!("look-alike characters differ: {}", has(&named(ours), &named(theirs))))
    };
    Some((NearDifference { at: 0, words, kind }, ours.len(), theirs.len()))
}

/// The shortest starts of the two that have the same skeleton.
fn alike<'a>(ours: &'a str, theirs: &'a str) -> Option<(&'a str, &'a str)> {
    let starts = |text: &'a str| {
        let ends = text.char_indices().map(|(at, c)| at + c.len_utf8()).take(CLUSTER_CHARS);
        ends.filter(move |&end| !text[end..].starts_with(is_combining_mark)).map(move |end| {
            let mut reduced = String::new();
            text[..end].chars().for_each(|c| reduce(c, &mut |c| reduced.push(c)));
            (&text[..end], reduced)
        })
    };
    starts(ours).find_map(|(ours, reduced)| Some((ours, starts(theirs).find(|(_, other)| *other == reduced)?.0)))
}

fn in_gaps<'a>(ours: &'a str, theirs: &'a str, starts_line: bool, ends_file: bool) -> NearDifference {
    let found = |kind, at, words: String| NearDifference { at, words, kind };
    let odd = |gap: &'a str, other: &str| {
        let candidates = gap.char_indices().filter(|&(_, c)| !matches!(c, ' ' | '\t' | '\n'));
        candidates.take(CLUSTER_CHARS).find(|&(_, c)| !other.contains(c))
    };
    if let Some((at, c)) = odd(ours, theirs) {
        return found("invisible", at, format!("the file has {} that yours lacks", unseen(c)));
    }
    if let Some((_, c)) = odd(theirs, ours) {
        return found("invisible", 0, format!("yours has {} that the file lacks", unseen(c)));
    }
    let (our_ends, their_ends) = (count_ends(ours), count_ends(theirs));
    if our_ends != their_ends {
        let words = match (our_ends, their_ends) {
            (0, _) if ends_file => "the file ends here, with no final newline".to_owned(),
            (0, _) => "yours has a line break where the file's line goes on".to_owned(),
            (_, 0) => "the file has a line break where your line goes on".to_owned(),
            _ => format!("the file has {} next and yours has {}", counted(our_ends - 1, "blank line"), their_ends - 1),
        };
        return found("breaks", 0, words);
    }
    let mut at = 0;
    let mut parts = ours.split('\n').zip(theirs.split('\n')).enumerate();
    let differing = parts.find(|(_, (ours, theirs))| {
        at += if ours == theirs { ours.len() + 1 } else { 0 };
        ours != theirs
    });
    let (index, (our_part, their_part)) = differing.unwrap_or((0, (ours, theirs)));
    let kind = match index {
        _ if index < our_ends => "trailing space",
        0 if !starts_line => "spacing",
        _ => "indentation",
    };
    let words = format!("the {kind} differs: the file has {} where yours has {}", blanks(our_part), blanks(their_part));
    found(kind, at.min(ours.len()), words)
}

fn blanks(gap: &str) -> String {
    match (gap.matches('\t').count(), gap.matches(' ').count()) {
        (0, 0) => "none".to_owned(),
        (0, spaces) => counted(spaces, "space"),
        (tabs, 0) => counted(tabs, "tab"),
        (tabs, spaces) => format!("{} and {}", counted(tabs, "tab"), counted(spaces, "space")),
    }
}

fn unseen(c: char) -> String {
    let name = match c {
        '\r' => "a lone carriage return",
        '\u{A0}' | '\u{202F}' => "a non-breaking space",
        '\u{FEFF}' => "a byte-order mark",
        '\u{200B}' => "a zero-width space",
        _ if c.is_whitespace() => "an unusual space",
        _ => "a control character",
    };
    format!("{name} (invisible, U+{:04X})", u32::from(c))
}

fn named(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { format!("{text} ({})", code_points(text)) }
}

fn code_points(text: &str) -> String {
    text.chars().take(3).map(|c| format!("U+{:04X}", u32::from(c))).collect::<Vec<_>>().join(" ")
}

/// Quotes both from the start of the word where they part.
fn wording(text: &str, at: usize, old: &str, sent: usize) -> NearDifference {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let from_word = |text: &str, at: usize| {
        let earliest = boundary(text, at.saturating_sub(QUOTED_BYTES / 2)).max(line_start(text, at));
        earliest + text[earliest..at].trim_end_matches(is_word).len()
    };
    let quoted = |text: &str, at: usize| match text[from_word(text, at)..].trim_start().lines().next() {
        Some(line) => format!("`{}`", clipped(line, QUOTED_BYTES)),
        None => "nothing more".to_owned(),
    };
    let words = format!("the file has {} where yours has {}", quoted(text, at), quoted(old, sent));
    let at = if from_word(text, at) == at { text.len() - text[at..].trim_start().len() } else { at };
    NearDifference { at: at.min(boundary(text, text.len().saturating_sub(1))), words, kind: "wording" }
}
