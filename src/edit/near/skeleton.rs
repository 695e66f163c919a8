//! A text's skeleton is the text without what is easy to overlook: white space, case, accents and the shape of quotes.
//! Texts that look alike have the same skeleton.

use memchr::memmem;
use unicode_normalization::char::{decompose_canonical, is_combining_mark};

use crate::text::lines::{count_ends, lines_up};

const CANDIDATES: usize = 16;
/// Counting pieces of text by hash keeps the search linear. A collision only blurs a hint.
const BUCKET_BITS: u32 = 18;
/// An opening this short is believed only close to where it is expected.
const SHORT_OPENING_BYTES: usize = 8;
/// On a longer line, its start says nothing about where a match begins.
const SHORT_LINE_BYTES: usize = 200;

/// Cyrillic and Greek letters that pass for Latin ones.
const LOOK_ALIKES: [(char, char); 17] = [
    ('а', 'a'),
    ('в', 'b'),
    ('с', 'c'),
    ('е', 'e'),
    ('н', 'h'),
    ('і', 'i'),
    ('ј', 'j'),
    ('к', 'k'),
    ('м', 'm'),
    ('о', 'o'),
    ('р', 'p'),
    ('ѕ', 's'),
    ('т', 't'),
    ('х', 'x'),
    ('у', 'y'),
    ('ο', 'o'),
    ('α', 'a'),
];

pub struct Skeleton<'a> {
    source: &'a str,
    reduced: String,
}

impl<'a> Skeleton<'a> {
    pub fn of(source: &'a str) -> Self {
        let mut reduced = String::new();
        source.chars().for_each(|c| reduce(c, &mut |c| reduced.push(c)));
        Self { source, reduced }
    }

    pub fn len(&self) -> usize {
        self.reduced.len()
    }

    /// The first few offsets in the source where text with the same skeleton starts.
    pub fn find(&self, other: &Skeleton) -> Vec<usize> {
        if other.reduced.is_empty() {
            return Vec::new();
        }
        self.origins(memmem::find_iter(self.reduced.as_bytes(), &other.reduced).take(CANDIDATES))
    }

    /// The offset in the source where the text most like `other` starts, and about how many bytes of their
    /// skeletons agree there.
    pub fn most_like(&self, other: &Skeleton) -> Option<(usize, usize)> {
        let width = if other.len() < 8 { 2 } else { 3 };
        let (ours, theirs) = (self.reduced.as_bytes(), other.reduced.as_bytes());
        let (window, shared) = best_window(ours, theirs, width)?;
        let (here, there) = longest_run(&ours[window..ours.len().min(window + theirs.len())], theirs, width)?;
        Some((self.start_of(other, window + here, there)?, shared + width - 1))
    }

    /// Where `other` would start in the source, given that the skeletons meet at `here` and `there`.
    fn start_of(&self, other: &Skeleton, here: usize, there: usize) -> Option<usize> {
        let expected = here.saturating_sub(there);
        // Lines may be missing in between, so look for their opening: the more of it, and the nearer, the better.
        let from = expected.saturating_sub(there + SHORT_LINE_BYTES);
        let above = &self.reduced.as_bytes()[from..];
        let first_line = Skeleton::of(other.source.trim_start().lines().next()?).len();
        let mut lengths = [64, 32, 16, 8, 4, first_line.max(4)];
        lengths.sort_unstable();
        let opening = lengths.into_iter().rev().find_map(|length| {
            let opening = &other.reduced.as_bytes()[..length.min(other.len())];
            let reach = if length > SHORT_OPENING_BYTES || length == first_line { usize::MAX } else { there };
            let places = memmem::find_iter(&above[..above.len().min(here - from + opening.len())], opening);
            let near = places.map(|at| from + at).filter(|at| at.abs_diff(expected) <= reach);
            near.min_by_key(|at| at.abs_diff(expected))
        });
        if let Some(opening) = opening {
            return self.origin(opening);
        }
        // Their start differs, so go back as many lines as they have before the place where the two meet.
        let (met, by_length) = (self.origin(here)?, self.origin(expected)?);
        let line = lines_up(self.source, met, count_ends(other.source[..other.origin(there)?].trim_start()));
        let start = if by_length > line + SHORT_LINE_BYTES { by_length } else { line };
        Some(met - self.source[start..met].trim_start().len())
    }

    fn origin(&self, offset: usize) -> Option<usize> {
        self.origins([offset]).pop()
    }

    /// The offsets in the source of the characters that rising offsets in the skeleton came from.
    fn origins(&self, offsets: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut length = 0;
        let mut ends = self.source.char_indices().map(|(at, c)| {
            reduce(c, &mut |c| length += c.len_utf8());
            (at, length)
        });
        offsets.into_iter().filter_map(|offset| Some(ends.find(|&(_, end)| end > offset)?.0)).collect()
    }
}

fn bucket(piece: &[u8]) -> usize {
    let number = piece.iter().fold(0u32, |number, &byte| number << 8 | u32::from(byte));
    (number.wrapping_mul(0x9E37_79B1) >> (32 - BUCKET_BITS)) as usize
}

/// The start of the stretch of `ours`, as long as `theirs`, that shares the most pieces of `width` bytes with it,
/// and their number.
fn best_window(ours: &[u8], theirs: &[u8], width: usize) -> Option<(usize, usize)> {
    let pieces = theirs.windows(width).len();
    let mut wanted = vec![0i32; 1 << BUCKET_BITS];
    theirs.windows(width).for_each(|piece| wanted[bucket(piece)] += 1);
    let (mut shared, mut most, mut best) = (0, 0, None);
    for (at, piece) in ours.windows(width).enumerate().take_while(|_| pieces > 0) {
        if let Some(left) = at.checked_sub(pieces) {
            let count = &mut wanted[bucket(&ours[left..left + width])];
            *count += 1;
            shared -= usize::from(*count > 0);
        }
        let count = &mut wanted[bucket(piece)];
        shared += usize::from(*count > 0);
        *count -= 1;
        if shared > most {
            (most, best) = (shared, Some((at + 1).saturating_sub(pieces)));
        }
    }
    best.filter(|_| most * 8 >= pieces.min(ours.len())).map(|start| (start, most))
}

/// Where the longest run of common bytes starts in each, or at least a long one.
fn longest_run(ours: &[u8], theirs: &[u8], width: usize) -> Option<(usize, usize)> {
    let mut first_place = vec![None; 1 << BUCKET_BITS];
    for (at, piece) in theirs.windows(width).enumerate() {
        first_place[bucket(piece)].get_or_insert(at as u32);
    }
    let (mut longest, mut best, mut here) = (0, None, 0);
    while let Some(piece) = ours.get(here..here + width) {
        let there = first_place[bucket(piece)].map_or(theirs.len(), |at| at as usize);
        let run = ours[here..].iter().zip(&theirs[there..]).take_while(|(a, b)| a == b).count();
        if run > longest {
            (longest, best) = (run, Some((here, there)));
        }
        // Passing over most of a run keeps this linear.
        here += run.saturating_sub(width).max(1);
    }
    best
}

/// Gives `emit` what `c` leaves in a skeleton: often one character, or none.
pub fn reduce(c: char, emit: &mut impl FnMut(char)) {
    match c {
        _ if is_quote(c) => emit('"'),
        '!'..='~' => emit(c.to_ascii_lowercase()),
        _ if c.is_whitespace() || is_invisible(c) => {}
        '\u{2010}'..='\u{2015}' | '\u{2212}' => emit('-'),
        '…' => "...".chars().for_each(emit),
        '\u{FF01}'..='\u{FF5E}' => char::from_u32(u32::from(c) - 0xFEE0).into_iter().for_each(|c| reduce(c, emit)),
        _ => decompose_canonical(c, |part| {
            for part in part.to_lowercase().filter(|&part| !is_combining_mark(part)) {
                emit(LOOK_ALIKES.iter().find(|(alike, _)| *alike == part).map_or(part, |(_, latin)| *latin));
            }
        }),
    }
}

pub fn is_quote(c: char) -> bool {
    matches!(c, '"' | '\'' | '`' | '´' | '«' | '»' | '\u{2018}'..='\u{201F}' | '′' | '″')
}

pub fn is_invisible(c: char) -> bool {
    (c.is_control() && !c.is_whitespace())
        || matches!(c, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{2069}')
        || matches!(c, '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}')
}
