//! Carries a change of text over to a file's bytes.
//!
//! Encoding the new text afresh would lose bytes that did not decode, and could swap a legacy character's code for
//! another code of the same character. So only what really differs is encoded, and everything else is copied.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use super::align::Aligner;
use super::charset::Charset;
use crate::types::failure::{Code, Failure, Result};
use crate::types::splice::Splice;

const MAX_SAVED_CODES: usize = 1 << 16;

/// The new bytes, given the old `bytes` and their `text`. They are checked to decode to `expected`.
pub fn apply(charset: Charset, bytes: &[u8], text: &str, splices: &[Splice], expected: &str) -> Result<Vec<u8>> {
    let (mut byte_at, mut text_at) = (charset.bom_len(), 0);
    let mut locate = |offset: usize| {
        let span = charset.span(&bytes[byte_at..], offset - text_at);
        (byte_at, text_at) = (byte_at + span.bytes, text_at + span.text);
        byte_at
    };
    let mut saved = SavedCodes::default();
    let mut changes = Vec::new();
    for (range, new) in narrowed(charset, text, splices) {
        let stored = locate(range.start)..locate(range.end);
        saved.collect(charset, &bytes[stored.clone()], &text[range]);
        changes.push((stored, new));
    }

    let mut result = Vec::with_capacity(bytes.len());
    let mut copied = 0;
    for (stored, new) in changes {
        result.extend_from_slice(&bytes[copied..stored.start]);
        saved.encode(charset, new, &mut result)?;
        copied = stored.end;
    }
    result.extend_from_slice(&bytes[copied..]);
    if charset.decode(&result) != expected {
        return Err(misread_failure(charset, &charset.decode(&result), expected));
    }
    Ok(result)
}

/// False if encoding `text` is sure to give the bytes that it came from.
fn may_be_irregular(charset: Charset, text: &str) -> bool {
    if charset.is_legacy_multibyte() { !text.is_ascii() } else { text.contains(char::REPLACEMENT_CHARACTER) }
}

/// The splices, less what their old and new text have in common.
fn narrowed<'s>(charset: Charset, text: &str, splices: &'s [Splice]) -> Vec<(Range<usize>, &'s str)> {
    let aligner = Aligner::start();
    let mut changes = Vec::new();
    for Splice { range, text: new } in splices {
        let old = &text[range.clone()];
        if !may_be_irregular(charset, old) {
            changes.push((range.clone(), new.as_str()));
            continue;
        }
        for lines in aligner.lines(old, new, |line| line) {
            for change in aligner.characters(old, new, lines) {
                changes.push((range.start + change.old.start..range.start + change.old.end, &new[change.new]));
            }
        }
    }
    changes
}

/// The bytes of removed characters that encoding would not give back, in case those were only moved.
#[derive(Default)]
struct SavedCodes<'b> {
    codes: HashMap<char, VecDeque<&'b [u8]>>,
    count: usize,
}

impl<'b> SavedCodes<'b> {
    fn collect(&mut self, charset: Charset, mut bytes: &'b [u8], text: &str) {
        let regular = |text: &str, bytes: &[u8]| charset.encode(text).is_some_and(|encoded| *encoded == *bytes);
        if !may_be_irregular(charset, text) || regular(text, bytes) {
            return;
        }
        while !bytes.is_empty() && self.count < MAX_SAVED_CODES {
            let (code, rest) = bytes.split_at(charset.first_character(bytes).bytes);
            let text = charset.decode_part(code).0;
            if let Ok(character) = text.parse::<char>()
                && may_be_irregular(charset, &text)
                && (character == char::REPLACEMENT_CHARACTER || !regular(&text, code))
            {
                self.codes.entry(character).or_default().push_back(code);
                self.count += 1;
            }
            bytes = rest;
        }
    }

    fn encode(&mut self, charset: Charset, text: &str, bytes: &mut Vec<u8>) -> Result<()> {
        let mut done = 0;
        for (at, character) in text.char_indices().filter(|(_, character)| !character.is_ascii()) {
            let Some(codes) = self.codes.get_mut(&character) else { continue };
            if codes.is_empty() && self.count == MAX_SAVED_CODES {
                let message = "this change spans too many bytes that do not decode, or have rare codes, to keep them \
                               all. Make it as several smaller patches.";
                return Err(Failure::new(Code::TooLarge, message));
            }
            if let Some(code) = codes.pop_front() {
                encode(charset, &text[done..at], bytes)?;
                bytes.extend_from_slice(code);
                done = at + character.len_utf8();
            }
        }
        encode(charset, &text[done..], bytes)
    }
}

fn encode(charset: Charset, text: &str, bytes: &mut Vec<u8>) -> Result<()> {
    if let Some(encoded) = charset.encode(text) {
        bytes.extend_from_slice(&encoded);
        return Ok(());
    }
    let unfit = text.chars().find(|c| !c.is_ascii() && charset.encode(c.encode_utf8(&mut [0; 4])).is_none());
    Err(cannot_hold(charset.name(), unfit.unwrap_or(char::REPLACEMENT_CHARACTER)))
}

pub fn cannot_hold(name: &str, unfit: char) -> Failure {
    let message = format!(
        "the file is in {name}, which cannot hold {unfit:?} (U+{:04X}). Use another character or an escape sequence; \
         to make the file UTF-8, delete it and write it again.",
        u32::from(unfit)
    );
    Failure::new(Code::Encoding, message).data("encoding", name)
}

fn misread_failure(charset: Charset, actual: &str, expected: &str) -> Failure {
    let same = expected.chars().zip(actual.chars()).take_while(|(expected, actual)| expected == actual);
    let line = 1 + same.filter(|&(character, _)| character == '\n').count();
    let name = charset.name();
    let message = format!(
        "line {line} would not read back as written: in {name}, bytes there that show as U+FFFD, or as an accent, \
         would join the text beside them. Remove that character too, or leave its neighbours as they are."
    );
    Failure::new(Code::Encoding, message).data("encoding", name)
}
