use proptest::prelude::*;
use serde_json::json;

use crate::assert_has;
use crate::support::{Bench, seeded, shown};

#[test]
fn pages_join_to_the_file() {
    let bench = Bench::new();
    let shell = std::cell::RefCell::new(bench.shell(&["--max-output", "1024"]));
    let piece = (prop::sample::select(vec!["a", "é", "€", "𝄞", "\n", "\r\n", "word "]), 1..700usize);
    proptest!(seeded(48), |(pieces in prop::collection::vec(piece, 0..12), is_utf16: bool)| {
        let text: String = pieces.iter().map(|(piece, times)| piece.repeat(*times)).collect();
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        bench.put("f", if is_utf16 { utf16 } else { text.clone().into_bytes() });
        let pages = shell.borrow_mut().pages("read", json!({"path": "f"}));
        prop_assert!(pages.iter().all(|page| page.len() <= 1024));
        prop_assert_eq!(pages.concat(), text);
    });
}

#[test]
fn a_cut_gives_its_cursor_to_model_and_program_until_the_file_changes() {
    for lines in [5_000, 100_000] {
        let bench = Bench::with(&[("f", &"line\n".repeat(lines))]);
        let mut shell = bench.shell(&[]);
        let first = shell.ok("read", json!({"file_path": "f", "numbers": true}));
        let next = first["data"]["next"].clone();
        assert_has(&shown(&first), next["cursor"].as_str().unwrap());
        assert_eq!((&next["path"], &next["numbers"]), (&json!("f"), &json!(true)));
        shell.ok("read", next.clone());
        shell.ok("patch", json!({"path": "f", "old": "line", "new": "LINE", "count": lines}));
        shell.fails("stale", "read", next);
        shell.fails("invalid_arguments", "read", json!({"path": "f", "cursor": "2"}));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_start_of_a_huge_file_takes_little_memory() {
    let bench = Bench::with(&[("huge.log", &"first\n".repeat(4000))]);
    std::fs::File::options().write(true).open(bench.path("huge.log")).unwrap().set_len(3 << 30).unwrap();
    let mut shell = bench.shell(&[]);
    assert_eq!(shell.output("read", json!({"path": "huge.log", "lines": 1})), "first\n");
    shell.fails("too_large", "patch", json!({"path": "huge.log", "old": "first", "new": "x"}));
    shell.fails("too_large", "delete", json!({"path": "huge.log"}));
    let status = std::fs::read_to_string(format!("/proc/{}/status", shell.child.id())).unwrap();
    let peak_kib: u64 = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    assert!(peak_kib < 32 << 10, "{peak_kib} KiB");
}

#[test]
fn search_finds_what_read_shows_in_utf16_without_a_mark() {
    let bench = Bench::with(&[(".gitignore", "{small}\n")]);
    for (name, lines) in [("large", 40_000), ("small", 1)] {
        let text = "more text\r\n".repeat(lines) + "the needle\r\n";
        bench.put(name, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    }
    let hits = bench.shell(&[]).output("search", json!({"pattern": "needle"}));
    assert_eq!(hits, "large:40001:the needle\nsmall:2:the needle\n");
}
