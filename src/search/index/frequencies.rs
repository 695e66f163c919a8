//! How many bits of a sketch each gram sets, which depends on how common it is in this tree.
//!
//! A short word has few grams, so each must set many bits to rule anything out. That is affordable because most of a
//! text's grams are common ones, which rule out little and set few bits or none. The frequencies are measured once, on a
//! sample. If they are wrong, searches only open more files.

use std::hint::select_unpredictable;

use super::grams::{Gram, GramLister, LONGEST_GRAM, SHORTEST_GRAM};

/// Few enough to stay in the processor's cache.
const SLOTS: usize = 1 << 18;

/// A gram that is in at most this percentage of passages sets this many bits. One that is in no band sets none.
type Band = (usize, u8);

/// By a gram's length, and whether it is all letters. Longer grams that are not all letters set one bit each: they tell
/// apart the many names that are built of the same words.
const RULES: [(usize, bool, &[Band]); 5] = [
    (3, true, &[(1, 7), (4, 5), (12, 2)]),
    (3, false, &[(1, 3), (4, 1)]),
    (4, true, &[(3, 4), (30, 2)]),
    (4, false, &[(100, 1)]),
    (5, false, &[(100, 1)]),
];

pub struct GramFrequencies {
    /// By `slot`: the percentage of passages with such a gram, rounded up.
    percentages: Box<[u8; SLOTS]>,
    /// `RULES` as a table, by length, whether all are letters, and percentage.
    counts: Box<[[[u8; 256]; 2]; LONGEST_GRAM + 1]>,
}

/// The bits that one gram sets: its hash, with their number in the lowest byte.
#[derive(Clone, Copy, Default)]
pub struct GramBits(u64);

impl GramFrequencies {
    pub fn of(sample: impl Iterator<Item = String>) -> Self {
        // For each slot, how many passages have it, and the last of them.
        let (mut sightings, mut passages) = (vec![(0u16, 0u16); SLOTS], 0);
        let mut lister = GramLister::new();
        for (number, passage) in (1..=u16::MAX).zip(sample) {
            passages = usize::from(number);
            lister.list(&passage, |grams| {
                for &gram in grams {
                    let (count, last) = &mut sightings[slot(gram)];
                    *count += u16::from(std::mem::replace(last, number) != number);
                }
            });
        }
        // One sighting in a small sample says little.
        let percentage = |&(count, _): &(u16, u16)| (usize::from(count) * 100).div_ceil(passages.max(100)) as u8;
        let percentages = Vec::from_iter(sightings.iter().map(percentage)).try_into().expect("it has that length");
        let mut counts = Box::new([[[0; 256]; 2]; LONGEST_GRAM + 1]);
        for (length, is_letters, bands) in RULES {
            for &(most, count) in bands.iter().rev() {
                counts[length][usize::from(is_letters)][..=most].fill(count);
            }
        }
        Self { percentages, counts }
    }

    /// `grams` are all of one length.
    pub fn add_bits(&self, grams: &[Gram], to: &mut Vec<GramBits>) {
        // With a length that it knows, the compiler leaves out most of the work.
        match grams.first().map(|gram| gram.len()) {
            Some(3) => to.extend(grams.iter().map(|gram| self.bits(gram.start(3)))),
            Some(4) => to.extend(grams.iter().map(|gram| self.bits(gram.start(4)))),
            _ => to.extend(grams.iter().map(|gram| self.bits(gram.start(5)))),
        }
    }

    #[inline(always)]
    pub fn bits(&self, gram: Gram) -> GramBits {
        let count = self.counts[gram.len()][usize::from(gram.is_letters())][usize::from(self.percentages[slot(gram)])];
        GramBits(gram.hash() & !0xFF | select_unpredictable(gram.spans_lines(), 0, count.into()))
    }
}

impl GramBits {
    pub fn count(self) -> usize {
        usize::from(self.0 as u8)
    }

    pub fn hash(self, n: usize) -> u32 {
        ((self.0 >> 32) as u32).wrapping_add((self.0 as u32).wrapping_mul(n as u32))
    }
}

/// The grams whose frequency makes no difference all share one.
fn slot(gram: Gram) -> usize {
    let is_measured = (gram.len() == SHORTEST_GRAM) | (gram.len() < LONGEST_GRAM) & gram.is_letters();
    select_unpredictable(is_measured, (gram.hash() >> 24) as usize % SLOTS, 0)
}
