//! How many bits of a sketch each gram sets, which depends on how common it is in this tree.
//!
//! A short word has few grams, so each must set many bits to rule anything out. That is affordable because most of a
//! text's grams are common ones, which rule out little and set few bits or none. The frequencies are measured once, on a
//! sample. If they are wrong, searches only open more files.

use super::grams::{Gram, GramKind, GramLister, LONGEST_GRAM};

pub const MAX_BITS_PER_GRAM: usize = 8;
const SLOTS: usize = 1 << 20;

/// A gram that is in at most this percentage of passages sets this many bits.
type Band = (usize, u8);

/// By a gram's length and kind. One that is in no band sets no bit.
const RULES: [(usize, GramKind, &[Band]); 5] = [
    (3, GramKind::Letters, &[(1, 7), (4, 5), (12, 2)]),
    (3, GramKind::Mixed, &[(1, 3), (4, 1)]),
    (4, GramKind::Letters, &[(3, 4), (30, 2)]),
    (4, GramKind::Mixed, &[(30, 1)]),
    // These tell apart the many names that are built of the same words.
    (5, GramKind::Mixed, &[(100, 1)]),
];

pub struct GramFrequencies {
    /// By hash: the percentage of passages with such a gram, rounded up.
    percentages: Box<[u8; SLOTS]>,
    /// `RULES` as a table, by length, kind and percentage.
    bits: Box<[[[u8; 128]; 4]; 8]>,
}

impl GramFrequencies {
    pub fn of(sample: impl Iterator<Item = String>) -> Self {
        // For each slot, how many passages have it, and the last of them.
        let (mut counts, mut passages) = (vec![(0u16, 0u16); SLOTS], 0);
        let mut lister = GramLister::new();
        for (number, passage) in (1..=u16::MAX).zip(sample) {
            passages = usize::from(number);
            lister.list(&passage, |grams| {
                for gram in grams.iter().filter(|gram| gram.len() < LONGEST_GRAM) {
                    let (count, last) = &mut counts[slot(gram.hash())];
                    *count += u16::from(std::mem::replace(last, number) != number);
                }
            });
        }
        // One sighting in a small sample says little.
        let percentage = |&(count, _): &(u16, u16)| (usize::from(count) * 100).div_ceil(passages.max(100)) as u8;
        let percentages = Vec::from_iter(counts.iter().map(percentage)).try_into().expect("it has that length");
        let mut bits = Box::new([[[0; 128]; 4]; 8]);
        for (length, kind, bands) in RULES {
            for &(most, count) in bands.iter().rev() {
                bits[length][kind as usize][..=most].fill(count);
            }
        }
        Self { percentages, bits }
    }

    /// The hashes of the bits that `gram` sets are the first so many of these.
    #[inline]
    pub fn hashes(&self, gram: Gram) -> ([u32; MAX_BITS_PER_GRAM], usize) {
        let hash = gram.hash();
        let percentage = if gram.len() < LONGEST_GRAM { self.percentages[slot(hash)] } else { 0 };
        let count = self.bits[gram.len() % 8][gram.kind() % 4][usize::from(percentage) % 128];
        let (first, step) = ((hash >> 32) as u32, hash as u32);
        (std::array::from_fn(|n| first.wrapping_add(step.wrapping_mul(n as u32))), count.into())
    }
}

fn slot(hash: u64) -> usize {
    (hash >> 24) as usize % SLOTS
}
