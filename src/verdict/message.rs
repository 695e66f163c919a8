//! A failure's message: kept within bounds as it is read, and cut around its differences when it must be shorter.

use super::excerpt::shortened;
use crate::text::compare::common_prefix;
use crate::text::pattern;
use crate::types::reply::{clipped, prefix, suffix};

const MESSAGE_BYTES: usize = 40 * 1024;
/// A line this short is never cut by itself.
const LEAST_LINE_BYTES: usize = 80;
/// Two texts that start alike for so long are taken for an expected value and an actual one.
const ALIKE_BYTES: usize = 16;
/// The lines at a message's start, which say what kind of failure it is.
const OPENING_LINES: usize = 2;

/// Blank lines, and lines past the limit, are dropped.
pub fn add_line(message: &mut String, line: &str) {
    if message.len() < MESSAGE_BYTES && !line.trim().is_empty() {
        if !message.is_empty() {
            message.push('\n');
        }
        message.push_str(&shortened(line.trim_end(), MESSAGE_BYTES / 2));
        if message.len() >= MESSAGE_BYTES {
            message.push_str("\n…");
        }
    }
}

/// `message` within `bytes`. What two values have in common goes first, so that their difference stays.
pub fn fitted(message: &str, bytes: usize) -> String {
    if message.len() <= bytes {
        return message.to_owned();
    }
    let lines: Vec<&str> = message.lines().collect();
    let width = (bytes / 4).max(LEAST_LINE_BYTES);
    let long: Vec<usize> = (0..lines.len()).filter(|&at| lines[at].len() > width).collect();
    let mut narrowed: Vec<String> = lines.iter().map(|&line| line.to_owned()).collect();
    for (nth, &at) in long.iter().enumerate() {
        let nearby = long[nth.saturating_sub(2)..long.len().min(nth + 3)].iter().map(|&other| lines[other]);
        let difference = nearby.filter_map(|other| first_difference(lines[at], other)).max();
        narrowed[at] = match (difference, two_values(lines[at])) {
            (Some(difference), _) => around(lines[at], difference, width),
            (None, Some((split, first, second))) => {
                around(&lines[at][..split], first, width) + &around(&lines[at][split..], second, width)
            }
            (None, None) => shortened(lines[at], width),
        };
    }
    let whole = narrowed.join("\n");
    clipped(&if whole.len() > bytes { without_context(&narrowed, bytes).unwrap_or(whole) } else { whole }, bytes)
}

/// Where `line` parts from `other`, if the two start alike after labels such as `-` and `Expected:`.
fn first_difference(line: &str, other: &str) -> Option<usize> {
    let label = |line: &str| pattern!(r"^\s*(?:[-+]\s*)?(?:\w[\w ]{0,20}[:=]\s*)?").find(line).map_or(0, |it| it.end());
    let (value, other) = (&line[label(line)..], &other[label(other)..]);
    let alike = common_prefix(value, other);
    (alike >= ALIKE_BYTES && value != other).then_some(label(line) + alike)
}

/// For a line such as `got "…", want "…"`: where the second value starts, and where each part differs.
fn two_values(line: &str) -> Option<(usize, usize, usize)> {
    let start = line.find(['"', '\'', '`'])?;
    let opening = prefix(&line[start..], ALIKE_BYTES);
    let split = line.rfind(opening).filter(|&split| split > start)?;
    let alike = common_prefix(&line[start..split], &line[split..]);
    Some((split, start + alike, alike))
}

/// About `bytes` of `line`: its start, and the stretch around the offset `at`.
fn around(line: &str, at: usize, bytes: usize) -> String {
    let (before, after) = line.split_at(at);
    let before = if before.len() > bytes * 2 / 3 {
        format!("{}…{}", prefix(before, bytes / 4), suffix(before, bytes / 3))
    } else {
        before.to_owned()
    };
    before + &clipped(after, bytes / 3)
}

/// A diff with only as much context as fits. `None` if the lines hold no diff.
fn without_context(lines: &[String], bytes: usize) -> Option<String> {
    let is_changed = |line: &String| line.trim_start().starts_with(['+', '-', '<', '>']);
    lines.iter().any(is_changed).then_some(())?;
    let keeping = |context: usize| {
        let mut kept: Vec<&str> = Vec::new();
        for (at, line) in lines.iter().enumerate() {
            let nearby = &lines[at.saturating_sub(context)..lines.len().min(at + context + 1)];
            if at < OPENING_LINES || nearby.iter().any(is_changed) {
                kept.push(line);
            } else if kept.last() != Some(&"…") {
                kept.push("…");
            }
        }
        kept.join("\n")
    };
    [3, 1].into_iter().map(keeping).find(|text| text.len() <= bytes).or_else(|| Some(keeping(0)))
}
