//! Grams: runs of three to five bytes of a text, without regard to letter case or the length of white space.

pub const SHORTEST_GRAM: usize = 3;
pub const LONGEST_GRAM: usize = 5;
const MULTIPLIERS: [u64; 2] = [0x9E37_79B9_7F4A_7C15, 0xD6E8_FEB8_6659_FD93];
const RECENT_GRAMS: usize = 8192;
/// A text with more grams would fill any sketch.
const MAX_GRAMS: usize = 1 << 18;
const BATCH: usize = u64::BITS as usize;

/// Its bytes, the first lowest, and its length in the top byte.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Gram(u64);

impl Gram {
    fn new(bytes: u64, length: usize) -> Self {
        Self(bytes & ((1 << (8 * length)) - 1) | (length as u64) << 56)
    }

    /// Its first `length` bytes.
    pub fn start(self, length: usize) -> Self {
        Self::new(self.0, length)
    }

    pub fn len(self) -> usize {
        (self.0 >> 56) as usize
    }

    /// ASCII letters, that is. The sums carry into a byte's top bit if it is at least `a`, and if it is past `z`.
    pub fn is_letters(self) -> bool {
        let (low, tops) = (self.0 & each_byte(0x7F), each_byte(0x80) >> (64 - 8 * self.len()));
        (low + each_byte(0x80 - b'a')) & !(low + each_byte(0x7F - b'z')) & !self.0 & tops == tops
    }

    /// No pattern asks for such a gram.
    pub fn spans_lines(self) -> bool {
        let differences = self.0 ^ each_byte(b'\n');
        differences.wrapping_sub(each_byte(1)) & !differences & each_byte(0x80) != 0
    }

    pub fn hash(self) -> u64 {
        let product = u128::from(self.0 ^ MULTIPLIERS[0]) * u128::from(MULTIPLIERS[1]);
        product as u64 ^ (product >> 64) as u64
    }
}

const fn each_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// The grams that any text with `run` in it has.
pub fn grams_of(run: &str) -> Vec<Gram> {
    let mut folded = Vec::new();
    fold_into(&mut folded, run);
    let gram = |bytes: &[u8]| Gram::new(word(bytes), bytes.len());
    (SHORTEST_GRAM..=LONGEST_GRAM).rev().flat_map(|length| folded.windows(length)).map(gram).collect()
}

/// Holds the scratch space for listing the grams of text after text.
pub struct GramLister {
    folded: Vec<u8>,
    grams: Vec<Gram>,
    recent: RecentGrams,
}

/// Finds most repeats.
struct RecentGrams(Box<[Gram; RECENT_GRAMS]>);

impl GramLister {
    pub fn new() -> Self {
        Self { folded: Vec::new(), grams: Vec::new(), recent: RecentGrams(Box::new([Gram::default(); RECENT_GRAMS])) }
    }

    /// Gives `take` the grams of each length, few of them twice. False, giving nothing, if there are too many.
    pub fn list(&mut self, text: &str, mut take: impl FnMut(&[Gram])) -> bool {
        let Self { folded, grams, recent } = self;
        fold_into(folded, text);
        let batches = folded.len().div_ceil(BATCH);
        folded.resize(batches * BATCH + 8, b'\n');
        recent.0.fill(Gram::default());
        grams.clear();
        for bytes in folded.windows(BATCH + 8).step_by(BATCH) {
            let gram = |n: usize| Gram::new(word(&bytes[n..n + 8]), LONGEST_GRAM);
            grams.extend(recent.new_among(BATCH, gram).map(gram));
            if grams.len() > MAX_GRAMS {
                return false;
            }
        }
        take(grams);
        // Each shorter gram starts a longer one.
        for length in (SHORTEST_GRAM..LONGEST_GRAM).rev() {
            let mut kept = 0;
            for start in (0..grams.len()).step_by(BATCH) {
                let batch = &grams[start..grams.len().min(start + BATCH)];
                for n in recent.new_among(batch.len(), |n| batch[n].start(length)) {
                    grams[kept] = grams[start + n].start(length);
                    kept += 1;
                }
            }
            grams.truncate(kept);
            take(grams);
        }
        true
    }
}

impl RecentGrams {
    /// The numbers of the new ones among `count` grams. They are gathered in a mask, since a branch for each would be
    /// mispredicted half of the time.
    #[inline(always)]
    fn new_among(&mut self, count: usize, gram: impl Fn(usize) -> Gram) -> SetBits {
        let mut new = 0;
        for gram in (0..count).rev().map(gram) {
            let slot = (gram.0.wrapping_mul(MULTIPLIERS[0]) >> (64 - RECENT_GRAMS.ilog2())) as usize;
            new = new << 1 | u64::from(std::mem::replace(&mut self.0[slot], gram) != gram);
        }
        SetBits(new)
    }
}

/// Gives the places of its set bits, the lowest first.
pub struct SetBits(pub u64);

impl Iterator for SetBits {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let place = std::num::NonZero::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(place as usize)
    }
}

/// Up to eight bytes, the first lowest.
fn word(bytes: &[u8]) -> u64 {
    let mut all = [0; 8];
    all[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(all)
}

/// One spelling for all the cases of a letter, and for all white space within a line. Sketches are sound whatever it
/// does, since patterns go through it too.
pub fn fold(character: char) -> char {
    fn only(mut characters: impl Iterator<Item = char>) -> Option<char> {
        characters.next().filter(|_| characters.next().is_none())
    }
    if character.is_ascii() {
        return fold_ascii(character as u8).into();
    }
    let upper = only(character.to_uppercase()).unwrap_or(character);
    if character.is_whitespace() { ' ' } else { only(upper.to_lowercase()).unwrap_or(upper) }
}

fn fold_ascii(byte: u8) -> u8 {
    if byte != b'\n' && (b'\t'..=b'\r').contains(&byte) { b' ' } else { byte.to_ascii_lowercase() }
}

/// Also leaves one space of each run, so that `a\s+b` has grams that span the gap.
fn fold_into(folded: &mut Vec<u8>, mut text: &str) {
    folded.clear();
    loop {
        let (ascii, rest) = text.split_at(encoding_rs::Encoding::ascii_valid_up_to(text.as_bytes()));
        folded.extend(ascii.bytes().map(fold_ascii));
        let Some(character) = rest.chars().next() else { break };
        folded.extend(fold(character).encode_utf8(&mut [0; 4]).bytes());
        text = &rest[character.len_utf8()..];
    }
    squeeze_spaces(folded);
}

/// Goes by whole words and without branches, which is several times quicker than `dedup_by`.
fn squeeze_spaces(text: &mut Vec<u8>) {
    let (mut kept, mut follows_space, padding) = (0, false, text.len().next_multiple_of(8) - text.len());
    text.resize(text.len() + padding, 0);
    let bytes = &mut text[..];
    for start in (0..bytes.len()).step_by(8) {
        for byte in word(&bytes[start..start + 8]).to_le_bytes() {
            bytes[kept] = byte;
            kept += usize::from(!(follows_space & (byte == b' ')));
            follows_space = byte == b' ';
        }
    }
    text.truncate(kept - padding);
}
