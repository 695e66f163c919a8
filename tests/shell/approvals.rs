use serde_json::{Value, json};

use crate::assert_has;
use crate::support::{Bench, Shell, shown};

fn approve(shell: &mut Shell, id: &str, held: &Value) -> Value {
    shell.ask(json!({"id": id, "approve": held["request_id"]}))
}

#[test]
fn every_kind_of_request_can_be_held_shown_and_approved() {
    let bench = Bench::with(&[("a", "secret\n"), ("b", "doomed\n"), ("c", "")]);
    let config = "[tools]\nread = 'ask'\ndelete = 'ask'\nmove = 'ask'\nundo = 'ask'\n[sandbox]\nmode = 'none'\n\
                  [commands.make]\nargv = ['touch', 'made it']\npermission = 'ask'";
    let mut shell = bench.shell_with(config);
    for (index, (tool, arguments, preview, result)) in [
        ("read", json!({"path": "a"}), r#"read {"path":"a"}"#, "secret"),
        ("patch", json!({"diff": "*** Begin Patch\n*** Delete File: b\n*** End Patch"}), "-doomed", "-doomed"),
        ("undo", json!({}), "+doomed", "restored b"),
        ("move", json!({"path": "c", "to": "d"}), "rename to d", "moved"),
        ("run", json!({"command": "make"}), "touch 'made it'", "0"),
    ]
    .into_iter()
    .enumerate()
    {
        let before = bench.tree();
        let held = shell.call(tool, arguments);
        assert_eq!((&held["code"], bench.tree()), (&json!("approval_required"), before));
        assert_has(&shown(&held), preview);
        assert!(!shown(&held).contains("secret"));
        assert_has(&shown(&approve(&mut shell, &format!("yes{index}"), &held)), result);
        assert_eq!(approve(&mut shell, &format!("again{index}"), &held)["code"], "invalid_request");
    }
    assert_eq!(bench.tree().keys().collect::<Vec<_>>(), ["a", "b", "d", "made it"]);
}

#[test]
fn an_approval_is_stale_once_the_preview_is_untrue() {
    for (name, content) in [("d/f", "a\nmore\n"), ("d/f", "gone\n"), ("d/new", "")] {
        let bench = Bench::with(&[("d/f", "a\n")]);
        let mut shell = bench.shell_with("[files]\nask = ['d/']");
        let held = match name {
            "d/f" => shell.call("patch", json!({"path": "d/f", "old": "a", "new": "b"})),
            _ => shell.call("delete", json!({"path": "d", "recursive": true})),
        };
        bench.put(name, content);
        let before = bench.tree();
        assert_eq!((&approve(&mut shell, "yes", &held)["code"], bench.tree()), (&json!("stale"), before));
    }
}

#[test]
fn an_approval_outlives_a_restart_and_the_budget_but_no_tool_call_gives_one() {
    let bench = Bench::new();
    let options = ["--session", "s", "--limit", "2", "--config", &bench.config("[tools]\nwrite = 'ask'")];
    let held = bench.shell(&options).call("write", json!({"path": "a", "content": ""}));
    let mut shell = bench.shell(&options);
    assert_eq!(shell.ask(json!({"id": 1, "tool": "pwd", "approve": held["request_id"]}))["code"], "invalid_arguments");
    assert!(bench.tree().is_empty());
    assert_eq!(approve(&mut shell, "yes", &held)["kind"], "ok");
    assert_eq!(approve(&mut shell, "yes", &held)["repeat"], true);
}

#[test]
fn the_oldest_held_request_gives_way() {
    let bench = Bench::new();
    let mut shell = bench.shell_with("[tools]\nwrite = 'ask'");
    let held: Vec<_> =
        (0..33).map(|name| shell.call("write", json!({"path": name.to_string(), "content": ""}))).collect();
    assert_eq!(approve(&mut shell, "first", &held[0])["code"], "invalid_request");
    assert_eq!(approve(&mut shell, "second", &held[1])["kind"], "ok");
}

#[test]
fn a_cut_preview_still_shows_the_file_that_needs_approval() {
    let bench = Bench::with(&[("big", "a\n"), ("z.toml", "a\n")]);
    let edits = json!([{"path": "big", "old": "a", "new": "x\n".repeat(20_000)}, {"path": "z.toml", "old": "a", "new": "risky"}]);
    let held = bench.shell_with("[files]\nask = ['*.toml']").call("patch", json!({"edits": edits}));
    assert_has(&shown(&held), "2 files: z.toml, big");
    assert_has(&shown(&held), "+risky");
    assert_eq!(held["data"]["preview_is_whole"], false);
}
