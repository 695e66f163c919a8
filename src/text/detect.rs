//! Finds a file's encoding, with the same answer from memory as from a stream.

use std::io::{self, Read, Seek};

use encoding_rs::{Encoding, UTF_8};

use super::binary::{self, BinaryReason};
use super::charset::Charset;
use super::declared::Declared;
use super::legacy;
use crate::types::cancel::{Cancel, Never};
use crate::types::limits::EDIT_FILE_BYTES;

/// Covers every file that can be edited.
const SCAN_BYTES: usize = EDIT_FILE_BYTES as usize;
const BLOCK_BYTES: usize = 64 * 1024;
const SAMPLE_BYTES: usize = 32 * 1024;
/// ASCII kept on each side of other bytes: it holds trail bytes, and the rest of a word.
const CONTEXT_BYTES: usize = 8;

/// The charset of a whole file, or `None` if it is binary.
pub fn detect(bytes: &[u8]) -> Option<Charset> {
    examine(bytes).ok()
}

/// As `detect`, in little memory. Leaves the reader at its start.
pub fn detect_stream(reader: &mut (impl Read + Seek)) -> io::Result<Option<Charset>> {
    let charset = examine_stream(reader, &Never)?;
    reader.rewind()?;
    Ok(charset.ok())
}

/// The text of a file before and after a change. A change can sway a guess, so the first guess holds for both.
pub fn decode_versions(old: &[u8], new: &[u8]) -> Option<(String, String)> {
    let (before, after) = (detect(old)?, detect(new)?);
    let is_guess = |charset: Charset, bytes| !charset.has_bom && !charset.is_utf16() && str::from_utf8(bytes).is_err();
    let is_shared = is_guess(before, old) && is_guess(after, new) && Declared::find(new).is_none();
    Some((before.decode(old).into_owned(), if is_shared { before } else { after }.decode(new).into_owned()))
}

pub(super) fn examine(bytes: &[u8]) -> Result<Charset, BinaryReason> {
    if let Some(charset) = binary::classify(bytes)? {
        return Ok(charset);
    }
    let bytes = &bytes[..bytes.len().min(SCAN_BYTES)];
    if Encoding::utf8_valid_up_to(bytes) == bytes.len() {
        return Ok(Charset::without_bom(UTF_8));
    }
    let mut sample = EncodingSample::default();
    sample.feed(bytes);
    Ok(sample.charset(bytes))
}

/// A cancel ends the scan early, so the caller must check for one before it trusts the answer.
pub(super) fn examine_stream(
    reader: &mut (impl Read + Seek),
    cancel: &dyn Cancel,
) -> io::Result<Result<Charset, BinaryReason>> {
    reader.rewind()?;
    let mut block = Vec::with_capacity(binary::HEAD_BYTES);
    reader.by_ref().take(binary::HEAD_BYTES as u64).read_to_end(&mut block)?;
    if let Some(settled) = binary::classify(&block).transpose() {
        return Ok(settled);
    }
    let mut sample = EncodingSample::default();
    sample.feed(&block);
    let head = block.clone();
    if block.len() == binary::HEAD_BYTES {
        let mut rest = reader.take((SCAN_BYTES - block.len()) as u64);
        block.resize(BLOCK_BYTES, 0);
        while !sample.is_full() && !cancel.requested() {
            match rest.read(&mut block) {
                Ok(0) => break,
                Ok(read) => sample.feed(&block[..read]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }
    Ok(Ok(sample.charset(&head)))
}

/// A file with the middle of each long run of ASCII left out. How the input is split makes no difference.
#[derive(Default)]
struct EncodingSample {
    bytes: Vec<u8>,
    /// Where the closing run of ASCII starts.
    run: usize,
}

impl EncodingSample {
    fn is_full(&self) -> bool {
        self.run >= SAMPLE_BYTES
    }

    fn feed(&mut self, mut input: &[u8]) {
        while !input.is_empty() && !self.is_full() {
            let (ascii, rest) = input.split_at(Encoding::ascii_valid_up_to(input));
            let (start, later) = ascii.split_at(ascii.len().min(CONTEXT_BYTES));
            self.bytes.extend_from_slice(start);
            self.bytes.extend_from_slice(&later[later.len().saturating_sub(CONTEXT_BYTES)..]);
            if self.bytes.len() - self.run > 2 * CONTEXT_BYTES {
                self.bytes.drain(self.run + CONTEXT_BYTES..self.bytes.len() - CONTEXT_BYTES);
            }
            let Some((&byte, rest)) = rest.split_first() else { return };
            self.bytes.push(byte);
            self.run = self.bytes.len();
            input = rest;
        }
    }

    fn charset(&self, head: &[u8]) -> Charset {
        let is_whole = !self.is_full();
        if str::from_utf8(&self.bytes).is_err_and(|error| is_whole || error.error_len().is_some())
            && let Some(declared) = Declared::find(head).filter(|declared| declared.decodes(&self.bytes, is_whole))
        {
            return Charset::without_bom(declared.encoding);
        }
        Charset::without_bom(if is_mostly_utf8(&self.bytes) { UTF_8 } else { legacy::guess(&self.bytes) })
    }
}

/// Text in a legacy encoding forms valid UTF-8 sequences only by chance, and far less often than invalid ones.
fn is_mostly_utf8(sample: &[u8]) -> bool {
    let (mut valid, mut broken, mut last) = (0, 0, &[][..]);
    for chunk in sample.utf8_chunks() {
        // Two bytes next to broken ones are likely such a chance, unless they spell a Western letter or sign.
        let by_chance = |character: char| ('\u{100}'..'\u{800}').contains(&character);
        let mut text = chunk.valid();
        if !last.is_empty() {
            text = text.strip_prefix(by_chance).unwrap_or(text);
        }
        if !chunk.invalid().is_empty() {
            text = text.strip_suffix(by_chance).unwrap_or(text);
        }
        valid += text.bytes().filter(|&byte| byte >= 0xC0).count();
        last = chunk.invalid();
        broken += usize::from(!last.is_empty());
    }
    // The end may be a cut character. A single byte there is more often a Latin-1 letter, unless it is a common lead.
    let cut = matches!(last, [0xC2 | 0xC3 | 0xE2 | 0xF0] | [_, _, ..]);
    valid >= broken - usize::from(cut)
}
