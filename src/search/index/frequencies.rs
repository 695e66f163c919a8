//! How many bits of a sketch each gram sets, which depends on how common it is in this tree.
//!
//! A short word has few grams, so each must set many bits to rule anything out. That is affordable because most of a
//! text's grams are common ones, which rule out little and set few bits or none. The frequencies are measured once, on a
//! sample. If they are wrong, searches only open more files.

use super::gram_lister::GramLister;
use super::grams::{Gram, SHORTEST_GRAM};

/// For each kind of short gram. The table is small enough to stay in the processor's cache.
const SLOT_BITS: u32 = 17;

/// A gram that is in at most this percentage of passages sets this many bits. One that is in no band sets none.
type Band = (usize, u8);

/// For three bytes that are not all letters, for three letters, and for four letters.
const BANDS: [&[Band]; 3] = [&[(1, 3), (4, 1)], &[(1, 7), (4, 5), (12, 2)], &[(3, 4), (30, 2)]];
pub const MOST_BITS: usize = 8;

/// By `slot`: how many bits a short gram sets.
pub struct GramFrequencies(Vec<u8>);

impl GramFrequencies {
    pub fn of(sample: impl Iterator<Item = String>) -> Self {
        // For each slot, how many passages have it, and the last of them.
        let (mut sightings, mut passages) = (vec![(0u16, 0u16); BANDS.len() << SLOT_BITS], 0);
        let mut lister = GramLister::new();
        for (number, passage) in (1..=u16::MAX).zip(sample) {
            passages = usize::from(number);
            for &gram in lister.list(&passage).into_iter().flat_map(|listed| &listed.short) {
                let (count, last) = &mut sightings[slot(gram)];
                *count += u16::from(std::mem::replace(last, number) != number);
            }
        }
        let bits = sightings.iter().enumerate().map(|(slot, &(count, _))| {
            // One sighting in a small sample says little.
            let percentage = (usize::from(count) * 100).div_ceil(passages.max(100));
            BANDS[slot >> SLOT_BITS].iter().find(|(most, _)| percentage <= *most).map_or(0, |(_, bits)| *bits)
        });
        Self(bits.collect())
    }

    /// For a gram of three bytes or four letters.
    pub fn bits_of_short(&self, gram: Gram) -> usize {
        self.0[slot(gram)].into()
    }

    /// The hashes of the bits that `gram` sets.
    pub fn hashes(&self, gram: Gram) -> impl Iterator<Item = u32> + use<> {
        let is_short = !gram.is_longer_than(if gram.is_letters() { 4 } else { SHORTEST_GRAM });
        let count = if is_short && !gram.spans_lines() { self.bits_of_short(gram) } else { sets_one_bit(gram).into() };
        hashes(gram).into_iter().take(count)
    }
}

/// For a gram that is not short. Those with a digit, a space or a sign tell apart the many names that are built of the
/// same words.
pub fn sets_one_bit(gram: Gram) -> bool {
    !gram.is_letters() & !gram.spans_lines()
}

/// A gram sets the bits of the first so many of these.
pub fn hashes(gram: Gram) -> [u32; MOST_BITS] {
    let (first, step) = ((gram.hash() >> 32) as u32, gram.hash() as u32);
    std::array::from_fn(|n| first.wrapping_add(step.wrapping_mul(n as u32)))
}

fn slot(gram: Gram) -> usize {
    let kind = usize::from(gram.is_letters()) + usize::from(gram.is_longer_than(SHORTEST_GRAM));
    kind << SLOT_BITS | gram.place(SLOT_BITS)
}
