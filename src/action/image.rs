//! `read` with `view: "image"`.

use std::io::Read;

use super::answer::Answer;
use super::view::{View, unreadable};
use crate::types::failure::{Code, Failure, Result};
use crate::types::image::Image;
use crate::types::limits::MIB;
use crate::types::reply::Reply;

/// A provider that gets a larger image refuses the whole conversation.
const IMAGE_BYTES: u64 = 3 * MIB as u64;
const SIDE_PIXELS: u32 = 8000;
const SMALLER: &str = "Ask the user for a smaller copy.";

pub fn read_image(spelled: &str, view: &View) -> Result<Answer> {
    let (found, stat) = view.find(spelled)?;
    let (file, stat) = view.open(&found.path, stat)?;
    let name = view.spelled(&found.path);
    let mut bytes = Vec::new();
    file.take(IMAGE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable(&found.path))?;
    let Some((media_type, size)) = format(&bytes) else {
        let message =
            format!("{name} is not a PNG, JPEG, GIF or WebP image. If it is text, as SVG is, leave out `view`.");
        return Err(Failure::arguments(message));
    };
    if bytes.len() as u64 > IMAGE_BYTES {
        let message =
            format!("{name} has {} bytes, and an image may have {} MiB.", stat.size, IMAGE_BYTES / MIB as u64);
        return Err(Failure::new(Code::TooLarge, format!("{message} {SMALLER}")));
    }
    let Some((width, height)) = size.filter(|&(width, height)| width > 0 && height > 0) else {
        return Err(Failure::new(Code::Binary, format!("{name} is a damaged or cut-off image. Use another file.")));
    };
    if width.max(height) > SIDE_PIXELS {
        let message = format!("{name} is {width}x{height} pixels, and a side may have {SIDE_PIXELS}. {SMALLER}");
        return Err(Failure::new(Code::TooLarge, message));
    }
    let mut reply = Reply::new(format!("{name}: {media_type}, {width}x{height} pixels, {} bytes", bytes.len()));
    reply.data.image = Some(Image::new(media_type, &bytes));
    Ok(Answer { reply, ..Answer::default() })
}

/// Width and height. `None` if the file is damaged.
type Size = Option<(u32, u32)>;

/// By content, since a provider refuses an image that is not of its stated type.
fn format(bytes: &[u8]) -> Option<(&'static str, Size)> {
    if bytes.starts_with(b"\x89PNG\r\n\x1A\n") {
        let is_whole = memchr::memmem::rfind(bytes, b"IEND").is_some();
        Some(("image/png", big_endian(bytes, 16, 4).zip(big_endian(bytes, 20, 4)).filter(|_| is_whole)))
    } else if bytes.starts_with(b"\xFF\xD8\xFF") {
        Some(("image/jpeg", jpeg_size(bytes)))
    } else if bytes.starts_with(b"GIF87a") || bytes.starts_with(b"GIF89a") {
        // The trailer may be followed by padding.
        let is_whole = bytes.iter().rfind(|&&byte| byte > b' ') == Some(&b';');
        Some(("image/gif", little_endian(bytes, 6, 2).zip(little_endian(bytes, 8, 2)).filter(|_| is_whole)))
    } else if bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WEBP") {
        let is_whole = little_endian(bytes, 4, 4).is_some_and(|length| length as usize <= bytes.len() - 8);
        Some(("image/webp", webp_size(bytes).filter(|_| is_whole)))
    } else {
        None
    }
}

fn jpeg_size(bytes: &[u8]) -> Size {
    let mut at = 2;
    loop {
        match bytes.get(at..at + 2)? {
            [0xFF, 0xFF] => at += 1,
            // The start of a frame, in any of its codings.
            [0xFF, 0xC0..=0xC3 | 0xC5..=0xC7 | 0xC9..=0xCB | 0xCD..=0xCF] => {
                // A thumbnail has an end marker too, but comes before the frame.
                memchr::memmem::rfind(&bytes[at..], b"\xFF\xD9")?;
                return big_endian(bytes, at + 7, 2).zip(big_endian(bytes, at + 5, 2));
            }
            [0xFF, _] => at += 2 + big_endian(bytes, at + 2, 2)? as usize,
            _ => return None,
        }
    }
}

fn webp_size(bytes: &[u8]) -> Size {
    const SIDE_BITS: u32 = 0x3FFF;
    match bytes.get(12..16)? {
        b"VP8 " => Some((little_endian(bytes, 26, 2)? & SIDE_BITS, little_endian(bytes, 28, 2)? & SIDE_BITS)),
        b"VP8L" => little_endian(bytes, 21, 4).map(|bits| ((bits & SIDE_BITS) + 1, (bits >> 14 & SIDE_BITS) + 1)),
        b"VP8X" => Some((little_endian(bytes, 24, 3)? + 1, little_endian(bytes, 27, 3)? + 1)),
        _ => None,
    }
}

fn big_endian(bytes: &[u8], at: usize, length: usize) -> Option<u32> {
    Some(bytes.get(at..at + length)?.iter().fold(0, |number, &byte| number << 8 | u32::from(byte)))
}

fn little_endian(bytes: &[u8], at: usize, length: usize) -> Option<u32> {
    Some(bytes.get(at..at + length)?.iter().rfold(0, |number, &byte| number << 8 | u32::from(byte)))
}
