//! An encoding, and how its bytes line up with text.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// An encoding, and whether the file has a byte-order mark.
///
/// No encoding here has shift states, so decoding may start at any character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Charset {
    pub(super) encoding: &'static Encoding,
    pub(super) has_bom: bool,
}

/// A stretch of a file, measured as stored and as decoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Span {
    pub bytes: usize,
    pub text: usize,
}

/// Every encoding that a file can be given. A cursor names one by its place here.
pub(super) static ENCODINGS: [(&Encoding, &str); 29] = [
    (UTF_8, "utf-8"),
    (UTF_16LE, "utf-16le"),
    (UTF_16BE, "utf-16be"),
    (encoding_rs::SHIFT_JIS, "shift_jis"),
    (encoding_rs::EUC_JP, "euc-jp"),
    (encoding_rs::EUC_KR, "euc-kr"),
    (encoding_rs::GBK, "gbk"),
    (encoding_rs::BIG5, "big5"),
    (encoding_rs::WINDOWS_874, "windows-874"),
    (encoding_rs::WINDOWS_1250, "windows-1250"),
    (encoding_rs::WINDOWS_1251, "windows-1251"),
    (encoding_rs::WINDOWS_1252, "windows-1252"),
    (encoding_rs::WINDOWS_1253, "windows-1253"),
    (encoding_rs::WINDOWS_1254, "windows-1254"),
    (encoding_rs::WINDOWS_1255, "windows-1255"),
    (encoding_rs::WINDOWS_1256, "windows-1256"),
    (encoding_rs::WINDOWS_1257, "windows-1257"),
    (encoding_rs::WINDOWS_1258, "windows-1258"),
    (encoding_rs::ISO_8859_2, "iso-8859-2"),
    (encoding_rs::ISO_8859_4, "iso-8859-4"),
    (encoding_rs::ISO_8859_5, "iso-8859-5"),
    (encoding_rs::ISO_8859_6, "iso-8859-6"),
    (encoding_rs::ISO_8859_7, "iso-8859-7"),
    (encoding_rs::ISO_8859_8, "iso-8859-8"),
    (encoding_rs::ISO_8859_13, "iso-8859-13"),
    (encoding_rs::KOI8_U, "koi8-u"),
    (encoding_rs::IBM866, "ibm866"),
    (encoding_rs::ISO_8859_15, "iso-8859-15"),
    (encoding_rs::KOI8_R, "koi8-r"),
];

/// The byte-order mark, as a character.
pub const BOM: char = '\u{FEFF}';

const SPAN_BLOCK: usize = 512;

impl Charset {
    pub(super) fn without_bom(encoding: &'static Encoding) -> Self {
        Self { encoding, has_bom: false }
    }

    pub fn name(self) -> &'static str {
        ENCODINGS[self.index()].1
    }

    pub fn is_utf8(self) -> bool {
        self.encoding == UTF_8
    }

    pub fn bom_len(self) -> usize {
        match (self.has_bom, self.is_utf8()) {
            (false, _) => 0,
            (true, true) => 3,
            (true, false) => 2,
        }
    }

    /// The text of a whole file, without its BOM.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        self.decode_part(bytes.get(self.bom_len()..).unwrap_or_default()).0
    }

    pub(super) fn index(self) -> usize {
        ENCODINGS.iter().position(|(encoding, _)| *encoding == self.encoding).unwrap_or_default()
    }

    pub(super) fn is_utf16(self) -> bool {
        self.encoding == UTF_16LE || self.encoding == UTF_16BE
    }

    /// True for the East Asian encodings, where a character can have several codes, or one that is never written.
    pub(super) fn is_legacy_multibyte(self) -> bool {
        !self.is_utf8() && !self.is_utf16() && !self.encoding.is_single_byte()
    }

    pub(super) fn guess_note(self) -> Option<String> {
        (!self.is_utf8() && !self.has_bom)
            .then(|| format!("The file is not UTF-8; its encoding was declared or guessed to be {}.", self.name()))
    }

    /// The text of bytes that start at a character, and whether any did not decode.
    pub(super) fn decode_part(self, bytes: &[u8]) -> (Cow<'_, str>, bool) {
        self.encoding.decode_without_bom_handling(bytes)
    }

    /// `None` unless the bytes would decode to `text` again: Shift JIS, for one, writes `¥` as a backslash.
    pub(super) fn encode(self, text: &str) -> Option<Cow<'_, [u8]>> {
        if self.is_utf16() {
            let bytes_of = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Some(text.encode_utf16().flat_map(bytes_of).collect());
        }
        let (bytes, _, unmappable) = self.encoding.encode(text);
        (!unmappable && self.decode_part(&bytes).0 == text).then_some(bytes)
    }

    /// The offset after each line feed in bytes that start at a code unit.
    pub(super) fn line_ends(self, bytes: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
        let wide = self.is_utf16();
        let feed: &[u8] = if self.encoding == UTF_16LE { b"\n\0" } else { b"\0\n" };
        memchr::memchr_iter(b'\n', bytes).filter_map(move |at| {
            if !wide {
                return Some(at + 1);
            }
            let unit = at & !1;
            bytes[unit..].starts_with(feed).then_some(unit + 2)
        })
    }

    pub(super) fn count_line_ends(self, bytes: &[u8]) -> u64 {
        // Unfiltered, memchr counts a vector at a time.
        let count =
            if self.is_utf16() { self.line_ends(bytes).count() } else { memchr::memchr_iter(b'\n', bytes).count() };
        count as u64
    }

    /// The most whole characters at the start of `bytes` that decode to at most `text_len` bytes.
    pub(super) fn span(self, bytes: &[u8], text_len: usize) -> Span {
        let mut span = Span::default();
        let mut step_until = 0;
        while span.text < text_len && span.bytes < bytes.len() {
            let (rest, room) = (&bytes[span.bytes..], text_len - span.text);
            let mut step = None;
            if span.bytes >= step_until {
                // No byte decodes to more than three, so this block is sure to fit.
                step = self.whole_block(&rest[..rest.len().min(room / 3).min(SPAN_BLOCK)]);
                if step.is_none() {
                    step_until = span.bytes + SPAN_BLOCK;
                }
            }
            let step = step.unwrap_or_else(|| self.first_character(rest));
            if step.text > room {
                break;
            }
            span = Span { bytes: span.bytes + step.bytes, text: span.text + step.text };
        }
        span
    }

    /// Measures `bytes` up to the last place where a character ends whatever follows.
    fn whole_block(self, bytes: &[u8]) -> Option<Span> {
        let end = if self.is_utf16() {
            let high = usize::from(self.encoding == UTF_16LE);
            2 * (bytes.chunks_exact(2).rposition(|unit| unit[high] & 0xFC != 0xD8)? + 1)
        } else {
            // The later bytes of a legacy character can be ASCII letters or digits, but nothing lower.
            bytes.iter().rposition(|&byte| byte < b'0' || self.encoding.is_single_byte())? + 1
        };
        Some(Span { bytes: end, text: self.decode_part(&bytes[..end]).0.len() })
    }

    /// The first character of `bytes`, or the bytes that one U+FFFD stands for.
    pub(super) fn first_character(self, bytes: &[u8]) -> Span {
        if bytes.first().is_some_and(u8::is_ascii) && !self.is_utf16() {
            return Span { bytes: 1, text: 1 };
        }
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        for end in 1..=bytes.len() {
            match decoder.decode_to_utf8_without_replacement(&bytes[end - 1..end], &mut [0; 16], end == bytes.len()) {
                (DecoderResult::Malformed(bad, _), ..) => {
                    return Span { bytes: bad.into(), text: char::REPLACEMENT_CHARACTER.len_utf8() };
                }
                (_, _, 0) => {}
                (_, _, text) => return Span { bytes: end, text },
            }
        }
        Span { bytes: bytes.len(), text: 0 }
    }
}
