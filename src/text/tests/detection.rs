use std::io::{self, Cursor, Read, Seek, SeekFrom};

use encoding_rs::{WINDOWS_1250, WINDOWS_1251, WINDOWS_1254};

use super::*;
use crate::text::detect::examine;
use crate::text::{detect, detect_stream};
use crate::types::failure::Failure;
use crate::types::limits::MIB;

/// Gives out a few bytes at a time.
struct Trickle<'a>(Cursor<&'a [u8]>, usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = buffer.len().min(self.1);
        self.0.read(&mut buffer[..count])
    }
}

impl Seek for Trickle<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

fn name(bytes: &[u8]) -> &'static str {
    let mut stream = Cursor::new(bytes);
    assert_eq!(detect_stream(&mut stream).unwrap(), detect(bytes));
    assert_eq!(stream.position(), 0);
    detect(bytes).map_or("binary", Charset::name)
}

fn refusal(bytes: &[u8]) -> String {
    Failure::from(examine(bytes).unwrap_err()).to_string()
}

#[test]
fn western_text_with_few_accents_is_windows_1252() {
    let words = "grün café naïve señor Ångström Größe São på Ærø crème £5 25°C ©2001 “quoted” it’s a–b 5µm €9 ½ ±1 \
                 déjà Müller François ¿Qué? Þór x² wait… «oui» §3 m³ ação ÄÖÜ äöüß 5×3 città Zoë ´ a·b è";
    let mut wrong = Vec::new();
    for word in words.split(' ') {
        for text in [word.to_owned(), format!("# {word}\nw=7\n"), format!("name = \"{word}\"\r\n").repeat(30)] {
            let found = name(&encoded(WINDOWS_1252, &text));
            if found != "windows-1252" {
                wrong.push((word, text.len(), found));
            }
        }
    }
    assert_eq!(wrong, []);
}

#[test]
fn legacy_encodings_are_named() {
    let mut wrong = Vec::new();
    for (encoding, text) in [
        (SHIFT_JIS, JAPANESE),
        (SHIFT_JIS, "msg = \"表示\"\n"),
        (SHIFT_JIS, "# 日本語\nx=1\n"),
        (SHIFT_JIS, "ソース\n"),
        (EUC_JP, JAPANESE),
        (GBK, "# 这个函数用来读取配置文件，并返回结果。\n"),
        (GBK, "# 中文注释\nx=1\n"),
        (GBK, "print('你好，世界')\n"),
        (BIG5, "# 這個功能可以讀取設定檔，許多程式都會使用。\n"),
        (EUC_KR, "# 이 함수는 설정 파일을 읽고 결과를 돌려줍니다.\n"),
        (EUC_KR, "안녕하세요\n"),
        (WINDOWS_1251, "# Эта функция читает файл настроек.\n"),
        (WINDOWS_1254, "# Dosya bulunamadı, işlem başarısız.\n"),
        (WINDOWS_1251, "x = 'Привет'\n"),
        (WINDOWS_1250, "# Příliš dlouhý řádek se při čtení rozdělí na části.\n"),
        (WINDOWS_1250, "# Błąd: nie można otworzyć pliku źródłowego.\n"),
    ] {
        let found = name(&encoded(encoding, text));
        if !found.eq_ignore_ascii_case(encoding.name()) {
            wrong.push((text, found));
        }
    }
    assert_eq!(wrong, []);
}

#[test]
fn damage_does_not_change_the_encoding() {
    assert_eq!(name(b"caf\xC3\xA9 and a stray \xFF\n"), "utf-8");
    assert_eq!(name(b"the price is \xE2\x82"), "utf-8");
    assert_eq!(name(b"caf\xC3"), "utf-8");
    assert_eq!(name(&["Привет".as_bytes(), b"\xFF"].concat()), "utf-8");
    let japanese = encoded(SHIFT_JIS, &JAPANESE.repeat(3));
    assert_eq!(name(&[&japanese[..], b"\xFF\n", &japanese].concat()), "shift_jis");
    assert_eq!(name(&[&japanese[..], b"\x95"].concat()), "shift_jis");
    assert_eq!(name(&[has_bom(UTF_16LE, "odd 😀\n"), vec![b'x']].concat()), "utf-16le");
}

#[test]
fn evidence_counts_wherever_it_is() {
    let filler = b"plain line\n".repeat(3 * MIB / 11);
    assert_eq!(name(&[&filler[..], b"gr\xFCn\n"].concat()), "windows-1252");
    assert_eq!(name(&[&filler[..], &encoded(SHIFT_JIS, JAPANESE)].concat()), "shift_jis");
    assert_eq!(name(&[b"\xFC\n", &filler[..], "é ü\n".as_bytes()].concat()), "utf-8");
    assert_eq!(name("€".repeat(MIB).as_bytes()), "utf-8");
}

#[test]
fn unicode_files_decode_without_their_mark() {
    let text = "one 😀 line\r\nand two\r\n";
    for encoding in [UTF_8, UTF_16LE, UTF_16BE] {
        for bytes in [has_bom(encoding, text), encoded(encoding, text)] {
            assert!(name(&bytes).eq_ignore_ascii_case(encoding.name()));
            assert_eq!(detect(&bytes).unwrap().decode(&bytes), text);
        }
    }
}

#[test]
fn a_declared_encoding_is_used_if_the_file_decodes_with_it() {
    for (bytes, expected) in [
        (&b"# -*- coding: gbk -*-\n# \xC4\xE3\xBA\xC3\n"[..], "gbk"),
        (b"<?xml version='1.0' encoding='ISO-8859-2'?>\n<a>\xE8as</a>\n", "iso-8859-2"),
        (b"<html>\n<meta charset=\"koi8-r\">\xE4\xC1\n", "koi8-r"),
        (b"# coding: gbk\ncaf\xE9\n", "windows-1252"),
        (b"# coding: gbk\ncaf\xC3\xA9\n", "utf-8"),
        (b"open(f, encoding='cp1251') # caf\xE9\n", "windows-1252"),
    ] {
        assert_eq!(name(bytes), expected, "{}", bytes.escape_ascii());
    }
}

#[test]
fn odd_text_is_still_text() {
    let source = b"int x = 1;\n".repeat(100);
    for bytes in [
        b"",
        &b"\x1B[31mFAIL\x1B[0m\x07\r\x08\x0C\n\x1A"[..],
        &b"8=FIX.4.2\x019=65\x0135=A\x01\n".repeat(50),
        &[&source[..], b"\0", &source].concat(),
        &[source.repeat(9), vec![0; 4096]].concat(),
        b"const SEP = \"\0\";",
        b"%PDF-1.4 is how such a file starts\n",
    ] {
        assert_eq!(name(bytes), "utf-8", "{}", bytes.escape_ascii());
    }
}

#[test]
fn a_binary_file_is_refused_with_the_cause() {
    let utf32: Vec<u8> = "\u{FEFF}a line\n".chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
    for (bytes, cause) in [
        (&b"\x89PNG\r\n\x1A\n"[..], "PNG"),
        (b"%PDF-1.7\n%\xE2\xE3\xCF\xD3\n1 0 obj\n", "PDF"),
        (b"\x1F\x8B\x08\x08name", "gzip"),
        (b"needle\0\n", "NUL"),
        (b"\0\x01x", "NUL"),
        (b"a\0b\0c\0", "NUL"),
        (&b"\0\x01x\xFF".repeat(900), "NUL"),
        (&b"x\0".repeat(900), "NUL"),
        (&[0; 64], "NUL"),
        (&b"\x01\x02\x03\x04".repeat(9), "codes"),
        (&utf32, "UTF-32"),
        (&utf32[4..], "UTF-32"),
    ] {
        assert_eq!(name(bytes), "binary");
        assert!(refusal(bytes).contains(cause), "{}", refusal(bytes));
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn noise_without_a_nul_is_binary(noise in prop::collection::vec(1..=255u8, 2000..3000)) {
        prop_assert_eq!(name(&noise), "binary");
        prop_assert_eq!(name(&[b"\xFF\xFE", &noise[..]].concat()), "binary");
    }

    #[test]
    fn a_stream_gets_the_same_answer((_, bytes) in messy_file(), lead in 8100..8200usize, step in 1..40usize) {
        for bytes in [[&vec![b'a'; lead][..], &bytes].concat(), bytes] {
            prop_assert_eq!(detect_stream(&mut Trickle(Cursor::new(&bytes), step)).unwrap(), detect(&bytes));
        }
    }

    #[test]
    fn the_reader_gives_what_decode_does((charset, bytes) in messy_file(), step in 1..40usize) {
        let mut text = String::new();
        charset.reader(Trickle(Cursor::new(&bytes), step)).read_to_string(&mut text).unwrap();
        prop_assert_eq!(text, charset.decode(&bytes));
    }
}
