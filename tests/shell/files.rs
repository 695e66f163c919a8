//! `write`, `move` and `delete`.

use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::assert_has;
use crate::support::Bench;

#[test]
fn write_replaces_only_what_was_seen_whole() {
    for lines in [400, 60_000] {
        let bench = Bench::with(&[("f", &"line\n".repeat(lines))]);
        let write = json!({"path": "f", "content": "new\n"});
        let mut shell = bench.shell(&[]);
        shell.ok("read", json!({"path": "f", "lines": 100}));
        shell.pages("read", json!({"path": "f", "line": 102}));
        shell.fails("exists", "write", write.clone());
        shell.ok("read", json!({"path": "f", "line": 101, "lines": 1, "numbers": true}));
        bench.put("f", "LINE\n".repeat(lines));
        shell.fails("stale", "write", write.clone());
        bench.put("f", "line\n".repeat(lines));
        shell.ok("write", write);
        shell.ok("write", json!({"path": "f", "content": "newer\n"}));
    }
}

#[test]
fn knowledge_follows_our_own_changes_but_a_patch_is_not_a_read() {
    let bench = Bench::with(&[("seen", "a\n"), ("unseen", "a\n")]);
    let mut shell = bench.shell(&["--session", "s"]);
    shell.ok("read", json!({"path": "seen"}));
    for path in ["seen", "unseen"] {
        shell.ok("patch", json!({"path": path, "old": "a", "new": "b"}));
        shell.ok("move", json!({"path": path, "to": format!("d/{path}")}));
    }
    shell.close();
    let mut shell = bench.shell(&["--session", "s"]);
    shell.ok("write", json!({"path": "d/seen", "content": "c\n"}));
    shell.fails("exists", "write", json!({"path": "d/unseen", "content": "c\n"}));
}

#[test]
fn a_replaced_file_keeps_its_form() {
    let bench = Bench::new();
    bench.put("f", b"gr\xfcn\r\nblau\r\n");
    bench.chmod("f", 0o750);
    bench.shell(&[]).ok("write", json!({"path": "f", "content": "weiß\n", "overwrite": true}));
    assert_eq!(bench.tree()["f"], "750 wei\\xdf\\r\\n");
}

#[test]
fn a_moved_folder_keeps_its_files_links_and_modes() {
    let bench = Bench::with(&[("d/a", "a\n"), ("d/e/b", "b\n")]);
    bench.link("d/out", "../../outside");
    std::fs::create_dir(bench.path("d/empty")).unwrap();
    bench.chmod("d/e", 0o700);
    let (before, inode) = (crate::support::tree(&bench.path("d")), bench.path("d/a").metadata().unwrap().ino());
    bench.shell(&[]).ok("move", json!({"path": "d", "to": "new/place"}));
    assert_eq!(crate::support::tree(&bench.path("new/place")), before);
    assert_eq!(bench.path("new/place/a").metadata().unwrap().ino(), inode);
    assert!(!bench.path("d").exists());
}

#[test]
fn what_cannot_be_done_says_what_can() {
    let bench = Bench::with(&[("a", "a\n"), ("d/b", "b\n")]);
    bench.link("dangling", "nowhere");
    let before = bench.tree();
    let mut shell = bench.shell(&[]);
    for (code, tool, arguments, advice) in [
        ("exists", "move", json!({"path": "a", "to": "d"}), "d/a"),
        ("exists", "move", json!({"path": "a", "to": "dangling"}), "delete"),
        ("invalid_arguments", "move", json!({"path": "a", "to": "e/"}), "e/a"),
        ("invalid_arguments", "move", json!({"path": "d", "to": "d/e"}), "itself"),
        ("not_a_directory", "move", json!({"path": "d", "to": "a/d"}), "a is not a folder"),
        ("not_found", "move", json!({"path": "A", "to": "z"}), "Did you mean a"),
        ("not_a_file", "delete", json!({"path": "d"}), "recursive"),
        ("invalid_arguments", "delete", json!({"path": ".", "recursive": true}), "workspace itself"),
        ("not_a_file", "write", json!({"path": "d", "content": "", "overwrite": true}), "folder"),
        ("invalid_arguments", "write", json!({"path": "e/", "content": ""}), "slash"),
        ("io", "write", json!({"path": format!("e/{}", "n".repeat(300)), "content": ""}), "shorter"),
    ] {
        assert_has(&shell.fails(code, tool, arguments), advice);
    }
    assert_eq!(bench.tree(), before);
}
