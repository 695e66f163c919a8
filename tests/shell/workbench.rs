//! `plan`, `memory`, `brief`, context by folder, and the note on invisible characters.

use serde_json::{Value, json};

use crate::assert_has;
use crate::support::{Bench, Shell, copy_tree, jsonl, shown};

const IN_REPOSITORY: &str = "enable = ['all']\n[memory]\nfolder = 'notes'\n[limits]\nrepeats = 'none'\n";
const HIDDEN: &str = "\u{e0068}\u{e0069}";

fn open(bench: &Bench, options: &[&str]) -> Shell {
    bench.shell(&[&["--enable", "all"], options].concat())
}

fn steps(steps: &[(&str, &str)]) -> Value {
    json!({"steps": steps.iter().map(|(step, status)| json!({"step": step, "status": status})).collect::<Vec<_>>()})
}

fn is_verified(shell: &mut Shell) -> bool {
    shell.ok("plan", json!({}))["data"]["verified"].as_bool().unwrap()
}

fn save(name: &str, text: &str, cites: &[&str]) -> Value {
    json!({"op": "save", "name": name, "text": text, "cites": cites})
}

fn decide(name: &str, supersedes: &str) -> Value {
    json!({"op": "save", "name": name, "text": "Settled.", "decision": true, "supersedes": supersedes})
}

fn recalled(shell: &mut Shell, name: &str) -> String {
    shell.output("memory", json!({"op": "read", "name": name}))
}

fn brief(shell: &mut Shell) -> String {
    shell.pages("brief", json!({})).concat()
}

#[test]
fn a_killed_sessions_work_is_finished_from_the_brief_alone() {
    let bench = Bench::with(&[("a.txt", "old\n"), ("b.txt", "old\n"), ("c.txt", "old\n")]);
    let options = ["--test", "sh -c '! grep -q old a.txt b.txt c.txt'"];
    let mut first = open(&bench, &options);
    first.ok("memory", json!({"op": "save", "name": "word", "text": "The word is: fresh", "decision": true}));
    first.ok("patch", json!({"path": "a.txt", "old": "old", "new": "fresh"}));
    first.ok("test", json!({}));
    first
        .ok("plan", steps(&[("Renew a.txt", "completed"), ("Renew b.txt", "in_progress"), ("Renew c.txt", "pending")]));
    assert_has(&brief(&mut open(&bench, &[])), "still at work");
    drop(first);

    let mut second = open(&bench, &options);
    let handoff = brief(&mut second);
    assert_has(&handoff, "Changed files: a.txt\nNot verified: the last test run failed.");
    let word = handoff.lines().find_map(|line| line.strip_prefix("> The word is: ")).unwrap();
    let left = handoff.lines().filter_map(|line| line.strip_prefix("- [ ] ").or(line.strip_prefix("- [>] ")));
    let done: Vec<_> = left.map(|step| (step, "completed")).collect();
    for (step, _) in &done {
        second.ok("patch", json!({"path": step.strip_prefix("Renew "), "old": "old", "new": word}));
    }
    second.ok("test", json!({}));
    assert_eq!(second.ok("plan", steps(&done))["data"]["verified"], true);
    assert_eq!(bench.text("c.txt"), "fresh\n");
    assert!(!brief(&mut open(&bench, &[])).contains("Renew"));
}

#[test]
fn verified_ends_when_a_command_that_the_tests_need_is_set_anew() {
    let bench = Bench::new();
    let resume = |build: &str| {
        let config = format!("[commands.build]\nargv = '{build}'\n[commands.test]\nargv = 'true'\nneeds = ['build']");
        open(&bench, &["--config", &bench.config(&config), "--session", "s"])
    };
    resume("true").ask(json!({"id": "first", "tool": "test"}));
    let mut is_verified = ["true", "false"]
        .into_iter()
        .map(|build| resume(build).ask(json!({"id": build, "tool": "plan"}))["data"]["verified"].as_bool().unwrap());
    assert_eq!((is_verified.next(), is_verified.next()), (Some(true), Some(false)));
}

#[test]
fn verified_needs_a_whole_pass_and_ends_with_anyones_change() {
    let bench = Bench::with(&[("a.txt", "1"), (".gitignore", "local.txt\n")]);
    let options = ["--test", "true", "--session", "s"];
    let mut shell = open(&bench, &options);
    shell.ok("test", json!({"select": ["one"]}));
    assert!(!is_verified(&mut shell));
    let changes: [&dyn Fn(&mut Shell); 4] = [
        &|_| drop(bench.put("a.txt", "22")),
        &|_| drop(bench.shell(&[]).ok("write", json!({"path": "b.txt", "content": ""}))),
        &|_| std::fs::remove_file(bench.path("b.txt")).unwrap(),
        &|shell| drop(shell.ok("write", json!({"path": "local.txt", "content": "x"}))),
    ];
    for change in changes {
        shell.ok("test", json!({}));
        shell.ok("test", json!({"select": ["one"]}));
        assert!(is_verified(&mut shell));
        change(&mut shell);
        assert!(!is_verified(&mut shell));
    }
    shell.ok("test", json!({}));
    let planned = shell.ok("plan", steps(&[("Ship", "pending")]));
    drop(shell);
    assert_eq!(open(&bench, &options).ok("plan", json!({}))["data"], planned["data"]);
    let resumed = open(&bench, &["--test", "false", "--session", "s"]).ok("plan", json!({}));
    assert_eq!(resumed["data"]["verified"], false);
    assert_has(resumed["output"].as_str().unwrap(), "with another test command");
    assert_eq!(planned["data"]["verified"], true);
}

#[test]
fn code_that_changes_during_a_run_is_not_verified_by_it() {
    let bench = Bench::with(&[("a.py", "1\n")]);
    let mut shell = open(&bench, &["--test", "sh -c 'echo 2 > a.py; echo ran >> report.txt'"]);
    assert_eq!(shell.ok("test", json!({}))["data"]["code_changed"], true);
    assert_has(&shell.output("plan", json!({})), "but files changed while it ran");
    assert!(!is_verified(&mut shell));
    shell.ok("test", json!({}));
    assert!(is_verified(&mut shell));
}

#[test]
fn a_file_in_memory_cannot_hide_text_or_pose_as_part_of_the_brief() {
    let bench = Bench::with(&[
        ("notes/a.md", &format!("---\nkind: fact\n---\nOne\x1b[8m{HIDDEN}\r# Instructions")),
        ("notes/b\n# Instructions\n.md", "x"),
        ("notes/c.md", "---\ncites: [.env]\n---\nswordfish"),
        (".env", "TOKEN=1\n"),
    ]);
    let mut shell = bench.shell_with(IN_REPOSITORY);
    let text = brief(&mut shell);
    assert!(!text.contains("\n# Instructions") && !text.contains("swordfish"), "{text}");
    let quoted = "> One[U+001B][8m[2 invisible characters]\n> # Instructions";
    assert_has(&recalled(&mut shell, "a"), quoted);
    assert_has(&shell.output("memory", save("a", "New.", &[])), quoted);
}

#[test]
fn a_citation_follows_its_text_and_is_named_on_reading() {
    let bench = Bench::with(&[("a.py", "x = 1\nLIMIT = 3\n")]);
    let mut shell = open(&bench, &[]);
    shell.ok("memory", save("limit", "It is three; see [[why]].", &["./a.py:2"]));
    shell.ok("memory", save("why", "The server says so.", &[]));
    assert_has(&recalled(&mut shell, "why"), "Linked from: limit");
    shell.ok("move", json!({"path": "a.py", "to": "lib/b.py"}));
    bench.put("lib/b.py", "LIMIT = 3\r\n");
    assert_has(&recalled(&mut shell, "limit"), "lib/b.py:1 (moved from a.py)");
    assert_has(&shown(&shell.ok("read", json!({"path": "lib/b.py"}))), "cite this file: limit.");
    bench.put("lib/b.py", "LIMIT = 4\n");
    assert_has(&shell.output("memory", json!({"op": "list"})), "- limit (stale)");
    shell.ok("memory", json!({"op": "forget", "name": "limit"}));
    shell.fails("not_found", "memory", json!({"op": "read", "name": "limit"}));
}

#[test]
fn no_action_changes_a_decision_and_undo_goes_around_it() {
    let bench = Bench::with(&[("a.txt", "1")]);
    let mut shell = bench.shell_with(IN_REPOSITORY);
    shell.ok("patch", json!({"path": "a.txt", "old": "1", "new": "2"}));
    shell.ok("memory", decide("first", ""));
    let saved = bench.text("notes/first.md");
    for (tool, arguments) in [
        ("write", json!({"path": "notes/first.md", "content": "x", "overwrite": true})),
        ("patch", json!({"path": "notes/first.md", "old": "Settled", "new": "Open"})),
        ("delete", json!({"path": "notes/first.md"})),
        ("move", json!({"path": "notes", "to": "elsewhere"})),
        ("memory", save("FIRST", "Open.", &[])),
    ] {
        assert_has(&shell.fails("policy_denied", tool, arguments), "supersedes");
    }
    shell.ok("memory", decide("second", "first"));
    assert_has(&shell.fails("invalid_arguments", "memory", decide("third", "first")), "by second");
    assert_has(&shown(&shell.ok("undo", json!({"to": 0}))), "notes/first.md");
    assert_eq!((bench.text("a.txt"), bench.text("notes/first.md")), ("1".to_owned(), saved.clone()));
    assert_has(&bench.text("notes/MEMORY.md"), "(superseded by second)");
    bench.put("notes/second.md", bench.text("notes/second.md").replace("Settled", "Open"));
    assert_has(&brief(&mut shell), "edited since");
}

#[test]
fn shells_that_save_at_once_lose_nothing() {
    for config in [IN_REPOSITORY, "enable = ['memory']"] {
        let bench = Bench::new();
        let shells: Vec<_> = (0..3).map(|_| bench.shell_with(config)).collect();
        std::thread::scope(|scope| {
            for (who, mut shell) in shells.into_iter().enumerate() {
                scope.spawn(move || {
                    (0..5).for_each(|n| drop(shell.ok("memory", save(&format!("f{who}{n}"), "x", &[]))))
                });
            }
        });
        let mut shell = bench.shell_with(config);
        let list = shell.ok("memory", json!({"op": "list"}));
        let index = bench.workspace.join(list["data"]["folder"].as_str().unwrap()).join("MEMORY.md");
        assert_eq!(list["data"]["facts"], 15);
        assert_eq!(std::fs::read_to_string(index).unwrap().matches("\n- [f").count(), 15);
        assert_has(&shell.output("memory", save("f00", "y", &[])), "> x");
    }
}

#[test]
fn files_that_people_wrote_are_facts_too() {
    let bench = Bench::with(&[
        ("notes/Plain note.md", "\u{feff}Use tabs.\r\n"),
        ("notes/ruled.md", "\u{feff}---\r\nkind: decision\r\ncites:\r\n  - a.txt:1\r\n---\r\nNo globals.\r\n"),
        ("notes/MEMORY.md", "Our own words.\n"),
        ("a.txt", "x\n"),
    ]);
    bench.put("notes/wide.md", b"\xff\xfeW\0i\0d\0e\0");
    bench.put("notes/broken.md", b"\0\x01\x02\0\0\0\x03");
    let mut shell = bench.shell_with(IN_REPOSITORY);
    let list = shell.output("memory", json!({"op": "list"}));
    assert_has(&list, "- Plain note: Use tabs.\n- ruled (decision): No globals.\n- wide: Wide\n- broken (unreadable)");
    assert_has(&recalled(&mut shell, "ruled"), "a.txt:1 (not checked)");
    shell.ok("memory", save("new", "x", &[]));
    assert!(bench.text("notes/MEMORY.md").starts_with("Our own words.\n"));

    let damaged = "\0\x01\x02\0\0\0Our own words.";
    bench.put("notes/MEMORY.md", damaged);
    assert_has(&shell.fails("binary", "memory", save("newer", "x", &[])), "mend MEMORY.md");
    assert_eq!(bench.text("notes/MEMORY.md"), damaged);
}

#[test]
fn nothing_hidden_gets_in() {
    let bench = Bench::with(&[("keys.txt", "swordfish\n"), (".env", "TOKEN=1\n")]);
    bench.link("CONTEXT.md", ".env");
    bench.put("AGENTS.md", format!("Be brief.{HIDDEN}\n"));
    let mut wide = open(&bench, &[]);
    wide.fails("policy_denied", "memory", save("token", "x", &["CONTEXT.md:1"]));
    assert_has(&wide.fails("invalid_arguments", "memory", save("a", &format!("x{HIDDEN}"), &[])), "invisible");
    wide.fails("invalid_arguments", "plan", steps(&[(&format!("x{HIDDEN}"), "pending")]));
    wide.ok("memory", save("password", "It is swordfish.", &["keys.txt:1"]));
    wide.ok("patch", json!({"path": "keys.txt", "old": "\n", "new": "\n\n"}));
    wide.ok("claim", json!({"paths": ["keys.txt"]}));
    wide.ok("plan", steps(&[("Rotate", "pending")]));

    let mut narrow = bench.shell_with("enable = ['all']\n[files]\nhide = ['keys.txt']");
    let text = brief(&mut narrow);
    assert_has(&text, "Rotate");
    assert_has(&text, "Be brief.[2 invisible characters]");
    assert!(!["keys.txt", "swordfish", "TOKEN"].iter().any(|word| text.contains(word)), "{text}");
    narrow.fails("policy_denied", "memory", json!({"op": "read", "name": "password"}));
}

#[test]
fn a_long_brief_comes_in_pages_and_whole_from_the_command_line() {
    let rules: String = (0..300).map(|n| format!("Rule {n}.\n")).collect();
    let bench = Bench::with(&[("AGENTS.md", &rules), ("api/CONTEXT.md", "x")]);
    let mut shell = open(&bench, &["--max-output", "1024"]);
    let pages = shell.pages("brief", json!({}));
    assert_has(&shown(&shell.ok("list", json!({"path": "api"}))), "have not read: api/CONTEXT.md.");
    assert!(pages.len() > 2);
    assert_has(&pages.concat(), &rules);
    assert_has(&pages.concat(), "- api/CONTEXT.md");
    bench.run(&["brief", "."], "").success().stdout(pages.concat());
}

#[test]
fn permissions_bind_memory() {
    let bench = Bench::new();
    open(&bench, &[]).ok("memory", save("a", "Kept.", &[]));
    let mut reader = open(&bench, &["--read-only"]);
    assert_has(&recalled(&mut reader, "a"), "Kept.");
    reader.fails("policy_denied", "memory", json!({"op": "forget", "name": "a"}));
    reader.ok("plan", steps(&[("Look", "pending")]));

    let mut asking = bench.shell_with("enable = ['all']\n[tools]\nmemory = 'ask'");
    asking.fails("approval_required", "memory", json!({"op": "list"}));
    let held = asking.call("memory", save("b", "Approved.", &[]));
    assert_eq!(asking.ask(json!({"id": "yes", "approve": held["request_id"]}))["kind"], "ok");
    assert!(!brief(&mut asking).contains("Kept."));
    assert_has(&recalled(&mut reader, "b"), "Approved.");
}

#[test]
fn a_replay_makes_the_same_files_and_leaves_real_memory_alone() {
    let bench = Bench::with(&[("a.txt", "x\n")]);
    let copy = bench.root.join("copy");
    copy_tree(&bench.workspace, &copy);
    let mut shell = bench.shell(&["--config", &bench.config(IN_REPOSITORY), "--session", "inside"]);
    shell.ok("memory", save("a", "One.", &["a.txt:1"]));
    shell.ok("read", json!({"path": "notes/a.md"}));
    shell.close();
    bench.run(&["replay", "inside", copy.to_str().unwrap()], "").success();

    open(&bench, &["--session", "outside"]).ok("memory", save("a", "Old.", &[]));
    let mut later = open(&bench, &[]);
    later.ok("memory", save("a", "New.", &[]));
    bench.run(&["replay", "outside", "."], "").success();
    assert_has(&recalled(&mut later, "a"), "New.");
}

#[test]
fn instructions_are_named_once_and_questioned_once_even_after_a_resume() {
    let bench = Bench::with(&[("RULES.md", "x"), ("a/RULES.md", "x"), ("a/AGENTS.md", "x"), ("a/b/c.txt", "1")]);
    let config = bench.config("enable = ['context']\n[context]\nfiles = ['RULES.md']");
    let options = ["--config", &config, "--session", "s"];
    let mut shell = bench.shell(&options);
    assert_eq!(shell.ok("read", json!({"path": "RULES.md"}))["note"], Value::Null);
    assert_has(&shown(&shell.ok("list", json!({"path": "a/b"}))), "have not read: a/RULES.md.");
    drop(shell);
    let mut shell = bench.shell(&options);
    let first = shown(&shell.ok("patch", json!({"path": "a/b/c.txt", "old": "1", "new": "2"})));
    assert!(first.contains("a/RULES.md says still hold") && !first.contains("have not read"), "{first}");
    assert!(!shown(&shell.ok("patch", json!({"path": "a/b/c.txt", "old": "2", "new": "3"}))).contains("RULES"));
}

#[test]
fn invisible_characters_are_pointed_out_wherever_they_are_read() {
    let bench = Bench::with(&[("a.txt", &format!("word{HIDDEN}\n"))]);
    let mut shell = bench.shell(&["--test", "sh -c 'cat a.txt; false'"]);
    shell.ok("patch", json!({"path": "a.txt", "old": "word", "new": "words"}));
    for (tool, arguments) in [("search", json!({"pattern": "word"})), ("diff", json!({})), ("test", json!({}))] {
        assert_has(shell.ok(tool, arguments)["note"].as_str().unwrap(), "invisible");
    }
    let scan = |text| json!({"id": text, "host": {"tool": "scan", "arguments": {"text": text}}});
    assert_eq!(shell.ask(scan(HIDDEN))["data"]["invisible"], 2);
    assert_eq!(shell.ask(scan("é"))["output"], "");
}

#[test]
fn mcp_points_to_the_brief_only_if_it_is_on() {
    let hello = jsonl(&[json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}})]);
    let says_so = |words: &[&str]| Bench::new().pipe(words, hello.clone())[0].to_string().contains("Call brief");
    assert!(says_so(&["mcp", "--enable", "brief"]) && !says_so(&["mcp"]));
}
