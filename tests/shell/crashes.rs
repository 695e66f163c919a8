//! Fails, and kills, the real binary at each system call of a commit in turn, through strace's fault injection.

#![cfg(target_os = "linux")]

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{BINARY, Bench, Tree, events, has_program, jsonl};

/// Every call with which a commit changes anything, in the workspace or the state folder. A leading `?` excuses one
/// that this architecture lacks.
const CALLS: [&str; 13] = [
    "write",
    "pwrite64",
    "fsync",
    "fdatasync",
    "ftruncate",
    "fchmod",
    "utimensat",
    "linkat",
    "symlinkat",
    "mkdirat",
    "unlinkat",
    "?renameat",
    "renameat2",
];

/// Edits, adds, deletes, renames, changes a mode, makes a symlink, and turns a file into a folder and back.
const DIFF: &str = "\
diff --git a/edited b/edited\nold mode 100644\nnew mode 100755\n--- a/edited\n+++ b/edited\n@@ -1 +1 @@\n-old\n+new
diff --git a/file b/file\ndeleted file mode 100644\n--- a/file\n+++ /dev/null\n@@ -1 +0,0 @@\n-file
diff --git a/file/added b/file/added\nnew file mode 100644\n--- /dev/null\n+++ b/file/added\n@@ -0,0 +1 @@\n+added
diff --git a/folder/inner b/folder\nrename from folder/inner\nrename to folder
diff --git a/moved b/new/moved\nrename from moved\nrename to new/moved
diff --git a/link b/link\nnew file mode 120000\n--- /dev/null\n+++ b/link\n@@ -0,0 +1 @@\n+edited\n\\ No newline at end of file\n";

fn bench() -> Bench {
    Bench::with(&[("edited", "old\n"), ("file", "file\n"), ("folder/inner", "inner\n"), ("moved", "moved\n")])
}

fn request() -> String {
    jsonl(&[json!({"id": "change", "tool": "patch", "arguments": {"diff": DIFF}})])
}

/// Returns the event, if one came, and whether the `nth` use of `call` was reached.
fn run_with_fault(bench: &Bench, input: String, call: &str, fault: &str, nth: usize) -> (Option<Value>, bool) {
    let trace = bench.root.join("trace");
    let mut strace = Command::new("strace");
    strace.arg("-o").arg(&trace).args([
        "-e",
        &format!("trace={call}"),
        "-e",
        &format!("inject={call}:{fault}:when={nth}"),
    ]);
    strace.arg(BINARY).arg(&bench.workspace).args(["--session", "s", "--state-dir"]).arg(&bench.state);
    let output = assert_cmd::Command::from_std(strace).write_stdin(input).output().unwrap();
    let trace = std::fs::read_to_string(trace).unwrap();
    (events(&output.stdout).pop(), trace.contains("INJECTED") || trace.contains("SIGKILL"))
}

/// Calls `check` after a fault at each step, with the tree before and after the change.
fn at_each_step(fault: &str, mut check: impl FnMut(&Bench, Option<Value>, [&Tree; 2], &str)) {
    let unharmed = bench();
    let old = unharmed.tree();
    assert_eq!(unharmed.pipe(&[], request())[0]["kind"], "ok");
    let new = unharmed.tree();
    for call in CALLS {
        for nth in 1.. {
            let bench = bench();
            let (event, was_reached) = run_with_fault(&bench, request(), call, fault, nth);
            if !was_reached {
                break;
            }
            check(&bench, event, [&old, &new], &format!("{fault} at {call} number {nth}"));
        }
    }
}

/// A harness that heard nothing sends its request again. It runs once, and can be undone.
fn assert_resending_is_safe(bench: &Bench, [old, new]: [&Tree; 2], step: &str) {
    let was_made = bench.tree() == *new;
    let event = bench.pipe(&["--session", "s"], request()).remove(0);
    assert_eq!((&event["kind"], event["repeat"] == true), (&json!("ok"), was_made), "{step}: {event}");
    assert_eq!(bench.tree(), *new, "{step}");
    bench.run(&["undo", "s"], "").success();
    assert_eq!(bench.tree(), *old, "{step}");
}

#[test]
fn an_error_at_any_step_leaves_the_tree_as_the_event_says() {
    if !has_program("strace") {
        return;
    }
    let mut rolled_back = 0;
    at_each_step("error=ENOSPC", |bench, event, trees @ [old, new], step| match event {
        Some(event) if event["kind"] == "ok" => assert_eq!(bench.tree(), *new, "{step}"),
        Some(event) => {
            assert_eq!((&event["code"], bench.tree()), (&json!("io"), old.clone()), "{step}: {event}");
            rolled_back += 1;
        }
        // The start of the journal, or the event itself, could not be written.
        None => assert_resending_is_safe(bench, trees, step),
    });
    assert!(rolled_back > 30, "{rolled_back}");
}

#[test]
fn a_kill_at_any_step_is_finished_or_rolled_back_by_the_next_start() {
    if !has_program("strace") {
        return;
    }
    let mut outcomes = [0, 0];
    at_each_step("signal=KILL", |bench, _, trees, step| {
        bench.pipe(&[], "");
        let tree = bench.tree();
        outcomes[trees.iter().position(|whole| **whole == tree).unwrap_or_else(|| panic!("{step}: {tree:#?}"))] += 1;
        assert_resending_is_safe(bench, trees, step);
    });
    assert!(outcomes[0] > 30 && outcomes[1] > 5, "{outcomes:?}");
}

#[test]
fn a_recovery_can_itself_be_killed() {
    if !has_program("strace") {
        return;
    }
    let mut kills = 0;
    for call in ["unlinkat", "mkdirat", "renameat2", "fsync"] {
        for nth in 1.. {
            let bench = bench();
            let old = bench.tree();
            assert!(run_with_fault(&bench, request(), "renameat2", "signal=KILL", 4).1);
            let (_, was_reached) = run_with_fault(&bench, String::new(), call, "signal=KILL", nth);
            bench.pipe(&[], "");
            assert_eq!(bench.tree(), old, "{call} number {nth}");
            if !was_reached {
                break;
            }
            kills += 1;
        }
    }
    assert!(kills > 10, "{kills}");
}

#[test]
fn a_recovery_spares_what_someone_changed_in_between() {
    if !has_program("strace") {
        return;
    }
    let bench = bench();
    let mut expected = bench.tree();
    assert!(run_with_fault(&bench, request(), "renameat2", "signal=KILL", 4).1);
    assert_eq!(bench.text("edited"), "new\n");
    bench.put("edited", "theirs\n");
    expected.insert("edited".into(), bench.tree()["edited"].clone());
    let stderr = bench.run(&[], "").success().get_output().stderr.clone();
    crate::assert_has(&String::from_utf8(stderr).unwrap(), "left edited as it is");
    assert_eq!(bench.tree(), expected);
}

#[test]
fn a_recovery_spares_the_same_change_made_by_someone_else() {
    if !has_program("strace") {
        return;
    }
    // While staging, and with the swap just begun.
    for call in ["linkat", "unlinkat"] {
        let bench = bench();
        assert!(run_with_fault(&bench, request(), call, "signal=KILL", 1).1);
        bench.put("edited", "new\n");
        bench.put("new/moved", "moved\n");
        bench.pipe(&[], "");
        assert_eq!((bench.text("edited"), bench.text("new/moved")), ("new\n".into(), "moved\n".into()), "{call}");
        assert!(bench.tree().keys().all(|path| !path.contains(".action-shell")));
    }
}

#[test]
fn a_killed_move_never_leaves_a_file_without_a_name() {
    if !has_program("strace") {
        return;
    }
    let request = jsonl(&[json!({"id": 1, "tool": "move", "path": "d", "to": "e"})]);
    for (call, nth) in ["mkdirat", "renameat2", "unlinkat"].into_iter().flat_map(|call| [(call, 1), (call, 2)]) {
        let bench = Bench::with(&[("d/a", "a"), ("d/inner/b", "b")]);
        let old = bench.tree();
        assert!(run_with_fault(&bench, request.clone(), call, "signal=KILL", nth).1);
        for name in ["a", "inner/b"] {
            assert!(["d", "e"].iter().any(|folder| bench.path(folder).join(name).exists()), "{call} number {nth}");
        }
        bench.pipe(&[], "");
        assert_eq!(bench.tree(), old, "{call} number {nth}");
    }
}

#[test]
fn an_intent_is_trusted_only_if_it_is_whole_or_in_the_older_form() {
    if !has_program("strace") {
        return;
    }
    let torn = |intent: &str| intent.replacen("\"token\":\"", "\"token\":\"0", 1);
    let older = |intent: &str| format!("{}\nswapping", intent.lines().next().unwrap().trim_end());
    for (rewrite, edited) in [(torn as fn(&str) -> String, "new\n"), (older, "old\n")] {
        let bench = bench();
        assert!(run_with_fault(&bench, request(), "renameat2", "signal=KILL", 4).1);
        for entry in std::fs::read_dir(bench.state.join("workspaces")).unwrap() {
            let path = entry.unwrap().path();
            let intent = std::fs::read_to_string(&path).unwrap();
            if intent.starts_with('{') {
                std::fs::write(path, rewrite(&intent)).unwrap();
            }
        }
        bench.pipe(&[], "");
        assert_eq!(bench.text("edited"), edited);
    }
}
