//! From what a program wrote for a terminal to plain text.

use std::mem;

/// A longer line is no progress bar: it is passed on as it comes, and nothing can redraw it.
const REDRAWN_BYTES: usize = 16 * 1024;
/// An escape that runs on for longer was never closed, and what follows is text again.
const ESCAPE_BYTES: usize = 4096;
const PIECE_BYTES: usize = 64 * 1024;

/// Gives the same text however its input is cut into chunks.
#[derive(Default)]
pub struct Cleaner {
    /// The start of a character whose end has not come.
    undecoded: Vec<u8>,
    decoded: String,
    /// The unfinished line, held back in case it is redrawn.
    line: String,
    /// The line's start has been passed on.
    partly_written: bool,
    /// The cursor is back at the line's start, so more text replaces the line.
    at_line_start: bool,
    escape: Option<Escape>,
    escape_bytes: usize,
}

#[derive(Clone, Copy)]
enum Escape {
    Begun,
    /// As in `ESC ( B`.
    Intermediate,
    /// Colours and cursor moves: `ESC [`.
    Control,
    /// Titles, links and pictures, which run to a terminator.
    Payload,
}

impl Cleaner {
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends to `out` the text that later bytes can no longer redraw.
    pub fn push(&mut self, bytes: &[u8], out: &mut String) {
        let mut decoded = mem::take(&mut self.decoded);
        for piece in bytes.chunks(PIECE_BYTES) {
            self.undecoded.extend_from_slice(piece);
            decoded.clear();
            let used = decode(&self.undecoded, &mut decoded);
            self.undecoded.drain(..used);
            self.interpret(&decoded, out);
        }
        self.decoded = decoded;
    }

    pub fn finish(mut self, out: &mut String) {
        if !self.undecoded.is_empty() {
            self.interpret("\u{fffd}", out);
        }
        out.push_str(&self.line);
    }

    fn interpret(&mut self, mut text: &str, out: &mut String) {
        while let Some(next) = text.chars().next() {
            let taken = if self.escape.is_some() {
                if self.escaped(next) { next.len_utf8() } else { 0 }
            } else if let plain @ 1.. = plain_bytes(text.as_bytes()) {
                self.write(&text[..plain], out);
                plain
            } else {
                match next {
                    '\r' => self.at_line_start = true,
                    '\x1b' => (self.escape, self.escape_bytes) = (Some(Escape::Begun), 0),
                    '\x08' if !self.partly_written => drop(self.line.pop()),
                    _ if next.is_control() => {}
                    _ => self.write(&text[..next.len_utf8()], out),
                }
                next.len_utf8()
            };
            text = &text[taken..];
        }
    }

    /// False if the escape broke off and `next` is no part of it.
    fn escaped(&mut self, next: char) -> bool {
        use Escape::*;
        self.escape_bytes += next.len_utf8();
        let Some(escape) = self.escape.take().filter(|_| self.escape_bytes <= ESCAPE_BYTES) else { return false };
        self.escape = match (escape, next) {
            (_, '\n' | '\x1b') => return false,
            (Begun, '[') | (Control, ' '..='?') => Some(Control),
            (Begun, ']' | 'P' | 'X' | '^' | '_') => Some(Payload),
            (Begun | Intermediate, ' '..='/') => Some(Intermediate),
            (Control, 'G') => {
                self.at_line_start = true;
                None
            }
            (Payload, '\x07' | '\u{9c}') | (Begun | Intermediate | Control, '0'..='~') => None,
            (Payload, _) => Some(Payload),
            _ => return false,
        };
        true
    }

    fn write(&mut self, mut text: &str, out: &mut String) {
        if mem::take(&mut self.at_line_start) && !text.starts_with('\n') {
            self.line.clear();
            if mem::take(&mut self.partly_written) {
                out.push('\n');
            }
        }
        if let Some(end) = memchr::memrchr(b'\n', text.as_bytes()) {
            out.push_str(&self.line);
            out.push_str(&text[..=end]);
            self.line.clear();
            self.partly_written = false;
            text = &text[end + 1..];
        }
        if self.partly_written || self.line.len() + text.len() > REDRAWN_BYTES {
            out.push_str(&self.line);
            out.push_str(text);
            self.line.clear();
            self.partly_written = true;
        } else {
            self.line.push_str(text);
        }
    }
}

/// Gives the number of bytes used: all but an unfinished last character. encoding_rs is several times slower on
/// output that is dense with invalid bytes.
fn decode(bytes: &[u8], out: &mut String) -> usize {
    if let Ok(text) = str::from_utf8(bytes) {
        out.push_str(text);
        return bytes.len();
    }
    let mut used = 0;
    for chunk in bytes.utf8_chunks() {
        let invalid = chunk.invalid();
        out.push_str(chunk.valid());
        used += chunk.valid().len();
        if used + invalid.len() == bytes.len()
            && !str::from_utf8(invalid).is_err_and(|error| error.error_len().is_some())
        {
            break;
        }
        out.push(char::REPLACEMENT_CHARACTER);
        used += invalid.len();
    }
    used
}

/// How many bytes precede the first that may begin a control character.
fn plain_bytes(bytes: &[u8]) -> usize {
    let suspect = |byte: u8| ((byte < 0x20) & (byte != b'\n') & (byte != b'\t')) | (byte == 0x7f) | (byte == 0xc2);
    // With no branch inside a block, the compiler tests all of its bytes at once.
    let clear = |block: &&[u8; 32]| !block.iter().fold(false, |found, &byte| found | suspect(byte));
    let skipped = bytes.as_chunks::<32>().0.iter().take_while(clear).count() * 32;
    skipped + bytes[skipped..].iter().take_while(|&&byte| !suspect(byte)).count()
}

/// Cleans text that is already whole.
pub fn cleaned(text: &str) -> String {
    let (mut cleaner, mut out) = (Cleaner::new(), String::new());
    cleaner.push(text.as_bytes(), &mut out);
    cleaner.finish(&mut out);
    out
}
