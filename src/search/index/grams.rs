//! Grams: runs of three to five bytes of a text, without regard to letter case or the length of white space.

pub const SHORTEST_GRAM: usize = 3;
pub const LONGEST_GRAM: usize = 5;
const MULTIPLIERS: [u64; 2] = [0x9E37_79B9_7F4A_7C15, 0xD6E8_FEB8_6659_FD93];
const RECENT_GRAMS: usize = 8192;
/// A text with more grams would fill any sketch.
const MAX_GRAMS: usize = 1 << 18;
const STRETCH_BYTES: usize = 16 * 1024;

/// Its bytes, the first lowest, and its length in the top byte.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Gram(u64);

/// Each later kind overrules the earlier ones in a gram that has bytes of both.
#[derive(Clone, Copy)]
pub enum GramKind {
    Letters = 0,
    Mixed = 1,
    /// No pattern asks for such a gram.
    AcrossLines = 3,
}

static BYTE_KINDS: [u8; 256] = {
    let (mut kinds, mut byte) = ([GramKind::Mixed as u8; 256], b'a');
    while byte <= b'z' {
        kinds[byte as usize] = GramKind::Letters as u8;
        byte += 1;
    }
    kinds[b'\n' as usize] = GramKind::AcrossLines as u8;
    kinds[0] = GramKind::Letters as u8;
    kinds
};

impl Gram {
    fn new(bytes: u64, length: usize) -> Self {
        Self(bytes & ((1 << (8 * length)) - 1) | (length as u64) << 56)
    }

    pub fn len(self) -> usize {
        (self.0 >> 56) as usize
    }

    /// A `GramKind`, as a number. The zeros after a short gram count for nothing.
    pub fn kind(self) -> usize {
        self.0.to_le_bytes()[..LONGEST_GRAM].iter().fold(0, |kind, &byte| kind | BYTE_KINDS[usize::from(byte)]).into()
    }

    pub fn hash(self) -> u64 {
        let mixed = self.0.wrapping_mul(MULTIPLIERS[0]);
        (mixed ^ mixed >> 32).wrapping_mul(MULTIPLIERS[1])
    }
}

/// The grams that any text with `run` in it has.
pub fn grams_of(run: &str) -> Vec<Gram> {
    let mut folded = Vec::new();
    fold_into(&mut folded, run);
    let gram = |bytes: &[u8]| Gram::new(bytes.iter().rfold(0, |all, &byte| all << 8 | u64::from(byte)), bytes.len());
    (SHORTEST_GRAM..=LONGEST_GRAM).rev().flat_map(|length| folded.windows(length)).map(gram).collect()
}

/// Holds the scratch space for listing the grams of text after text.
pub struct GramLister {
    folded: Vec<u8>,
    grams: Vec<Gram>,
    recent: Box<[Gram; RECENT_GRAMS]>,
}

impl GramLister {
    pub fn new() -> Self {
        Self { folded: Vec::new(), grams: Vec::new(), recent: Box::new([Gram::default(); RECENT_GRAMS]) }
    }

    /// Gives `take` the grams of each length, few of them twice. False, giving nothing, if there are too many.
    pub fn list(&mut self, text: &str, mut take: impl FnMut(&[Gram])) -> bool {
        fold_into(&mut self.folded, text);
        let length = self.folded.len();
        self.folded.extend([b'\n'; 8]);
        self.recent.fill(Gram::default());
        let mut kept = 0;
        for start in (0..length).step_by(STRETCH_BYTES) {
            if kept > MAX_GRAMS {
                return false;
            }
            self.grams.resize(self.grams.len().max(kept + STRETCH_BYTES), Gram::default());
            for bytes in self.folded[start..length.min(start + STRETCH_BYTES) + 7].windows(8) {
                let bytes = u64::from_le_bytes(bytes.try_into().expect("a window has eight bytes"));
                kept = keep_if_new(Gram::new(bytes, LONGEST_GRAM), &mut self.grams, kept, &mut self.recent);
            }
        }
        take(&self.grams[..kept]);
        // Each shorter gram starts a longer one.
        for length in (SHORTEST_GRAM..LONGEST_GRAM).rev() {
            for place in 0..std::mem::take(&mut kept) {
                kept = keep_if_new(Gram::new(self.grams[place].0, length), &mut self.grams, kept, &mut self.recent);
            }
            take(&self.grams[..kept]);
        }
        true
    }
}

/// Gives the new count of those kept. A branch here would be mispredicted half of the time.
fn keep_if_new(gram: Gram, grams: &mut [Gram], kept: usize, recent: &mut [Gram; RECENT_GRAMS]) -> usize {
    let slot = &mut recent[(gram.0.wrapping_mul(MULTIPLIERS[0]) >> (64 - RECENT_GRAMS.ilog2())) as usize];
    grams[kept] = gram;
    kept + usize::from(std::mem::replace(slot, gram) != gram)
}

/// One spelling for all the cases of a letter, and for all white space within a line. Sketches are sound whatever it
/// does, since patterns go through it too.
pub fn fold(character: char) -> char {
    fn only(mut characters: impl Iterator<Item = char>) -> Option<char> {
        characters.next().filter(|_| characters.next().is_none())
    }
    if character.is_ascii() {
        return ASCII_FOLDS[character as usize].into();
    }
    let upper = only(character.to_uppercase()).unwrap_or(character);
    if character.is_whitespace() { ' ' } else { only(upper.to_lowercase()).unwrap_or(upper) }
}

static ASCII_FOLDS: [u8; 128] = {
    let (mut folds, mut byte) = ([0; 128], 0u8);
    while byte < 128 {
        folds[byte as usize] =
            if byte != b'\n' && (byte as char).is_whitespace() { b' ' } else { byte.to_ascii_lowercase() };
        byte += 1;
    }
    folds
};

/// Also leaves one space of each run, so that `a\s+b` has grams that span the gap.
fn fold_into(folded: &mut Vec<u8>, mut text: &str) {
    folded.clear();
    loop {
        let (ascii, rest) = text.split_at(encoding_rs::Encoding::ascii_valid_up_to(text.as_bytes()));
        extend_with_ascii(folded, ascii.as_bytes());
        let Some(character) = rest.chars().next() else { return };
        match fold(character) {
            ' ' => extend_with_ascii(folded, b" "),
            other => folded.extend(other.encode_utf8(&mut [0; 4]).bytes()),
        }
        text = &rest[character.len_utf8()..];
    }
}

fn extend_with_ascii(folded: &mut Vec<u8>, ascii: &[u8]) {
    let (mut length, mut follows_space) = (folded.len(), folded.last() == Some(&b' '));
    folded.resize(length + ascii.len(), 0);
    let room = &mut folded[..];
    for &byte in ascii {
        let byte = ASCII_FOLDS[usize::from(byte & 0x7F)];
        room[length] = byte;
        length += usize::from(!(follows_space & (byte == b' ')));
        follows_space = byte == b' ';
    }
    folded.truncate(length);
}
