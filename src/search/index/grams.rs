//! Grams: runs of three to five bytes of a text, without regard to letter case or the length of white space.

pub const SHORTEST_GRAM: usize = 3;
pub const LONGEST_GRAM: usize = 5;
const MULTIPLIERS: [u64; 2] = [0x9E37_79B9_7F4A_7C15, 0xD6E8_FEB8_6659_FD93];

/// A gram holds a code for each byte, and these bits of a code make its kind quick to tell.
const NOT_LETTER: u8 = 0x40;
const LINE_END: u8 = 0x80;
pub const LINE_END_CODE: u8 = LINE_END | NOT_LETTER;
const SPACE_CODE: u8 = NOT_LETTER | b' ';

/// The codes of its bytes, the first lowest. No code is zero.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Gram(u64);

impl Gram {
    /// The first `length` of up to eight codes.
    pub fn new(codes: &[u8], length: usize) -> Self {
        Self(word(codes)).start(length)
    }

    pub fn start(self, length: usize) -> Self {
        Self(self.0 & ((1 << (8 * length)) - 1))
    }

    pub fn is_longer_than(self, length: usize) -> bool {
        self.0 >> (8 * length) != 0
    }

    /// ASCII letters, that is.
    pub fn is_letters(self) -> bool {
        self.0 & u64::from_le_bytes([NOT_LETTER; 8]) == 0
    }

    /// No pattern asks for such a gram.
    pub fn spans_lines(self) -> bool {
        self.0 & u64::from_le_bytes([LINE_END; 8]) != 0
    }

    /// Only the upper bits of each half are well mixed.
    pub fn hash(self) -> u64 {
        self.0.wrapping_mul(MULTIPLIERS[1])
    }

    /// A place in a table of `1 << bits`. It is independent of `hash`.
    pub fn place(self, bits: u32) -> usize {
        (self.0.wrapping_mul(MULTIPLIERS[0]) >> (64 - bits)) as usize
    }
}

/// The grams that any text with `run` in it has.
pub fn grams_of(run: &str) -> Vec<Gram> {
    let mut codes = Vec::new();
    encode_into(&mut codes, run);
    let windows = (SHORTEST_GRAM..=LONGEST_GRAM).rev().flat_map(|length| codes.windows(length));
    windows.map(|codes| Gram::new(codes, codes.len())).collect()
}

/// One spelling for all the cases of a letter, and for all white space within a line. Sketches are sound whatever it
/// does, since patterns go through it too.
pub fn fold(character: char) -> char {
    fn only(mut characters: impl Iterator<Item = char>) -> Option<char> {
        characters.next().filter(|_| characters.next().is_none())
    }
    if character != '\n' && character.is_whitespace() {
        return ' ';
    }
    let upper = only(character.to_uppercase()).unwrap_or(character);
    only(upper.to_lowercase()).unwrap_or(upper)
}

/// Folds `text`, and leaves one space of each run, so that `a\s+b` has grams that span the gap.
pub fn encode_into(codes: &mut Vec<u8>, mut text: &str) {
    codes.clear();
    loop {
        let (ascii, rest) = text.split_at(encoding_rs::Encoding::ascii_valid_up_to(text.as_bytes()));
        codes.extend(ascii.bytes().map(code));
        let Some(character) = rest.chars().next() else { break };
        codes.extend(fold(character).encode_utf8(&mut [0; 4]).bytes().map(code));
        text = &rest[character.len_utf8()..];
    }
    squeeze_spaces(codes);
}

/// A byte has the code of its folded form. Some others share a code too, which only lets more texts pass.
fn code(byte: u8) -> u8 {
    let is_space = byte.wrapping_sub(b'\t') <= b'\r' - b'\t';
    let other = if byte >> 6 == 1 { byte & 0x1F } else { byte & 0x3F };
    let code = if byte.is_ascii_alphabetic() { byte & 0x1F } else { NOT_LETTER | other };
    // The order suits the compiler, which then does many bytes at once.
    let code = if is_space { SPACE_CODE } else { code };
    if byte == b'\n' { LINE_END_CODE } else { code }
}

/// Goes by whole words and without branches, which is several times quicker than `dedup_by`.
fn squeeze_spaces(codes: &mut Vec<u8>) {
    let (mut kept, mut previous, padding) = (0, 0, codes.len().next_multiple_of(8) - codes.len());
    codes.resize(codes.len() + padding, 0);
    let all = &mut codes[..];
    for start in (0..all.len()).step_by(8) {
        let (eight, mut count) = (word(&all[start..start + 8]).to_le_bytes(), 0);
        let room = &mut all[kept..kept + 8];
        for code in eight {
            room[count % 8] = code;
            count += usize::from((code ^ SPACE_CODE) | (previous ^ SPACE_CODE) != 0);
            previous = code;
        }
        kept += count;
    }
    codes.truncate(kept - padding);
}

/// Up to eight bytes, the first lowest.
fn word(bytes: &[u8]) -> u64 {
    let mut all = [0; 8];
    all[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ascii_byte_has_the_code_of_its_folded_form_and_none_is_zero() {
        for byte in 0..128 {
            assert_eq!(code(byte), code(fold(byte.into()) as u8));
        }
        assert!((0..=255).all(|byte| code(byte) != 0));
    }
}
