//! The paths in git's index file, versions 2 to 4. `man gitformat-index` has the format.

use std::collections::HashSet;
use std::ops::Range;

/// SHA-1 and SHA-256. The file does not say which it uses, but only one of them makes it add up.
const HASH_BYTES: [usize; 2] = [20, 32];
const STAT_BYTES: usize = 40;
const HAS_MORE_FLAGS: usize = 0x4000;
const NAME_LENGTH: usize = 0xfff;

/// Many paths in one buffer.
#[derive(Default)]
pub struct PathList {
    pub bytes: Vec<u8>,
    pub spans: Vec<Range<usize>>,
}

/// A split index holds only its differences from a shared one.
struct SharedIndex {
    name: String,
    /// Positions in the shared index.
    deleted: HashSet<usize>,
}

struct IndexBytes<'a>(&'a [u8]);

/// The paths in the file `index`, sorted. `read` gives a file of the git folder. `None` if a file is damaged.
pub fn paths(read: impl Fn(&str) -> Option<Vec<u8>>) -> Option<PathList> {
    let parse_file = |name: &str| {
        let bytes = read(name)?;
        HASH_BYTES.into_iter().find_map(|hash_bytes| parse(&bytes, hash_bytes))
    };
    let (mut list, shared) = parse_file("index")?;
    if let Some(SharedIndex { name, deleted }) = shared {
        let (base, _) = parse_file(&name)?;
        let kept = base.spans.iter().enumerate().filter(|(position, _)| !deleted.contains(position));
        kept.for_each(|(_, span)| list.push(&base.bytes[span.clone()]));
        list.spans.sort_by_key(|span| &list.bytes[span.clone()]);
    }
    Some(list)
}

impl PathList {
    fn push(&mut self, path: &[u8]) {
        self.spans.push(self.bytes.len()..self.bytes.len() + path.len());
        self.bytes.extend(path);
    }
}

fn parse(bytes: &[u8], hash_bytes: usize) -> Option<(PathList, Option<SharedIndex>)> {
    let mut rest = IndexBytes(bytes.get(..bytes.len().checked_sub(hash_bytes)?)?.strip_prefix(b"DIRC")?);
    let (version, count) = (rest.number(4).filter(|version| (2..=4).contains(version))?, rest.number(4)?);
    let (mut list, mut path) = (PathList::default(), Vec::new());
    for _ in 0..count {
        let before = rest.0.len();
        rest.take(STAT_BYTES + hash_bytes)?;
        let flags = rest.number(2)?;
        if flags & HAS_MORE_FLAGS != 0 {
            rest.take(2)?;
        }
        // Version 4 keeps the start of the path before, and has no padding.
        let kept = if version == 4 { path.len().checked_sub(rest.varint()?)? } else { 0 };
        path.truncate(kept);
        path.extend(rest.take(memchr::memchr(0, rest.0)?)?);
        rest.take(if version == 4 { 1 } else { 8 - (before - rest.0.len()) % 8 })?;
        if path.len().min(NAME_LENGTH) != flags & NAME_LENGTH {
            return None;
        }
        // An entry that replaces one of the shared index has no path. No walk reaches a very long one.
        if (1..NAME_LENGTH).contains(&path.len()) {
            list.push(&path);
        }
        if list.bytes.len() > bytes.len() * 8 {
            return None;
        }
    }
    let mut shared = None;
    while !rest.0.is_empty() {
        let (signature, size) = (rest.take(4)?, rest.number(4)?);
        let mut extension = IndexBytes(rest.take(size)?);
        if signature == b"link" {
            let hash = extension.take(hash_bytes)?;
            let name = hash.iter().fold("sharedindex.".to_owned(), |name, byte| format!("{name}{byte:02x}"));
            let deleted = extension.bitmap().unwrap_or_default();
            shared = hash.iter().any(|&byte| byte != 0).then_some(SharedIndex { name, deleted });
        }
    }
    Some((list, shared))
}

impl<'a> IndexBytes<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    /// Big-endian.
    fn number(&mut self, bytes: usize) -> Option<usize> {
        Some(self.take(bytes)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    fn word(&mut self) -> Option<u64> {
        Some(u64::from_be_bytes(self.take(8)?.try_into().ok()?))
    }

    fn varint(&mut self) -> Option<usize> {
        let mut value = 0;
        loop {
            let byte = self.number(1)?;
            value |= byte & 0x7f;
            if byte < 0x80 {
                return Some(value);
            }
            value = value.checked_add(1)?.checked_mul(0x80)?;
        }
    }

    /// The set bits of an EWAH bitmap: each marker word stands for a run of equal words, and counts the plain words
    /// that follow it.
    fn bitmap(&mut self) -> Option<HashSet<usize>> {
        const MAX_BITS: usize = 1 << 24;
        let (_bits, words) = (self.number(4)?, self.number(4)?);
        let mut words = IndexBytes(self.take(words.checked_mul(8)?)?);
        let (mut set, mut position) = (HashSet::new(), 0usize);
        while let Some(marker) = words.word() {
            let run = ((marker >> 1) as u32 as usize).checked_mul(64)?;
            let end = position.checked_add(run).filter(|&end| end < MAX_BITS)?;
            if marker & 1 == 1 {
                set.extend(position..end);
            }
            position = end;
            for _ in 0..marker >> 33 {
                let word = words.word()?;
                set.extend((0..64).filter(|bit| word >> bit & 1 == 1).map(|bit| position + bit));
                position += 64;
            }
        }
        Some(set)
    }
}
