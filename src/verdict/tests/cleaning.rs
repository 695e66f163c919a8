//! Bytes for a terminal, as plain text.

use proptest::prelude::*;

use super::*;

fn clean(bytes: &[u8], chunk_bytes: usize) -> String {
    let (mut cleaner, mut out) = (Cleaner::new(), String::new());
    bytes.chunks(chunk_bytes).for_each(|chunk| cleaner.push(chunk, &mut out));
    cleaner.finish(&mut out);
    out
}

#[test]
fn only_text_remains() {
    let rows: &[(&[u8], &str)] = &[
        (b"\x1b[1;31mred\x1b[0m\x1b(B\tend", "red\tend"),
        (b"a\r\nb\r\r\nc\r", "a\nb\nc"),
        (b"10%\r20%\r\x1b[Kdone\n", "done\n"),
        (b"10%\x1b[2K\x1b[1Gdone\r\x1b[0m\n", "done\n"),
        (b"wait |\x08/\x08ok", "wait ok"),
        (b"\x1b]8;;file:///a\x1b\\link\x1b]8;;\x07", "link"),
        (b"\x1b]0;never closed\nnext\x1b[12\nlast\x1b", "\nnext\nlast"),
        (b"a\0\x07\x7f\xc2\x9bb \xc2\xa3", "ab £"),
        (b"caf\xc3\xa9 \xff \xe2\x82", "café \u{fffd} \u{fffd}"),
    ];
    for (bytes, text) in rows {
        assert_eq!((&*clean(bytes, 1), &*clean(bytes, 99)), (*text, *text));
    }
}

#[test]
fn an_endless_line_or_escape_is_not_held_back() {
    for start in ["", "\x1b]", "\x1b["] {
        let (mut cleaner, mut out) = (Cleaner::new(), String::new());
        cleaner.push(format!("{start}{}", "1".repeat(100_000)).as_bytes(), &mut out);
        assert!(out.len() > 95_000, "{start:?}");
    }
    assert_eq!(clean(format!("{}\rb", "a".repeat(20_000)).as_bytes(), 7), format!("{}\nb", "a".repeat(20_000)));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn chunking_makes_no_difference(
        bytes in prop::collection::vec(prop::sample::select(&b"\x1b\x1b[]\\\r\n\x07\x08;1mG a\xc2\x9c\xe2\x82\xac\xff"[..]), 0..120),
        chunk_bytes in 1..9usize,
    ) {
        let text = clean(&bytes, usize::MAX);
        prop_assert_eq!(&text, &clean(&bytes, chunk_bytes));
        prop_assert!(text.chars().all(|it| !it.is_control() || it == '\n' || it == '\t'));
    }
}
