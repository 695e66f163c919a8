//! Tells text from other data by the start of a file.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::charset::Charset;
use crate::types::failure::{Code, Failure};

/// Only this much decides, so a stray NUL or a hole further in does not make a file unreadable.
pub const HEAD_BYTES: usize = 8192;
const NUL_FREE_BYTES: usize = 512;
const SOURCE_MIN_BYTES: usize = 32;
const STRAY_NULS: usize = 4;
const UNMARKED_UTF16_MIN_BYTES: usize = 16;

const SIGNATURES: [(&[u8], &str); 11] = [
    (b"\x89PNG\r\n", "a PNG image"),
    (b"\xFF\xD8\xFF", "a JPEG image"),
    (b"GIF87a", "a GIF image"),
    (b"GIF89a", "a GIF image"),
    (b"%PDF-", "a PDF document"),
    (b"PK\x03\x04", "a ZIP archive"),
    (b"\x1F\x8B", "gzip data"),
    (b"\xFD7zXZ", "xz data"),
    (b"\x28\xB5\x2F\xFD", "Zstandard data"),
    (b"\x7FELF", "a compiled program or library"),
    (b"SQLite format 3\0", "an SQLite database"),
];

/// Why a file cannot be shown as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryReason {
    Format(&'static str),
    Utf32,
    Nuls,
    Noise,
}

impl From<BinaryReason> for Failure {
    fn from(binary: BinaryReason) -> Self {
        let cause = match binary {
            BinaryReason::Format(format) if format.ends_with("image") => {
                let message =
                    format!("the file is binary ({format}). To look at it, `read` it with `view`: \"image\".");
                return Self::new(Code::Binary, message);
            }
            BinaryReason::Format(format) => format,
            BinaryReason::Nuls => "it has NUL bytes near its start",
            BinaryReason::Noise => "its start is full of codes that text does not use",
            BinaryReason::Utf32 => {
                let message = "the file is UTF-32, which cannot be read or edited. Ask the user to save it as UTF-8.";
                return Self::new(Code::Binary, message);
            }
        };
        Self::new(Code::Binary, format!("the file is binary ({cause}), so it has no text to show. Use another file."))
    }
}

/// The charset if the file's start settles it; `None` for text in some superset of ASCII.
pub fn classify(bytes: &[u8]) -> Result<Option<Charset>, BinaryReason> {
    let head = &bytes[..bytes.len().min(HEAD_BYTES)];
    // UTF-32's little-endian BOM starts with UTF-16's.
    if head.starts_with(b"\xFF\xFE\0\0") || head.starts_with(b"\0\0\xFE\xFF") {
        return Err(BinaryReason::Utf32);
    }
    let by_bom = Encoding::for_bom(head).map(|(encoding, _)| Charset { encoding, has_bom: true });
    if let Some(charset) = by_bom.filter(|charset| charset.is_utf16()) {
        let text = charset.decode(head);
        check_controls(text.as_bytes())?;
        // One random code unit in 32 is half a surrogate pair.
        let broken = text.matches(char::REPLACEMENT_CHARACTER).count();
        return if broken > 8 && broken * 64 > head.len() / 2 { Err(BinaryReason::Noise) } else { Ok(by_bom) };
    }
    if let Some((_, format)) = SIGNATURES.iter().find(|(signature, _)| head.starts_with(signature)) {
        // Notes on a format can start with its signature, and a PDF can be written in plain text.
        if !is_utf8(head) || count_controls(head) > 0 {
            return Err(BinaryReason::Format(format));
        }
    }
    if head.starts_with(b"RIFF") && head.get(8..15) == Some(b"WEBPVP8") {
        return Err(BinaryReason::Format("a WebP image"));
    }
    match check_controls(head) {
        Ok(()) => Ok(by_bom),
        Err(_) if is_unmarked_utf32(head) => Err(BinaryReason::Utf32),
        Err(binary) => unmarked_utf16(head).map(Some).ok_or(binary),
    }
}

fn check_controls(head: &[u8]) -> Result<(), BinaryReason> {
    let controls = count_controls(head);
    if controls == 0 || (controls == 1 && is_source_with_nul(head)) {
        return Ok(());
    }
    let mut nuls = memchr::memchr_iter(0, head);
    if nuls.next().is_some_and(|first| first < NUL_FREE_BYTES) || nuls.count() >= STRAY_NULS {
        return Err(BinaryReason::Nuls);
    }
    // Some text formats separate fields with control codes. In compressed data one byte in 12 is such a code.
    let one_in = if is_utf8(head) { 3 } else { 32 };
    if controls > 2 && controls * one_in > head.len() { Err(BinaryReason::Noise) } else { Ok(()) }
}

/// A NUL in a string literal, or among lines of text. A few letters around one are not enough to tell.
fn is_source_with_nul(head: &[u8]) -> bool {
    let Some(at) = memchr::memchr(0, head).filter(|&at| at > 0 && is_utf8(head)) else { return false };
    let is_quoted = b"\"'`".iter().any(|quote| head[..at].contains(quote) && head[at..].contains(quote));
    is_quoted || (head.len() >= SOURCE_MIN_BYTES && head.contains(&b'\n'))
}

/// Leaves out what logs and old sources hold: bell to shift-in, the DOS end mark, and escape.
#[inline]
fn is_control(byte: u8) -> bool {
    (byte < 0x20) & (byte.wrapping_sub(0x07) > 0x08) & (byte & !1 != 0x1A)
}

fn count_controls(bytes: &[u8]) -> usize {
    // Summing in bytes lets the compiler use vectors.
    let count = |chunk: &[u8]| chunk.iter().fold(0u8, |sum, &byte| sum.wrapping_add(is_control(byte).into()));
    bytes.chunks(128).map(|chunk| usize::from(count(chunk))).sum()
}

/// The head may end inside a character.
fn is_utf8(head: &[u8]) -> bool {
    std::str::from_utf8(head).err().is_none_or(|error| error.error_len().is_none())
}

fn unmarked_utf16(head: &[u8]) -> Option<Charset> {
    if head.len() < UNMARKED_UTF16_MIN_BYTES || head.starts_with(b"\0\0") {
        return None;
    }
    [UTF_16LE, UTF_16BE].map(Charset::without_bom).into_iter().find(|charset| {
        let text = charset.decode(head);
        let text = text.strip_suffix(char::REPLACEMENT_CHARACTER).unwrap_or(&text);
        let ascii = text.bytes().filter(u8::is_ascii).count();
        ascii * 4 >= head.len()
            && text.contains([' ', '\n'])
            && !text.contains(char::REPLACEMENT_CHARACTER)
            && count_controls(text.as_bytes()) == 0
    })
}

fn is_unmarked_utf32(head: &[u8]) -> bool {
    let is_text = |code: u32| char::from_u32(code).is_some_and(|c| !c.is_control() || c.is_ascii_whitespace());
    let units = head.as_chunks::<4>().0;
    [u32::from_le_bytes, u32::from_be_bytes].iter().any(|code| {
        units.iter().all(|&unit| is_text(code(unit))) && units.iter().any(|&unit| matches!(code(unit), 0x0A | 0x20))
    })
}
