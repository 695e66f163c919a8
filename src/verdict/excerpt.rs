//! The first and last lines of a text of any length.

use crate::types::reply::{counted, prefix, suffix};

const HEAD_BYTES: usize = 64 * 1024;
const TAIL_BYTES: usize = 192 * 1024;

#[derive(Clone, Debug, Default)]
pub struct LogExcerpt {
    head: String,
    tail: String,
    lines: usize,
    /// Lines are missing between `head` and `tail`.
    gap: bool,
}

impl LogExcerpt {
    pub fn push(&mut self, line: &str) {
        self.lines += 1;
        let end = if self.head.len() < HEAD_BYTES { &mut self.head } else { &mut self.tail };
        end.push_str(line);
        end.push('\n');
        self.trim();
    }

    /// As so many empty lines would.
    pub fn push_blank(&mut self, lines: usize) {
        self.lines += lines;
        let in_head = lines.min(HEAD_BYTES.saturating_sub(self.head.len()));
        self.head.push_str(&"\n".repeat(in_head));
        self.tail.push_str(&"\n".repeat(lines - in_head));
        self.trim();
    }

    fn trim(&mut self) {
        if self.tail.len() > 2 * TAIL_BYTES {
            let cut = self.tail.len() - TAIL_BYTES;
            let line_end =
                memchr::memchr(b'\n', &self.tail.as_bytes()[cut..]).map_or(self.tail.len(), |at| cut + at + 1);
            self.tail.drain(..line_end);
            self.gap = true;
        }
    }

    pub fn filtered(&self, keep: impl Fn(&str) -> bool) -> Self {
        let kept = |end: &str| end.split_inclusive('\n').filter(|line| keep(line)).collect::<String>();
        let (head, tail) = (kept(&self.head), kept(&self.tail));
        let dropped = self.head.lines().chain(self.tail.lines()).count() - head.lines().chain(tail.lines()).count();
        Self { head, tail, lines: self.lines - dropped, gap: self.gap }
    }

    pub fn fits(&self, bytes: usize) -> bool {
        !self.gap && self.head.len() + self.tail.len() <= bytes
    }

    /// At most `bytes`: everything, or else a quarter from the start and the remainder from the end.
    pub fn within(&self, bytes: usize) -> String {
        if self.fits(bytes) {
            return format!("{}{}", self.head, self.tail).trim_matches('\n').to_owned();
        }
        let marker = |lines| format!("[… {} …]", counted(lines, "line"));
        let Some(mut room) = bytes.checked_sub(marker(self.lines).len()) else { return String::new() };
        // One long line must not crowd out the others.
        let width = (room / self.lines.clamp(1, 5)).max(room.min(160)).saturating_sub(1);
        let forwards = self.head.lines().take(self.lines.saturating_sub(1));
        let first = take(forwards, width, room / 4);
        room -= first.iter().map(|line| line.len() + 1).sum::<usize>();
        let before_tail = if self.gap { "" } else { &self.head };
        let backwards = self.tail.lines().rev().chain(before_tail.lines().rev());
        let last = take(backwards.take(self.lines - first.len()), width, room);
        let left_out = self.lines - first.len() - last.len();
        let middle = (left_out > 0).then(|| marker(left_out));
        let lines: Vec<String> = first.into_iter().chain(middle).chain(last.into_iter().rev()).collect();
        lines.join("\n")
    }
}

fn take<'a>(lines: impl Iterator<Item = &'a str>, width: usize, mut room: usize) -> Vec<String> {
    let fitting = |line: String| {
        room = room.checked_sub(line.len() + 1)?;
        Some(line)
    };
    lines.map(|line| shortened(line, width)).map_while(fitting).collect()
}

/// `line` within `bytes`, less its middle if need be.
pub fn shortened(line: &str, bytes: usize) -> String {
    if line.len() <= bytes {
        return line.to_owned();
    }
    let Some(room) = bytes.checked_sub('…'.len_utf8()) else { return String::new() };
    format!("{}…{}", prefix(line, room / 2), suffix(line, room / 2))
}
