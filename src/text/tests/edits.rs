use proptest::sample::Index;

use super::*;
use crate::text::Document;
use crate::types::failure::{Code, Result};
use crate::types::splice::Splice;

fn open(bytes: &[u8]) -> Document {
    Document::new(bytes.to_vec()).unwrap()
}

fn replace(document: &mut Document, old: &str, new: &str) -> Result<()> {
    let start = document.text().find(old).unwrap();
    document.splice(&[Splice { range: start..start + old.len(), text: new.to_owned() }])
}

fn patched(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
    let mut document = open(bytes);
    replace(&mut document, old, new).unwrap();
    document.into_bytes()
}

fn written(bytes: &[u8], content: &str) -> Vec<u8> {
    let mut document = open(bytes);
    document.replace_all(content).unwrap();
    document.into_bytes()
}

#[test]
fn new_text_takes_the_files_encoding() {
    assert_eq!(patched(b"# gr\xFCn\nw=7\n", "7", "é"), b"# gr\xFCn\nw=\xE9\n");
    for encoding in [UTF_8, UTF_16LE, UTF_16BE] {
        assert_eq!(patched(&has_bom(encoding, "😀 a\n"), "a", "𝄞"), has_bom(encoding, "😀 𝄞\n"));
    }
    // The second byte of 表 is a backslash.
    let file = |end| encoded(SHIFT_JIS, &format!("{JAPANESE}{end}"));
    assert_eq!(patched(&file("\\n"), "\\", "能"), file("能n"));
}

#[test]
fn the_encoding_outlasts_its_only_evidence() {
    let mut document = open(b"gr\xFCn\n");
    replace(&mut document, "ü", "ue").unwrap();
    replace(&mut document, "ue", "ö").unwrap();
    assert_eq!(document.bytes(), b"gr\xF6n\n");
}

#[test]
fn copied_replacement_characters_keep_their_bytes() {
    let file = |rest: &[u8]| ["ééé\n".as_bytes(), rest].concat();
    let before = file(b"a \xFF b \xFE c\nd\n");
    assert_eq!(patched(&before, "a � b � c", "A � B � C"), file(b"A \xFF B \xFE C\nd\n"));
    assert_eq!(patched(&before, "a � b � c", "A b � C"), file(b"A b \xFE C\nd\n"));
    assert_eq!(patched(&before, "a � b � c\nd\n", "d\na � b � c\n"), file(b"d\na \xFF b \xFE c\n"));
}

#[test]
fn a_legacy_code_is_not_swapped_for_its_twin() {
    // 87 90 and 81 E0 both stand for ≒, and an encoder writes the second.
    let file = |rest: &[u8]| [&encoded(SHIFT_JIS, JAPANESE), rest].concat();
    assert_eq!(patched(&file(b"a\x87\x90b\n"), "a≒b", "x≒y"), file(b"x\x87\x90y\n"));
    assert_eq!(written(&file(b"a\x87\x90b\n"), &format!("{JAPANESE}new\na≒b\n")), file(b"new\na\x87\x90b\n"));
}

#[test]
fn text_that_would_not_read_back_is_refused() {
    let japanese = encoded(SHIFT_JIS, JAPANESE);
    for (bytes, old, new, words) in [
        (&b"gr\xFCn\n"[..], "n", "n→", "windows-1252, which cannot hold '→' (U+2192)"),
        (&japanese, "//", "¥", "shift_jis, which cannot hold '¥'"),
        (b"\xC3\xA9\xC3\xA9\n\xC3x\xA9", "x", "", "line 2"),
        (b"\xFF\xFEa\0b", "a�", "a�c", "line 1"),
    ] {
        let mut document = open(bytes);
        let failure = replace(&mut document, old, new).unwrap_err();
        assert_eq!((failure.code, document.bytes()), (Code::Encoding, bytes));
        assert!(failure.to_string().contains(words), "{failure}");
    }
}

#[test]
fn too_many_bad_bytes_to_keep_are_refused_rather_than_lost() {
    let mut document = open(&b"\xC3\xA9 \xFF ".repeat(70_000));
    let content = format!("<{}>", document.text());
    assert_eq!(document.replace_all(&content).unwrap_err().code, Code::TooLarge);
}

#[test]
fn a_misplaced_splice_is_an_error() {
    for range in [1..2, 0..9] {
        let failure = open("é".as_bytes()).splice(&[Splice { range, text: String::new() }]).unwrap_err();
        assert_eq!(failure.code, Code::Internal);
    }
}

#[test]
fn a_write_keeps_line_ends_and_the_mark() {
    for (before, content, after) in [
        ("a\r\nb\r\n", "a\nc\r\nd", "a\r\nc\r\nd"),
        ("a\nb\n", "a\r\nc\r\n", "a\nc\n"),
        ("a\rb\r", "a\nc\n", "a\rc\r"),
        ("a\r\nb\nc\r\nd\ne\n", "new\na\nb\nC\nd\ne\n", "new\na\r\nb\nC\r\nd\ne\n"),
        ("a\nb\r\nc\r\nd", "a\nb\nc\nd\n", "a\nb\r\nc\r\nd\r\n"),
        ("one line", "a\r\nb\n", "a\r\nb\n"),
        ("\u{FEFF}a\n", "b\n", "\u{FEFF}b\n"),
        ("\u{FEFF}a\n", "\u{FEFF}b\n", "\u{FEFF}b\n"),
        ("a\n", "\u{FEFF}b\n", "b\n"),
        ("", "\u{FEFF}b\r\n", "\u{FEFF}b\r\n"),
    ] {
        assert_eq!(String::from_utf8(written(before.as_bytes(), content)).unwrap(), after);
    }
    assert_eq!(written(&has_bom(UTF_16BE, "a\r\n"), "b\n"), has_bom(UTF_16BE, "b\r\n"));
}

#[test]
fn notes_say_what_was_guessed_adapted_or_lost() {
    assert!(open(b"a\n").replace_all("b\n").unwrap().is_empty());
    assert!(open(b"a\r\n").replace_all("b\n").unwrap()[0].contains("CRLF"));
    let mut damaged = open(b"\xC3\xA9 \xFF\n");
    assert!(damaged.notes()[0].contains("U+FFFD"));
    assert!(damaged.replace_all("é\n").unwrap()[0].contains("did not decode"));
    assert!(damaged.notes().is_empty());
    let mut latin = open(b"gr\xFCn\n");
    assert!(latin.notes()[0].contains("guessed to be windows-1252"));
    replace(&mut latin, "ü", "Ã¼").unwrap();
    assert!(latin.notes()[1].contains("take it for utf-8"));
}

proptest! {
    #![proptest_config(seeded(400))]

    /// Swaps the word `a` for others, in splices that reach far to both sides of it.
    #[test]
    fn splices_change_no_other_byte(
        (charset, bytes) in messy_file(),
        reach in any::<[Index; 2]>(),
        new in "[ !#]{0,3}",
    ) {
        let mut document = Document::with_charset(charset, bytes.clone());
        let text = document.text().to_owned();
        let (mut expected, mut at) = (bytes[..charset.bom_len()].to_vec(), charset.bom_len());
        while at < bytes.len() {
            let code = &bytes[at..at + charset.first_character(&bytes[at..]).bytes];
            let swapped = charset.decode_part(code).0 == "a";
            expected.extend_from_slice(&if swapped { charset.encode(&new).unwrap() } else { code.into() });
            at += code.len();
        }
        let mut cuts: Vec<_> = text.match_indices(['\n', 'a', 'x']).map(|(at, _)| at).chain([text.len()]).collect();
        cuts = vec![0, *reach[0].get(&cuts), *reach[1].get(&cuts), text.len()];
        cuts.sort_unstable();
        let splice = |cut: &[usize]| Splice { range: cut[0]..cut[1], text: text[cut[0]..cut[1]].replace('a', &new) };

        let result = document.splice(&cuts.windows(2).map(splice).collect::<Vec<_>>());
        if charset.decode(&expected) == text.replace('a', &new) {
            prop_assert!(result.is_ok(), "{result:?}");
            prop_assert_eq!(document.text(), text.replace('a', &new));
            prop_assert_eq!(document.bytes(), expected);
        } else {
            prop_assert_eq!(result.unwrap_err().code, Code::Encoding);
            prop_assert_eq!(document.bytes(), bytes);
        }
    }

    #[test]
    fn writing_back_what_was_read_changes_nothing((charset, bytes) in messy_file(), as_lf: bool) {
        let mut document = Document::with_charset(charset, bytes.clone());
        let content = if as_lf { document.text().replace("\r\n", "\n") } else { document.text().to_owned() };
        document.replace_all(&content).unwrap();
        prop_assert_eq!(document.bytes(), bytes);
    }
}
