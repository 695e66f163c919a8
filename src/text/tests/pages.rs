use std::io::{self, Cursor, Read, Seek, SeekFrom};

use super::*;
use crate::text::position::Position;
use crate::text::{PageRequest, TextPage, detect, read_page};
use crate::types::cancel::{Cancel, Never};
use crate::types::failure::Code;
use crate::types::limits::MIB;

const WHOLE: PageRequest =
    PageRequest { line: 1, lines: None, numbers: false, resume: None, max_bytes: 1024, assume_text: false };

fn page(bytes: &[u8], request: PageRequest) -> TextPage {
    read_page(&mut Cursor::new(bytes), bytes.len() as u64, &request, &Never).unwrap()
}

fn pages(bytes: &[u8], request: PageRequest) -> Vec<TextPage> {
    std::iter::successors(Some(page(bytes, request)), |last| {
        let resume = Some(last.next?.to_string().parse().unwrap());
        Some(page(bytes, PageRequest { resume, line: 1, lines: None, ..request }))
    })
    .collect()
}

/// A log of any length, in lines of 64 bytes, that counts how it is read.
#[derive(Default)]
struct EndlessLog {
    at: u64,
    calls: usize,
    bytes_read: usize,
}

impl Read for EndlessLog {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        buffer.fill(b'x');
        buffer.iter_mut().skip(63 - self.at as usize % 64).step_by(64).for_each(|byte| *byte = b'\n');
        self.at += buffer.len() as u64;
        self.calls += 1;
        self.bytes_read += buffer.len();
        Ok(buffer.len())
    }
}

impl Seek for EndlessLog {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Start(at) = to else { return Err(io::ErrorKind::Unsupported.into()) };
        self.at = at;
        Ok(at)
    }
}

#[test]
fn a_small_file_takes_one_read() {
    for line in [1, 9, -2] {
        let mut log = EndlessLog::default();
        read_page(&mut log, 4096, &PageRequest { line, numbers: true, ..WHOLE }, &Never).unwrap();
        assert_eq!((log.calls, log.bytes_read), (1, 4096));
    }
}

#[test]
fn the_ends_of_a_huge_file_take_bounded_work_and_later_pages_almost_none() {
    let len = 3 << 30;
    for (line, number, start) in [(1, Some(1), 0), (-100, None, len - 6400)] {
        let mut log = EndlessLog::default();
        let first = read_page(&mut log, len, &PageRequest { line, ..WHOLE }, &Never).unwrap();
        assert_eq!((first.first_line, first.bytes), (number, start..start + 1024));
        assert!(log.bytes_read < 65 * MIB);
        let mut log = EndlessLog::default();
        read_page(&mut log, len, &PageRequest { resume: first.next, ..WHOLE }, &Never).unwrap();
        assert!(log.bytes_read < 2048);
    }
}

#[test]
fn a_long_scan_can_be_cancelled() {
    struct Cancelled;
    impl Cancel for Cancelled {
        fn requested(&self) -> bool {
            true
        }
    }
    for assume_text in [false, true] {
        let request = PageRequest { line: i64::MAX, assume_text, ..WHOLE };
        assert_eq!(
            read_page(&mut EndlessLog::default(), 3 << 30, &request, &Cancelled).unwrap_err().code,
            Code::Cancelled
        );
    }
}

#[test]
fn lines_are_found_across_blocks() {
    let text: String = (1..=60_000).map(|line| format!("{line}\n")).collect();
    for bytes in [has_bom(UTF_8, &text), has_bom(UTF_16LE, &text), has_bom(UTF_16BE, &text)] {
        for (line, number) in [(45_000, 45_000), (-45_000, 15_001), (60_000, 60_000), (i64::MIN, 1)] {
            let found = page(&bytes, PageRequest { line, lines: Some(1), numbers: true, ..WHOLE });
            assert_eq!(found.output, format!("{number}\t{number}\n"));
        }
    }
}

#[test]
fn an_empty_page_says_why() {
    for (bytes, line, note) in [
        (&b""[..], 1, "empty"),
        (b"\xEF\xBB\xBF", -1, "empty"),
        (b"a\n", 2, "has 1 line."),
        (b"a\nb", 3, "has 2 lines"),
        (b"a\nb\n", i64::MAX, "has 2 lines"),
    ] {
        let found = page(bytes, PageRequest { line, ..WHOLE });
        assert!(found.output.is_empty() && found.next.is_none() && found.notes[0].contains(note), "{found:?}");
    }
}

#[test]
fn notes_tell_of_guesses_and_bad_bytes() {
    assert!(page("real \u{FFFD}\n".as_bytes(), WHOLE).notes.is_empty());
    assert!(page(b"gr\xFCn\n", WHOLE).notes[0].contains("windows-1252"));
    let log = page(b"\0\xFF\n", PageRequest { assume_text: true, ..WHOLE });
    assert_eq!(log.output, "\0\u{FFFD}\n");
    assert!(log.notes[0].contains("U+FFFD"));
}

#[test]
fn a_page_ends_at_a_near_line_end_and_never_inside_crlf() {
    let first = |text: String| page(text.as_bytes(), WHOLE).output.len();
    assert_eq!(first(format!("{}\n{}", "a".repeat(800), "b".repeat(800))), 801);
    assert_eq!(first(format!("a\n{}", "b".repeat(2000))), 1024);
    assert_eq!(first(format!("{}\r\n", "a".repeat(1023))), 1023);
}

#[test]
fn a_file_that_shrank_is_stale() {
    assert_eq!(read_page(&mut Cursor::new(b"abc"), 9, &WHOLE, &Never).unwrap_err().code, Code::Stale);
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn pages_join_to_the_lines_asked_for(
        (_, bytes) in messy_file(),
        line in prop_oneof![Just(1i64), 1..12i64, -12..0i64],
        lines in prop::option::of(1..20u64),
        numbers: bool,
        max_bytes in 32..300usize,
    ) {
        let Some(charset) = detect(&bytes) else { return Ok(()) };
        let text = charset.decode(&bytes);
        let all: Vec<_> = text.split_inclusive('\n').zip(1u64..).collect();
        let skip = if line > 0 { line as usize - 1 } else { all.len().saturating_sub(-line as usize) };
        let wanted: Vec<_> = all.iter().skip(skip).take(lines.map_or(usize::MAX, |lines| lines as usize)).collect();
        let shown = |(text, number): &&(&str, u64)| if numbers { format!("{number}\t{text}") } else { (*text).into() };

        let pages = pages(&bytes, PageRequest { line, lines, numbers, max_bytes, ..WHOLE });
        let (first, last) = (&pages[0], &pages[pages.len() - 1]);
        let joined: String = pages.iter().map(|page| &*page.output).collect();
        prop_assert_eq!(joined, wanted.iter().map(shown).collect::<String>());
        prop_assert!(pages.iter().all(|page| page.output.len() <= max_bytes));
        prop_assert!(pages.windows(2).all(|pair| pair[0].bytes.end == pair[1].bytes.start));
        prop_assert_eq!(first.first_line, wanted.first().map(|line| line.1));
        prop_assert_eq!(last.last_line, wanted.last().map(|line| line.1));
        prop_assert_eq!(first.bytes.start == 0 && last.bytes.end == bytes.len() as u64, wanted.len() == all.len());
    }

    #[test]
    fn a_forged_position_gives_a_page_or_an_error(
        (_, bytes) in messy_file(),
        cursor in "([0-9a-f]{1,2}|f{16})\\.(0|1|f{16})\\.(0|1|f{16})\\.[0-7][0-9a-f]",
        numbers: bool,
    ) {
        let result = cursor.parse::<Position>().and_then(|position| {
            let request = PageRequest { resume: Some(position), numbers, max_bytes: 40, ..WHOLE };
            read_page(&mut Cursor::new(&bytes), bytes.len() as u64, &request, &Never)
        });
        match result {
            Ok(page) => prop_assert!(!page.output.is_empty() && page.output.len() <= 40),
            Err(failure) => prop_assert_eq!(failure.code, Code::InvalidArguments),
        }
    }

    #[test]
    fn spans_equal_a_walk_by_characters((charset, bytes) in messy_file(), share in 0.0..1.1f64) {
        let bytes = &bytes[charset.bom_len()..];
        let text = charset.decode_part(bytes).0;
        let limit = (text.len() as f64 * share) as usize;
        let (mut at, mut walked) = (0, String::new());
        while at < bytes.len() {
            let step = charset.first_character(&bytes[at..]);
            if walked.len() + step.text > limit {
                break;
            }
            walked += &charset.decode_part(&bytes[at..at + step.bytes]).0;
            at += step.bytes;
        }
        let span = charset.span(bytes, limit);
        prop_assert_eq!((span.bytes, &text[..span.text]), (at, &*walked));
    }
}
