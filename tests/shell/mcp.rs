//! The wire's edge cases. The adapter's tests drive the same server with the official client.

use serde_json::{Value, json};

use crate::assert_has;
use crate::support::{Bench, Shell, jsonl};

fn rpc(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

pub fn call(id: u64, tool: &str, arguments: Value) -> Value {
    rpc(id, "tools/call", json!({"name": tool, "arguments": arguments}))
}

pub fn greeted(bench: &Bench, config: &str, version: &str, capabilities: Value) -> Shell {
    let mut shell = Shell::spawn(bench.command(&["mcp", "--config", &bench.config(config)]));
    let hello = shell.ask(rpc(0, "initialize", json!({"protocolVersion": version, "capabilities": capabilities})));
    assert_eq!(hello["result"]["protocolVersion"], version);
    shell
}

fn meta(capabilities: Value) -> Value {
    json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": capabilities})
}

fn text(answer: &Value) -> &str {
    answer["result"]["content"][0]["text"].as_str().unwrap()
}

#[test]
fn faults_get_their_codes_and_the_server_goes_on() {
    let lone_version = json!({"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}});
    let input = jsonl(&[
        json!(7),
        json!([]),
        json!([rpc(1, "ping", json!({}))]),
        json!({"id": 2, "method": "ping"}),
        json!({"jsonrpc": "2.0", "method": "notifications/unheard-of"}),
        rpc(3, "tools/list", json!({})),
        rpc(4, "tools/list", lone_version),
        rpc(5, "tools/call", json!({"name": "quit", "_meta": meta(json!({}))})),
        rpc(6, "resources/list", json!({})),
        rpc(7, "initialize", json!({"protocolVersion": "2099-01-01"})),
    ]);
    let answers = Bench::new().pipe(&["mcp"], format!("{{\n{input}"));
    let codes: Vec<_> = answers.iter().filter_map(|answer| answer["error"]["code"].as_i64()).collect();
    assert_eq!(codes, [-32700, -32600, -32600, -32600, -32600, -32602, -32602, -32602, -32601]);
    assert_eq!(answers[9]["result"]["protocolVersion"], "2025-11-25");
}

#[test]
fn ids_may_be_reused_and_there_is_no_default_budget() {
    let bench = Bench::with(&[("f", "")]);
    let mut shell = greeted(&bench, "", "2025-03-26", json!({}));
    let read = rpc(1, "tools/call", json!({"name": "read", "arguments": {"path": "f"}}));
    for round in 0..60 {
        bench.put("f", round.to_string());
        assert_eq!(text(&shell.ask(read.clone())), round.to_string());
    }
    assert_eq!(
        shell
            .ask(json!([read, {"jsonrpc": "2.0", "method": "x"}, rpc(2, "ping", json!({}))]))
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn a_long_command_reports_progress_lets_pings_by_and_is_cancelled_in_silence() {
    let bench = Bench::new();
    let mut shell =
        greeted(&bench, "[commands.test]\nargv = 'sleep 600'\n[sandbox]\nmode = 'none'", "2025-11-25", json!({}));
    let progress = shell.ask(rpc(1, "tools/call", json!({"name": "test", "_meta": {"progressToken": "p"}})));
    assert_eq!(progress["params"]["progressToken"], "p");
    let mut next_answer = |messages: &[Value]| {
        messages.iter().for_each(|message| shell.send(message.clone()));
        std::iter::repeat_with(|| shell.receive()).find_map(|message| message["id"].as_i64())
    };
    assert_eq!(next_answer(&[rpc(2, "ping", json!({}))]), Some(2));
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    assert_eq!(next_answer(&[rpc(3, "tools/list", json!({})), cancel]), Some(3));
}

#[test]
fn with_a_handshake_the_user_is_asked_if_the_client_can() {
    let bench = Bench::with(&[("f", "doomed\n")]);
    let delete = rpc(1, "tools/call", json!({"name": "delete", "arguments": {"path": "f"}}));
    let unable = greeted(&bench, "[tools]\ndelete = 'ask'", "2025-11-25", json!({"elicitation": {"url": {}}}))
        .ask(delete.clone());
    assert_has(text(&unable), "cannot ask");

    let mut shell = greeted(&bench, "[tools]\ndelete = 'ask'", "2025-06-18", json!({"elicitation": {}}));
    for (key, answer, is_approved) in [
        ("error", json!({"code": -1}), false),
        ("result", json!({"action": "decline"}), false),
        ("result", json!({"action": "accept"}), true),
    ] {
        let question = shell.ask(delete.clone());
        assert_has(question["params"]["message"].as_str().unwrap(), "-doomed");
        let result = shell.ask(json!({"jsonrpc": "2.0", "id": question["id"], key: answer}));
        assert_eq!((&result["result"]["isError"], bench.path("f").exists()), (&json!(!is_approved), !is_approved));
    }
}

#[test]
fn without_a_handshake_an_approval_needs_the_state_that_was_given_for_that_call() {
    let bench = Bench::with(&[("f", ""), ("g", "")]);
    let mut shell = Shell::spawn(bench.command(&["mcp", "--config", &bench.config("[tools]\ndelete = 'ask'")]));
    let mut delete = |path: &str, state: &Value| {
        let (responses, meta) = (json!({"approval": {"action": "accept"}}), meta(json!({"elicitation": {"form": {}}})));
        let params = json!({"name": "delete", "arguments": {"path": path}, "requestState": state, "inputResponses": responses, "_meta": meta});
        shell.ask(rpc(1, "tools/call", params))
    };
    let question = delete("f", &Value::Null);
    assert_eq!(question["result"]["resultType"], "input_required");
    let state = &question["result"]["requestState"];
    assert_eq!(delete("f", &json!("guess"))["error"]["code"], -32602);
    assert_eq!(delete("g", state)["error"]["code"], -32602);
    assert_eq!(bench.tree().len(), 2);
    assert_eq!(delete("f", state)["result"]["resultType"], "complete");
    assert_eq!(delete("f", state)["error"]["code"], -32602);
    assert_eq!(bench.tree().keys().collect::<Vec<_>>(), ["g"]);
}

#[test]
fn a_later_call_of_a_running_batch_can_be_cancelled() {
    let bench = Bench::new();
    let mut shell =
        greeted(&bench, "[commands.test]\nargv = 'sleep 600'\n[sandbox]\nmode = 'none'", "2025-03-26", json!({}));
    let test = rpc(1, "tools/call", json!({"name": "test", "_meta": {"progressToken": 1}}));
    let write = rpc(2, "tools/call", json!({"name": "write", "arguments": {"path": "a", "content": ""}}));
    shell.ask(json!([test, write]));
    [2, 1].iter().for_each(|id| {
        shell.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}))
    });
    shell.close();
    assert!(bench.tree().is_empty());
}
