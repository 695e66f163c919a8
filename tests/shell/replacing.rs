//! `patch` with `glob`, `regex` and `quiet`.

use serde_json::json;

use crate::assert_has;
use crate::support::{Bench, shown};

#[test]
fn every_file_keeps_its_encoding_and_line_ends() {
    let bench = Bench::with(&[("a.c", "f(1,\r\n  2);\r\n"), (".gitignore", "out/\n"), ("out/d.c", "f(1,\n  2);\n")]);
    bench.put("b.c", b"// caf\xe9\nf(3,\n  4);");
    bench.put("c.c", b"\x7fELF\0\0f(5,\n  6);");
    let before = bench.tree();
    let mut shell = bench.shell(&[]);
    let swap = json!({"glob": "*.c", "regex": true, "old": r"f\((\d),\n  (?<b>\d)\);$", "new": "f(${b}_$1x,\n  $$);", "count": 2, "quiet": true});
    assert_eq!(shell.output("patch", swap), "a.c: +2 -2\nb.c: +2 -2\n");
    assert_eq!(bench.text("a.c"), "f(2_1x,\r\n  $);\r\n");
    assert_eq!(bench.bytes("b.c"), b"// caf\xe9\nf(4_3x,\n  $);");
    shell.ok("undo", json!({}));
    assert_eq!(bench.tree(), before);
}

#[test]
fn any_fault_leaves_every_file_alone() {
    let bench = Bench::with(&[("a.py", "x x\n"), ("b.py", "x\n"), ("c.py", "y\n"), ("secret.py", "x\n")]);
    let before = bench.tree();
    let mut shell = bench.shell_with("[files]\nhide = [\"secret.py\"]\nprotect = [\"b.py\"]\n");
    let rename = |count| json!({"glob": "*.py", "old": "x", "new": "z", "count": count});
    assert!(shell.fails("ambiguous", "patch", rename(2)).ends_with("\na.py: 2\nb.py: 1\n"));
    assert_has(&shell.fails("no_match", "patch", rename(4)), "Set `count` to 3");
    assert_has(&shell.fails("policy_denied", "patch", rename(3)), "narrow `glob` so that it leaves out b.py");
    assert_has(&shell.fails("not_found", "patch", json!({"glob": "*.rs", "old": "x", "new": ""})), "matched nothing");
    for (old, new, cause) in [("(y", "", "unclosed group"), ("(y)", "$2", "no such group"), ("y", "$HOME", "`$$`")] {
        let edit = json!({"path": "c.py", "regex": true, "old": old, "new": new});
        assert_has(&shell.fails("invalid_arguments", "patch", edit), cause);
    }
    assert_eq!(bench.tree(), before);
}

#[test]
fn each_edit_sees_those_before_it() {
    let bench = Bench::with(&[("src/a.rs", "one\n"), ("src/b.rs", "two\n"), ("c.rs", "one\n")]);
    let edits = json!([{"old": "one", "new": "two"}, {"old": "two", "new": "three", "count": 2}]);
    let event = bench.shell(&[]).ok("patch", json!({"path": "src", "glob": "*.rs", "edits": edits}));
    assert_has(&shown(&event), "+three");
    assert_eq!(["src/a.rs", "src/b.rs", "c.rs"].map(|name| bench.text(name)), ["three\n", "three\n", "one\n"]);
}

#[test]
fn a_glob_changes_only_the_source_of_a_notebook() {
    let notebook = |name: &str| {
        let image = json!({"data": {"image/png": "AA+df/AA"}});
        let cell = |source| json!({"cell_type": "code", "source": source, "outputs": [image]});
        let cells = [cell(json!([format!("{name} = 1\n"), "x"])), cell(json!(format!("y\n{name}"))), cell(json!([]))];
        json!({"cells": cells, "metadata": {"title": "df"}}).to_string()
    };
    let bench = Bench::with(&[("n.ipynb", &notebook("df"))]);
    let mut shell = bench.shell(&[]);
    let rename = json!({"glob": "*", "regex": true, "old": r"\bdf\b", "new": "d[\"f\"]", "count": 2});
    assert_has(&shown(&shell.ok("patch", rename)), "only the cells' source");
    assert_eq!(bench.text("n.ipynb"), notebook("d[\"f\"]"));
    shell.ok("patch", json!({"glob": "*", "old": "d[\"f\"]", "new": "df", "count": 2}));
    assert_eq!(bench.text("n.ipynb"), notebook("df"));
}

#[test]
fn an_empty_old_fills_an_empty_cell_and_no_other() {
    let bench = Bench::with(&[("n.ipynb", r#"{"cells": [{"cell_type": "code", "source": []}]}"#)]);
    let mut shell = bench.shell(&[]);
    let fill = json!({"path": "n.ipynb", "symbol": "cell 1", "old": "", "new": "x = 1\ny = 2"});
    shell.ok("patch", fill.clone());
    assert_has(&shell.fails("invalid_arguments", "patch", fill), "`old` is empty");
    assert_eq!(shell.output("read", json!({"path": "n.ipynb", "symbol": "cell 1"})), "x = 1\ny = 2");
}

#[test]
fn no_line_follows_the_last_line_end() {
    let bench = Bench::with(&[("a.txt", "a\r\nb\r\n")]);
    let mut shell = bench.shell(&[]);
    for (old, new, count) in [("^", "# ", 2), ("$", ";", 2), (r"\z", "end", 1), ("$", "!", 3)] {
        shell.ok("patch", json!({"path": "a.txt", "regex": true, "old": old, "new": new, "count": count}));
    }
    assert_eq!(bench.text("a.txt"), "# a;!\r\n# b;!\r\nend!");
}

#[test]
fn habits_from_other_regex_tools_are_pointed_out() {
    let bench = Bench::with(&[("a.txt", "ab\r\nc\r\n")]);
    let mut shell = bench.shell(&[]);
    let edit = |old, new| json!({"path": "a.txt", "regex": true, "old": old, "new": new, "dry_run": true});
    for new in [r"\2", r"\g<1>", r"$1\n$2"] {
        assert_has(&shown(&shell.ok("patch", edit("(a)(b)", new))), "in `new` was written as");
    }
    assert!(!shown(&shell.ok("patch", edit("(a)(b)", r#"print("$1\n")"#))).contains("was written as"));
    assert_has(&shell.fails("no_match", "patch", edit(r"b\r\nc", "")), "leave out `\\r`");
}
