//! The lines of a file on which a fact rests. A citation holds a digest of them, and never their text.

use std::fmt;

use crate::types::digest::Digest;

/// A seal starts with this much of its first line's digest, so that a search need not hash every window.
const LEAD: usize = 6;

#[derive(Clone, Debug, PartialEq)]
pub struct Citation {
    pub path: String,
    /// Counts from 1.
    pub first: usize,
    pub last: usize,
    /// `None` in a citation that a person wrote.
    seal: Option<String>,
    /// How often the file held this text.
    copies: usize,
}

/// A file's lines without the space around them, so that neither indenting nor line ends make a fact stale.
pub struct TrimmedLines {
    lines: Vec<String>,
    leads: Vec<String>,
}

impl TrimmedLines {
    pub fn new(text: &str) -> Self {
        let lines: Vec<String> = text.lines().map(|line| line.trim().to_owned()).collect();
        let leads = lines.iter().map(|line| Digest::of(line.as_bytes()).short()[..LEAD].to_owned()).collect();
        Self { lines, leads }
    }

    pub fn count(&self) -> usize {
        self.lines.len()
    }

    /// How many bytes of text stand in the cited lines. `None` if the file ends before them.
    pub fn bytes_of(&self, citation: &Citation) -> Option<usize> {
        Some(self.lines.get(citation.first - 1..citation.last)?.iter().map(String::len).sum())
    }

    fn seal(&self, first: usize, length: usize) -> Option<String> {
        let lines = self.lines.get(first - 1..)?.get(..length)?;
        Some(self.leads[first - 1].clone() + &Digest::of(lines.join("\n").as_bytes()).short())
    }

    /// The first line of each place with this seal.
    fn places(&self, seal: &str, length: usize) -> Vec<usize> {
        let starts = (1..=self.count()).filter(|first| seal.starts_with(&self.leads[first - 1]));
        starts.filter(|&first| self.seal(first, length).as_deref() == Some(seal)).collect()
    }
}

impl Citation {
    /// Takes `path:line` or `path:first-last`.
    pub fn parse(text: &str) -> Option<Self> {
        let (path, lines) = text.trim().rsplit_once(':')?;
        let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
        let (first, last) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
        let is_sound = !path.is_empty() && 1 <= first && first <= last;
        is_sound.then(|| Self { path: path.to_owned(), first, last, seal: None, copies: 1 })
    }

    /// For a citation that a person wrote without sound lines. It still ties the fact to the file, which may be hidden.
    pub fn of_file(text: &str) -> Self {
        let path = text.split_once(':').map_or(text, |(path, _)| path);
        Self { path: path.to_owned(), first: 1, last: 1, seal: None, copies: 1 }
    }

    /// Takes what `stored` gives, or a plain citation.
    pub fn from_stored(text: &str) -> Option<Self> {
        let sealed = text.rsplit_once(" @").and_then(|(place, seal)| {
            let (seal, copies) = seal.split_once('x').unwrap_or((seal, "1"));
            Some(Self { seal: Some(seal.to_owned()), copies: copies.parse().ok()?, ..Self::parse(place)? })
        });
        sealed.or_else(|| Self::parse(text))
    }

    pub fn stored(&self) -> String {
        match (&self.seal, self.copies) {
            (None, _) => self.to_string(),
            (Some(seal), 1) => format!("{self} @{seal}"),
            (Some(seal), copies) => format!("{self} @{seal}x{copies}"),
        }
    }

    pub fn is_sealed(&self) -> bool {
        self.seal.is_some()
    }

    /// Ties it to the text that is there now. `None` if the file ends before its lines.
    pub fn sealed(self, source: &TrimmedLines) -> Option<Self> {
        let seal = source.seal(self.first, self.length())?;
        Some(Self { copies: source.places(&seal, self.length()).len(), seal: Some(seal), ..self })
    }

    /// Where the cited text stands in `source`, which is the file at `path`.
    pub fn follow(&self, path: &str, source: &TrimmedLines) -> Option<Self> {
        let places = source.places(self.seal.as_ref()?, self.length());
        let nearest = places.iter().copied().min_by_key(|first| first.abs_diff(self.first))?;
        // If one of several equal places has gone, it may be the cited one, and the others prove nothing.
        let is_sure = places.len() >= self.copies || (nearest == self.first && path == self.path);
        let (first, last) = (nearest, nearest + self.length() - 1);
        is_sure.then(|| Self { path: path.to_owned(), first, last, ..self.clone() })
    }

    fn length(&self) -> usize {
        self.last - self.first + 1
    }
}

impl fmt::Display for Citation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.path, self.first)?;
        if self.last > self.first { write!(out, "-{}", self.last) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn followed(place: &str, before: &str, after: &str) -> Option<String> {
        let stored = Citation::parse(place).unwrap().sealed(&TrimmedLines::new(before)).unwrap().stored();
        Citation::from_stored(&stored).unwrap().follow("a", &TrimmedLines::new(after)).map(|now| now.to_string())
    }

    #[test]
    fn text_is_followed_through_indenting_and_line_ends() {
        assert_eq!(followed("a:2-3", "x\ny\nz\n", "w\r\nx\r\n  y\r\n  z").as_deref(), Some("a:3-4"));
        assert_eq!(followed("a:2-3", "x\ny\nz\n", "x\ny\n"), None);
    }

    #[test]
    fn a_twin_does_not_stand_in_for_the_cited_line() {
        assert_eq!(followed("a:1", "n = 3\nb\nn = 3\n", "n = 5\nb\nn = 3\n"), None);
        assert_eq!(followed("a:3", "n = 3\nb\nn = 3\n", "n = 3\nb\nc\nn = 3\n").as_deref(), Some("a:4"));
    }

    #[test]
    fn malformed_places_are_refused() {
        for text in ["a", "a:0", "a:3-2", ":1", "a:x", "a:1-"] {
            assert_eq!(Citation::parse(text), None, "{text}");
        }
    }
}
