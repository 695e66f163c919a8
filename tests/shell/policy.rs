use serde_json::json;

use crate::assert_has;
use crate::support::{BINARY, Bench, Shell, jsonl};

/// The config under a heading of the policy page.
fn documented(heading: &str) -> &'static str {
    let section = include_str!("../../docs/policy.md").split_once(&format!("### {heading}\n")).unwrap().1;
    section.split("```").nth(1).unwrap().strip_prefix("toml\n").unwrap()
}

fn project() -> Bench {
    Bench::with(&[("src/lib.rs", "a\n"), ("tests/it.rs", "a\n"), ("Cargo.toml", "a\n"), ("deploy/key.pem", "a\n")])
}

fn patch(path: &str) -> serde_json::Value {
    json!({"path": path, "old": "a", "new": "b"})
}

#[test]
fn the_documented_reviewer_only_reads() {
    let bench = project();
    let mut shell = bench.shell_with(documented("A read-only reviewer"));
    assert_eq!(shell.ok("help", json!({}))["data"]["tools"], json!(["read", "list", "search"]));
    shell.ok("read", json!({"path": "src/lib.rs"}));
    shell.fails("policy_denied", "read", json!({"path": "deploy/key.pem"}));
    assert_has(&shell.fails("policy_denied", "patch", patch("src/lib.rs")), "read, list, search");
}

#[test]
fn the_documented_fix_stays_in_src() {
    let bench = project();
    let mut shell = bench.shell_with(documented("A fix confined to `src/`"));
    shell.ok("patch", patch("src/lib.rs"));
    assert_has(&shell.fails("policy_denied", "patch", patch("tests/it.rs")), "src/**");
    assert_eq!(shell.ok("help", json!({}))["data"]["gates"], json!(["lint", "test"]));
}

#[test]
fn the_documented_dependency_changes_wait_for_a_person() {
    let bench = project();
    let mut shell = bench.shell_with(documented("A person approves dependency changes"));
    shell.ok("patch", patch("src/lib.rs"));
    shell.fails("approval_required", "patch", patch("Cargo.toml"));
    assert_has(&shell.fails("approval_required", "run", json!({"command": "fetch"})), "cargo fetch");
}

#[test]
fn rules_hold_under_folders_through_links_and_at_both_ends() {
    let bench = Bench::with(&[("d/locked/a", "a"), ("e/secret/a", "a"), ("free/a", "a")]);
    bench.link("to-locked", "d/locked");
    bench.link("secret", "free");
    let before = bench.tree();
    let mut shell = bench.shell_with("[files]\nprotect = ['locked/']\nhide = ['secret']");
    for (tool, arguments) in [
        ("delete", json!({"path": "d", "recursive": true})),
        ("move", json!({"path": "d", "to": "z"})),
        ("move", json!({"path": "e", "to": "z"})),
        ("move", json!({"path": "free", "to": "z/locked"})),
        ("move", json!({"path": "free/a", "to": "free/.env"})),
        ("write", json!({"path": "to-locked/new", "content": ""})),
        ("write", json!({"path": "z/secret/new", "content": ""})),
        ("patch", json!({"path": "to-locked/a", "old": "zzz", "new": "", "dry_run": true})),
        ("patch", json!({"diff": "diff --git a/e/secret/a b/copy\ncopy from e/secret/a\ncopy to copy\n"})),
        ("read", json!({"path": "secret/a"})),
        ("read", json!({"path": "e/secret/absent"})),
        ("list", json!({"path": "e/secret"})),
        ("diff", json!({"path": "e/secret"})),
    ] {
        shell.fails("policy_denied", tool, arguments);
    }
    assert!(!shell.fails("not_found", "read", json!({"path": "e/secrt/a"})).contains("secret"));
    assert_eq!(bench.tree(), before);
}

#[test]
fn undo_and_diff_obey_the_rules_of_a_resumed_session() {
    let bench = Bench::new();
    let options = ["--session", "s", "--config", &bench.config("[files]\nhide = ['!.env']")];
    bench.shell(&options).ok("write", json!({"path": ".env", "content": "KEY=1\n"}));
    let mut shell = bench.shell(&["--session", "s"]);
    assert_eq!(shell.output("diff", json!({})), "");
    shell.fails("policy_denied", "undo", json!({}));
    shell.close();
    bench.run(&["undo", "s"], "").success();
    assert!(bench.tree().is_empty());
}

#[test]
fn the_state_folder_and_config_are_safe_inside_the_workspace() {
    let bench = Bench::with(&[("etc/real.toml", "")]);
    bench.link("rules.toml", "etc/real.toml");
    let mut command = std::process::Command::new(BINARY);
    command.args(["--state-dir", "var/state", "--config", "./rules.toml"]).current_dir(&bench.workspace);
    let mut shell = Shell::spawn(command);
    assert_eq!(shell.output("list", json!({"path": "var", "ignored": true})), "");
    assert_eq!(shell.output("search", json!({"pattern": "version", "ignored": true})), "");
    shell.fails("policy_denied", "list", json!({"path": "var/state/sessions"}));
    for path in ["var", "etc", "rules.toml", "etc/real.toml"] {
        shell.fails("policy_denied", "move", json!({"path": path, "to": "z"}));
    }
}

#[test]
fn an_option_beats_the_file() {
    let bench = project();
    let config = bench.config("\u{feff}[limits]\r\nactions = 1\r\n[files]\r\nwrite = ['src/**']\r\n");
    let mut shell =
        bench.shell(&["--config", &config, "--limit", "2", "--write", bench.path("tests/**").to_str().unwrap()]);
    shell.ok("patch", patch("tests/it.rs"));
    shell.fails("policy_denied", "patch", patch("src/lib.rs"));
    shell.fails("budget_exhausted", "pwd", json!({}));
}

#[test]
fn a_loop_is_the_same_call_with_nothing_changed() {
    let bench = Bench::with(&[("f", "a")]);
    let mut shell = bench.shell(&["--repeats", "2"]);
    shell.ok("read", json!({"path": "f"}));
    shell.ok("Read", json!({"file_path": "f", "line": null}));
    shell.fails("loop_detected", "read", json!({"path": "f"}));
    shell.fails("loop_detected", "read", json!({"path": "f"}));
    (0..4).for_each(|_| drop(shell.ok("patch", json!({"path": "f", "old": "a", "new": "ab"}))));
    (0..4).for_each(|_| drop(shell.ok("undo", json!({}))));
}

#[test]
fn the_time_budget_ends_a_command_and_carries_over() {
    let bench = Bench::new();
    let options = [
        "--session",
        "s",
        "--sandbox",
        "none",
        "--test",
        "sleep 600",
        "--config",
        &bench.config("[limits]\nseconds = 0.5"),
    ];
    let events = bench.pipe(&options, jsonl(&[json!({"id": 1, "tool": "test"})]));
    // On a slow machine, the time may be gone before the command starts. Either way it does not sleep on.
    assert!(["timeout", "budget_exhausted"].contains(&events[0]["code"].as_str().unwrap()), "{}", events[0]);
    assert_has(&bench.shell(&options).fails("budget_exhausted", "pwd", json!({})), "time");
}

#[test]
fn a_symlink_that_guards_depend_on_cannot_be_removed() {
    let bench = Bench::with(&[("shared/rules.toml", "[files]\nprotect = ['tests/']"), ("t/a", "")]);
    [("cfg", "hop"), ("hop", "shared"), ("tests", "t")].iter().for_each(|(name, target)| bench.link(name, target));
    let mut shell = bench.shell(&["--config", "cfg/rules.toml"]);
    for path in ["cfg", "hop", "tests"] {
        shell.fails("policy_denied", "delete", json!({"path": path}));
    }
    shell.ok("write", json!({"path": "cfg/other", "content": ""}));
}
