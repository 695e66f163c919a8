//! The lines of a git binary patch: a letter for the number of bytes, then five digits for every four of them.

const DIGITS: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const LINE_BYTES: usize = 52;
/// The letter for one byte is `A`, and the rest follow it in `DIGITS`.
const FIRST_LETTER: usize = 10;

const VALUES: [Option<u8>; 256] = {
    let mut values = [None; 256];
    let mut value = 0;
    while value < DIGITS.len() {
        values[DIGITS[value] as usize] = Some(value as u8);
        value += 1;
    }
    values
};

pub fn write_lines(bytes: &[u8], out: &mut String) {
    for line in bytes.chunks(LINE_BYTES) {
        out.push(DIGITS[FIRST_LETTER + line.len() - 1].into());
        for group in line.chunks(4) {
            let mut padded = [0; 4];
            padded[..group.len()].copy_from_slice(group);
            let number = u32::from_be_bytes(padded);
            out.extend((0..5).rev().map(|place| char::from(DIGITS[(number / 85u32.pow(place) % 85) as usize])));
        }
        out.push('\n');
    }
}

pub fn read_line(line: &str) -> Option<Vec<u8>> {
    let (&letter, digits) = line.as_bytes().split_first()?;
    let length = usize::from(VALUES[usize::from(letter)]?).checked_sub(FIRST_LETTER)? + 1;
    if length > LINE_BYTES || digits.len() != length.div_ceil(4) * 5 {
        return None;
    }
    let mut bytes = Vec::with_capacity(LINE_BYTES);
    for group in digits.chunks(5) {
        let push = |number: u32, digit: &u8| number.checked_mul(85)?.checked_add(VALUES[usize::from(*digit)]?.into());
        bytes.extend(group.iter().try_fold(0, push)?.to_be_bytes());
    }
    bytes.truncate(length);
    Some(bytes)
}
