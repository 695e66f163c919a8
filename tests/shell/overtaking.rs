//! Calls that change nothing are answered over MCP while a command runs.

use std::fs;

use serde_json::{Value, json};

use crate::assert_has;
use crate::mcp::call;
use crate::support::{Bench, Shell, copy_tree};

/// The command leaves `f` half done until `go` appears beside the workspace.
const CONFIG: &str = "[sandbox]\nmode = 'none'\n[commands.test]\nargv = 'sh work'\n";
const WORK: &str = "echo half > f; echo begun; until [ -e ../go ]; do sleep 0.01; done; echo whole > f; echo ended";

fn bench() -> Bench {
    Bench::with(&[("work", WORK), ("f", "old\n"), ("g", "still\n"), (".env", "SECRET=1\n")])
}

fn read(id: u64, path: &str) -> Value {
    call(id, "read", json!({"path": path}))
}

/// The next answer's text. It must be the answer to `id`.
#[track_caller]
fn answer(shell: &mut Shell, id: u64) -> String {
    let answer = shell.receive();
    assert_eq!(answer["id"], id, "{answer}");
    answer["result"]["content"][0]["text"].as_str().unwrap().to_owned()
}

/// Session `s`, whose request 1 is running the command and has written `f`.
fn testing(bench: &Bench, more_config: &str, options: &[&str]) -> Shell {
    let config = bench.config(&format!("{CONFIG}{more_config}"));
    let mut shell = Shell::spawn(bench.command(&[&["mcp", "--session", "s", "--config", &config], options].concat()));
    shell.ask(json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {}}));
    shell.send(call(1, "test", json!({})));
    while bench.text("f") != "half\n" {
        std::thread::yield_now();
    }
    shell
}

fn let_it_end(bench: &Bench) {
    fs::write(bench.root.join("go"), "").unwrap();
}

/// Each entry's tool, with a star if it was answered during a command.
fn journaled(bench: &Bench) -> String {
    let journal = fs::read_to_string(bench.state.join("sessions/s/journal.jsonl")).unwrap();
    let entries = journal.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["entry"].take());
    let named = entries.filter_map(|entry| {
        let star = if entry["during_command"] == true { "*" } else { "" };
        Some(format!("{}{star}", entry["request"]["body"]["call"]["tool"].as_str()?))
    });
    named.collect::<Vec<_>>().join(" ")
}

#[test]
fn reads_overtake_a_command_under_the_same_rules_but_never_a_waiting_change() {
    let bench = bench();
    let mut shell = testing(&bench, "", &[]);
    for (request, expected) in [
        (read(2, "f"), "half"),
        (call(2, "search", json!({"pattern": "still|SECRET", "regex": true})), "still"),
        (call(2, "list", json!({})), "work"),
        (read(2, ".env"), "hid"),
        (read(2, "../config.toml"), "escapes"),
    ] {
        shell.send(request);
        let text = answer(&mut shell, 2);
        assert_has(&text, expected);
        assert!(!text.contains("SECRET=1"), "{text}");
    }
    shell.send(call(3, "patch", json!({"path": "g", "old": "still", "new": "moved"})));
    shell.send(read(4, "g"));
    assert_eq!(shell.ask(json!({"jsonrpc": "2.0", "id": 5, "method": "ping"}))["id"], 5);
    let_it_end(&bench);
    assert_has(&answer(&mut shell, 1), "the command changed f");
    assert_has(&answer(&mut shell, 3), "change 1");
    assert_eq!(answer(&mut shell, 4), "moved\n");
    shell.close();
    assert_eq!(journaled(&bench), "read* search* list* read* read* test patch read");
}

#[test]
fn a_call_that_must_wait_leaves_no_trace_and_lets_others_by() {
    let bench = bench();
    let mut shell = testing(&bench, "[tools]\nlist = 'ask'", &["--repeats", "1"]);
    shell.send(read(2, "log://1"));
    shell.send(call(3, "list", json!({})));
    shell.send(read(4, "f"));
    assert_eq!(answer(&mut shell, 4), "half\n");
    shell.send(read(5, "f"));
    shell.send(read(6, "g"));
    assert_eq!(answer(&mut shell, 6), "still\n");
    assert_eq!(journaled(&bench), "read* read*");
    let_it_end(&bench);
    answer(&mut shell, 1);
    assert_eq!(answer(&mut shell, 2), "begun\nended\n");
    assert_has(&answer(&mut shell, 3), "approval required");
    assert_eq!(answer(&mut shell, 5), "whole\n");
}

#[test]
fn the_running_command_keeps_its_share_of_the_budget() {
    let bench = bench();
    let mut shell = testing(&bench, "", &["--limit", "2"]);
    shell.send(read(2, "g"));
    shell.send(read(3, "f"));
    assert_eq!(answer(&mut shell, 2), "still\n");
    let_it_end(&bench);
    assert_has(&answer(&mut shell, 1), "the command changed f");
    assert_has(&answer(&mut shell, 3), "budget");
}

#[test]
fn the_running_command_keeps_its_share_of_the_output_budget() {
    let bench = bench();
    let mut shell = testing(&bench, "[limits]\noutput_bytes = 2000\ntotal_output_bytes = 2005", &[]);
    [read(2, "g"), read(3, "f")].into_iter().for_each(|it| shell.send(it));
    assert_eq!(answer(&mut shell, 2), "still\n");
    let_it_end(&bench);
    answer(&mut shell, 1);
    assert_eq!(answer(&mut shell, 3), "whole\n");
}

#[test]
fn an_unfinished_log_waits_however_it_is_named() {
    let bench = bench();
    let mut shell = testing(&bench, "", &[]);
    shell.send(read(2, "log://01"));
    shell.send(call(3, "read", json!(r#"{"file_path": "log://1"}"#)));
    shell.send(read(4, "log://2"));
    shell.send(call(5, "read", json!({"path": "f", "wait_for_previous": "true"})));
    shell.send(read(6, "g"));
    answer(&mut shell, 6);
    let_it_end(&bench);
    answer(&mut shell, 1);
    for (id, expected) in [(2, "ended"), (3, "ended"), (4, "there is no log"), (5, "whole")] {
        assert_has(&answer(&mut shell, id), expected);
    }
}

#[test]
fn a_cancelled_change_holds_nothing_up_and_the_command_can_still_be_cancelled() {
    let bench = bench();
    let mut shell = testing(&bench, "", &[]);
    let cancel = |id| json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}});
    [call(2, "delete", json!({"path": "g"})), cancel(2), read(3, "g")].into_iter().for_each(|it| shell.send(it));
    assert_eq!(answer(&mut shell, 3), "still\n");
    [cancel(1), call(4, "undo", json!({"to": 0, "all": true}))].into_iter().for_each(|it| shell.send(it));
    answer(&mut shell, 4);
    assert_eq!((bench.text("f"), bench.text("g")), ("old\n".into(), "still\n".into()));
}

#[test]
fn a_command_that_was_overtaken_is_still_recovered_after_a_kill() {
    let bench = bench();
    let mut shell = testing(&bench, "", &[]);
    shell.send(read(2, "f"));
    answer(&mut shell, 2);
    drop(shell);
    bench.run(&["trace", "s", "--out", "../trace"], "").success();
    assert_has(&fs::read_to_string(bench.root.join("trace")).unwrap(), "unfinished");
    bench.shell(&["--session", "s"]).ok("undo", json!({"to": 0, "all": true}));
    assert_eq!((journaled(&bench), bench.text("f")), ("read* test undo".into(), "old\n".into()));
}

#[test]
fn a_replay_knows_what_the_session_saw_and_says_what_it_could_not_compare() {
    let bench = bench();
    let copy = bench.root.join("copy");
    copy_tree(&bench.workspace, &copy);
    let mut shell = testing(&bench, "", &[]);
    for path in ["f", "g"] {
        shell.send(read(2, path));
        answer(&mut shell, 2);
    }
    let_it_end(&bench);
    answer(&mut shell, 1);
    // Only what was seen whole, and is still there, may be replaced.
    for path in ["f", "g"] {
        shell.send(call(3, "write", json!({"path": path, "content": "new\n"})));
        answer(&mut shell, 3);
    }
    shell.close();
    assert_eq!((bench.text("f"), bench.text("g")), ("whole\n".into(), "new\n".into()));

    let replay = bench.run(&["replay", "s", copy.to_str().unwrap(), "--config", "../config.toml"], "").success();
    assert_has(&String::from_utf8_lossy(&replay.get_output().stdout), "the same (4 requests), apart from 1 more call");
    assert_eq!(crate::support::tree(&copy), bench.tree());
}
