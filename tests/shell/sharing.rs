//! A workspace and a state folder that others use too.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::assert_has;
use crate::support::{BINARY, Bench, has_program};

#[test]
fn shells_on_a_workspace_and_its_subfolder_lose_no_edit() {
    const EDITS: usize = 60;
    let bench = Bench::with(&[("sub/f", "a=\nb=\n")]);
    std::thread::scope(|threads| {
        for (workspace, path, key) in [(".", "sub/f", "a="), ("sub", "f", "b=")] {
            let mut shell = bench.shell(&[workspace]);
            let edit = json!({"path": path, "old": key, "new": format!("{key}x")});
            threads.spawn(move || (0..EDITS).for_each(|_| drop(shell.ok("patch", edit.clone()))));
        }
    });
    assert_eq!(bench.text("sub/f"), format!("a={0}\nb={0}\n", "x".repeat(EDITS)));
}

#[test]
fn a_replaced_workspace_is_refused_until_it_is_back() {
    let bench = Bench::with(&[("a", "old")]);
    let mut shell = bench.shell(&["--test", "touch ran"]);
    shell.ok("pwd", json!({}));
    fs::rename(&bench.workspace, bench.root.join("aside")).unwrap();
    bench.put("a", "old");
    let patch = json!({"path": "a", "old": "old", "new": "new"});
    for (tool, arguments) in [("read", json!({"path": "a"})), ("patch", patch.clone()), ("test", json!({}))] {
        assert_has(&shell.fails("stale", tool, arguments), "moved, removed or replaced");
    }
    assert_eq!((bench.tree().len(), bench.text("../aside/a")), (1, "old".to_owned()));
    fs::remove_dir_all(&bench.workspace).unwrap();
    fs::rename(bench.root.join("aside"), &bench.workspace).unwrap();
    shell.ok("patch", patch);
}

#[test]
fn a_full_state_disk_is_pruned_so_that_a_shell_can_start() {
    if !has_program("unshare") {
        return;
    }
    let bench = Bench::new();
    fs::create_dir(&bench.state).unwrap();
    let script = r#"mount -t tmpfs -o size=2m none "$1" || exit 9
        ask() { echo '{"id": 1, "tool": "pwd"}' | "$0" --state-dir "$1" --session "$2"; }
        ask "$1" old; cat /dev/zero > "$1/sessions/old/contents.pack"
        ask "$1" early; touch -d '2 hours ago' "$1/sessions/old/journal.jsonl"
        ask "$1" new; ls "$1/sessions""#;
    let mut command = Command::new("unshare");
    let done = command.args(["-rm", "sh", "-c", script, BINARY]).arg(&bench.state).current_dir(&bench.workspace);
    let done = done.output().unwrap();
    let (said, warned) = (String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap());
    assert_has(&warned, "disk is full, even after pruning");
    assert_has(&said, r#""session":"new""#);
    assert!(!said.lines().any(|line| line == "old"), "{said}");
}
