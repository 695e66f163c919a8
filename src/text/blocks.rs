//! Finds lines in a file of any size, a block at a time.

use std::io::{self, Read, Seek, SeekFrom};

use super::charset::Charset;
use super::detect::{examine, examine_stream};
use crate::types::cancel::Cancel;
use crate::types::failure::{Code, Failure, Result};

/// Even, so that blocks split no UTF-16 code unit.
const BLOCK_BYTES: u64 = 128 * 1024;

/// A file and the block last read from it. A small file is read once.
pub struct BlockReader<'a, R> {
    reader: &'a mut R,
    len: u64,
    cancel: &'a dyn Cancel,
    block: Vec<u8>,
    block_start: u64,
}

pub enum LineLookup {
    StartsAt(u64),
    PastEnd { lines: u64 },
}

impl<'a, R: Read + Seek> BlockReader<'a, R> {
    pub fn new(reader: &'a mut R, len: u64, cancel: &'a dyn Cancel) -> Self {
        Self { reader, len, cancel, block: Vec::new(), block_start: 0 }
    }

    pub fn charset(&mut self) -> Result<Charset> {
        if self.len <= BLOCK_BYTES {
            return Ok(examine(self.bytes(0, self.len)?)?);
        }
        let charset = examine_stream(self.reader, self.cancel).map_err(unreadable)?;
        self.cancel.check()?;
        Ok(charset?)
    }

    /// `count` bytes from `start`, or as many as the file has.
    pub fn bytes(&mut self, start: u64, count: u64) -> Result<&[u8]> {
        let count = count.min(self.len.saturating_sub(start)) as usize;
        if start < self.block_start || start - self.block_start + count as u64 > self.block.len() as u64 {
            self.block.resize(count, 0);
            self.block_start = start;
            self.reader.seek(SeekFrom::Start(start)).map_err(unreadable)?;
            self.reader.read_exact(&mut self.block).map_err(unreadable)?;
        }
        Ok(&self.block[(start - self.block_start) as usize..][..count])
    }

    /// Finds a line by its number, counted from 1.
    pub fn line(&mut self, charset: Charset, line: u64) -> Result<LineLookup> {
        let (len, mut start) = (self.len, charset.bom_len() as u64);
        if line <= 1 {
            return Ok(LineLookup::StartsAt(start));
        }
        let (mut ended, mut last_end) = (0, start);
        while start < len {
            self.cancel.check()?;
            let block = self.bytes(start, BLOCK_BYTES)?;
            let count = charset.count_line_ends(block);
            if ended + count >= line - 1 {
                let end = charset.line_ends(block).nth((line - 2 - ended) as usize).map(|end| start + end as u64);
                return Ok(end
                    .filter(|&end| end < len)
                    .map_or(LineLookup::PastEnd { lines: line - 1 }, LineLookup::StartsAt));
            }
            ended += count;
            last_end = charset.line_ends(block).next_back().map_or(last_end, |end| start + end as u64);
            start += BLOCK_BYTES;
        }
        Ok(LineLookup::PastEnd { lines: ended + u64::from(last_end < len) })
    }

    /// Where the last `count` lines start: at the first line, if the file has fewer.
    pub fn last_lines(&mut self, charset: Charset, mut count: u64) -> Result<u64> {
        let (len, first) = (self.len, charset.bom_len() as u64);
        for index in (0..(len - first).div_ceil(BLOCK_BYTES)).rev() {
            self.cancel.check()?;
            let start = first + index * BLOCK_BYTES;
            let ends = charset.line_ends(self.bytes(start, BLOCK_BYTES)?).rev().map(|end| start + end as u64);
            for end in ends.filter(|&end| end < len) {
                if count <= 1 {
                    return Ok(end);
                }
                count -= 1;
            }
        }
        Ok(first)
    }

    /// The number of the line that holds `offset`.
    pub fn line_number(&mut self, charset: Charset, offset: u64) -> Result<u64> {
        let mut line = 1;
        for start in (0..offset).step_by(BLOCK_BYTES as usize) {
            self.cancel.check()?;
            line += charset.count_line_ends(self.bytes(start, BLOCK_BYTES.min(offset - start))?);
        }
        Ok(line)
    }
}

fn unreadable(error: io::Error) -> Failure {
    if error.kind() == io::ErrorKind::UnexpectedEof {
        Failure::new(Code::Stale, "the file shrank while it was being read. Read it again.")
    } else {
        Failure::io("read the file", error)
    }
}
