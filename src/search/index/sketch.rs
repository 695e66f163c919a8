//! Sketches: Bloom filters of the grams in a passage.

use std::hint::select_unpredictable;

use super::frequencies::{GramFrequencies, hashes, sets_one_bit};
use super::gram_lister::{GramLister, mask_of, set_bits};
use super::grams::Gram;

/// A sketch has this many bits for each that is set in it, which leaves about half of them clear.
const ROOM: f64 = 1.55;
/// About how many different bits a gram of five bytes and the four that start it set between them.
const BITS_PER_LONGEST: f64 = 1.27;
const MIN_WORDS: usize = 4;
const MAX_WORDS: usize = 8192;

pub struct Sketch(pub Box<[u64]>);

/// Holds the scratch space for making sketches.
pub struct Sketcher<'a> {
    frequencies: &'a GramFrequencies,
    lister: GramLister,
    /// How many bits each short gram sets.
    counts: Vec<u8>,
    /// A byte for each bit, since a plain store is far quicker than setting a bit.
    bit_flags: Vec<u8>,
}

impl<'a> Sketcher<'a> {
    pub fn new(frequencies: &'a GramFrequencies) -> Self {
        Self { frequencies, lister: GramLister::new(), counts: Vec::new(), bit_flags: Vec::new() }
    }

    pub fn sketch(&mut self, text: &str) -> Sketch {
        let Some(grams) = self.lister.list(text) else { return Sketch([u64::MAX; MIN_WORDS].into()) };
        self.counts.clear();
        self.counts.extend(grams.short.iter().map(|&gram| self.frequencies.bits_of_short(gram) as u8));
        let of_short: usize = self.counts.iter().map(|&count| usize::from(count)).sum();
        let bits = 64 * words_for(of_short as f64 + grams.longest.len() as f64 * BITS_PER_LONGEST);
        self.bit_flags.clear();
        // The extra flag takes the stores of the grams that set no bit, which is quicker than a branch.
        self.bit_flags.resize(bits + 1, 0);
        let flags = &mut self.bit_flags[..];
        let only_bit = |gram: Gram| select_unpredictable(sets_one_bit(gram), bit_of(hashes(gram)[0], bits), bits);
        for &gram in &grams.longest {
            (flags[only_bit(gram)], flags[only_bit(gram.start(4))]) = (1, 1);
        }
        for (grams, counts) in grams.short.chunks(64).zip(self.counts.chunks(64)) {
            for n in set_bits(mask_of(counts.len(), |n| counts[n] > 0)) {
                hashes(grams[n]).into_iter().take(counts[n].into()).for_each(|hash| flags[bit_of(hash, bits)] = 1);
            }
        }
        Sketch(flags.as_chunks().0.iter().map(packed).collect())
    }
}

impl Sketch {
    pub fn has(&self, hash: u32) -> bool {
        let bit = bit_of(hash, 64 * self.0.len());
        self.0[bit / 64] >> (bit % 64) & 1 == 1
    }
}

/// Which bit stands for `hash` in a sketch of this many `bits`.
pub fn bit_of(hash: u32, bits: usize) -> usize {
    ((u64::from(hash) * bits as u64) >> 32) as usize
}

/// Sketches of one size are stored together, so there are only four sizes to each doubling.
fn words_for(set: f64) -> usize {
    let words = ((set * ROOM) as usize / 64).clamp(MIN_WORDS, MAX_WORDS);
    let step = 1 << (words.ilog2() - 2);
    (words + step / 2) / step * step
}

/// The product gathers the lowest bits of eight bytes in its top byte.
fn packed(bit_flags: &[u8; 64]) -> u64 {
    let eights = bit_flags.as_chunks().0;
    let byte = |n: usize| (u64::from_le_bytes(eights[n]).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    u64::from_le_bytes(std::array::from_fn(byte))
}
