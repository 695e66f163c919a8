//! A text file in memory, edited as text and kept as bytes.

use super::{Charset, detect, line_ends, recode};
use crate::failure::{Code, Failure, Result};
use crate::splice::Splice;

const MARK: char = '\u{FEFF}';

#[derive(Clone, Debug)]
pub struct Document {
    charset: Charset,
    body: Body,
}

#[derive(Clone, Debug)]
enum Body {
    /// Valid UTF-8, mark included: text and bytes are one.
    Plain(String),
    Coded {
        bytes: Vec<u8>,
        text: String,
        undecodable: bool,
        edited: bool,
    },
}

impl Document {
    /// `None` if the file is binary.
    pub fn new(bytes: Vec<u8>) -> Option<Self> {
        Some(Self::with_charset(detect(&bytes)?, bytes))
    }

    pub(super) fn with_charset(charset: Charset, bytes: Vec<u8>) -> Self {
        let plain = if charset.is_utf8() { String::from_utf8(bytes).map_err(|e| e.into_bytes()) } else { Err(bytes) };
        let body = plain.map(Body::Plain).unwrap_or_else(|bytes| {
            let (text, undecodable) = charset.decode_part(&bytes[charset.mark_len()..]);
            Body::Coded { text: text.into_owned(), bytes, undecodable, edited: false }
        });
        Self { charset, body }
    }

    /// Exactly what `read` shows.
    pub fn text(&self) -> &str {
        match &self.body {
            Body::Plain(whole) => &whole[self.charset.mark_len()..],
            Body::Coded { text, .. } => text,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.body {
            Body::Plain(whole) => whole.as_bytes(),
            Body::Coded { bytes, .. } => bytes,
        }
    }

    pub fn into_bytes(self) -> Vec<u8> {
        match self.body {
            Body::Plain(whole) => whole.into_bytes(),
            Body::Coded { bytes, .. } => bytes,
        }
    }

    /// Replaces ranges of `text()`, all or none. Text that stays keeps its bytes, inside the ranges too.
    pub fn splice(&mut self, splices: &[Splice]) -> Result<()> {
        let charset = self.charset;
        match &mut self.body {
            Body::Plain(whole) => {
                let (mark, text) = whole.split_at(charset.mark_len());
                *whole = spliced(mark, text, splices)?;
            }
            Body::Coded { bytes, text, undecodable, edited } => {
                let expected = spliced("", text, splices)?;
                *bytes = recode::apply(charset, bytes, text, splices, &expected)?;
                *text = expected;
                *undecodable = *undecodable && charset.decode_part(&bytes[charset.mark_len()..]).1;
                *edited = true;
            }
        }
        Ok(())
    }

    /// Replaces the text but keeps the file's encoding, mark and line ends. Returns notes on what that changed.
    pub fn replace_all(&mut self, content: &str) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        // An empty file has no form to keep, and U+FEFF that is part of the text is no mark.
        let literal = self.bytes().is_empty() || self.text().starts_with(MARK);
        let unmarked = if literal { content } else { content.trim_start_matches(MARK) };
        if unmarked.len() < content.len() && !self.charset.marked {
            notes.push("The content's byte-order mark was left out, as the file has none.".to_owned());
        }
        let (adapted, style) = line_ends::adapt(self.text(), unmarked);
        if adapted != unmarked {
            notes.push(format!("Line ends were adapted to the file's ({style})."));
        }
        let (was_undecodable, unknown) = (self.has_undecodable_bytes(), self.replacement_characters());
        self.splice(&[Splice { range: 0..self.text().len(), text: adapted.into_owned() }])?;
        if was_undecodable && self.replacement_characters() < unknown {
            notes.push("Some bytes that did not decode (shown as U+FFFD) were replaced with the old text.".to_owned());
        }
        if !self.charset.is_utf8() {
            notes.push(format!("The file stays in {}.", self.charset.name()));
        }
        Ok(notes)
    }

    /// What a model should know about how the file was decoded.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.charset.guess_note());
        if self.has_undecodable_bytes() {
            notes.push(format!("Bytes that are not valid {} show as U+FFFD and are kept.", self.charset.name()));
        }
        if let Body::Coded { bytes, text, edited: true, .. } = &self.body
            && let Some(next) = detect(bytes).filter(|&next| next != self.charset && next.decode(bytes) != *text)
        {
            let (now, next) = (self.charset.name(), next.name());
            notes.push(format!("It is still {now}, but `read` will now take it for {next} and show other characters."));
        }
        notes
    }

    fn has_undecodable_bytes(&self) -> bool {
        matches!(self.body, Body::Coded { undecodable: true, .. })
    }

    fn replacement_characters(&self) -> usize {
        memchr::memmem::find_iter(self.text().as_bytes(), "\u{FFFD}").count()
    }
}

fn spliced(mark: &str, text: &str, splices: &[Splice]) -> Result<String> {
    let misplaced = || Failure::new(Code::Internal, "an edit did not line up with the file's text. Tell the user.");
    let added: usize = splices.iter().map(|splice| splice.text.len().saturating_sub(splice.range.len())).sum();
    let mut result = String::with_capacity(mark.len() + text.len() + added);
    result.push_str(mark);
    let mut copied = 0;
    for Splice { range, text: new } in splices {
        result.push_str(text.get(copied..range.start).ok_or_else(misplaced)?);
        text.get(range.clone()).ok_or_else(misplaced)?;
        result.push_str(new);
        copied = range.end;
    }
    result.push_str(&text[copied..]);
    Ok(result)
}
