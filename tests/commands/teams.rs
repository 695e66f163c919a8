//! Claims and owners, among shells that share a state folder.

use serde_json::json;

use crate::mode;
use crate::support::{Bench, Shell, shown};

fn agent(bench: &Bench, session: &str) -> Shell {
    bench.shell(&["--enable", "claim", "--session", session, "--exec", "sh", "--sandbox", mode()])
}

fn log(bench: &Bench) -> Vec<String> {
    let text = String::from_utf8(bench.run(&["claims"], "").success().get_output().stdout.clone()).unwrap();
    text.lines().map(|line| line.split_whitespace().skip(1).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn every_kind_of_change_is_refused_by_every_way_to_the_path() {
    let bench = Bench::with(&[("src/api/a.txt", "one\n"), ("b.txt", "b\n")]);
    bench.link("door", "src/api");
    let (mut holder, mut other) = (agent(&bench, "holder"), bench.shell(&[]));
    other.ok("patch", json!({"path": "src/api/a.txt", "old": "one", "new": "two"}));
    holder.ok("claim", json!({"paths": ["door", "later/c.txt"]}));
    let before = bench.tree();
    for (tool, arguments) in [
        ("patch", json!({"path": "door/a.txt", "old": "two", "new": "x"})),
        ("patch", json!({"path": "src/api/a.txt", "old": "two", "new": "x", "dry_run": true})),
        ("write", json!({"path": "src/api/new.txt", "content": ""})),
        ("write", json!({"path": "later", "content": ""})),
        ("move", json!({"path": "b.txt", "to": "src/api/b.txt"})),
        ("move", json!({"path": "src", "to": "lib"})),
        ("delete", json!({"path": "src", "recursive": true})),
        ("delete", json!({"path": "door"})),
        ("undo", json!({})),
    ] {
        assert!(other.fails("policy_denied", tool, arguments).contains("claimed by session holder"), "{tool}");
    }
    assert_eq!(bench.tree(), before);
    other.ok("write", json!({"path": "later/d.txt", "content": ""}));
    other.ok("write", json!({"path": "src/api2.txt", "content": ""}));
}

#[test]
fn claims_and_owners_reach_nested_and_enclosing_workspaces() {
    let bench = Bench::with(&[("pkg/a.txt", "a\n"), ("pkg/b.txt", "b\n")]);
    let config = bench.config("[owners]\ndocs = ['pkg/*.md']\n");
    let mut outer = bench.shell(&["--enable", "claim", "--config", &config]);
    let mut inner = bench.shell(&[bench.path("pkg").to_str().unwrap(), "--enable", "claim"]);
    outer.ok("claim", json!({"paths": ["pkg/a.txt"]}));
    inner.ok("claim", json!({"paths": ["b.txt"]}));
    inner.fails("policy_denied", "delete", json!({"path": "a.txt"}));
    inner.fails("policy_denied", "claim", json!({"paths": ["."]}));
    outer.fails("policy_denied", "delete", json!({"path": "pkg/b.txt"}));
    outer.fails("policy_denied", "claim", json!({"paths": ["pkg/x.md"]}));
    let note = json!({"path": "x.md", "content": ""});
    assert!(inner.fails("policy_denied", "write", note.clone()).contains("owned by agent docs"));
    bench.shell(&[bench.path("pkg").to_str().unwrap(), "--agent", "docs"]).ok("write", note);
}

#[test]
fn an_approval_does_not_beat_a_claim_made_while_it_waited() {
    let bench = Bench::with(&[("a.txt", "a\n")]);
    let mut other = bench.shell_with("[tools]\ndelete = 'ask'\n");
    let held = other.ask(json!({"id": "d", "tool": "delete", "arguments": {"path": "a.txt"}}));
    assert_eq!(held["code"], "approval_required");
    let mut holder = agent(&bench, "holder");
    holder.ok("claim", json!({"paths": ["a.txt"]}));
    let answer = other.ask(json!({"id": "yes", "approve": "d"}));
    assert_eq!((&answer["code"], &answer["data"]["holder"]), (&json!("policy_denied"), &json!("holder")));
    assert_eq!(bench.text("a.txt"), "a\n");
}

#[test]
fn the_log_tells_how_each_claim_ended() {
    let bench = Bench::with(&[("api/a.txt", "")]);
    let (mut first, mut second) = (agent(&bench, "first"), agent(&bench, "second"));
    first.ok("claim", json!({"paths": ["api"]}));
    first.fails("invalid_arguments", "claim", json!({"paths": ["api/a.txt"], "release": true}));
    first.fails("invalid_arguments", "claim", json!({"paths": ["*.txt"]}));
    first.ok("claim", json!({"paths": ["api/a.txt"]}));
    first.ok("claim", json!({"paths": ["api"], "release": true}));
    second.fails("policy_denied", "claim", json!({"paths": ["web", "api"]}));
    second.ok("claim", json!({"paths": ["api/b.txt"]}));
    drop(first);
    let expected = [
        "claimed first: api",
        "claimed first: api/a.txt",
        "released first: api",
        "claimed second: api/b.txt",
        "ended first: api/a.txt",
        "holds second: api/b.txt",
    ];
    assert_eq!(log(&bench), expected);
    second.close();
    assert_eq!(log(&bench)[5], "ended second: api/b.txt");
}

#[test]
fn a_command_is_stopped_or_reported_and_its_new_files_are_set_aside() {
    for sandbox in [mode(), "none"] {
        let bench = Bench::with(&[("api/a.txt", "a\n")]);
        let (mut holder, mut other) = (agent(&bench, "holder"), bench.shell(&["--exec", "sh", "--sandbox", sandbox]));
        holder.ok("claim", json!({"paths": ["api", "new.txt"]}));
        let script = json!({"argv": ["sh", "-c", "echo x > api/a.txt; echo x > api/b.txt; echo x > new.txt"]});
        let event = other.ok("exec", script.clone());
        if event["data"]["sandbox"] == "namespaces" {
            assert_eq!(bench.text("api/a.txt"), "a\n");
            let refused = other.ok("exec", json!({"argv": ["sh", "-c", "echo x > api/a.txt"]}));
            assert!(shown(&refused).contains("api/a.txt is claimed by session holder"), "{refused}");
        } else {
            assert!(shown(&event).contains("api/a.txt is claimed by session holder, yet changed"), "{event}");
        }
        assert!(!bench.path("api/b.txt").exists() && !bench.path("new.txt").exists(), "{event}");
        holder.close();
        other.ok("exec", script);
        assert_eq!([bench.text("api/b.txt"), bench.text("new.txt")], ["x\n", "x\n"]);
    }
}

#[test]
fn what_an_editor_saves_where_a_command_cannot_write_stays() {
    if !crate::kit::has_mode("namespaces") {
        return;
    }
    let bench = Bench::with(&[("api/a.txt", "a\n")]);
    let (mut holder, mut other) = (agent(&bench, "holder"), agent(&bench, "other"));
    holder.ok("claim", json!({"paths": ["api"]}));
    let script = "touch started; until [ -e api/b.txt ]; do sleep 0.01; done";
    other.send(json!({"id": 1, "tool": "exec", "argv": ["sh", "-c", script]}));
    while !bench.path("started").exists() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    bench.put("api/b.txt", "saved\n");
    assert_eq!(other.receive()["data"]["changed"], json!(["started"]));
    assert_eq!(bench.text("api/b.txt"), "saved\n");
}

/// Each adds lines to two shared files, by a blind write or by a command. Only the claims keep lines from being lost.
#[test]
fn four_shells_work_at_once_and_lose_nothing() {
    const ROUNDS: usize = 8;
    let files = ["left/lines.txt", "right/lines.txt"];
    let bench = Bench::with(&files.map(|path| (path, "start\n")));
    let names = ["a", "b", "c", "d"];
    std::thread::scope(|threads| {
        for (index, name) in names.into_iter().enumerate() {
            let mut shell = agent(&bench, name);
            threads.spawn(move || {
                for round in 0..ROUNDS {
                    let (path, line) = (files[(index + round) % 2], format!("{name}{round}"));
                    while shell.call("claim", json!({"paths": [path]}))["code"] == "policy_denied" {}
                    if round % 4 == index {
                        let event = shell.ok("exec", json!({"argv": ["sh", "-c", format!("echo {line} >> {path}")]}));
                        assert_eq!(event["data"]["changed"], json!([path]), "{event}");
                    } else {
                        let content = format!("{}{line}\n", shell.output("read", json!({"path": path})));
                        shell.ok("write", json!({"path": path, "content": content, "overwrite": true}));
                    }
                    shell.ok("claim", json!({"paths": [path], "release": true}));
                }
            });
        }
    });
    let text = files.map(|path| bench.text(path)).concat();
    let mut lines: Vec<&str> = text.lines().filter(|line| *line != "start").collect();
    lines.sort_unstable();
    let expected = names.iter().flat_map(|name| (0..ROUNDS).map(move |round| format!("{name}{round}")));
    assert_eq!(lines, expected.collect::<Vec<_>>());
    assert_eq!(log(&bench).iter().filter(|line| line.starts_with("released")).count(), 4 * ROUNDS);
}

#[test]
fn a_claim_on_a_folder_above_does_not_lock_an_owner_out() {
    let bench = Bench::with(&[("docs/a.md", "a\n"), ("both/b.md", "b\n")]);
    let config = bench.config("[owners]\nwriter = ['docs/', 'both/']\ncoder = ['both/']\n");
    let open = |name| bench.shell(&["--enable", "claim", "--config", &config, "--agent", name]);
    let (mut coder, mut writer) = (open("coder"), open("writer"));
    let write = |path: &str| json!({"path": path, "content": ""});
    coder.ok("claim", json!({"paths": ["."]}));
    writer.ok("write", write("docs/new.md"));
    writer.fails("policy_denied", "write", write("both/new.md"));
    writer.fails("policy_denied", "write", write("new.md"));
    coder.fails("policy_denied", "write", write("docs/other.md"));
    writer.ok("claim", json!({"paths": ["docs"]}));
    open("writer").fails("policy_denied", "write", write("docs/other.md"));
}

#[test]
fn a_claim_on_the_root_is_named_in_words() {
    let bench = Bench::with(&[("a.txt", "")]);
    let event = agent(&bench, "holder").ask(json!({"id": 1, "tool": "claim", "arguments": {"paths": ["."]}}));
    assert_eq!(event["output"], "claimed the whole workspace. You hold the whole workspace.");
}

#[test]
fn a_stray_folder_among_the_claims_stops_no_change() {
    let bench = Bench::with(&[("a.txt", "")]);
    let mut shell = bench.shell(&[]);
    shell.ok("write", json!({"path": "b.txt", "content": ""}));
    std::fs::create_dir_all(bench.state.join("claims/live/stray")).unwrap();
    shell.ok("write", json!({"path": "c.txt", "content": ""}));
}

#[test]
fn doctor_knows_a_secret_whose_name_is_one_word() {
    let bench = Bench::with(&[("a.txt", "")]);
    let config = bench.config("[commands.up]\nargv = ['true']\nnetwork = true\nenv = { PGPASSWORD = 'x' }\n");
    let report = bench.run(&["doctor", "--config", &config], "").get_output().stdout.clone();
    assert!(String::from_utf8(report).unwrap().contains("$PGPASSWORD"));
}
