//! Sketches: Bloom filters of the grams in a passage.

use std::hint::select_unpredictable;

use super::frequencies::{GramBits, GramFrequencies};
use super::grams::{GramLister, SetBits};

/// A sketch has this many bits for each that is set in it, which leaves about half of them clear.
const ROOM: f64 = 1.6;
const MIN_WORDS: usize = 4;
const MAX_WORDS: usize = 8192;

pub struct Sketch(pub Box<[u64]>);

/// Holds the scratch space for making sketches.
pub struct Sketcher<'a> {
    frequencies: &'a GramFrequencies,
    lister: GramLister,
    gram_bits: Vec<GramBits>,
    /// A byte for each bit, since a plain store is far quicker than setting a bit.
    bit_flags: Vec<u8>,
}

impl<'a> Sketcher<'a> {
    pub fn new(frequencies: &'a GramFrequencies) -> Self {
        Self { frequencies, lister: GramLister::new(), gram_bits: Vec::new(), bit_flags: Vec::new() }
    }

    pub fn sketch(&mut self, text: &str) -> Sketch {
        let Self { frequencies, lister, gram_bits, .. } = self;
        gram_bits.clear();
        let is_listed = lister.list(text, |grams| frequencies.add_bits(grams, gram_bits));
        if !is_listed {
            return Sketch([u64::MAX; MIN_WORDS].into());
        }
        let bits = 64 * words_for(gram_bits.iter().map(|it| it.count()).sum());
        self.bit_flags.clear();
        // The extra flag takes the stores of the grams that set no bit.
        self.bit_flags.resize(bits + 1, 0);
        let flags = &mut self.bit_flags[..];
        // Most grams set one bit or none. A mask picks the others out, since a branch would often be mispredicted.
        gram_bits.resize(gram_bits.len().next_multiple_of(64), GramBits::default());
        for batch in gram_bits.as_chunks::<64>().0 {
            for &four in batch.as_chunks::<4>().0 {
                let first = four.map(|it| select_unpredictable(it.count() > 0, bit_of(it.hash(0), bits), bits));
                first.into_iter().for_each(|bit| flags[bit] = 1);
            }
            let several = batch.iter().rfold(0, |mask, it| mask << 1 | u64::from(it.count() > 1));
            for it in SetBits(several).map(|n| batch[n]) {
                (1..it.count()).for_each(|n| flags[bit_of(it.hash(n), bits)] = 1);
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
