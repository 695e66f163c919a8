mod damage;
mod detection;
mod edits;
mod pages;

use encoding_rs::{BIG5, EUC_JP, EUC_KR, Encoding, GBK, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::charset::Charset;

const JAPANESE: &str = "// 表示する内容を設定します。ソースの能力を確認してください。\n";

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

fn encoded(encoding: &'static Encoding, text: &str) -> Vec<u8> {
    Charset::without_bom(encoding).encode(text).unwrap().into_owned()
}

fn has_bom(encoding: &'static Encoding, text: &str) -> Vec<u8> {
    encoded(encoding, &format!("\u{FEFF}{text}"))
}

/// A charset and a file in it, with long and short lines, and broken sequences of every kind.
fn messy_file() -> impl Strategy<Value = (Charset, Vec<u8>)> {
    let encodings = vec![UTF_8, UTF_16LE, UTF_16BE, SHIFT_JIS, EUC_JP, EUC_KR, GBK, BIG5, WINDOWS_1252];
    (select(encodings), any::<bool>()).prop_flat_map(|(encoding, mark)| {
        let plain = Charset::without_bom(encoding);
        let charset = Charset { encoding, has_bom: plain.is_utf16() || (mark && plain.is_utf8()) };
        let words = ["a", "word ", "7", "\\", "\n", "\r\n", "é", "表", "功能", "한", "😀", "\u{0A0A}", "\u{FFFD}"];
        let words: Vec<_> = words.iter().filter_map(|word| Some(plain.encode(word)?.into_owned())).collect();
        let odd: Vec<&[u8]> =
            vec![b"\x81\x30", b"\x81\x30\x81\x30", b"\x88\x62", b"\x87\x90", b"\x8F\xA1", b"\xD8\xD8", b"\xE2\x82"];
        let piece = prop_oneof![
            12 => select(words.clone()),
            1 => (select(words), 1..90usize).prop_map(|(word, times)| word.repeat(times)),
            1 => select(odd).prop_map(<[u8]>::to_vec),
            1 => prop::collection::vec(0x80..=0xFFu8, 1..3),
        ];
        prop::collection::vec(piece, 0..80).prop_map(move |pieces| {
            let start = if charset.has_bom { has_bom(encoding, "x") } else { b"x".to_vec() };
            (charset, [start, pieces.concat()].concat())
        })
    })
}
