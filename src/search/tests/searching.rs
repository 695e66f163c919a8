use std::sync::atomic::{AtomicUsize, Ordering};

use encoding_rs::{SHIFT_JIS, WINDOWS_1252};

use super::*;
use crate::search::search_file;
use crate::types::cancel::Cancel;
use crate::types::failure::Code;
use crate::types::limits::MIB;

const JAPANESE: &str = "これは日本語のテキストです。name を検索します。ソースを表示する。\n";
const FRENCH: &str = "Le café est fermé, désolé.\n";

#[test]
fn every_encoding_is_searched_at_any_size() {
    for filler in [String::new(), "filler line\n".repeat(40_000)] {
        let workspace = Workspace::new(&[]);
        let (french, japanese) = (filler.clone() + FRENCH, filler.clone() + JAPANESE);
        workspace.put("latin", WINDOWS_1252.encode(&french).0);
        workspace.put("marked", format!("\u{feff}{french}"));
        workspace.put("sjis", SHIFT_JIS.encode(&japanese).0);
        workspace.put("wide", utf16(&french));
        workspace.put("z.bin", [&b"\0\x01\x02\0".repeat(99), french.as_bytes()].concat());
        let (tree, line) = (workspace.plain(), filler.lines().count() + 1);
        let expected = ["latin", "marked", "wide"].map(|name| format!("{name}:{line}:{FRENCH}")).concat();
        for query in [search("café"), regex("^Le "), SearchQuery { ignore_case: true, ..search("DÉSOLÉ") }] {
            assert_eq!(tree.found(&query).output, expected, "{}", query.pattern);
        }
        // The last byte of "。" is a letter, and that of "ソ" a backslash.
        assert_eq!(tree.found(&regex(r"(?-u:\b)name")).output, format!("sjis:{line}:{JAPANESE}"));
        assert_eq!(tree.found(&search("\\")).output, "");
    }
}

#[test]
fn line_ends_are_not_part_of_a_line() {
    let workspace = Workspace::new(&[("f", "one\r\n\r\ntwo \r\nthree")]);
    let found = |pattern| workspace.plain().found(&SearchQuery { path: path("f"), ..regex(pattern) }).output;
    assert_eq!(found("e$"), "1:one\n4:three\n");
    assert_eq!(found(r"\s$"), "3:two \n");
    assert_eq!(found("(?x) e $ # a comment"), found("e$"));
    assert_eq!(found("^$"), "2:\n");
    assert_eq!(found(r"\At.*e\z"), "4:three\n");
    assert_eq!(found(r"e\s+t"), "");
}

#[test]
fn unicode_classes_are_exact() {
    let workspace = Workspace::new(&[("f", "a→b\naéb\nab\n")]);
    let found = |pattern| workspace.plain().found(&SearchQuery { path: path("f"), ..regex(pattern) }).output;
    assert_eq!(found(r"a\wb"), "2:aéb\n");
    assert_eq!(found(r"^a(\w+)?b"), "2:aéb\n3:ab\n");
    assert_eq!(found(r"(?i)A\WB"), "1:a→b\n");
}

#[test]
fn context_stays_with_its_hit() {
    let workspace = Workspace::new(&[("f", "a\nhit\nb\nc\nd\nhit\nhit\n")]);
    let pages = workspace.plain().search_pages(&SearchQuery { context: 1, max: 1, ..search("hit") });
    let outputs: Vec<&str> = pages.iter().map(|page| page.output.as_str()).collect();
    assert_eq!(outputs, ["f-1-a\nf:2:hit\nf-3-b\n", "f-5-d\nf:6:hit\n", "f:7:hit\n"]);
}

#[test]
fn a_giant_line_is_searched_and_clipped() {
    let workspace = Workspace::new(&[]);
    let giant = format!("{}needle{}end", "é".repeat(2 * MIB - 1), "y".repeat(5 * MIB));
    workspace.put("f", format!("first\n{giant}\r\nlast needle"));
    let tree = workspace.plain();
    let page = tree.found(&search("needle"));
    let lines: Vec<&str> = page.output.lines().collect();
    assert!(lines[0].starts_with("f:2:…éé") && lines[0].contains("éneedley") && lines[0].ends_with("y…"));
    assert!(lines[0].len() < 600 && page.notes[0].starts_with("Clipped 1 long line"));
    assert_eq!(lines[1..], ["f:3:last needle"]);
    assert!(tree.found(&regex("yend$")).output.ends_with("yend\n"));
    let at_false_ends = tree.found(&regex("^yy|yy$"));
    assert!(at_false_ends.output.is_empty() && at_false_ends.notes[1].contains("can be missed"));
    assert!(tree.found(&SearchQuery { context: 1, ..search("last") }).output.starts_with("f-2-éé"));
}

#[test]
fn threads_keep_the_order() {
    let workspace = Workspace::new(&[]);
    let mut expected = String::new();
    for n in 0..400 {
        let (name, lines) = (format!("d{}/f{n:03}", n / 50), if n % 37 == 0 { 100_000 } else { 1 });
        workspace.put(&name, "filler\n".repeat(lines) + "hit\n");
        expected += &format!("{name}:{}:hit\n", lines + 1);
    }
    assert_eq!(joined(&workspace.plain().search_pages(&SearchQuery { max: 70, ..search("hit") })), expected);
}

/// Counts how often it is asked, and says yes from some time on.
struct Impatient(AtomicUsize, usize);

impl Cancel for Impatient {
    fn requested(&self) -> bool {
        self.0.fetch_add(1, Ordering::Relaxed) >= self.1
    }
}

#[test]
fn a_full_page_or_a_cancel_ends_the_work() {
    let workspace = Workspace::new(&[]);
    (0..300).for_each(|n| workspace.put(&format!("f{n}"), "hit\n"));
    workspace.put("large", "filler\n".repeat(MIB));
    let tree = workspace.plain();
    let patient = Impatient(AtomicUsize::new(0), usize::MAX);
    assert!(tree.search(&SearchQuery { max: 5, ..search("hit") }, &patient).unwrap().next.is_some());
    assert!(patient.0.into_inner() < 20);
    for place in ["", "large"] {
        let cancel = Impatient(AtomicUsize::new(0), 3);
        let failure = tree.search(&SearchQuery { path: path(place), ..search("none") }, &cancel).unwrap_err();
        assert!(failure.code == Code::Cancelled && cancel.0.into_inner() < 10);
    }
}

#[test]
fn bad_arguments_get_advice() {
    let tree_of = Workspace::new(&[("f", "a\na\n")]);
    let tree = tree_of.plain();
    let cursor = tree.found(&SearchQuery { max: 1, ..search("a") }).next;
    for (query, advice) in [
        (search(""), "`list`"),
        (search("a\nb"), "multiline"),
        (regex(r"a\nb"), "multiline"),
        (regex("a)(b"), "set \"regex\" to false"),
        (regex("(?=a)"), "look-around"),
        (regex(r"\w{999}{999}"), "limit"),
        (search(&"a".repeat(20_000)), "part of it"),
        (SearchQuery { max: 0, ..search("a") }, "at least 1"),
        (SearchQuery { context: usize::MAX, ..search("a") }, "`read`"),
        (SearchQuery { cursor: Some("2".into()), ..search("a") }, "leave it out"),
        (SearchQuery { cursor, ..search("b") }, "leave it out"),
    ] {
        let failure = tree.search(&query, &Never).unwrap_err();
        assert!(failure.code == Code::InvalidArguments && failure.reply.output.contains(advice), "{failure}");
    }
}

#[test]
fn an_empty_result_says_what_else_to_try() {
    let workspace = Workspace::new(&[("f.rs", "a\n")]);
    let notes = |query| workspace.plain().found(&query).notes.join(" ");
    assert!(notes(search("a|b")).contains("set \"regex\" to true"));
    assert!(notes(regex(r"a\|b")).contains("literal bar"));
    assert!(notes(SearchQuery { glob: Some("rs".into()), ..search("a") }).contains("matched nothing"));
    assert_eq!(notes(search("b")), "There are no matches.");
    assert!(notes(regex("(?s)a.b")).contains("multiline"));
}

#[test]
fn only_a_log_is_searched_when_binary() {
    let workspace = Workspace::new(&[]);
    workspace.put("blob", [&b"\0\x01\x02\xff".repeat(99)[..], b"\nhit\n"].concat());
    let tree = workspace.plain();
    for pattern in ["hit", "none"] {
        let failure = tree.search(&SearchQuery { path: path("blob"), ..search(pattern) }, &Never).unwrap_err();
        assert_eq!(failure.code, Code::Binary);
    }
    let (file, _) = tree.disk.jail.file(&path("blob")).unwrap();
    assert_eq!(search_file(file, &search("hit"), &Never).unwrap().output, "2:hit\n");
}
