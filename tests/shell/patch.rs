use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::assert_has;
use crate::support::{Bench, shown};

#[test]
fn only_the_bytes_asked_for_change() {
    let japanese =
        b"# \x93\xfa\x96\x7b\x8c\xea\x82\xcc\x83\x65\x83\x58\x83\x67\x82\xf0\x95\x5c\x8e\xa6\x82\xb5\x82\xdc\x82\xb7\n";
    let shift_jis = |tail: &[u8]| [japanese, tail].concat();
    let cases: [(Vec<u8>, &str, &str, Vec<u8>); 5] = [
        (b"\xef\xbb\xbfa\r\nb\nc".into(), "a\nb", "a\nx\nb", b"\xef\xbb\xbfa\r\nx\r\nb\nc".into()),
        (b"caf\xe9 = 1\n".into(), "café = 1", "thé = 2", b"th\xe9 = 2\n".into()),
        (b"\xc3\xa9\xc3\xa9 \xff x\n".into(), "x", "y", b"\xc3\xa9\xc3\xa9 \xff y\n".into()),
        (b"\xfe\xff\0a\0\n".into(), "a", "€", b"\xfe\xff\x20\xac\0\n".into()),
        // One of the Japanese characters ends in the byte of a backslash.
        (shift_jis(b"\\\n"), "\\", "/", shift_jis(b"/\n")),
    ];
    let bench = Bench::new();
    let mut shell = bench.shell(&[]);
    for (before, old, new, after) in cases {
        bench.put("f", before);
        shell.ok("patch", json!({"path": "f", "old": old, "new": new}));
        assert_eq!(bench.bytes("f"), after);
    }
    assert_has(&shell.fails("encoding", "patch", json!({"path": "f", "old": "/", "new": "🙂"})), "shift_jis");
}

#[test]
fn mode_and_owner_stay_and_other_hard_links_keep_their_content() {
    let bench = Bench::with(&[("f", "a\n")]);
    // Only root can give a file away; for anyone else it stays their own.
    let _ = std::os::unix::fs::chown(bench.path("f"), Some(1234), Some(5678));
    bench.chmod("f", 0o2451);
    std::fs::hard_link(bench.path("f"), bench.path("twin")).unwrap();
    let identity = || bench.path("f").metadata().map(|found| (found.mode(), found.uid(), found.gid())).unwrap();
    let before = identity();
    assert_has(&shown(&bench.shell(&[]).ok("patch", json!({"path": "f", "old": "a", "new": "b"}))), "hard link");
    assert_eq!((identity(), bench.text("f"), bench.text("twin")), (before, "b\n".into(), "a\n".into()));
}

#[test]
fn edits_apply_in_order_under_any_spelling_or_not_at_all() {
    let bench = Bench::with(&[("a", "1\n"), ("b", "x\n")]);
    bench.link("alias", "a");
    let mut shell = bench.shell(&[]);
    let mut edits = vec![
        json!({"old": "1", "new": "2"}),
        json!({"path": "alias", "old": "2", "new": "3"}),
        json!({"path": "b", "old": "y", "new": ""}),
    ];
    let before = bench.tree();
    assert_has(&shell.fails("no_match", "patch", json!({"path": "a", "edits": edits})), "edit 3 of 3");
    edits.pop();
    assert_has(&shell.output("patch", json!({"path": "a", "edits": edits, "dry_run": true})), "-1\n+3\n");
    assert_eq!(bench.tree(), before);
    assert_eq!(shell.ok("patch", json!({"path": "a", "edits": edits}))["data"], json!({"files": ["a"], "change": 1}));
    assert_eq!(bench.text("a"), "3\n");
}

#[test]
fn a_patch_that_changes_nothing_takes_no_number() {
    let bench = Bench::with(&[("f", "a\n")]);
    let event = bench.shell(&[]).ok("patch", json!({"path": "f", "old": "a", "new": "a"}));
    assert_has(&shown(&event), "Nothing changed");
    assert!(event["data"]["change"].is_null());
}

#[test]
fn a_patch_cannot_grow_a_file_past_the_limit() {
    let bench = Bench::with(&[("f", &"a\n".repeat(100_000))]);
    bench.shell(&[]).fails(
        "too_large",
        "patch",
        json!({"path": "f", "old": "a", "new": "b".repeat(1 << 20), "count": 100_000}),
    );
}

#[test]
fn each_version_of_a_file_has_a_later_second_than_the_last() {
    let bench = Bench::with(&[("f", "0")]);
    let mut shell = bench.shell(&[]);
    let mut seconds = vec![bench.path("f").metadata().unwrap().mtime()];
    for calls in [
        vec![("patch", json!({"path": "f", "old": "0", "new": "1"}))],
        vec![("undo", json!({}))],
        vec![("delete", json!({"path": "f"})), ("write", json!({"path": "f", "content": "2"}))],
        vec![
            ("write", json!({"path": "g", "content": "3"})),
            ("delete", json!({"path": "f"})),
            ("move", json!({"path": "g", "to": "f"})),
        ],
    ] {
        calls.into_iter().for_each(|(tool, arguments)| drop(shell.ok(tool, arguments)));
        seconds.push(bench.path("f").metadata().unwrap().mtime());
    }
    assert!(seconds.is_sorted_by(|a, b| a < b), "{seconds:?}");
}

#[test]
fn new_text_is_written_in_the_declared_encoding() {
    let bench = Bench::new();
    bench.put("gbk", b"# coding: gbk\n# \xC4\xE3\xBA\xC3\nx\n");
    bench.put("latin", b"# coding: latin-1\n# caf\xE9\nx\n");
    let mut shell = bench.shell(&[]);
    shell.ok("patch", json!({"path": "gbk", "old": "x", "new": "世界"}));
    assert!(bench.bytes("gbk").ends_with(b"\xCA\xC0\xBD\xE7\n"));
    assert_has(&shell.fails("encoding", "patch", json!({"path": "latin", "old": "x", "new": "€"})), "iso-8859-1");
    shell.ok("patch", json!({"path": "latin", "old": "x", "new": "ü"}));
}

#[test]
fn a_swayed_guess_garbles_neither_the_file_nor_its_diff() {
    let bench = Bench::new();
    bench.put("short", b"# \xC4\xE3\xBA\xC3\nx\n");
    bench.put("western", b"caf\xE9\nx\n");
    let mut shell = bench.shell(&[]);
    let event = shell.call("patch", json!({"path": "short", "old": "x", "new": "世界中文"}));
    assert!(
        event["code"] == "encoding" || shell.output("read", json!({"path": "short"})).contains("世界中文"),
        "{event}"
    );
    let diff = shell.output("patch", json!({"path": "western", "old": "x", "new": "ïðèâåò ìèð êàê äåëà"}));
    assert_has(&diff, " café\n-x\n+ïðèâåò");
}

#[test]
fn a_miss_after_an_earlier_edit_says_that_its_lines_are_unsaved() {
    let bench = Bench::with(&[("f", "one\ntwo\n")]);
    let edits = json!([{"old": "one", "new": "zero\none"}, {"old": "Two", "new": "2"}]);
    assert_has(&bench.shell(&[]).fails("no_match", "patch", json!({"path": "f", "edits": edits})), "not as saved");
}
