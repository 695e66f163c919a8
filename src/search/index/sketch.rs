//! Sketches: Bloom filters of the grams in a passage.

use super::frequencies::{GramFrequencies, MAX_BITS_PER_GRAM};
use super::grams::GramLister;

/// A sketch has this many bits for each that is set in it, which leaves about half of them clear.
const ROOM: f64 = 1.6;
const MIN_WORDS: usize = 4;
const MAX_WORDS: usize = 8192;

pub struct Sketch(pub Box<[u64]>);

/// Holds the scratch space for making sketches.
pub struct Sketcher<'a> {
    frequencies: &'a GramFrequencies,
    lister: GramLister,
    hashes: Vec<u32>,
    /// A byte for each bit, since a plain store is far quicker than setting a bit.
    bit_flags: Vec<u8>,
}

impl<'a> Sketcher<'a> {
    pub fn new(frequencies: &'a GramFrequencies) -> Self {
        Self { frequencies, lister: GramLister::new(), hashes: Vec::new(), bit_flags: Vec::new() }
    }

    pub fn sketch(&mut self, text: &str) -> Sketch {
        let mut count = 0;
        let is_listed = self.lister.list(text, |grams| {
            self.hashes.resize(self.hashes.len().max(count + grams.len() * MAX_BITS_PER_GRAM), 0);
            let (room, mut end) = (&mut self.hashes[..], count);
            for &gram in grams {
                // Writing all and keeping some is quicker than a loop of varying length.
                let (hashes, kept) = self.frequencies.hashes(gram);
                room[end..][..MAX_BITS_PER_GRAM].copy_from_slice(&hashes);
                end += kept;
            }
            count = end;
        });
        if !is_listed {
            return Sketch([u64::MAX; MIN_WORDS].into());
        }
        let bits = 64 * words_for(count);
        self.bit_flags.clear();
        self.bit_flags.resize(bits, 0);
        let flags = &mut self.bit_flags[..];
        self.hashes[..count].iter().for_each(|&hash| flags[bit_of(hash, bits)] = 1);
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
fn words_for(set_bits: usize) -> usize {
    let words = ((set_bits as f64 * ROOM) as usize / 64).clamp(MIN_WORDS, MAX_WORDS);
    let step = 1 << (words.ilog2() - 2);
    (words + step / 2) / step * step
}

/// The product gathers the lowest bits of eight bytes in its top byte.
fn packed(bit_flags: &[u8; 64]) -> u64 {
    let eights = bit_flags.as_chunks().0;
    let byte = |n: usize| (u64::from_le_bytes(eights[n]).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    u64::from_le_bytes(std::array::from_fn(byte))
}
