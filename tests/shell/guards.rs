//! Rules that must hold, slips that must be named, and input that must neither be refused nor cost too much.

use serde_json::{Value, json};

use crate::support::{Bench, Shell, shown};
use crate::{assert_has, mcp};

fn stdout(bench: &Bench, words: &[&str]) -> String {
    String::from_utf8(bench.run(words, "").get_output().stdout.clone()).unwrap()
}

fn greeted(bench: &Bench, config: &str) -> Shell {
    mcp::greeted(bench, config, "2025-06-18", json!({"elicitation": {}}))
}

#[test]
fn rules_are_read_against_the_real_workspace() {
    let bench = Bench::with(&[("src/a.py", ""), ("src/out/b.py", ""), ("real/key", "")]);
    bench.link("vault", "real");
    std::os::unix::fs::symlink(&bench.workspace, bench.root.join("door")).unwrap();
    let door = bench.root.join("door").display().to_string();
    let config =
        format!("[files]\nwrite = ['{door}/src/**', '!{door}/src/{{tmp, out}}/']\nhide = ['vault/*', '*.pme']");
    let mut shell = bench.shell_with(&config);
    shell.ok("delete", json!({"path": "src/a.py"}));
    shell.fails("policy_denied", "delete", json!({"path": "src/out/b.py"}));
    shell.fails("policy_denied", "read", json!({"path": "real/key"}));

    let config = bench.config(&config);
    let found: Value = serde_json::from_str(&stdout(&bench, &["doctor", "--json", "--config", &config])).unwrap();
    assert_eq!(
        found["rules"][2],
        json!({"rule": "write", "glob": "!/src/out/", "files": 1, "examples": ["src/out/b.py"]})
    );
    assert_has(&stdout(&bench, &["doctor", "--config", &config]), "*.pme       no file");
}

#[test]
fn a_rule_with_two_readings_stops_the_start() {
    let bench = Bench::new();
    let root = bench.workspace.to_str().unwrap();
    bench.put(&format!("{}/main.py", &root[1..]), "");
    let refused = bench.run(&["--write", &format!("{root}/**")], "").code(2);
    assert_has(&String::from_utf8_lossy(&refused.get_output().stderr), &format!("`.{root}/**`"));
}

#[test]
fn an_approval_takes_a_yes_and_shows_what_is_invisible() {
    let bench = Bench::with(&[("f", "safe \u{202e}\x1b[8m\n")]);
    let mut shell = greeted(&bench, "[tools]\ndelete = 'ask'");
    for (answer, stays) in [(json!(false), true), (Value::Null, true), (json!("no"), true), (json!(true), false)] {
        let question = shell.ask(mcp::call(1, "delete", json!({"path": "f"})));
        assert_has(question["params"]["message"].as_str().unwrap(), "-safe \\u202e\\u001b[8m");
        assert_eq!(question["params"]["requestedSchema"]["required"], json!(["approve"]));
        let result = json!({"action": "accept", "content": {"approve": answer}});
        shell.ask(json!({"jsonrpc": "2.0", "id": question["id"], "result": result}));
        assert_eq!(bench.path("f").exists(), stays);
    }
}

#[test]
fn people_see_escapes_where_a_model_reads_the_exact_text() {
    let (bench, name) = (Bench::new(), "a\u{2066}b");
    let mut shell = bench.shell(&["--session", "s"]);
    shell.ok("write", json!({"path": name, "content": "x\x1b[2J and more text\n"}));
    assert_eq!(shell.output("read", json!({"path": name})), "x\x1b[2J and more text\n");
    shell.close();
    stdout(&bench, &["report", "s", "--out", "../report.html"]);
    let page = bench.text("../report.html");
    assert!(page.contains("x\\u001b[2J") && !page.contains(['\x1b', '\u{2066}']));
    assert_has(&stdout(&bench, &["undo", "s"]), "a\\u2066b");
    assert_has(&String::from_utf8_lossy(&bench.run(&["no\x07where"], "").get_output().stderr), "no\\u0007where");
}

#[test]
fn likely_slips_in_a_new_name_get_a_note() {
    let bench = Bench::with(&[("src/a.py", ""), ("cafe\u{301}/menu", ""), ("README.md", ""), (".env", "")]);
    let mut shell = bench.shell(&[]);
    let unrooted = format!("{}/src/b.py", &bench.workspace.to_str().unwrap()[1..]);
    for (path, words) in [
        ("~/notes.txt", "not in the home folder"),
        ("src\\b.py", "as in src/b.py"),
        ("C:/src/b.py", "named `C:`"),
        (&unrooted, "Did you mean src/b.py?"),
        ("ws/src/b.py", "Did you mean src/b.py?"),
        ("caf\u{e9}/prices", "\"cafe\\u0301\""),
        ("readme.md", "letter case"),
        ("b.py ", "white space"),
    ] {
        assert_has(&shown(&shell.ok("write", json!({"path": path, "content": ""}))), words);
        shell.ok("undo", json!({}));
    }
    assert_has(&shown(&shell.ok("move", json!({"path": "src/a.py", "to": "lib\\a.py"}))), "backslash");
    for (tool, arguments) in [
        ("undo", json!({})),
        ("write", json!({"path": "tmp/~$é.txt", "content": ""})),
        ("move", json!({"path": "README.md", "to": "readme.md"})),
    ] {
        assert!(!shown(&shell.ok(tool, arguments)).contains("not meant"));
    }
}

#[test]
fn a_change_to_a_read_only_file_gets_a_note() {
    let bench = Bench::with(&[("a", "one\n")]);
    bench.chmod("a", 0o444);
    let mut shell = bench.shell(&[]);
    assert_has(&shown(&shell.ok("patch", json!({"path": "a", "old": "one", "new": "two"}))), "read-only (mode 444)");
    assert!(!shown(&shell.ok("move", json!({"path": "a", "to": "b"}))).contains("read-only"));
    assert_has(&shown(&shell.ok("delete", json!({"path": "b"}))), "read-only");
}

#[test]
fn blanks_are_left_out_unless_they_mean_something() {
    let bench = Bench::with(&[("a", "one\ntwo\n")]);
    let mut shell = bench.shell(&[]);
    for blank in [json!(0), json!(""), json!([])] {
        let read = json!({"path": "a", "line": blank, "lines": blank, "numbers": blank, "cursor": blank});
        assert_eq!(shell.output("read", read), "one\ntwo\n");
        assert_eq!(shell.output("list", json!({"path": blank, "depth": blank, "wait_for_previous": true})), "a\n");
    }
    assert_eq!(shell.output("read", json!({"path": "a", "line": 0, "offset": 2})), "two\n");
    shell.ok("patch", json!({"path": "a", "edits": [{"path": "", "old": "one\n", "new": "", "count": 0}]}));
    shell.ok("write", json!({"path": "b", "content": ""}));
    assert_eq!((bench.text("a"), bench.text("b")), ("two\n".into(), String::new()));
    shell.fails("invalid_arguments", "patch", json!({"path": "a", "old": "two", "new": "", "new_string": "x"}));
    shell.fails("invalid_arguments", "read", json!({"path": 0}));
    shell.ok("undo", json!({"to": 0}));
    assert_eq!(bench.text("a"), "one\ntwo\n");
}

#[test]
fn too_many_values_are_refused_in_every_form() {
    let bench = Bench::new();
    let many = json!(vec![0; 150_000]);
    let mut shell = bench.shell(&[]);
    shell.fails("request_too_large", "patch", json!({"edits": many}));
    for arguments in [json!({"edits": many}).to_string().into(), json!({"edits": many.to_string()})] {
        assert_has(&shell.fails("invalid_arguments", "patch", arguments), "150000 JSON values");
    }
    shell.ok("write", json!({"path": "a.json", "content": many.to_string()}));
    let answer = greeted(&bench, "").ask(mcp::call(1, "patch", json!({"edits": many})));
    assert_eq!((&answer["id"], &answer["error"]["code"]), (&json!(1), &json!(-32600)));
}

#[test]
fn a_long_series_of_edits_keeps_the_encoding_and_names_the_edit_that_fails() {
    let text = |word: &str| (0..200).map(|n| format!("{word} {n} é\r\n")).collect::<String>();
    let utf16 = |text: String| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let bench = Bench::new();
    bench.put("a", utf16(text("old")));
    let mut edits: Vec<_> = (0..200).map(|n| json!({"old": format!("old {n} "), "new": format!("new {n} ")})).collect();
    let mut shell = bench.shell(&[]);
    edits.insert(150, json!({"old": "old 3 ", "new": ""}));
    assert_has(&shell.fails("no_match", "patch", json!({"path": "a", "edits": edits})), "edit 151 of 201");
    edits.remove(150);
    shell.ok("patch", json!({"path": "a", "edits": edits}));
    assert_eq!(bench.bytes("a"), utf16(text("new")));
}
