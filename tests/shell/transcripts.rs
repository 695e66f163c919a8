//! What a model is told, word for word.

use serde_json::json;

use crate::support::{Bench, copy_tree, jsonl, shown};

fn transcript(bench: &Bench, options: &[&str], input: &str) -> String {
    let events = bench.pipe(options, input);
    assert_eq!(events.len(), input.lines().count());
    let exchange = |(line, event): (&str, &serde_json::Value)| {
        let outcome = event.get("code").unwrap_or(&event["kind"]).as_str().unwrap();
        format!("> {line}\n[{outcome}] {}\n\n", shown(event).trim_end())
    };
    input.lines().zip(&events).map(exchange).collect()
}

#[test]
fn the_sample_goes_from_red_to_green_and_leaves_no_change() {
    let bench = Bench::new();
    let samples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("samples");
    copy_tree(&samples.join("workspace"), &bench.workspace);
    let before = bench.bytes("shipping/rates.py");
    let requests = std::fs::read_to_string(samples.join("requests.jsonl")).unwrap();
    for _ in 0..2 {
        let text = transcript(&bench, &["--sandbox", "none", "--test", "python3 -m unittest"], &requests);
        insta::allow_duplicates!(insta::assert_snapshot!("sample", text));
    }
    assert_eq!(bench.bytes("shipping/rates.py"), before);
}

#[test]
fn bad_lines() {
    let input = r#"{
  "id": "a",
}
[{"id": 1, "tool": "pwd"}]
{"id": 2, "tool": "pwd"},
{'id': 3, 'tool': 'pwd'}
{"tool": "pwd"}
{"id": 1.5, "tool": "pwd"}
{"id": 4}
{"id": 5, "tool": "read", "name": "list"}
{"jsonrpc": "2.0", "id": 6, "method": "initialize"}
{"id": 7, "approve": 1}
"#;
    insta::assert_snapshot!(transcript(&Bench::new(), &[], input));
}

#[test]
fn mistakes() {
    let bench =
        Bench::with(&[("src/Main.go", "func main() {\n\trun()\n\trun()\n}\n"), (".env", "KEY=1\n"), ("README", "")]);
    let calls = [
        json!({"tool": "bash", "command": "ls"}),
        json!({"tool": "read", "pth": "README"}),
        json!({"tool": "read", "arguments": "{\"path\": \"REA"}),
        json!({"tool": "read", "path": "README", "lines": -1}),
        json!({"tool": "read", "path": "src/main.go"}),
        json!({"tool": "read", "path": "src"}),
        json!({"tool": "read", "path": "README/x"}),
        json!({"tool": "read", "path": "../x"}),
        json!({"tool": "read", "path": ".env"}),
        json!({"tool": "patch", "arguments": {"path": "src/Main.go", "old": "main", "new": "x"}, "dry_run": true}),
        json!({"tool": "patch", "path": "src/Main.go", "old": "run()"}),
        json!({"tool": "patch", "path": "src/Main.go", "old": "run()", "new": "go()"}),
        json!({"tool": "patch", "path": "src/Main.go", "edits": [{"old": "main", "new": "x"}, {"old": "{\n    run()", "new": ""}]}),
        json!({"tool": "patch", "edits": [{"path": "src/Main.go", "old": "main"}]}),
        json!({"tool": "write", "path": "src/Main.go", "content": ""}),
        json!({"tool": "write", "path": "README", "content": "x"}),
        json!({"tool": "delete", "path": "src/Main.go/"}),
        json!({"tool": "delete", "path": "src/Main.go"}),
        json!({"tool": "undo"}),
        json!({"tool": "undo"}),
        json!({"tool": "help"}),
    ];
    let numbered = calls.into_iter().enumerate().map(|(id, mut call)| {
        call["id"] = id.into();
        call
    });
    insta::assert_snapshot!(transcript(&bench, &["--write", "src/**"], &jsonl(&numbered.collect::<Vec<_>>())));
}
