//! The encoding that a file names for itself, near its top.

use std::sync::LazyLock;

use encoding_rs::{DecoderResult, Encoding, GB18030, GBK, WINDOWS_1252};
use regex::bytes::Regex;

use super::charset::{Charset, ENCODINGS};

const TOP_BYTES: usize = 1024;

/// Only in a comment, a prolog or a header: `open(name, encoding="gbk")` speaks of another file.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    let place = r#"(?:^[ \t]*(?:#|//|/\*|--|;|%|<!--)|<\?xml|<meta|content-?type)"#;
    let pattern = format!(r#"(?im-u)(?:{place}.*?(?:coding|charset)[ \t]*[:=]|^@charset)[ \t]*["']?([\w-]+)"#);
    Regex::new(&pattern).expect("a valid pattern")
});

#[derive(Clone, Copy)]
pub struct Declared {
    pub encoding: &'static Encoding,
    /// Read as Windows-1252, which has more characters.
    pub is_latin1: bool,
}

impl Declared {
    /// Only legacy encodings: the others are known by their bytes.
    pub fn find(bytes: &[u8]) -> Option<Self> {
        let found = DECLARATION.captures(&bytes[..bytes.len().min(TOP_BYTES)])?;
        let label = String::from_utf8_lossy(&found[1]).to_ascii_lowercase().replace('_', "-");
        let label = match label.as_str() {
            "ascii" | "us-ascii" => return None,
            "cp932" => "sjis",
            "cp936" => "gbk",
            "cp949" => "euc-kr",
            "cp950" => "big5",
            other => other,
        };
        let named = |label: &str| Encoding::for_label(label.as_bytes());
        let encoding = named(label).or_else(|| named(&label.replace('-', "")))?;
        let encoding = if encoding == GB18030 { GBK } else { encoding };
        let charset = Charset::without_bom(encoding);
        let is_legacy =
            ENCODINGS.iter().any(|(known, _)| *known == encoding) && !charset.is_utf8() && !charset.is_utf16();
        is_legacy.then(|| Self { encoding, is_latin1: encoding == WINDOWS_1252 && !label.contains("1252") })
    }

    /// A sample that is not whole may end inside a character.
    pub fn decodes(self, sample: &[u8], is_whole: bool) -> bool {
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        let mut scratch = vec![0; 3 * sample.len() + 16];
        decoder.decode_to_utf8_without_replacement(sample, &mut scratch, is_whole).0 == DecoderResult::InputEmpty
    }
}
