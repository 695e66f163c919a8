//! git's binary patches, and the ids that it gives to content.

use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

use super::wording::MUST_MATCH_ONCE;
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::{EDIT_FILE_BYTES, MIB};

#[derive(Debug)]
pub struct BinaryPatch {
    pub(super) diff_line: usize,
    /// The data is instructions that build the new content from the old, and not the new content itself.
    pub(super) is_delta: bool,
    pub(super) inflated_bytes: u64,
    pub(super) deflated: Vec<u8>,
    pub(super) old_id: String,
    pub(super) new_id: String,
}

impl BinaryPatch {
    /// `old` is empty for an added file, as is the result for a deleted one.
    pub fn apply(&self, old: &[u8]) -> Result<Vec<u8>> {
        if !has_id(&[old], &self.old_id) {
            let message = format!(
                "{MUST_MATCH_ONCE}, but the binary patch at line {} of the diff was made from other content than \
                 this file has. Make the diff again from the present file.",
                self.diff_line
            );
            return Err(Failure::new(Code::NoMatch, message));
        }
        let size = self.within_limit(self.inflated_bytes)?;
        // One byte to spare lets the inflater reach the stream's end.
        let data = decompress_to_vec_zlib_with_limit(&self.deflated, size + 1).ok().filter(|data| data.len() == size);
        let data = data.ok_or_else(|| self.damaged())?;
        let new = if self.is_delta { self.follow_delta(old, &data)? } else { data };
        if has_id(&[&new], &self.new_id) { Ok(new) } else { Err(self.damaged()) }
    }

    fn follow_delta(&self, old: &[u8], mut delta: &[u8]) -> Result<Vec<u8>> {
        let sizes = (varint(&mut delta), varint(&mut delta));
        let (Some(old_size), Some(new_size)) = sizes else { return Err(self.damaged()) };
        let size = self.within_limit(new_size)?;
        let mut new = Vec::new();
        while !delta.is_empty() {
            let piece = next_piece(old, &mut delta).filter(|piece| piece.len() <= size - new.len());
            new.extend_from_slice(piece.ok_or_else(|| self.damaged())?);
        }
        if old_size == old.len() as u64 && new.len() == size { Ok(new) } else { Err(self.damaged()) }
    }

    fn within_limit(&self, bytes: u64) -> Result<usize> {
        if bytes <= EDIT_FILE_BYTES {
            return Ok(bytes as usize);
        }
        let (line, limit) = (self.diff_line, EDIT_FILE_BYTES / MIB as u64);
        let message =
            format!("the binary patch at line {line} of the diff holds over {limit} MiB. Leave that file out.");
        Err(Failure::new(Code::TooLarge, message))
    }

    fn damaged(&self) -> Failure {
        let line = self.diff_line;
        Failure::arguments(format!(
            "line {line} of the diff: the binary patch is damaged. Send it exactly as `git diff --binary` wrote it."
        ))
    }
}

/// Seven bits to a byte, lowest first.
fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..63).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

/// An instruction below 128 is a count of bytes that follow it. Any other copies from `old`, and its low bits say
/// which bytes of the offset (four) and of the length (three) follow.
fn next_piece<'a, 'd: 'a>(old: &'a [u8], delta: &mut &'d [u8]) -> Option<&'a [u8]> {
    let instruction = *delta.split_off_first()?;
    if instruction < 0x80 {
        return delta.split_off(..usize::from(instruction)).filter(|piece| !piece.is_empty());
    }
    let mut fields = [0; 8];
    for bit in (0..7).filter(|bit| instruction >> bit & 1 == 1) {
        fields[bit] = *delta.split_off_first()?;
    }
    let fields = u64::from_le_bytes(fields);
    let (offset, length) = (fields as u32 as usize, (fields >> 32) as usize);
    old.get(offset..)?.get(..if length == 0 { 0x10000 } else { length })
}

/// git's SHA-1 id for the content that `parts` join to.
pub fn blob_id(parts: &[&[u8]]) -> String {
    let mut hash = sha1_smol::Sha1::new();
    hash.update(format!("blob {}\0", parts.iter().map(|part| part.len()).sum::<usize>()).as_bytes());
    parts.iter().for_each(|part| hash.update(part));
    hash.digest().to_string()
}

/// `id` may be abbreviated. All zeros stands for no file.
pub fn has_id(parts: &[&[u8]], id: &str) -> bool {
    if id.bytes().all(|digit| digit == b'0') {
        parts.iter().all(|part| part.is_empty())
    } else {
        blob_id(parts).starts_with(id)
    }
}
