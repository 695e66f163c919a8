//! A text file in memory, edited as text and kept as bytes.

use encoding_rs::WINDOWS_1252;

use super::charset::{BOM, Charset};
use super::declared::Declared;
use super::detect::detect;
use super::{line_ends, recode};
use crate::types::failure::{Code, Failure, Result};
use crate::types::splice::Splice;

#[derive(Clone, Debug)]
pub struct Document {
    charset: Charset,
    content: DocumentContent,
}

#[derive(Clone, Debug)]
enum DocumentContent {
    /// Valid UTF-8, BOM included: text and bytes are one.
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
        let content = plain.map(DocumentContent::Plain).unwrap_or_else(|bytes| {
            let (text, undecodable) = charset.decode_part(&bytes[charset.bom_len()..]);
            DocumentContent::Coded { text: text.into_owned(), bytes, undecodable, edited: false }
        });
        Self { charset, content }
    }

    /// Exactly what `read` shows.
    pub fn text(&self) -> &str {
        match &self.content {
            DocumentContent::Plain(whole) => &whole[self.charset.bom_len()..],
            DocumentContent::Coded { text, .. } => text,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.content {
            DocumentContent::Plain(whole) => whole.as_bytes(),
            DocumentContent::Coded { bytes, .. } => bytes,
        }
    }

    pub fn into_bytes(self) -> Vec<u8> {
        match self.content {
            DocumentContent::Plain(whole) => whole.into_bytes(),
            DocumentContent::Coded { bytes, .. } => bytes,
        }
    }

    /// Replaces ranges of `text()`, all or none. Text that stays keeps its bytes, inside the ranges too.
    pub fn splice(&mut self, splices: &[Splice]) -> Result<()> {
        let charset = self.charset;
        match &mut self.content {
            DocumentContent::Plain(whole) => {
                let (bom, text) = whole.split_at(charset.bom_len());
                *whole = spliced(bom, text, splices)?;
            }
            DocumentContent::Coded { bytes, text, undecodable, edited } => {
                let expected = spliced("", text, splices)?;
                check_latin1(charset, bytes, splices)?;
                *bytes = recode::apply(charset, bytes, text, splices, &expected)?;
                *text = expected;
                *undecodable = *undecodable && charset.decode_part(&bytes[charset.bom_len()..]).1;
                *edited = true;
            }
        }
        Ok(())
    }

    /// Call after `splice`. Fails if the new text makes the file look like another encoding, in which that text would
    /// read differently: the first guess was then doubtful. Windows-1252 only gets a note, because a few accents can
    /// sway the guess, and it is usually right.
    pub fn check_reads_back(&self, splices: &[Splice]) -> Result<()> {
        let charset = self.charset;
        let added = || splices.iter().map(|splice| splice.text.as_str()).filter(|text| !text.is_ascii());
        if charset.is_utf8() || charset.is_utf16() || charset.encoding == WINDOWS_1252 || added().next().is_none() {
            return Ok(());
        }
        let Some(next) = detect(self.bytes()).filter(|&next| next != charset) else { return Ok(()) };
        if !added().any(|text| charset.encode(text).is_some_and(|bytes| next.decode_part(&bytes).0 != text)) {
            return Ok(());
        }
        let (now, next) = (charset.name(), next.name());
        let message = format!(
            "the file's encoding is unsure: new text written as {now} would be read back as {next}. Use ASCII or \
             escape sequences, or first add a comment such as `coding: {now}` at the top, if that is its encoding."
        );
        Err(Failure::new(Code::Encoding, message).data("encoding", now))
    }

    /// Replaces the text but keeps the file's encoding, BOM and line ends. Returns notes on what that changed.
    pub fn replace_all(&mut self, content: &str) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        // An empty file has no form to keep, and U+FEFF that is part of the text is no BOM.
        let literal = self.bytes().is_empty() || self.text().starts_with(BOM);
        let without_bom = if literal { content } else { content.trim_start_matches(BOM) };
        if without_bom.len() < content.len() && !self.charset.has_bom {
            notes.push("The content's byte-order mark was left out, as the file has none.".to_owned());
        }
        let (adapted, style) = line_ends::adapt(self.text(), without_bom);
        if adapted != without_bom {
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

    /// Whether edits that add only `added` may be spliced in as one new text, with the same bytes as a result.
    pub fn takes_whole_text<'a>(&self, mut added: impl Iterator<Item = &'a str>) -> bool {
        let is_unicode = self.charset.is_utf8() || self.charset.is_utf16();
        let encodes_back = !self.has_undecodable_bytes() && !self.charset.is_legacy_multibyte();
        encodes_back && (is_unicode || self.charset.encoding == WINDOWS_1252 || added.all(str::is_ascii))
    }

    /// What a model should know about how the file was decoded.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.charset.guess_note());
        if self.has_undecodable_bytes() {
            notes.push(format!("Bytes that are not valid {} show as U+FFFD and are kept.", self.charset.name()));
        }
        if let DocumentContent::Coded { bytes, text, edited: true, .. } = &self.content
            && let Some(next) = detect(bytes).filter(|&next| next != self.charset && next.decode(bytes) != *text)
        {
            let (now, next) = (self.charset.name(), next.name());
            notes.push(format!("It is still {now}, but `read` will now take it for {next} and show other characters."));
        }
        notes
    }

    fn has_undecodable_bytes(&self) -> bool {
        matches!(self.content, DocumentContent::Coded { undecodable: true, .. })
    }

    fn replacement_characters(&self) -> usize {
        memchr::memmem::find_iter(self.text().as_bytes(), "\u{FFFD}").count()
    }
}

/// A file that declares Latin-1, and keeps to it, must not gain what only Windows-1252 has.
fn check_latin1(charset: Charset, bytes: &[u8], splices: &[Splice]) -> Result<()> {
    if charset.encoding == WINDOWS_1252
        && let Some(unfit) = splices.iter().flat_map(|splice| splice.text.chars()).find(|&c| c > '\u{FF}')
        && Declared::find(bytes).is_some_and(|declared| declared.is_latin1)
        && !bytes.iter().any(|byte| (0x80..0xA0).contains(byte))
    {
        return Err(recode::cannot_hold("iso-8859-1", unfit));
    }
    Ok(())
}

pub fn spliced(bom: &str, text: &str, splices: &[Splice]) -> Result<String> {
    let misplaced = || Failure::new(Code::Internal, "an edit did not line up with the file's text. Tell the user.");
    let added: usize = splices.iter().map(|splice| splice.text.len().saturating_sub(splice.range.len())).sum();
    let mut result = String::with_capacity(bom.len() + text.len() + added);
    result.push_str(bom);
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
