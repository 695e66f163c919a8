//! Decodes a stream.
//!
//! `encoding_rs_io` does this too, but can drop a stream's last character when the caller's buffer is small.

use std::io::{self, Read};

use encoding_rs::{CoderResult, Decoder};

use super::charset::Charset;

const BLOCK_BYTES: usize = 16 * 1024;

impl Charset {
    /// Turns a whole file into UTF-8 without a BOM.
    pub fn reader(self, from: impl Read) -> impl Read {
        let decoder = Some(self.encoding.new_decoder_with_bom_removal());
        DecodingReader { from, decoder, block: vec![0; BLOCK_BYTES], text: String::new(), given: 0 }
    }
}

struct DecodingReader<R> {
    from: R,
    /// `None` once the input has ended.
    decoder: Option<Decoder>,
    block: Vec<u8>,
    text: String,
    given: usize,
}

impl<R: Read> Read for DecodingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.given == self.text.len() {
            let Some(decoder) = &mut self.decoder else { return Ok(0) };
            let read = self.from.read(&mut self.block)?;
            self.text.clear();
            self.text.reserve(decoder.max_utf8_buffer_length(read).unwrap_or_default());
            self.given = 0;
            let (result, ..) = decoder.decode_to_string(&self.block[..read], &mut self.text, read == 0);
            debug_assert_eq!(result, CoderResult::InputEmpty);
            if read == 0 {
                self.decoder = None;
            }
        }
        let count = (&self.text.as_bytes()[self.given..]).read(buffer)?;
        self.given += count;
        Ok(count)
    }
}
