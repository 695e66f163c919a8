use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::assert_has;
use crate::support::{BINARY, Bench, copy_tree, events, jsonl};

fn stderr(run: assert_cmd::assert::Assert) -> String {
    String::from_utf8(run.get_output().stderr.clone()).unwrap()
}

#[test]
fn a_resumed_session_keeps_its_ids_budget_and_history_despite_a_torn_line() {
    let bench = Bench::new();
    let options = ["--session", "s", "--limit", "3"];
    let write = json!({"id": 1, "tool": "write", "path": "a", "content": ""});
    bench.pipe(&options, jsonl(&[write.clone(), json!({"id": 2, "tool": "pwd"})]));
    let journal = bench.state.join("sessions/s/journal.jsonl");
    fs::File::options().append(true).open(&journal).unwrap().write_all(b"{\"entry\":{\"time").unwrap();

    let resumed =
        bench.pipe(&options, jsonl(&[write, json!({"id": 3, "tool": "undo"}), json!({"id": 4, "tool": "pwd"})]));
    assert_eq!((&resumed[0]["repeat"], &resumed[0]["seq"]), (&json!(true), &json!(1)));
    assert_eq!((&resumed[1]["kind"], &resumed[2]["code"]), (&json!("ok"), &json!("budget_exhausted")));
    assert!(bench.tree().is_empty());
    assert_eq!(events(&fs::read(&journal).unwrap()).len(), 10);
    for path in journal.ancestors().take(4) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn a_journal_that_cannot_be_trusted_is_refused_and_left_alone() {
    let bench = Bench::new();
    bench.pipe(&["--session", "s"], jsonl(&[json!({"id": 1, "tool": "pwd"})]));
    let journal = bench.state.join("sessions/s/journal.jsonl");
    let sound = fs::read_to_string(&journal).unwrap();
    for (from, to, cause) in [("{\"version\":2}", "{\"version\":3}", "newer"), ("{\"start\"", "\"start\"", "line 2")] {
        fs::write(&journal, sound.replacen(from, to, 1)).unwrap();
        for words in [&["--session", "s"][..], &["undo", "s"], &["replay", "s", "."], &["report", "s", "--out", "r"]] {
            assert_has(&stderr(bench.run(words, "").code(1)), cause);
        }
        assert_eq!(fs::read_to_string(&journal).unwrap(), sound.replacen(from, to, 1));
    }
}

#[test]
fn a_session_has_one_shell_and_one_workspace() {
    let bench = Bench::new();
    let mut shell = bench.shell(&["--session", "s"]);
    shell.ok("pwd", json!({}));
    assert_has(&stderr(bench.run(&["--session", "s"], "").code(1)), "another shell");
    shell.close();
    assert_has(&stderr(bench.run(&["../outside", "--session", "s"], "").code(2)), "belongs to");
}

#[test]
fn a_command_that_a_crash_cut_short_does_not_run_again() {
    let bench = Bench::new();
    let options = ["--session", "s", "--sandbox", "none", "--test", "sh -c 'echo x >> runs; sleep 60'"];
    let mut shell = bench.shell(&options);
    shell.send(json!({"id": "t", "tool": "test"}));
    while fs::read(bench.path("runs")).unwrap_or_default().is_empty() {
        assert!(shell.child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(5));
    }
    drop(shell);
    let event = bench.shell(&options).ask(json!({"id": "t", "tool": "test"}));
    assert_eq!(
        (&event["code"], &event["repeat"], bench.text("runs")),
        (&json!("cancelled"), &json!(true), "x\n".into())
    );
}

#[test]
fn old_sessions_make_room_but_never_a_live_or_recent_one() {
    let bench = Bench::new();
    let mut shells = Vec::new();
    for (name, hours_ago) in [("live", 9), ("oldest", 8), ("older", 7), ("old", 6), ("recent", 0)] {
        let mut shell = bench.shell(&["--session", name]);
        shell.ok(
            "write",
            json!({"path": name, "content": (0..37_500).map(|line| format!("{line:07}\n")).collect::<String>()}),
        );
        let journal = fs::File::open(bench.state.join(format!("sessions/{name}/journal.jsonl"))).unwrap();
        journal.set_modified(SystemTime::now() - Duration::from_secs(3600 * hours_ago)).unwrap();
        shells.extend((name == "live").then_some(shell));
    }
    for (max_mb, kept) in [(2, &["live", "old", "recent"][..]), (1, &["live", "recent"])] {
        fs::remove_file(bench.state.join("last-pruned")).unwrap();
        bench.pipe(&["--config", &bench.config(&format!("[state]\nmax_mb = {max_mb}"))], "");
        // On a slow machine, the pass outlasts the shell.
        let sessions = || bench.state.join("sessions").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
        let deadline = SystemTime::now() + Duration::from_secs(120);
        while sessions().count() > kept.len() && SystemTime::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
        let mut names: Vec<_> = sessions().collect();
        names.sort();
        assert_eq!(names, kept);
    }
}

#[test]
fn without_a_usable_home_the_shell_says_where_its_state_went() {
    let bench = Bench::new();
    let mut command = assert_cmd::Command::new(BINARY);
    command.arg(&bench.workspace).env_clear().env("HOME", &bench.decoy).env("TMPDIR", &bench.root);
    let run =
        command.write_stdin(jsonl(&[json!({"id": 1, "tool": "write", "path": "a", "content": ""})])).assert().success();
    assert_has(&stderr(run), &format!("state is kept in {}/action-shell-", bench.root.display()));
    assert!(bench.path("a").exists());
}

/// The fixture was written by the first release of this format, and is never regenerated.
#[test]
fn a_session_stored_in_format_1_opens_whole() {
    let bench = Bench::new();
    let fixture = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/shell/format-1");
    let session = bench.state.join("sessions/s");
    fs::create_dir_all(&session).unwrap();
    copy_tree(&fixture, &session);
    let journal = fs::read_to_string(session.join("journal.jsonl")).unwrap();
    let owner =
        bench.workspace.metadata().map(|folder| format!("\"owner\":[{},{}]", folder.uid(), folder.gid())).unwrap();
    let journal = journal.replace("/project", bench.workspace.to_str().unwrap()).replace("\"owner\":[0,0]", &owner);
    fs::write(session.join("journal.jsonl"), journal).unwrap();
    for (name, content) in [("a.txt", "two\n"), ("new/b.txt", "moved\n")] {
        bench.put(name, content);
        bench.chmod(name, 0o644);
    }

    let mut shell = bench.shell(&["--session", "s"]);
    assert_eq!(shell.ask(json!({"id": "read", "tool": "read", "path": "a.txt"}))["output"], "one\n");
    assert_eq!(shell.ask(json!({"id": "later", "approve": "held"}))["data"]["change"], 5);
    assert_has(&shell.output("diff", json!({})), "-one\n+two\n");
    shell.close();
    bench.run(&["report", "s", "--out", "../report.html"], "").success();
    bench.run(&["undo", "s"], "").success();
    assert_eq!(bench.tree().keys().collect::<Vec<_>>(), ["a.txt", "b.txt", "link"]);
    assert_eq!(bench.text("link"), "one\n");
}

#[test]
fn no_nesting_makes_a_journal_unreadable() {
    let bench = Bench::new();
    let nested =
        |depth| format!("{{\"id\":{depth},\"tool\":\"read\",\"path\":{}1{}}}\n", "[".repeat(depth), "]".repeat(depth));
    bench.pipe(&["--session", "s", "--limit", "none"], (25..135).map(nested).collect::<String>());
    bench.run(&["--session", "s"], "").success();
}

#[test]
fn resuming_an_older_journal_raises_its_version_and_keeps_every_record() {
    let bench = Bench::new();
    bench.pipe(&["--session", "s"], jsonl(&[json!({"id": 1, "tool": "pwd"})]));
    let path = bench.state.join("sessions/s/journal.jsonl");
    let current = fs::read_to_string(&path).unwrap();
    let (header, records) = current.split_once('\n').unwrap();
    assert_ne!(header, r#"{"version":1}"#);
    fs::write(&path, format!("{{\"version\":1}}\n{records}")).unwrap();
    bench.run(&["--session", "s"], "").success();
    assert!(fs::read_to_string(&path).unwrap().starts_with(&current));
}
