use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::assert_has;
use crate::support::{Bench, events, jsonl};

fn codes(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| event["code"].as_str().unwrap_or("ok")).collect()
}

#[test]
fn ids_are_echoed_as_sent() {
    let ids = ["\"a\"", "\"7\"", "7", "-1", "0", "340282366920938463463374607431768211455", "\"é\\n\""];
    let input: String = ids.iter().map(|id| format!("{{\"id\": {id}, \"tool\": \"pwd\"}}\n")).collect();
    let run = Bench::new().run(&["--repeats", "none"], input).success();
    let lines: Vec<_> = std::str::from_utf8(&run.get_output().stdout).unwrap().lines().collect();
    assert_eq!(lines.len(), ids.len());
    ids.iter().zip(lines).for_each(|(id, line)| assert_has(line, &format!("\"request_id\":{id},\"kind\":\"ok\"")));
}

#[test]
fn a_bad_line_keeps_its_id_and_leaves_it_free() {
    let huge = format!("{{\"id\": \"b\", \"tool\": \"read\", \"path\": \"{}\"}}\n", "x".repeat(17 << 20));
    let input =
        ["{\"id\": \"a\", \"tool\": \n", &huge, &"[".repeat(100_000), "\n{\"id\": \"a\", \"tool\": \"pwd\"}"].concat();
    let events = Bench::new().pipe(&[], input);
    assert_eq!(codes(&events), ["invalid_json", "request_too_large", "invalid_json", "ok"]);
    assert_eq!(
        events.iter().map(|event| &event["request_id"]).collect::<Vec<_>>(),
        [&json!("a"), &json!("b"), &Value::Null, &json!("a")]
    );
}

#[test]
fn a_file_that_powershell_saved_works() {
    let input: Vec<u8> =
        "\u{feff}{\"id\": 1, \"tool\": \"pwd\"}\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(codes(&Bench::new().pipe(&[], input)), ["ok"]);
}

#[test]
fn slips_with_one_meaning_are_taken() {
    let bench = Bench::with(&[("a.txt", "1\n2\n3\n")]);
    let events = bench.pipe(
        &["--repeats", "none"],
        jsonl(&[
            json!({"id": 1, "name": "READ", "type": "tool_use", "input": {"file_path": "a.txt", "offset": 2.0, "limit": "1"}}),
            json!({"id": 2, "action": "read", "path": "a.txt", "file_path": "a.txt", "line": "2", "lines": 1, "cursor": ""}),
            json!({"id": 3, "tool": "read", "args": "{\"path\": \"a.txt\", \"line\": 2, \"lines\": 1, \"numbers\": \"False\"}"}),
            json!({"id": 4, "tool": "edit", "path": "a.txt", "edits": "[{\"oldText\": \"2\", \"new_str\": \"two\"}]", "old": null, "diff": ""}),
        ]),
    );
    assert!(events[..3].iter().all(|event| event["output"] == "2\n"), "{events:?}");
    assert_eq!(bench.text("a.txt"), "1\ntwo\n3\n");
}

#[test]
fn an_id_runs_once_even_after_the_budget() {
    let bench = Bench::with(&[("a.txt", "x\n")]);
    let patch = json!({"id": "p", "tool": "patch", "arguments": {"path": "a.txt", "old": "x", "new": "xx"}});
    let respelled = json!({"name": "Edit", "id": "p", "new_string": "xx", "old_string": "x", "file_path": "a.txt"});
    let other = json!({"id": "p", "tool": "pwd"});
    let (late, quit) = (json!({"id": "q", "tool": "pwd"}), json!({"id": "z", "tool": "quit"}));
    let events =
        bench.pipe(&["--limit", "2"], jsonl(&[patch.clone(), other, late.clone(), patch, respelled, quit, late]));
    assert_eq!(codes(&events), ["ok", "duplicate_id", "budget_exhausted", "ok", "ok", "ok"]);
    assert_eq!(
        (&events[4]["repeat"], &events[4]["seq"], &events[4]["output"]),
        (&json!(true), &json!(5), &events[0]["output"])
    );
    assert_eq!(bench.text("a.txt"), "xx\n");
}

#[test]
fn a_queued_request_can_be_cancelled() {
    let bench = Bench::new();
    let write = |id, path| json!({"id": id, "tool": "write", "path": path, "content": ""});
    let input = [
        json!({"cancel": "b"}),
        write("a", "a"),
        write("b", "b"),
        write("c", "c"),
        json!({"cancel": "c"}),
        json!({"cancel": "zz"}),
    ];
    assert_eq!(codes(&bench.pipe(&[], jsonl(&input))), ["ok", "ok", "cancelled"]);
    assert_eq!(bench.tree().keys().collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn the_host_line_is_outside_the_budget_and_cannot_change_files() {
    let bench = Bench::new();
    let input = [
        json!({"id": 1, "tool": "write", "path": "a", "content": "x\n"}),
        json!({"id": 2, "tool": "diff"}),
        json!({"id": 3, "host": {"tool": "diff"}}),
        json!({"id": 4, "tool": "diff", "host": {"tool": "diff"}}),
    ];
    let events = bench.pipe(&["--limit", "1"], jsonl(&input));
    assert_eq!(codes(&events), ["ok", "budget_exhausted", "ok", "budget_exhausted"]);
    assert_eq!(events[2]["data"]["files"], json!(["a"]));
    assert_eq!(
        codes(&bench.pipe(&[], jsonl(&[json!({"id": 1, "host": {"tool": "delete", "path": "a"}})]))),
        ["invalid_request"]
    );
}

#[test]
fn a_long_file_is_answered_whole_and_in_order() {
    let requests: Vec<_> = (0..20_000).map(|id| json!({"id": id, "tool": "pwd"})).collect();
    let events = Bench::new().pipe(&["--limit", "none", "--repeats", "none"], jsonl(&requests));
    assert!(events.iter().map(|event| &event["request_id"]).eq(requests.iter().map(|request| &request["id"])));
}

#[test]
fn a_closed_stdout_is_a_clean_end() {
    let bench = Bench::new();
    let mut child = bench.command(&[]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdout = None;
    let mut stdin = child.stdin.take().unwrap();
    // More than one, in case a process that another test is starting still holds the pipe.
    for id in 0.. {
        if writeln!(stdin, "{}", json!({"id": id, "tool": "pwd"})).is_err() {
            break;
        }
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn every_message_fits_the_smallest_cap() {
    let long = "é".repeat(2000);
    let input = [
        json!({"id": 1, "tool": "help"}),
        json!({"id": 2, "tool": long}),
        json!({"id": 3, "tool": "read", "path": long}),
    ];
    let run = Bench::new().run(&["--max-output", "1024"], jsonl(&input)).success();
    for event in events(&run.get_output().stdout) {
        assert!(event["output"].as_str().unwrap().len() <= 1024 && event.get("note").is_none(), "{event}");
    }
}

#[test]
fn bad_options_and_configs_name_their_cause() {
    let bench = Bench::with(&[("file", "")]);
    let refusal = |words: &[&str]| {
        String::from_utf8(bench.run(words, "").code(2).stdout("").get_output().stderr.clone()).unwrap()
    };
    for (words, cause) in [
        (&["file"][..], "file"),
        (&["--limit", "lots"], "none"),
        (&["--repeats", "0"], "from 1"),
        (&["--max-output", "100"], "1024"),
        (&["--timeout", "0"], "seconds"),
        (&["--test", "echo 'a"], "quote"),
        (&["--write", "src/[a"], "src/[a"),
        (&["--session", "../x"], "name"),
        (&["--config", "absent.toml"], "absent.toml"),
        (&["--read-only", "mcp", "."], "subcommand comes first"),
    ] {
        assert_has(&refusal(words), cause);
    }
    for (config, cause) in [
        ("\n[limit]\n", "limit"),
        ("[limits]\nactions = -1\n", "whole number"),
        ("[tools]\ndelet = \"deny\"\n", "delet"),
        ("[tools]\ndelete = \"no\"\n", "deny"),
        ("\n[commands.lint]\n", "argv"),
        ("[commands.test]\nnetwrk = true\n", "netwrk"),
        ("[sandbox]\nmemory = 1\n", "memory_mb"),
    ] {
        let message = refusal(&["--config", &bench.config(config)]);
        assert_has(&message, cause);
        assert_has(&message, "line 2");
    }
}
