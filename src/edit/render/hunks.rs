//! The hunks of a unified diff.

use crate::text::compare::{changes, common_ends};
use crate::text::lines::{boundary, count_ends, count_lines, lines_down, lines_up, split_end};

const CONTEXT_LINES: usize = 3;
/// A line up to this long is never clipped, nor is a change within a longer one.
const LONG_LINE_BYTES: usize = 1000;
/// What a clipped line shows on each side of its change.
const MARGIN_BYTES: usize = 80;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LongLines {
    Keep,
    Clip,
}

pub fn write_hunks(old: &str, new: &str, long: LongLines, out: &mut String) {
    let changes = changes(old, new);
    let (mut old_line, mut new_line, mut written_to) = (0, 0, 0);
    for group in changes.chunk_by(|a, b| lines_down(old, a.old.end, 2 * CONTEXT_LINES) >= b.old.start) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let start = lines_up(old, first.old.start, CONTEXT_LINES);
        let end = lines_down(old, last.old.end, CONTEXT_LINES);
        let skipped = count_ends(&old[written_to..start]);
        let old_count = count_lines(&old[start..end]);
        let (context_before, context_after) = (first.old.start - start, end - last.old.end);
        let new_count = count_lines(&new[first.new.start - context_before..last.new.end + context_after]);
        *out += &format!("@@ -{} +{} @@\n", span(old_line + skipped, old_count), span(new_line + skipped, new_count));
        (old_line, new_line, written_to) = (old_line + skipped + old_count, new_line + skipped + new_count, end);

        let mut kept_from = start;
        for change in group {
            let (removed, added) = (&old[change.old.clone()], &new[change.new.clone()]);
            write_lines(' ', &old[kept_from..change.old.start], "", long, out);
            write_lines('-', removed, added, long, out);
            write_lines('+', added, removed, long, out);
            kept_from = change.old.end;
        }
        write_lines(' ', &old[kept_from..end], "", long, out);
    }
}

fn span(lines_above: usize, count: usize) -> String {
    match count {
        0 => format!("{lines_above},0"),
        1 => format!("{}", lines_above + 1),
        _ => format!("{},{count}", lines_above + 1),
    }
}

/// `partners` are the lines on the other side of the change, which show where in a long line it is.
fn write_lines(sign: char, lines: &str, partners: &str, long: LongLines, out: &mut String) {
    let mut partners = partners.lines();
    for line in lines.split_inclusive('\n') {
        let (text, end) = split_end(line);
        let partner = partners.next().unwrap_or_default();
        out.push(sign);
        if long == LongLines::Keep || text.len() <= LONG_LINE_BYTES {
            out.push_str(text);
        } else if sign == ' ' {
            write_ends(text, 2 * MARGIN_BYTES, 0, out);
        } else {
            let (head, tail) = common_ends(text, partner);
            write_ends(&text[..head], 0, MARGIN_BYTES, out);
            write_ends(&text[head..text.len() - tail], LONG_LINE_BYTES / 2, LONG_LINE_BYTES / 2, out);
            write_ends(&text[text.len() - tail..], MARGIN_BYTES, 0, out);
        }
        out.push_str(end.map_or("\n\\ No newline at end of file\n", |end| end.as_str()));
    }
}

/// Writes about `head` bytes from the start and `tail` from the end, and says how many lie between.
fn write_ends(text: &str, head: usize, tail: usize, out: &mut String) {
    if text.len() <= head + tail + MARGIN_BYTES {
        return out.push_str(text);
    }
    let (from, to) = (boundary(text, head), boundary(text, text.len() - tail));
    *out += &format!("{}[… {} bytes …]{}", &text[..from], to - from, &text[to..]);
}
