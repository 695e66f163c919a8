//! A file of any size and encoding, as chunks of UTF-8 in bounded memory.

use std::borrow::Cow;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;

use cap_std::fs::{File, FileExt};
use memchr::{memchr, memrchr};

use super::buffer::ReadBuffer;
use super::passage::PassageSpan;
use crate::jail::Glance;
use crate::text::{self, Charset};
use crate::types::limits::MIB;

/// Small enough to stay in the processor's cache between the read and the search.
pub const CHUNK_BYTES: usize = 256 * 1024;
/// A longer line comes in parts, which overlap.
const LINE_BYTES: usize = 4 * MIB;
const OVERLAP_BYTES: usize = 64 * 1024 + 16;

/// Its bytes are UTF-8, except where the file itself is invalid.
#[derive(Clone, Copy)]
pub enum Chunk<'a> {
    /// Whole lines. Only at the end of a file can the last lack its line end.
    Lines { bytes: &'a [u8], ends_file: bool },
    /// A part of one giant line, which is a line longer than `LINE_BYTES`.
    Part { bytes: &'a [u8], starts_line: bool, ends_line: bool },
}

pub trait ChunkSink {
    /// True if these raw lines prove that they have nothing of use, which saves detecting their file's encoding.
    fn rules_out(&mut self, _raw: &[u8]) -> bool {
        false
    }

    fn take(&mut self, chunk: Chunk) -> ControlFlow<()>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BinaryFiles {
    Skip,
    TakeAsUtf8,
}

/// What a file turned out to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileContent {
    Binary,
    /// The chunks were the file's own bytes.
    Plain,
    /// The chunks were decoded, or a sink had no need of them.
    Other,
}

/// Holds the buffer that one thread uses for file after file.
#[derive(Default)]
pub struct ChunkReader(ReadBuffer);

impl FileContent {
    fn of(charset: Option<Charset>) -> Self {
        if needing_decoding(charset).is_some() { Self::Other } else { Self::Plain }
    }
}

impl ChunkReader {
    /// Feeds `sink` the text of `file`, which had `size` when it was opened.
    pub fn read(
        &mut self,
        mut file: File,
        size: u64,
        binary: BinaryFiles,
        sink: &mut impl ChunkSink,
    ) -> io::Result<FileContent> {
        self.reset();
        if let Some(raw) = self.whole(&mut file, size)? {
            if sink.rules_out(raw) {
                return Ok(FileContent::Other);
            }
            let charset = text::detect(raw);
            let text = match charset {
                Some(charset) if charset.is_utf8() => Cow::Borrowed(&raw[charset.bom_len()..]),
                Some(charset) => Cow::Owned(charset.decode(raw).into_owned().into_bytes()),
                None if binary == BinaryFiles::Skip => return Ok(FileContent::Binary),
                None => Cow::Borrowed(raw),
            };
            let _ = sink.take(Chunk::Lines { bytes: &text, ends_file: true });
            return Ok(FileContent::of(charset));
        }
        let (head, _) = fill(&mut file, &mut self.0, 0, |_| false)?;
        if self.0[..head].is_ascii() && text::detect(&self.0[..head]).is_some_and(Charset::is_utf8) {
            let mut text = LazyDecoder::NotYet(file);
            self.stream(&mut text, head, sink)?;
            return Ok(if let LazyDecoder::Begun(_, content) = text { content } else { FileContent::Plain });
        }
        match text::detect_stream(&mut file)? {
            None if binary == BinaryFiles::Skip => Ok(FileContent::Binary),
            charset => self.stream(decoded(file, charset), 0, sink).map(|()| FileContent::of(charset)),
        }
    }

    /// The bytes of a passage of a file of `size`. `None` unless they are still whole lines, and fit in the buffer.
    pub fn read_passage(&mut self, file: &File, size: u64, passage: PassageSpan) -> Option<&[u8]> {
        self.reset();
        let before = passage.offset.min(1);
        let bytes = self.0.get_mut(..(before + passage.bytes) as usize)?;
        file.read_exact_at(bytes, (passage.offset - before).into()).ok()?;
        let ends_line = bytes.ends_with(b"\n") || u64::from(passage.offset + passage.bytes) == size;
        bytes.strip_prefix(&b"\n"[..before as usize]).filter(|_| ends_line)
    }

    /// The file's size, if `sink` rules out all of its raw lines.
    pub fn rule_out(
        &mut self,
        file: &Glance,
        sink: &mut impl ChunkSink,
        should_stop: &dyn Fn() -> bool,
    ) -> Option<u64> {
        self.reset();
        let mut offset = 0;
        loop {
            let (count, ends_file) = file.read_at(&mut self.0, offset).ok()?;
            let lines = if ends_file { count } else { memrchr(b'\n', &self.0[..count])? + 1 };
            if !sink.rules_out(&self.0[..lines]) {
                return None;
            } else if ends_file {
                return Some(offset + lines as u64);
            } else if should_stop() || (offset == 0 && !file.is_regular()) {
                return None;
            }
            offset += lines as u64;
        }
    }

    /// A giant line makes the buffer grow.
    fn reset(&mut self) {
        if self.0.len() != CHUNK_BYTES {
            self.0 = ReadBuffer::zeroed(CHUNK_BYTES);
        }
    }

    /// The whole file if it fits in the buffer; otherwise `file` is left at its start.
    fn whole(&mut self, file: &mut File, size: u64) -> io::Result<Option<&[u8]>> {
        if size >= CHUNK_BYTES as u64 {
            return Ok(None);
        }
        // A short read that ends at the known size saves asking again.
        let (filled, _) = fill(file, &mut self.0, 0, |filled| filled as u64 == size)?;
        if filled == CHUNK_BYTES {
            file.rewind()?;
            return Ok(None);
        }
        Ok(Some(&self.0[..filled]))
    }

    /// The buffer already holds the first `kept` bytes.
    fn stream(&mut self, mut text: impl Read, mut kept: usize, sink: &mut impl ChunkSink) -> io::Result<()> {
        let buffer = &mut self.0;
        let mut in_giant = false;
        loop {
            let (filled, ends_file) = fill(&mut text, buffer, kept, |_| false)?;
            let held = &buffer[..filled];
            let newline = if in_giant { memchr(b'\n', held) } else { memrchr(b'\n', held) };
            let whole_lines = match newline {
                Some(place) if in_giant || !ends_file => Some(place + 1),
                _ => ends_file.then_some(filled),
            };
            let (chunk, used) = match whole_lines {
                Some(end) if in_giant => {
                    (Chunk::Part { bytes: &held[..end], starts_line: false, ends_line: true }, end)
                }
                Some(end) => (Chunk::Lines { bytes: &held[..end], ends_file }, end),
                None if filled < LINE_BYTES => {
                    buffer.grow_to(LINE_BYTES.min(filled * 4));
                    kept = filled;
                    continue;
                }
                None => (Chunk::Part { bytes: held, starts_line: !in_giant, ends_line: false }, filled - OVERLAP_BYTES),
            };
            if sink.take(chunk).is_break() || ends_file && used == filled {
                return Ok(());
            }
            in_giant = whole_lines.is_none();
            buffer.copy_within(used..filled, 0);
            kept = filled - used;
        }
    }
}

/// Puts off detecting the encoding, which reads the whole file, until the first byte that is not ASCII.
enum LazyDecoder {
    NotYet(File),
    Begun(Box<dyn Read>, FileContent),
}

impl Read for LazyDecoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let file = match self {
            Self::NotYet(file) => file,
            Self::Begun(text, _) => return text.read(buffer),
        };
        let count = file.read(buffer)?;
        if buffer[..count].is_ascii() {
            return Ok(count);
        }
        let start = file.stream_position()? - count as u64;
        let charset = text::detect_stream(file)?;
        file.seek(SeekFrom::Start(start))?;
        *self = Self::Begun(decoded(file.try_clone()?, charset), FileContent::of(charset));
        self.read(buffer)
    }
}

fn decoded(file: File, charset: Option<Charset>) -> Box<dyn Read> {
    match needing_decoding(charset) {
        Some(charset) => Box::new(charset.reader(file)),
        None => Box::new(file),
    }
}

fn needing_decoding(charset: Option<Charset>) -> Option<Charset> {
    charset.filter(|charset| !charset.is_utf8() || charset.bom_len() > 0)
}

/// Reads on from `filled` until `buffer` is full or holds enough. Says how much it holds, and if the input ended.
fn fill(
    input: &mut impl Read,
    buffer: &mut [u8],
    mut filled: usize,
    is_enough: impl Fn(usize) -> bool,
) -> io::Result<(usize, bool)> {
    while filled < buffer.len() {
        match input.read(&mut buffer[filled..]) {
            Ok(0) => return Ok((filled, true)),
            Ok(count) if is_enough(filled + count) => return Ok((filled + count, true)),
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok((filled, false))
}

pub fn is_utf8(bytes: &[u8]) -> bool {
    bytes.is_ascii() || encoding_rs::Encoding::utf8_valid_up_to(bytes) == bytes.len()
}

/// `bytes` as `read` shows them, with U+FFFD for what is not UTF-8.
pub fn lossy_utf8(bytes: &[u8]) -> Cow<'_, [u8]> {
    if is_utf8(bytes) { Cow::Borrowed(bytes) } else { Cow::Owned(String::from_utf8_lossy(bytes).into_owned().into()) }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_passage_is_read_only_if_it_is_whole_lines() {
        let mut file = File::from_std(tempfile::tempfile().unwrap());
        file.write_all(b"one\ntwo\nend").unwrap();
        let read = |(offset, bytes)| {
            let passage = PassageSpan { offset, bytes, first_line: 1 };
            ChunkReader::default().read_passage(&file, 11, passage).map(<[u8]>::to_vec)
        };
        assert_eq!([(0, 4), (4, 7)].map(read), [Some(b"one\n".to_vec()), Some(b"two\nend".to_vec())]);
        assert_eq!([(1, 3), (4, 3), (8, 9)].map(read), [None, None, None]);
    }
}
