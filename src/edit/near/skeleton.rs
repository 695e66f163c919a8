//! Text without all that the eye passes over: white space, case, accents and the shape of quotes.

use memchr::memmem;
use unicode_normalization::char::{decompose_canonical, is_combining_mark};

use crate::edit::lines::{count_ends, lines_up};

const CANDIDATES: usize = 16;
/// Counting pieces of text by hash keeps the search linear. A collision only blurs a hint.
const BUCKET_BITS: u32 = 18;
/// So many pieces in a row are no accident.
const SURE_RUN: usize = 8;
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
    bones: String,
}

impl<'a> Skeleton<'a> {
    pub fn of(source: &'a str) -> Self {
        let mut bones = String::new();
        source.chars().for_each(|c| reduce(c, &mut |c| bones.push(c)));
        Self { source, bones }
    }

    pub fn len(&self) -> usize {
        self.bones.len()
    }

    /// The first few offsets in the source where text with the same skeleton starts.
    pub fn find(&self, other: &Skeleton) -> Vec<usize> {
        if other.bones.is_empty() {
            return Vec::new();
        }
        self.origins(memmem::find_iter(self.bones.as_bytes(), &other.bones).take(CANDIDATES))
    }

    /// The offset in the source where the text most like `other` starts, if any is like it at all.
    pub fn most_like(&self, other: &Skeleton) -> Option<usize> {
        let width = if other.len() < 8 { 2 } else { 3 };
        let (ours, theirs) = (self.bones.as_bytes(), other.bones.as_bytes());
        let window = best_window(ours, theirs, width)?;
        let (in_window, in_theirs) =
            first_sure_run(&ours[window..ours.len().min(window + theirs.len())], theirs, width)?;
        let met = *self.origins([window + in_window]).first()?;
        if in_theirs == 0 {
            return Some(met);
        }
        // Their start differs, so go back as many lines as they have before the place where the two meet.
        let lead = other.source[..*other.origins([in_theirs]).first()?].trim_start();
        let line = lines_up(self.source, met, count_ends(lead));
        let by_length = *self.origins([(window + in_window).saturating_sub(in_theirs)]).first()?;
        let start = if by_length > line + SHORT_LINE_BYTES { by_length } else { line };
        Some(met - self.source[start..met].trim_start().len())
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

/// The start of the stretch of `ours`, as long as `theirs`, that shares the most pieces of `width` bytes with it.
fn best_window(ours: &[u8], theirs: &[u8], width: usize) -> Option<usize> {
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
    best.filter(|_| most * 8 >= pieces.min(ours.len()))
}

/// Where the first long run of common bytes starts in each, or else the longest.
fn first_sure_run(ours: &[u8], theirs: &[u8], width: usize) -> Option<(usize, usize)> {
    let mut first_place = vec![None; 1 << BUCKET_BITS];
    for (at, piece) in theirs.windows(width).enumerate() {
        first_place[bucket(piece)].get_or_insert(at as u32);
    }
    let (mut longest, mut best) = (0, None);
    for (here, piece) in ours.windows(width).enumerate() {
        let Some(there) = first_place[bucket(piece)].map(|at| at as usize) else { continue };
        let run = ours[here..].iter().zip(&theirs[there..]).take(SURE_RUN).take_while(|(a, b)| a == b).count();
        // A match with their very start settles where they begin, so it needs less to be believed.
        let run = if there == 0 && run > width { SURE_RUN } else { run };
        if run > longest {
            (longest, best) = (run, Some((here, there)));
        }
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
