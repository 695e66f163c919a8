//! Guesses the encoding of text that is not UTF-8.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{BIG5, DecoderResult, EUC_JP, EUC_KR, Encoding, GBK, SHIFT_JIS, WINDOWS_1252, WINDOWS_1254};

use super::charset::ENCODINGS;

/// East Asian text may have one broken sequence for this many bytes outside ASCII.
const BYTES_PER_STRAY: usize = 40;
/// With no more kinds of non-ASCII bytes than this, statistics say less than how common Windows-1252 is.
const FEW_KINDS: usize = 4;
/// In Windows-1252: `€ … ‘ ’ “ ” – — ™`, the no-break space, and `§ © « ® ° µ »`.
const COMMON_SIGNS: &[u8] = b"\x80\x85\x91\x92\x93\x94\x96\x97\x99\xA0\xA7\xA9\xAB\xAE\xB0\xB5\xBB";
/// `Ð Ý Þ ð ý þ`: rare in Windows-1252, while the same bytes are everyday letters in Turkish.
const ICELANDIC: &[u8] = b"\xD0\xDD\xDE\xF0\xFD\xFE";

pub fn guess(sample: &[u8]) -> &'static Encoding {
    // The detector drops an encoding at its first error, so one stray byte would garble a whole file.
    let mended = [SHIFT_JIS, EUC_JP, EUC_KR, BIG5, GBK]
        .into_iter()
        .find(|&encoding| without_strays(encoding, sample).is_some_and(|clean| by_statistics(&clean) == encoding));
    let guess = mended.unwrap_or_else(|| by_statistics(sample));
    if guess.is_single_byte() && is_plain_shift_jis(sample) {
        return SHIFT_JIS;
    }
    let known = ENCODINGS.iter().any(|(encoding, _)| *encoding == guess);
    let reads_the_same = guess.decode_without_bom_handling(sample) == WINDOWS_1252.decode_without_bom_handling(sample);
    if !known || reads_the_same || is_sparse_western(sample, guess) { WINDOWS_1252 } else { guess }
}

fn by_statistics(sample: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // Never the last input: a sample may end inside a character.
    detector.feed(sample, false);
    detector.guess(None, Utf8Detection::Deny)
}

/// `sample` less the sequences that `encoding` cannot decode, if there are some but few.
fn without_strays(encoding: &'static Encoding, sample: &[u8]) -> Option<Vec<u8>> {
    let allowed = sample.iter().filter(|byte| !byte.is_ascii()).count() / BYTES_PER_STRAY;
    let mut scratch = vec![0; 3 * sample.len() + 16];
    let (mut clean, mut rest) = (Vec::new(), sample);
    for strays in 0..=allowed {
        let mut decoder = encoding.new_decoder_without_bom_handling();
        let (DecoderResult::Malformed(bad, after), read, _) =
            decoder.decode_to_utf8_without_replacement(rest, &mut scratch, false)
        else {
            return (strays > 0).then(|| [&clean, rest].concat());
        };
        let end = read - usize::from(after);
        clean.extend_from_slice(&rest[..end - usize::from(bad)]);
        rest = &rest[end..];
    }
    None
}

/// Nothing but kana and everyday kanji, two of them side by side. Statistics miss this in a word or two.
fn is_plain_shift_jis(sample: &[u8]) -> bool {
    let (mut rest, mut previous, mut word) = (sample, None, false);
    loop {
        match rest {
            [] => return word && !SHIFT_JIS.decode_without_bom_handling(sample).1,
            [0..=0x7F, later @ ..] => (rest, previous) = (later, None),
            [lead @ (0x81..=0x83 | 0x88..=0x98), trail, later @ ..] => {
                // A repeated pair is a row of Windows-1252 dashes or bullets.
                word |= previous.is_some_and(|pair| pair != (lead, trail));
                (rest, previous) = (later, Some((lead, trail)));
            }
            _ => return false,
        }
    }
}

/// A few lone accented letters or signs among ASCII.
fn is_sparse_western(sample: &[u8], guess: &'static Encoding) -> bool {
    let is_letter = |at: Option<usize>| at.and_then(|at| sample.get(at)).is_some_and(u8::is_ascii_alphabetic);
    let is_plausible = |(at, &byte): (usize, &u8)| {
        // Other signs are letters in Central Europe, so they must stand outside words, as in `£5` or `m³`.
        let in_word = is_letter(Some(at + 1)) || (is_letter(at.checked_sub(1)) && is_letter(at.checked_sub(2)));
        byte.is_ascii() || byte >= 0xC0 || COMMON_SIGNS.contains(&byte) || (byte > 0xA0 && !in_word)
    };
    let mut kinds: Vec<u8> = sample.iter().copied().filter(|byte| !byte.is_ascii()).collect();
    kinds.sort_unstable();
    kinds.dedup();
    // Two such bytes in a row are part of a word in another script.
    let lowest_letter = if guess.is_single_byte() { 0xC0 } else { 0x80 };
    let turkish = guess == WINDOWS_1254 && kinds.iter().any(|byte| ICELANDIC.contains(byte));
    guess != SHIFT_JIS
        && !turkish
        && kinds.len() <= FEW_KINDS
        && sample.iter().enumerate().all(is_plausible)
        && !sample.windows(2).any(|pair| pair.iter().all(|&byte| byte >= lowest_letter))
}
