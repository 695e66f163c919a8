//! Sketches: Bloom filters of the grams (short runs of bytes) in a text, without regard to letter case.
//!
//! Runs of five bytes tell apart the many names that are built of the same parts. Runs of three serve short patterns,
//! which have so few of them that each sets two bits.

pub const SHORT_GRAM: usize = 3;
const LONG_GRAM: usize = 5;
const MAX_BITS: usize = 1 << 19;
const MIN_BITS: usize = 256;
const HASH_MULTIPLIERS: [u64; 2] = [0x9E37_79B9_7F4A_7C15, 0xD6E8_FEB8_6659_FD93];
const RECENT_WORDS: usize = 2048;

/// Its length is a power of two, and a hash is cut down to fit.
pub struct Sketch(pub Box<[u64]>);

/// Holds the scratch space for making sketches.
pub struct Sketcher {
    folded: Vec<u8>,
    words: Vec<u64>,
    /// A byte for each bit, since a plain store is far quicker than setting a bit. All zero between sketches.
    bit_flags: Box<[u8; MAX_BITS]>,
}

impl Sketcher {
    pub fn new() -> Self {
        let bit_flags = vec![0; MAX_BITS].try_into().expect("it has that length");
        Self { folded: Vec::new(), words: Vec::new(), bit_flags }
    }

    /// `text` is all or part of a file of `file_bytes`.
    pub fn sketch(&mut self, text: &str, file_bytes: u64) -> Sketch {
        fold_into(&mut self.folded, text);
        self.folded.extend([0; 8]);
        self.gather_words();
        let bits = (text.len() * 4).next_power_of_two().clamp(MIN_BITS, MAX_BITS);
        let mask = (bits - 1) & (MAX_BITS - 1);
        for &word in &self.words {
            for start in 0..4 {
                let gram = word >> (8 * start);
                let [first, second] = short_hashes(gram);
                for hash in [first, second, long_hash(gram)] {
                    self.bit_flags[hash as usize & mask] = 1;
                }
            }
        }
        let full = self.bit_flags[..bits].as_chunks().0.iter().map(packed).collect();
        self.bit_flags[..bits].fill(0);
        shrunk(full, max_density(file_bytes))
    }

    /// Eight bytes from every fourth place hold all the grams. Code repeats itself, so many need not be kept.
    fn gather_words(&mut self) {
        // No UTF-8 looks like this.
        let mut recent = [u64::MAX; RECENT_WORDS];
        let mut kept = 0;
        self.words.resize(self.folded.len() / 4, 0);
        for word in self.folded.windows(8).step_by(4).map(word) {
            let slot = &mut recent[(word.wrapping_mul(HASH_MULTIPLIERS[0]) >> (64 - RECENT_WORDS.ilog2())) as usize];
            // A branch here would be mispredicted half of the time.
            self.words[kept] = word;
            kept += usize::from(std::mem::replace(slot, word) != word);
        }
        self.words.truncate(kept);
    }
}

impl Sketch {
    pub fn has(&self, hash: u32) -> bool {
        self.0[(hash as usize / 64) & (self.0.len() - 1)] >> (hash % 64) & 1 == 1
    }
}

/// The bits that are set in the sketch of any text that holds `run`, those of the long grams first.
pub fn hashes(run: &str) -> Vec<u32> {
    let mut folded = Vec::new();
    fold_into(&mut folded, run);
    let long = folded.windows(LONG_GRAM).map(word).map(long_hash);
    long.chain(folded.windows(SHORT_GRAM).map(word).flat_map(short_hashes)).collect()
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

fn fold_into(folded: &mut Vec<u8>, mut text: &str) {
    folded.clear();
    loop {
        let (ascii, rest) = text.split_at(encoding_rs::Encoding::ascii_valid_up_to(text.as_bytes()));
        folded.extend(ascii.bytes().map(|byte| byte.to_ascii_lowercase()));
        let Some(character) = rest.chars().next() else { return };
        folded.extend(fold(character).encode_utf8(&mut [0; 4]).bytes());
        text = &rest[character.len_utf8()..];
    }
}

/// Up to eight bytes, the first lowest.
fn word(bytes: &[u8]) -> u64 {
    let mut all = [0; 8];
    all[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(all)
}

fn short_hashes(word: u64) -> [u32; 2] {
    let mixed = (word & ((1 << (8 * SHORT_GRAM)) - 1)).wrapping_mul(HASH_MULTIPLIERS[0]);
    [(mixed >> 32) as u32, mixed as u32].map(|half| half >> (32 - MAX_BITS.ilog2()))
}

fn long_hash(word: u64) -> u32 {
    ((word << (64 - 8 * LONG_GRAM)).wrapping_mul(HASH_MULTIPLIERS[1]) >> (64 - MAX_BITS.ilog2())) as u32
}

/// The product gathers the lowest bits of eight bytes in its top byte.
fn packed(bit_flags: &[u8; 64]) -> u64 {
    let byte = |n: usize| (word(&bit_flags[8 * n..][..8]).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    u64::from_le_bytes(std::array::from_fn(byte))
}

/// The share of a sketch's bits that may be set. A false positive costs a read of the whole file, so a large file is
/// worth a sparser sketch.
fn max_density(file_bytes: u64) -> f64 {
    match file_bytes {
        bytes if bytes < 256 * 1024 => 0.5,
        bytes if bytes < 1024 * 1024 => 0.33,
        _ => 0.2,
    }
}

/// Halves the filter for as long as no more than the share `max_density` of its bits would be set.
fn shrunk(mut words: Vec<u64>, max_density: f64) -> Sketch {
    while words.len() * 64 > MIN_BITS {
        let (low, high) = words.split_at(words.len() / 2);
        let halved: Vec<u64> = low.iter().zip(high).map(|(low, high)| low | high).collect();
        let set: u32 = halved.iter().map(|word| word.count_ones()).sum();
        if f64::from(set) > max_density * (halved.len() * 64) as f64 {
            break;
        }
        words = halved;
    }
    Sketch(words.into())
}
