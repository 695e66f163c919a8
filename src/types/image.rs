//! An image for a model to look at.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub media_type: String,
    /// Empty in the journal, which would otherwise grow by megabytes with each look.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub base64: String,
}

impl Image {
    pub fn new(media_type: &str, bytes: &[u8]) -> Self {
        const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
        let mut base64 = String::with_capacity(bytes.len().div_ceil(3) * 4);
        for group in bytes.chunks(3) {
            let bits = group.iter().zip([16, 8, 0]).fold(0, |bits, (&byte, shift)| bits | usize::from(byte) << shift);
            let digit = |nth: usize| if nth <= group.len() { DIGITS[bits >> (18 - 6 * nth) & 63] } else { b'=' };
            base64.extend((0..4).map(digit).map(char::from));
        }
        Self { media_type: media_type.to_owned(), base64 }
    }
}
