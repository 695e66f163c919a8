use std::fs;

use serde_json::{Value, json};

use crate::assert_has;
use crate::support::{Bench, copy_tree, tree};

fn stdout(run: assert_cmd::assert::Assert) -> String {
    String::from_utf8(run.get_output().stdout.clone()).unwrap()
}

#[test]
fn the_schema_is_small_and_follows_the_policy() {
    let bench = Bench::new();
    let schema = |options: &[&str]| -> Value {
        serde_json::from_str(&stdout(bench.run(&[&["schema", "--format"], options].concat(), "").success())).unwrap()
    };
    let config = bench.config("[commands.lint]\nargv = 'x'\n[commands.deploy]\nargv = 'x'\npermission = 'deny'");
    for format in ["json-schema", "openai", "openai-responses", "anthropic", "gemini"] {
        let size = schema(&[format, "--config", &config]).to_string().len();
        assert!(size <= 6500, "{format}: {size}");
    }
    let tools = schema(&["json-schema", "--read-only", "--config", &config]);
    let names: Vec<_> = tools.as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["read", "list", "search", "diff", "test", "run"]);
    assert_eq!(tools[5]["parameters"]["properties"]["command"]["enum"], json!(["lint"]));
    insta::assert_snapshot!(format!("{:#}", schema(&["json-schema"])));
}

#[test]
fn init_prints_a_config_that_loads_with_its_suggestions_too() {
    for files in [&[("Cargo.toml", ""), ("src/lib.rs", "")][..], &[("package.json", "{}")], &[]] {
        let bench = Bench::with(files);
        let printed = stdout(bench.run(&["init"], "").success());
        files.iter().take(1).for_each(|(manifest, _)| assert_has(&printed, &format!("ask = [\"{manifest}\"]")));
        let is_setting = |line: &&str| line.starts_with('[') || line.split(' ').nth(1) == Some("=");
        let uncommented: Vec<_> =
            printed.lines().map(|line| line.strip_prefix("# ").filter(is_setting).unwrap_or(line)).collect();
        for config in [&printed, &uncommented.join("\n")] {
            bench.run(&["--config", &bench.config(config)], "").success();
        }
    }
}

#[test]
fn completions_know_the_options() {
    assert_has(&stdout(Bench::new().run(&["completions", "bash"], "").success()), "--read-only");
}

#[test]
fn sessions_lists_what_was_used_and_what_is_live() {
    let bench = Bench::new();
    bench.pipe(&[], "");
    bench.shell(&["--session", "first"]).ok("write", json!({"path": "a", "content": ""}));
    let mut live = bench.shell(&["--session", "second"]);
    live.ok("pwd", json!({}));
    let listing = stdout(bench.run(&["sessions"], "").success());
    let rows: Vec<_> = listing
        .lines()
        .skip(1)
        .map(|row| row.split_whitespace().collect::<Vec<_>>())
        .map(|row| [row[0], row[2], row[3], row[4]])
        .collect();
    assert_eq!(rows, [["second", "live", "1", "0"], ["first", "ended", "1", "1"]]);
    bench.run(&["undo", "third"], "").code(1);
}

#[test]
fn a_replay_works_elsewhere_under_the_recorded_rules_and_names_the_first_difference() {
    let bench = Bench::with(&[("a", "1\n2\n"), ("big", &"line\n".repeat(60_000)), ("check", "exit 0")]);
    let start = bench.root.join("start");
    copy_tree(&bench.workspace, &start);
    let test = ["--sandbox", "none", "--test", "sh check"];
    let config = bench.config("[files]\nprotect = ['big']\nask = ['a']");
    let mut shell = bench.shell(&[&["--session", "s", "--config", &config][..], &test].concat());
    shell.pages("read", json!({"path": bench.path("big")}));
    shell.fails("policy_denied", "delete", json!({"path": "big"}));
    shell.ask(json!("not a request"));
    shell.ask(json!({"id": "held", "tool": "patch", "path": "a", "old": "1", "new": "one"}));
    shell.ask(json!({"id": "yes", "approve": "held"}));
    shell.ask(json!({"id": "verdict", "tool": "test"}));
    shell.close();
    bench.shell(&["--session", "s"]).ok("delete", json!({"path": "big"}));

    let replay = |name: &str, change: Option<(&str, &str)>, options: &[&str]| {
        let copy = bench.root.join(name);
        copy_tree(&start, &copy);
        change.into_iter().for_each(|(file, content)| fs::write(copy.join(file), content).unwrap());
        bench.run(&[&["replay", "s", copy.to_str().unwrap()], options].concat(), "")
    };
    replay("read-only", None, &["--read-only"]).code(2);
    replay("same", None, &test).success();
    assert_eq!(tree(&bench.root.join("same")), bench.tree());
    assert_has(&stdout(replay("read", Some(("big", "other\n")), &test).code(1)), "(read), number 1");
    assert_has(&stdout(replay("content", Some(("a", "1\n3\n")), &test).code(1)), "\"yes\"");
    assert_has(&stdout(replay("status", Some(("check", "exit 1")), &test).code(1)), "\"verdict\"");
    assert_has(&stdout(replay("command", None, &[]).code(1)), "no_command");
}

#[test]
fn a_report_shows_everything_as_text() {
    let bench = Bench::new();
    let markup = "</pre><img src=x onerror=alert(1)>";
    let mut shell = bench.shell(&["--session", "<b>"]);
    shell.ok("write", json!({"path": "<img>", "content": markup}));
    shell.ask(json!({"id": markup, "tool": markup, "path": markup}));
    shell.ask(json!(markup));
    bench.run(&["report", "<b>", "--out", "../report.html"], "").success();
    let page = fs::read_to_string(bench.root.join("report.html")).unwrap();
    assert!(!page.contains("<img") && !page.contains("Session <b>"));
    assert_has(&page, "<span class=\"added\">+&lt;/pre&gt;&lt;img");
    assert_has(&page, "rejected unknown_tool");
}
