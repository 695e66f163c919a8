use serde_json::json;

use crate::assert_has;
use crate::support::{Bench, jsonl, shown};

#[test]
fn a_tool_that_is_off_is_unknown_to_everyone_and_names_its_option() {
    let bench = Bench::new();
    let mut shell = bench.shell_with("[tools]\ngit = 'allow'");
    let call = json!({"tool": "git", "arguments": {"op": "status"}});
    assert_has(&shell.fails("unknown_tool", "git", call["arguments"].clone()), "--enable git");
    assert_eq!(shell.ask(json!({"id": "h", "host": call}))["code"], "unknown_tool");
    assert!(!shell.output("help", json!({})).contains("git("));
    assert!(!shell.fails("unknown_tool", "bash", json!({})).contains("git"));

    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "git", "arguments": {}}}),
    ];
    assert_has(&bench.pipe(&["mcp"], jsonl(&messages))[1].to_string(), "--enable git");
}

#[test]
fn a_tool_that_is_on_is_bound_like_any_other() {
    let bench = Bench::new();
    assert_has(&bench.shell(&["--enable", "all"]).output("help", json!({})), "git(op, ");
    for (permission, code) in [("deny", "policy_denied"), ("ask", "approval_required")] {
        let mut shell = bench.shell_with(&format!("enable = ['git']\n[tools]\ngit = '{permission}'"));
        shell.fails(code, "git", json!({"op": "status"}));
    }
}

#[test]
fn a_name_that_enables_nothing_is_refused() {
    let bench = Bench::new();
    for (name, hint) in [("gti", "expected git"), ("exec", "--exec")] {
        for options in [["--enable", name], ["--config", &bench.config(&format!("enable = ['{name}']"))]] {
            assert_has(&String::from_utf8_lossy(&bench.run(&options, "").code(2).get_output().stderr), hint);
        }
    }
}

#[test]
fn a_replay_has_what_the_session_had() {
    let bench = Bench::new();
    let mut shell = bench.shell(&["--enable", "git", "--also-read", "../outside", "--session", "s"]);
    shell.ok("read", json!({"path": bench.decoy}));
    shell.fails("invalid_arguments", "git", json!({"op": "push"}));
    assert_has(&shown(&shell.call("git", json!({"op": "status"}))), "repository");
    shell.close();
    bench.run(&["replay", "s", "."], "").success();
}
