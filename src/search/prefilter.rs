//! Skips text quickly for a pattern with no literal to look for.
//!
//! A match of `[0-9a-f]{40}` is a run of at least 40 bytes, all from a small set. One byte from outside the set rules
//! out every match that would span it, so most bytes are never looked at.

use std::ops::Range;

use memchr::{memchr, memrchr};

/// With shorter matches, the skips do not pay for the mispredicted branches.
const SHORTEST: usize = 8;
/// Where there is one run there tend to be more, so this much text goes to the regex engine at once.
const STRETCH_BYTES: usize = 256;

#[derive(Clone)]
pub struct RunPrefilter {
    members: [bool; 256],
    length: usize,
}

impl RunPrefilter {
    /// For matches of at least `length` bytes that all `can_match`. `None` if skipping would gain nothing.
    pub fn new(can_match: impl Fn(u8) -> bool, length: usize) -> Option<Self> {
        let members = std::array::from_fn(|byte| byte as u8 != b'\n' && can_match(byte as u8));
        let is_rare = length > 0 && !members[..128].contains(&true);
        (length >= SHORTEST || is_rare).then_some(Self { members, length })
    }

    /// Whole lines, starting with the first at or after `from` that holds a run. `from` is the start of a line.
    pub fn stretch(&self, text: &[u8], from: usize) -> Option<Range<usize>> {
        // The bytes from `start` to `known` are members.
        let (mut start, mut known) = (from, from);
        loop {
            let end = start.checked_add(self.length)?;
            let unknown = text.get(known..end)?;
            let Some(other) = unknown.iter().rposition(|&byte| !self.members[usize::from(byte)]) else { break };
            (start, known) = (known + other + 1, end);
        }
        let first = memrchr(b'\n', &text[from..start]).map_or(from, |newline| from + newline + 1);
        let least = text.len().min(start + STRETCH_BYTES);
        Some(first..memchr(b'\n', &text[least..]).map_or(text.len(), |newline| least + newline + 1))
    }
}
