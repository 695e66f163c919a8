//! Outlines, symbols, and what a change says about the code that it touches.

use serde_json::{Value, json};

use crate::support::Bench;

const QUEUE: &str = "class Queue:\n    # Oldest first.\n    def take(self):\n        n = 0\n        return n\n\n\ndef drain_queue(q):\n    n = 0\n    return q.take()\n";

fn note(event: &Value) -> &str {
    event["note"].as_str().unwrap_or_default()
}

#[test]
fn a_file_is_outlined_and_read_by_symbol_in_any_encoding() {
    let bench = Bench::with(&[("q.py", QUEUE), ("a.rb", "def f; end\n")]);
    let wide = format!("\u{feff}{}", QUEUE.replace('\n', "\r\n"));
    bench.put("wide.py", wide.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let mut shell = bench.shell(&[]);
    for path in ["q.py", "wide.py"] {
        let outline = shell.output("read", json!({"path": path, "view": "outline"}));
        assert_eq!(outline, "1-5 class Queue\n  2-5 def take(self)\n8-10 def drain_queue(q)\n");
        let take = shell.output("read", json!({"path": path, "symbol": "take", "numbers": true}));
        assert!(take.starts_with("2\t    # Oldest") && take.trim_end().ends_with("return n"), "{take}");
        shell.ok("patch", json!({"path": path, "symbol": "drain_queue", "old": "n = 0\n", "new": "n = 1\n"}));
    }
    assert_eq!(bench.text("q.py"), QUEUE.replace("0\n    return q", "1\n    return q"));
    let outside =
        shell.fails("no_match", "patch", json!({"path": "q.py", "symbol": "take", "old": "n = 1", "new": ""}));
    assert!(outside.contains("Queue.take (lines 2 to 5)"), "{outside}");
    assert!(
        shell.fails("invalid_arguments", "read", json!({"path": "a.rb", "view": "outline"})).contains("Python, Rust")
    );
    assert!(shell.fails("ambiguous", "read", json!({"path": ".", "symbol": "take"})).contains("wide.py"));
    assert!(shell.fails("not_found", "read", json!({"path": ".", "symbol": "drian_queue"})).contains("q.py:8"));
}

#[test]
fn a_patch_by_symbol_leaves_other_code_on_its_line_alone() {
    for (path, text, symbol) in [
        ("a.js", "const f = () => 1, g = () => 2;\n", "f"),
        ("a.js", "function g() { return 2 } function f() { return 1 }\n", "f"),
        ("a.js", "function f() { return 1 } /* and */ function g() { return 2 }\n", "f"),
        ("a.js", "class A { f() { return 1 } #g() { return 2 } }\n", "A.f"),
        ("a.rs", "fn f() -> i8 { 1 } #[inline] fn g() -> i8 { 2 }\n", "f"),
        ("a.rs", "#[repr(align(1))] struct F; const G: i8 = 2;\n", "F"),
    ] {
        for regex in [false, true] {
            let bench = Bench::with(&[(path, text)]);
            let mut shell = bench.shell(&[]);
            let patch = |old| json!({"path": path, "symbol": symbol, "old": old, "new": "4", "regex": regex});
            shell.fails("no_match", "patch", patch("2"));
            shell.ok("patch", patch("1"));
            assert_eq!(bench.text(path), text.replace('1', "4"));
        }
    }
}

#[test]
fn lines_added_to_a_one_line_symbol_end_as_the_file_s_do() {
    for text in ["let a;\r\nfunction f() { run() }", "function f() { run() } let a;\r\n"] {
        for regex in [false, true] {
            let bench = Bench::with(&[("a.js", text)]);
            let patch = json!({"path": "a.js", "symbol": "f", "old": " run", "new": "\n  run", "regex": regex});
            bench.shell(&[]).ok("patch", patch);
            assert_eq!(bench.text("a.js"), text.replace(" run", "\r\n  run"));
        }
    }
}

#[test]
fn a_map_fits_a_page_and_definitions_are_paged() {
    let bench = Bench::new();
    let functions: String = (0..30).map(|n| format!("def step_{n}(first, second):\n    pass\n")).collect();
    for n in 0..60 {
        bench.put(&format!("{}/m{n}.py", if n < 4 { "app" } else { "tests" }), &functions);
    }
    let mut shell = bench.shell(&["--max-output", "1024"]);
    let map = shell.pages("read", json!({"path": ".", "view": "outline"}));
    assert!(
        map.len() == 1 && map[0].contains("app/m0.py: step_0 1, ") && map[0].contains("tests/ (56 files)"),
        "{map:?}"
    );
    let found =
        shell.pages("search", json!({"pattern": r"^step_\d$", "regex": true, "definitions": true, "path": "app"}));
    assert!(found.len() > 1);
    assert_eq!(found.concat().lines().count(), 40);
    assert!(note(&shell.ok("read", json!({"path": "app/m0.py"}))).contains("outline"));
}

#[test]
fn hidden_files_are_in_no_map_search_or_warning() {
    let bench = Bench::with(&[("q.py", QUEUE), ("secret.py", "from q import drain_queue\ndef launch(): pass\n")]);
    let mut shell = bench.shell_with("[files]\nhide = [\"secret.py\"]\n");
    assert!(!shell.output("read", json!({"path": ".", "view": "outline"})).contains("secret"));
    assert_eq!(shell.output("search", json!({"pattern": "launch", "definitions": true})), "");
    shell.fails("not_found", "read", json!({"path": ".", "symbol": "launch"}));
    assert_eq!(note(&shell.ok("delete", json!({"path": "q.py"}))), "This is change 1.");
}

#[test]
fn the_setting_decides_what_a_syntax_error_does_but_never_stops_undo() {
    let bench = Bench::with(&[("a.py", "x = (1\n"), ("b.json", "{ // ours\n\"a\": 1 }\n")]);
    let mut shell = bench.shell_with("[edits]\nsyntax = \"refuse\"\n");
    shell.ok("patch", json!({"path": "a.py", "old": "1", "new": "1)"}));
    let diff = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = (1)\n+x = [1\n";
    assert!(shell.fails("syntax", "patch", json!({"diff": diff})).contains("a.py:1: `[` is never closed"));
    shell.fails("syntax", "write", json!({"path": "c.yaml", "content": "a: [1\n"}));
    shell.ok("undo", json!({}));
    shell.ok("move", json!({"path": "a.py", "to": "moved.py"}));
    assert_eq!(bench.text("moved.py"), "x = (1\n");
    shell.ok("patch", json!({"path": "b.json", "old": "1", "new": "2 // more\n"}));
    shell.fails("syntax", "patch", json!({"path": "b.json", "old": "\"a\":", "new": "\"a\""}));

    let broken = |path| json!({"path": path, "content": "x = (\n"});
    let warned = bench.shell(&[]).ok("write", broken("warn.py"));
    assert_eq!(
        warned["data"]["syntax_errors"],
        json!([{"path": "warn.py", "line": 1, "message": "`(` is never closed"}])
    );
    assert_eq!(
        note(&bench.shell_with("[edits]\nsyntax = \"off\"\n").ok("write", broken("off.py"))),
        "This is change 1."
    );
}

#[test]
fn only_real_uses_of_a_removed_definition_are_named() {
    let bench = Bench::with(&[
        ("q.py", QUEUE),
        ("user.py", "import q\n\nq.drain_queue(None)\n"),
        ("prose.py", "# drain_queue\nprint('drain_queue', cards.take())\n"),
        ("other.js", "drain_queue();\n"),
    ]);
    let mut shell = bench.shell(&[]);
    let mut try_out = |edits: Value| note(&shell.ok("patch", json!({"edits": edits, "dry_run": true}))).to_owned();
    let rename = |path| json!({"path": path, "old": "drain_queue", "new": "empty_queue"});
    assert!(try_out(json!([rename("q.py")])).contains("still used: `drain_queue` in user.py:3."));
    assert!(!try_out(json!([rename("q.py"), rename("user.py")])).contains("still used"));
    let import = json!({"path": "q.py", "old": "class", "new": "from lib import drain_queue\nclass"});
    assert!(!try_out(json!([rename("q.py"), import])).contains("still used"));
    assert!(!try_out(json!([{"path": "q.py", "old": "def take", "new": "def pop"}])).contains("prose.py"));
    assert!(note(&shell.ok("delete", json!({"path": "q.py"}))).contains("user.py:3"));
}

#[test]
fn a_file_past_the_limit_is_refused_an_outline_but_can_be_edited() {
    let bench = Bench::new();
    bench.put("big.py", "x = 1\n".repeat(400_000) + "y = (2)\n");
    bench.put("deep.js", "[".repeat(20_000) + &"]".repeat(20_000) + "\nfunction after() {}\n");
    let mut shell = bench.shell_with("[edits]\nsyntax = \"refuse\"\n");
    assert!(shell.fails("too_large", "read", json!({"path": "big.py", "view": "outline"})).contains("2 MiB"));
    assert!(note(&shell.ok("patch", json!({"path": "big.py", "old": "2)", "new": "2"}))).contains("not checked"));
    assert_eq!(shell.output("read", json!({"path": "deep.js", "view": "outline"})), "2 function after()\n");
}

#[cfg(target_os = "linux")]
#[test]
fn the_parser_starts_at_first_use_and_is_replaced_if_it_hangs() {
    use rustix::process::{Pid, Signal, kill_process};

    let bench = Bench::with(&[("a.py", "A = 1\n"), ("b.py", "B = 1\n"), ("c.py", "C = 1\n")]);
    let mut shell = bench.shell(&[]);
    let own = shell.child.id();
    let children = || {
        let is_child = |id: &i32| {
            let status = std::fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
            let name = std::fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default();
            status.contains(&format!("\nPPid:\t{own}\n")) && name.starts_with(b"action-shell-parser")
        };
        let names = std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name());
        names.filter_map(|name| name.to_str()?.parse().ok()).filter(is_child).collect::<Vec<i32>>()
    };
    let outline = |path| json!({"path": path, "view": "outline"});
    shell.ok("read", json!({"path": "a.py"}));
    assert_eq!(children().len(), 0);
    shell.ok("read", outline("a.py"));
    let [worker] = children()[..] else { panic!("there is not one worker") };
    assert!(std::fs::read_to_string(format!("/proc/{worker}/status")).unwrap().contains("Seccomp:\t2"));
    kill_process(Pid::from_raw(worker).unwrap(), Signal::STOP).unwrap();
    shell.fails("timeout", "read", outline("b.py"));
    assert_eq!(shell.output("read", outline("c.py")), "1 C\n");
    assert!(!children().contains(&worker));
}
