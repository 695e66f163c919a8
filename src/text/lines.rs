//! Lines and their ends. LF and CRLF end a line; a lone CR is text.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memmem, memrchr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineEnd {
    Lf,
    Crlf,
}

impl LineEnd {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Lf => "\n",
            Self::Crlf => "\r\n",
        }
    }

    /// The end whose LF is at `offset`.
    pub fn at(text: &str, offset: usize) -> Self {
        if text[..offset].ends_with('\r') { Self::Crlf } else { Self::Lf }
    }
}

pub fn split_end(line: &str) -> (&str, Option<LineEnd>) {
    match line.strip_suffix('\n') {
        Some(rest) => rest.strip_suffix('\r').map_or((rest, Some(LineEnd::Lf)), |rest| (rest, Some(LineEnd::Crlf))),
        None => (line, None),
    }
}

/// `text` with LF for each CRLF, which is the form that all matching is done in.
pub fn fold(text: &str) -> Cow<'_, str> {
    if memmem::find(text.as_bytes(), b"\r\n").is_some() { text.replace("\r\n", "\n").into() } else { text.into() }
}

/// Maps rising offsets in `fold(text)` back to `text`. None lands inside a CRLF.
pub struct Unfold<'a> {
    crlfs: std::iter::Peekable<memmem::FindIter<'a, 'static>>,
    passed: usize,
}

impl<'a> Unfold<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { crlfs: memmem::find_iter(text.as_bytes(), b"\r\n").peekable(), passed: 0 }
    }

    pub fn offset(&mut self, folded: usize) -> usize {
        while self.crlfs.next_if(|&at| at < folded + self.passed).is_some() {
            self.passed += 1;
        }
        folded + self.passed
    }
}

pub fn count_ends(text: &str) -> usize {
    memchr_iter(b'\n', text.as_bytes()).count()
}

/// A last line counts whether or not it has an end.
pub fn count_lines(text: &str) -> usize {
    count_ends(text) + usize::from(!text.is_empty() && !text.ends_with('\n'))
}

/// Counts from 1.
pub fn line_number(text: &str, offset: usize) -> usize {
    count_ends(&text[..offset]) + 1
}

pub fn line_start(text: &str, offset: usize) -> usize {
    memrchr(b'\n', &text.as_bytes()[..offset]).map_or(0, |end| end + 1)
}

/// The start of the line after the one that holds `offset`, or the text's end.
pub fn next_line(text: &str, offset: usize) -> usize {
    memchr(b'\n', &text.as_bytes()[offset..]).map_or(text.len(), |end| offset + end + 1)
}

/// The start of the line that is `lines` above the one that holds `offset`.
pub fn lines_up(text: &str, offset: usize, lines: usize) -> usize {
    memchr_iter(b'\n', &text.as_bytes()[..offset]).nth_back(lines).map_or(0, |end| end + 1)
}

/// The offset just after the next `lines` line ends, or the text's end.
pub fn lines_down(text: &str, offset: usize, lines: usize) -> usize {
    let Some(last) = lines.checked_sub(1) else { return offset };
    memchr_iter(b'\n', &text.as_bytes()[offset..]).nth(last).map_or(text.len(), |end| offset + end + 1)
}

/// The last character boundary at or before `offset`.
pub fn boundary(text: &str, offset: usize) -> usize {
    crate::types::reply::prefix(text, offset).len()
}

/// Every offset of `needle`, overlaps included. Each costs up to the needle's length, so take only a few.
pub fn overlapping<'a>(haystack: &'a str, needle: &'a str) -> impl Iterator<Item = usize> + 'a {
    let finder = memmem::Finder::new(needle);
    let mut from = 0;
    std::iter::from_fn(move || {
        let at = from + finder.find(haystack.as_bytes().get(from..)?)?;
        from = at + 1;
        Some(at)
    })
}
