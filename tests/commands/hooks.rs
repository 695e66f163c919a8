//! Commands that follow an edit.

use serde_json::{Value, json};

use crate::mode;
use crate::support::{Bench, Shell, copy_tree, shown};

const UPPER: &str = r#"for f; do tr a-z A-Z < "$f" > "$f.new" && mv "$f.new" "$f"; done"#;

fn hook(name: &str, script: &str, more: &str) -> String {
    format!("[commands.{name}]\nargv = ['sh', '-c', '''{script}''', 'sh']\nafter_edit = ['*.txt']\n{more}\n")
}

fn start(bench: &Bench, config: &str) -> Shell {
    bench.shell(&["--config", &bench.config(config), "--sandbox", mode(), "--session", "s", "--exec", "sh"])
}

fn statuses(event: &Value) -> Vec<String> {
    let hooks = event["data"]["hooks"].as_array().into_iter().flatten();
    hooks.map(|hook| format!("{} {}", hook["command"].as_str().unwrap(), hook["status"].as_str().unwrap())).collect()
}

#[test]
fn a_formatters_work_is_shown_known_and_undone_with_the_change() {
    let bench = Bench::with(&[("a.txt", "old\n")]);
    let config = hook("check", "cat \"$@\"; exit 1", "") + &hook("upper", UPPER, "edits = true");
    let mut shell = start(&bench, &config);
    shell.ok("read", json!({"path": "a.txt"}));
    let event = shell.ok("write", json!({"path": "a.txt", "content": "one\n"}));
    assert_eq!(statuses(&event), ["upper passed", "check failed"]);
    assert!(shown(&event).contains("-one\n+ONE\n"), "{event}");
    shell.close();

    let mut shell = start(&bench, &config);
    assert_eq!(shell.ok("write", json!({"path": "a.txt", "content": "two\n"}))["data"]["change"], 2);
    let undone = shell.ok("undo", json!({}));
    assert!(shown(&undone).starts_with("undid change 2:") && statuses(&undone).is_empty(), "{undone}");
    assert_eq!(bench.text("a.txt"), "ONE\n");
    shell.ok("undo", json!({}));
    assert_eq!(bench.text("a.txt"), "old\n");
    shell.close();
    bench.run(&["undo", "s", "--redo"], "").success();
    assert_eq!(bench.text("a.txt"), "ONE\n");
}

#[test]
fn hooks_get_the_files_that_are_left_as_plain_words() {
    let bench = Bench::with(&[("sub/keep", ""), ("gone.txt", "x\n")]);
    let mut shell = start(&bench, &hook("say", "echo \"<$*>\" | tr / :", "cwd = 'sub'"));
    assert!(shown(&shell.ok("write", json!({"path": "sub/-n.txt", "content": "x"}))).contains("<.:-n.txt>"));
    assert!(shown(&shell.ok("move", json!({"path": "gone.txt", "to": "b.txt"}))).contains("<..:b.txt>"));
    assert!(shown(&shell.ok("exec", json!({"argv": ["sh", "-c", "echo > sub/c.txt"]}))).contains("<c.txt>"));
    let dry_run = shell.ok("patch", json!({"path": "b.txt", "old": "x", "new": "y", "dry_run": true}));
    assert!(statuses(&dry_run).is_empty());
    assert!(statuses(&shell.ok("delete", json!({"path": "b.txt"}))).is_empty());
}

#[test]
fn a_hook_obeys_its_permission_and_the_change_stands() {
    let bench = Bench::new();
    let config = hook("a", UPPER, "permission = 'ask'")
        + &hook("b", UPPER, "permission = 'deny'")
        + &hook("c", UPPER, "needs = ['a']");
    let event = start(&bench, &config).ok("write", json!({"path": "a.txt", "content": "x"}));
    assert_eq!(statuses(&event), ["a approval_required", "b policy_denied", "c approval_required"]);
    assert_eq!(bench.text("a.txt"), "x");
}

/// Sends a write whose hook does its work and then hangs, and returns once it has.
fn hang(bench: &Bench) -> (String, Shell, Value) {
    let config = hook("upper", &format!("{UPPER}; sleep 60"), "edits = true") + &hook("z", "true", "");
    let mut shell = start(bench, &config);
    let request = json!({"id": "w", "tool": "write", "arguments": {"path": "a.txt", "content": "x"}});
    shell.send(request.clone());
    while std::fs::read(bench.path("a.txt")).ok().as_deref() != Some(b"X") {
        assert!(shell.child.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    (config, shell, request)
}

#[test]
fn a_crash_in_a_hook_leaves_one_change_and_one_answer() {
    let bench = Bench::new();
    let (config, shell, request) = hang(&bench);
    drop(shell);
    let mut shell = start(&bench, &config);
    let event = shell.ask(request);
    assert_eq!((&event["kind"], &event["repeat"], &event["data"]["change"]), (&json!("ok"), &json!(true), &json!(1)));
    assert!(shown(&event).contains("died before its hooks had ended"), "{event}");
    shell.ok("undo", json!({}));
    assert!(!bench.path("a.txt").exists());
}

#[test]
fn cancelling_stops_the_hooks_and_keeps_the_change() {
    let bench = Bench::new();
    let (_, mut shell, _) = hang(&bench);
    let event = shell.ask(json!({"cancel": "w"}));
    assert_eq!(event["kind"], "ok");
    assert_eq!(statuses(&event), ["upper cancelled", "z cancelled"]);
    shell.ok("undo", json!({}));
    assert!(!bench.path("a.txt").exists());
}

#[test]
fn a_replay_runs_the_hooks_and_compares_their_work() {
    let (bench, copies) = (Bench::with(&[("a.txt", "old\n")]), Bench::new());
    ["same", "other"].iter().for_each(|name| copy_tree(&bench.path(""), &copies.path(name)));
    let config = hook("upper", UPPER, "edits = true");
    let mut shell = start(&bench, &config);
    shell.ok("patch", json!({"path": "a.txt", "old": "old", "new": "new"}));
    shell.close();
    let (same, other) = (copies.path("same"), copies.path("other"));
    let config = bench.config(&config);
    bench.run(&["replay", "s", same.to_str().unwrap(), "--config", &config, "--sandbox", mode()], "").success();
    bench.run(&["replay", "s", other.to_str().unwrap()], "").failure();
}
