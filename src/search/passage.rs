//! Passages: the runs of whole lines that the index cuts a file into, so that a search need not read all of it.

use memchr::memchr;

pub const PASSAGE_BYTES: usize = 16 * 1024;

/// Where a passage lies in a file whose bytes are its text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PassageSpan {
    pub offset: u32,
    pub bytes: u32,
    pub first_line: u32,
}

/// Cuts whole `lines` into parts of about equal size, which only a long line takes far past `PASSAGE_BYTES`.
pub fn cut(mut lines: &[u8]) -> impl Iterator<Item = &[u8]> {
    let size = lines.len().div_ceil(lines.len().div_ceil(PASSAGE_BYTES).max(1));
    std::iter::from_fn(move || {
        let last = lines.len().min(size).checked_sub(1)?;
        lines.split_off(..memchr(b'\n', &lines[last..]).map_or(lines.len(), |newline| last + newline + 1))
    })
}

/// Puts `passages` in order, and joins neighbours into passages of at most `max_bytes`.
pub fn joined(mut passages: Vec<PassageSpan>, max_bytes: usize) -> Vec<PassageSpan> {
    passages.sort_unstable();
    passages.dedup_by(|next, last| {
        let joins = last.offset + last.bytes == next.offset && (last.bytes + next.bytes) as usize <= max_bytes;
        last.bytes += if joins { next.bytes } else { 0 };
        joins
    });
    passages
}
