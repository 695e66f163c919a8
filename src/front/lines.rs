//! Cuts input into lines of UTF-8, in bounded memory, however it was saved.

use std::collections::VecDeque;

use encoding_rs::{Decoder, UTF_16BE, UTF_16LE};

use crate::types::limits::REQUEST_BYTES;

/// Enough of an overlong line to find its id.
const KEPT_BYTES: usize = 4096;

#[derive(Debug, PartialEq)]
pub enum Line {
    Whole(Vec<u8>),
    /// Its start.
    TooLong(Vec<u8>),
}

#[derive(Default)]
enum Form {
    /// Holds the first bytes until there are enough to tell the encoding.
    Unknown(Vec<u8>),
    Utf16(Decoder),
    #[default]
    Utf8,
}

pub struct Splitter {
    pub lines: VecDeque<Line>,
    form: Form,
    partial: Vec<u8>,
    is_too_long: bool,
}

impl Splitter {
    pub fn new() -> Self {
        Self { lines: VecDeque::new(), form: Form::Unknown(Vec::new()), partial: Vec::new(), is_too_long: false }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        match &mut self.form {
            Form::Utf8 => self.split(bytes),
            Form::Utf16(decoder) => {
                let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
                let _ = decoder.decode_to_string(bytes, &mut text, false);
                self.split(text.as_bytes());
            }
            Form::Unknown(start) => {
                let start = [start, bytes].concat();
                self.form = match start[..] {
                    [0xFF, 0xFE, 1..=0x7F, 0, ..] | [b'{', 0, ..] => {
                        Form::Utf16(UTF_16LE.new_decoder_with_bom_removal())
                    }
                    [0xFE, 0xFF, 0, ..] | [0, b'{', ..] => Form::Utf16(UTF_16BE.new_decoder_with_bom_removal()),
                    _ if start.len() < 4 && !start.contains(&b'\n') => return self.form = Form::Unknown(start),
                    _ => Form::Utf8,
                };
                self.push(&start);
            }
        }
    }

    /// The input has ended; its last line needs no newline.
    pub fn finish(&mut self) {
        if let Form::Unknown(start) = std::mem::take(&mut self.form) {
            self.split(&start);
        }
        self.end_line();
    }

    fn split(&mut self, mut bytes: &[u8]) {
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            self.extend(&bytes[..end]);
            self.end_line();
            bytes = &bytes[end + 1..];
        }
        self.extend(bytes);
    }

    fn extend(&mut self, bytes: &[u8]) {
        if self.is_too_long {
            return;
        }
        self.partial.extend_from_slice(bytes);
        // The CR of a CRLF is not part of the line.
        if self.partial.len() - usize::from(self.partial.ends_with(b"\r")) > REQUEST_BYTES {
            self.partial = self.partial[..KEPT_BYTES].to_vec();
            self.is_too_long = true;
        }
    }

    fn end_line(&mut self) {
        let mut line = std::mem::take(&mut self.partial);
        // On any line, since files that were joined with `cat` each bring their own mark.
        if line.starts_with("\u{feff}".as_bytes()) {
            line.drain(..3);
        }
        if std::mem::take(&mut self.is_too_long) {
            self.lines.push_back(Line::TooLong(line));
        } else if !line.trim_ascii().is_empty() {
            // A CR alone between two objects can only be a line end.
            let mut start = 0;
            for end in memchr::memmem::find_iter(&line, b"}\r{") {
                self.lines.push_back(Line::Whole(line[start..=end].to_vec()));
                start = end + 2;
            }
            line.drain(..start);
            self.lines.push_back(Line::Whole(line));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(input: &[u8], chunk: usize) -> Vec<Line> {
        let mut splitter = Splitter::new();
        input.chunks(chunk).for_each(|bytes| splitter.push(bytes));
        splitter.finish();
        splitter.lines.into()
    }

    #[test]
    fn every_saved_form_gives_the_same_lines_however_it_arrives() {
        let text = "{\"a\":\"é𝄞\"}\n\n  \n{}";
        let marked = format!("\u{feff}{text}");
        let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
        let forms = [
            text.as_bytes().to_vec(),
            marked.as_bytes().to_vec(),
            text.replace("\n\n  \n", "\r").into_bytes(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
            utf16(text, u16::to_le_bytes),
            utf16(text, u16::to_be_bytes),
        ];
        for (form, chunk) in forms.iter().flat_map(|form| [(form, 1), (form, 3), (form, 100)]) {
            assert_eq!(split(form, chunk), [Line::Whole("{\"a\":\"é𝄞\"}".into()), Line::Whole("{}".into())]);
        }
    }

    #[test]
    fn the_limit_is_exact_and_the_next_line_is_unharmed() {
        let input = [&vec![b'a'; REQUEST_BYTES][..], b"\r\n", &vec![b'b'; REQUEST_BYTES + 1], b"\nc"].concat();
        let lines = split(&input, 1 << 16);
        assert!(
            matches!(&lines[..], [Line::Whole(_), Line::TooLong(start), Line::Whole(c)] if start[0] == b'b' && c == b"c")
        );
    }
}
