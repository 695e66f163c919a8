//! Cuts a log into lines and shows each to every runner's parser.

use std::mem;

use super::excerpt::shortened;
use super::findings::Findings;
use super::stream::LineStream;
use super::wrapped::WrappedStreams;
use crate::types::reply::{prefix, suffix};

/// A longer line loses its middle.
const LINE_BYTES: usize = 16 * 1024;
/// No runner means anything by more blank lines in a row, so the rest are only counted.
const BLANK_LINES: usize = 8;

pub struct Parser {
    partial: String,
    /// How many of the last lines were blank.
    blank_lines: usize,
    stream: LineStream,
    wrapped: WrappedStreams,
    findings: Findings,
}

impl Parser {
    /// `folder` is where the command runs, as an absolute path. Paths under it are reported as relative.
    pub fn new(folder: &str) -> Self {
        Self {
            partial: String::new(),
            blank_lines: 0,
            stream: LineStream::new(folder),
            wrapped: WrappedStreams::new(folder),
            findings: Findings::default(),
        }
    }

    /// Takes a [`Cleaner`](super::Cleaner)'s text, cut anywhere.
    pub fn push(&mut self, clean_text: &str) {
        let mut rest = clean_text;
        while let Some(end) = memchr::memchr(b'\n', rest.as_bytes()) {
            if end == 0 && self.blank_lines >= BLANK_LINES && self.partial.is_empty() {
                let lines = leading_newlines(rest.as_bytes());
                self.findings.log.push_blank(lines);
                self.stream.pass_over(lines);
                rest = &rest[lines..];
                continue;
            }
            if self.partial.is_empty() {
                self.read(&rest[..end]);
            } else {
                self.buffer(&rest[..end]);
                let line = mem::take(&mut self.partial);
                self.read(&line);
            }
            rest = &rest[end + 1..];
        }
        self.buffer(rest);
    }

    pub fn finish(mut self) -> Findings {
        if !self.partial.is_empty() {
            self.push("\n");
        }
        let (own, runs) = self.stream.finish();
        self.findings.add(own);
        for (first_line, package) in self.wrapped.finish() {
            // A wrapper's output inside a run was printed by one of its tests.
            if !runs.iter().any(|run| run.contains(&first_line)) {
                self.findings.add(package);
            }
        }
        self.findings
    }

    fn buffer(&mut self, text: &str) {
        self.partial.push_str(text);
        if self.partial.len() > 4 * LINE_BYTES {
            let start = prefix(&self.partial, LINE_BYTES).len();
            let end = self.partial.len() - suffix(&self.partial, LINE_BYTES).len();
            self.partial.drain(start..end);
        }
    }

    fn read(&mut self, line: &str) {
        if line.len() > LINE_BYTES {
            return self.read(&shortened(line, LINE_BYTES));
        }
        self.findings.log.push(line);
        let line = line.trim_end();
        self.blank_lines = if line.is_empty() { self.blank_lines + 1 } else { 0 };
        if self.blank_lines > BLANK_LINES {
            return self.stream.pass_over(1);
        }
        let in_package = self.wrapped.read(line, self.stream.line() + 1).inspect(|_| self.stream.pass_over(1));
        if !in_package.unwrap_or_else(|| self.stream.read(line)) && !line.is_empty() {
            self.findings.printed.push(line);
        }
    }
}

fn leading_newlines(bytes: &[u8]) -> usize {
    const BLOCK: usize = 256;
    let whole = bytes.as_chunks::<BLOCK>().0.iter().take_while(|block| **block == [b'\n'; BLOCK]).count() * BLOCK;
    whole + bytes[whole..].iter().take_while(|&&byte| byte == b'\n').count()
}
