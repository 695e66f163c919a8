//! A command's log on disk, which never grows past its cap and keeps both ends.

use std::io;

use cap_std::fs::{File, FileExt};

const COPY_BYTES: u64 = 256 * 1024;
/// How far a cut moves to fall between lines.
const LINE_REACH: u64 = 4096;

/// The first half of the cap holds the start. Whenever the rest fills, its older half is dropped.
pub struct CappedLog {
    file: File,
    cap: u64,
    length: u64,
    /// Where the line that marks the gap begins, once there is one.
    gap: Option<u64>,
    left_out: u64,
    error: Option<io::Error>,
}

impl CappedLog {
    pub fn new(file: File, cap: u64) -> Self {
        Self { file, cap, length: 0, gap: None, left_out: 0, error: None }
    }

    /// After an error the log stays as it is, and the command goes on.
    pub fn push(&mut self, text: &str) {
        if self.error.is_none() {
            let mut pieces = text.as_bytes().chunks((self.cap / 8) as usize);
            self.error = pieces.try_for_each(|piece| self.append(piece)).err();
        }
    }

    /// How many bytes were left out of the middle.
    pub fn finish(self) -> io::Result<u64> {
        self.error.map_or(Ok(self.left_out), Err)
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.length + bytes.len() as u64 > self.cap {
            self.make_room()?;
        }
        self.file.write_all_at(bytes, self.length)?;
        self.length += bytes.len() as u64;
        Ok(())
    }

    fn make_room(&mut self) -> io::Result<()> {
        let marker_bytes = marker(0).len() as u64;
        let (gap, dropped_from) = match self.gap {
            Some(gap) => (gap, gap + marker_bytes),
            None => self.cut_after(self.cap / 2).map(|gap| (gap, gap))?,
        };
        let (mut from, mut to) = (self.cut_after(self.length - self.cap / 4)?, gap + marker_bytes);
        self.gap = Some(gap);
        self.left_out += from - dropped_from;
        self.file.write_all_at(marker(self.left_out).as_bytes(), gap)?;
        while from < self.length {
            let piece = self.read(from, COPY_BYTES)?;
            self.file.write_all_at(&piece, to)?;
            (from, to) = (from + piece.len() as u64, to + piece.len() as u64);
        }
        self.length = to;
        self.file.set_len(to)
    }

    /// The start of the next line, or failing that of the next character.
    fn cut_after(&self, offset: u64) -> io::Result<u64> {
        let ahead = self.read(offset, LINE_REACH.min(self.cap / 32))?;
        let next_character = || ahead.iter().position(|byte| byte & 0xC0 != 0x80);
        let next_line = memchr::memchr(b'\n', &ahead).map(|end| end + 1);
        Ok(offset + next_line.or_else(next_character).unwrap_or(0) as u64)
    }

    fn read(&self, from: u64, most: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; most.min(self.length - from) as usize];
        self.file.read_exact_at(&mut bytes, from)?;
        Ok(bytes)
    }
}

/// Always the same length, so that it can be rewritten in place.
fn marker(left_out: u64) -> String {
    format!("\n{:.^48}\n", format!(" {left_out} bytes left out "))
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    const CAP: u64 = 4096;

    fn logged(text: &str, piece: usize) -> (String, u64) {
        let mut file = tempfile::tempfile().unwrap();
        let mut log = CappedLog::new(File::from_std(file.try_clone().unwrap()), CAP);
        for characters in text.chars().collect::<Vec<_>>().chunks(piece) {
            log.push(&String::from_iter(characters));
            assert!(file.metadata().unwrap().len() <= CAP);
        }
        let mut kept = String::new();
        file.read_to_string(&mut kept).unwrap();
        (kept, log.finish().unwrap())
    }

    #[test]
    fn a_log_within_the_cap_is_whole() {
        let text = "x".repeat(CAP as usize);
        assert_eq!(logged(&text, 100), (text, 0));
    }

    #[test]
    fn a_longer_one_keeps_both_ends_and_counts_the_rest() {
        let lines: String = (0..3000).map(|number| format!("línea {number}\n")).collect();
        for (text, piece) in [(&lines, 1), (&lines, 700), (&lines, 100_000), (&"日本語".repeat(5000), 333)] {
            let (kept, left_out) = logged(text, piece);
            let (start, end) = kept.split_once(&marker(left_out)).unwrap();
            assert!(text.starts_with(start) && text.ends_with(end));
            assert_eq!(start.len() + left_out as usize + end.len(), text.len());
            assert!(start.len() >= 2048 && end.len() > 900);
            assert_eq!(end.starts_with("línea"), text == &lines);
        }
    }
}
