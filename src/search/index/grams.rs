//! Sketches: Bloom filters of the short runs of bytes in a text, without regard to letter case.

use std::borrow::Cow;

/// Lengths and hash factors. Five bytes tell apart the many names that are built of the same parts. Three serve short
/// patterns, which have so few grams that each needs two bits.
const GRAMS: [(usize, u64); 3] = [(3, 0x9E37_79B9_7F4A_7C15), (3, 0xC2B2_AE3D_27D4_EB4F), (5, 0xD6E8_FEB8_6659_FD93)];
pub const SHORTEST: usize = GRAMS[0].0;
const HASH_BITS: u32 = 20;
const MIN_WORDS: usize = 4;
/// A sketch is halved for as long as no more than this share of its bits would be set.
const FULLEST: f64 = 0.45;

/// Its length is a power of two, and a hash is cut down to fit.
pub struct Sketch(pub Box<[u64]>);

/// Holds the scratch space for making sketches.
#[derive(Default)]
pub struct Sketcher(Vec<u64>);

impl Sketcher {
    pub fn sketch(&mut self, text: &str) -> Sketch {
        let text = folded(text);
        let words = (text.len() / 8).next_power_of_two().clamp(MIN_WORDS, 1 << (HASH_BITS - 6));
        self.0.clear();
        self.0.resize(words, 0);
        let mut bits = &mut self.0[..];
        let mut recent = 0;
        for &byte in text.as_bytes() {
            recent = pushed(recent, byte);
            for gram in GRAMS {
                let hash = hash(recent, gram);
                bits[(hash as usize / 64) & (words - 1)] |= 1 << (hash % 64);
            }
        }
        while bits.len() > MIN_WORDS {
            let half = bits.len() / 2;
            let set: u32 = bits[..half].iter().zip(&bits[half..]).map(|(low, high)| (low | high).count_ones()).sum();
            if f64::from(set) > FULLEST * (half * 64) as f64 {
                break;
            }
            let (low, high) = bits.split_at_mut(half);
            low.iter_mut().zip(high).for_each(|(low, high)| *low |= *high);
            bits = low;
        }
        Sketch((&*bits).into())
    }
}

impl Sketch {
    pub fn has(&self, hash: u32) -> bool {
        self.0[(hash as usize / 64) & (self.0.len() - 1)] >> (hash % 64) & 1 == 1
    }
}

/// The bits that are set in the sketch of any text that holds `run`, those of the longest grams first.
pub fn hashes(run: &str) -> Vec<u32> {
    let run = folded(run);
    let of_gram = |gram: (usize, u64)| {
        run.as_bytes().windows(gram.0).map(move |bytes| hash(bytes.iter().copied().fold(0, pushed), gram))
    };
    GRAMS.into_iter().rev().flat_map(of_gram).collect()
}

/// One spelling for all the cases of a letter. Sketches are sound whatever it does, since patterns go through it too.
pub fn fold(character: char) -> char {
    fn only(mut characters: impl Iterator<Item = char>) -> Option<char> {
        characters.next().filter(|_| characters.next().is_none())
    }
    if character.is_ascii() {
        return character.to_ascii_lowercase();
    }
    let upper = only(character.to_uppercase()).unwrap_or(character);
    only(upper.to_lowercase()).unwrap_or(upper)
}

/// ASCII is left for `pushed`, which saves a copy of most files.
fn folded(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { Cow::Borrowed(text) } else { Cow::Owned(text.chars().map(fold).collect()) }
}

/// The last eight bytes of the line, after one more. Forgetting the line before leaves fewer distinct grams.
fn pushed(recent: u64, byte: u8) -> u64 {
    const STEPS: [(u64, u64); 256] = {
        let mut steps = [(0, 0); 256];
        let mut byte = 0;
        while byte < 256 {
            if byte != b'\n' as usize {
                steps[byte] = (u64::MAX, ((byte as u8).to_ascii_lowercase() as u64) << 56);
            }
            byte += 1;
        }
        steps
    };
    let (kept, newest) = STEPS[usize::from(byte)];
    recent >> 8 & kept | newest
}

fn hash(recent: u64, (length, factor): (usize, u64)) -> u32 {
    ((recent >> (64 - 8 * length)).wrapping_mul(factor) >> (64 - HASH_BITS)) as u32
}
