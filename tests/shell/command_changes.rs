//! What commands change: recorded, told to the model, shown by `diff`, and taken back by `undo`.

use std::fs;
use std::time::{Duration, SystemTime};

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Bench, Shell, Tree, copy_tree, has_program, seeded, shown, tree};
use crate::{assert_has, git_apply};

/// `edit` and `side` run the script beside the workspace's root; only the first makes numbered changes.
const COMMANDS: &str = "[commands.edit]\nargv = 'sh ../script/run'\nedits = true\n\
    [commands.side]\nargv = 'sh ../script/run'\n[exec]\nprograms = ['sh']\n[sandbox]\nread = ['script']\n";

fn start(bench: &Bench, more: &str, options: &[&str]) -> Shell {
    bench.put("../script/run", "");
    let config = bench.config(&format!("{COMMANDS}{more}"));
    bench.shell(&[&["--config", &config, "--limit", "none", "--repeats", "none"], options].concat())
}

fn run(bench: &Bench, shell: &mut Shell, command: &str, script: &str) -> Value {
    bench.put("../script/run", script);
    shell.ok("run", json!({"command": command}))
}

/// Starts a command that runs `first`, waits for the file `../script/go`, and then runs `second`.
fn begin(bench: &Bench, shell: &mut Shell, command: &str, first: &str, second: &str) {
    let wait = "echo waiting; until [ -e ../script/go ]; do sleep 0.01; done";
    bench.put("../script/run", format!("{first}; touch .began; {wait}; {second}"));
    bench.put(".gitignore", ".began\n");
    shell.send(json!({"id": "long", "tool": "run", "command": command}));
    while !bench.path(".began").exists() {
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn finish(bench: &Bench, shell: &mut Shell) -> Value {
    bench.put("../script/go", "");
    shell.receive()
}

#[test]
fn an_editing_command_makes_a_numbered_change_in_every_sandbox_mode() {
    for mode in ["namespaces", "landlock", "none"] {
        let bench = Bench::with(&[("a", "old\n"), ("gone/b", "b\n"), ("tool", "#!/bin/sh\n"), ("dir/c", "")]);
        let before = bench.tree();
        let mut shell = start(&bench, "", &["--sandbox", mode]);
        let script = "echo new > a; rm -r gone; chmod +x tool; chmod 700 dir; mkdir -p x/y empty; ln -s a x/y/link";
        let event = run(&bench, &mut shell, "edit", script);
        assert_eq!(event["data"]["change"], 1, "{event}");
        assert_eq!(event["data"]["changed"], json!(["a", "gone/b", "tool", "x/y/link"]));
        assert_has(&shown(&event), "This is change 1: the command changed a, gone/b, tool, x/y/link.");
        assert_has(&shell.output("diff", json!({})), "-old\n+new\n");
        shell.ok("undo", json!({}));
        assert_eq!(bench.tree(), before, "{mode}");
    }
}

#[test]
fn a_side_effect_is_followed_in_a_changed_file_and_left_elsewhere() {
    let bench = Bench::with(&[("mine", "1\n"), ("other", "1\n")]);
    let mut shell = start(&bench, "", &[]);
    shell.ok("patch", json!({"path": "mine", "old": "1", "new": "2"}));
    let event = run(&bench, &mut shell, "side", "echo 3 > mine; echo 3 > other");
    assert_eq!(event["data"]["change"], Value::Null);
    let diff = shell.ok("diff", json!({}));
    assert_eq!(diff["data"]["files"], json!(["mine"]));
    assert_has(&shown(&diff), "-1\n+3\n");
    assert_has(&shown(&diff), "side effects in other are left out");

    assert_has(&shown(&shell.ok("undo", json!({}))), "side effects in other stay");
    assert_eq!((bench.text("mine"), bench.text("other")), ("1\n".into(), "3\n".into()));
    assert_has(&shell.fails("nothing_to_undo", "undo", json!({})), "`all`: true");
    shell.ok("undo", json!({"all": true}));
    assert_eq!(bench.text("other"), "1\n");
}

#[test]
fn undo_all_leaves_what_a_person_has_changed_since_and_redo_puts_back_the_rest() {
    let bench = Bench::with(&[("a", "1"), ("b", "1"), ("c", "1")]);
    let mut shell = start(&bench, "", &["--session", "s"]);
    shell.ok("delete", json!({"path": "c"}));
    run(&bench, &mut shell, "side", "echo 2 > a; echo 2 > b");
    shell.close();
    bench.put("b", "a person's");
    let after = bench.tree();

    let said = bench.run(&["undo", "s", "--all"], "").success().get_output().stdout.clone();
    assert_has(&String::from_utf8(said).unwrap(), "someone else has changed them since: b");
    assert_eq!([bench.text("a"), bench.text("b"), bench.text("c")], ["1", "a person's", "1"]);
    bench.run(&["undo", "s", "--redo"], "").success();
    assert_eq!(bench.tree(), after);
    // The change is in effect again under its own number.
    assert_has(&start(&bench, "", &["--session", "s"]).output("undo", json!({})), "undid change 1");
}

#[test]
fn a_command_that_is_cut_short_is_recorded_too() {
    let bench = Bench::with(&[("a", "old")]);
    let mut shell = start(&bench, "", &[]);
    begin(&bench, &mut shell, "edit", "echo new > a", "true");
    let event = shell.ask(json!({"cancel": "long"}));
    assert_eq!((&event["code"], &event["data"]["change"]), (&json!("cancelled"), &json!(1)));
    shell.ok("undo", json!({}));
    assert_eq!(bench.text("a"), "old");
}

#[test]
fn a_resume_records_what_a_command_did_before_its_shell_was_killed() {
    let bench = Bench::with(&[("a", "old"), ("b", "old"), ("later", "old"), ("patched", "old")]);
    let mut shell = start(&bench, "", &["--session", "s"]);
    begin(&bench, &mut shell, "edit", "echo new > a; rm b; echo x > c", "true");
    drop(shell);
    // Another session steps the shared baseline on, and changes a file of its own.
    let mut other = start(&bench, "", &[]);
    other.ok("patch", json!({"path": "patched", "old": "old", "new": "new"}));
    run(&bench, &mut other, "side", "true");

    let mut shell = start(&bench, "", &["--session", "s"]);
    let event = shell.ask(json!({"id": "long", "tool": "run", "command": "edit"}));
    assert_eq!((&event["code"], &event["data"]["changed"]), (&json!("cancelled"), &json!(["a", "b", "c"])));
    shell.ok("undo", json!({}));
    assert_eq!([bench.text("a"), bench.text("b"), bench.text("patched")], ["old", "old", "new"]);
    assert!(!bench.path("c").exists());
}

#[test]
fn an_undo_after_a_crash_spares_the_files_that_the_session_hid() {
    let bench = Bench::with(&[("a", "old"), ("secrets/key", "kept")]);
    let before = bench.tree();
    let mut shell = start(&bench, "[files]\nhide = ['secrets/']\n", &["--session", "s"]);
    begin(&bench, &mut shell, "edit", "echo new > a", "true");
    drop(shell);
    bench.run(&["undo", "s", "--all"], "").success();
    [".began", ".gitignore"].iter().for_each(|name| fs::remove_file(bench.path(name)).unwrap());
    assert_eq!(bench.tree(), before);
}

#[test]
fn what_is_saved_long_after_a_crash_is_not_blamed_on_the_command() {
    let bench = Bench::with(&[("a", "old"), ("d/b", "old")]);
    let mut shell = start(&bench, "", &["--session", "s"]);
    begin(&bench, &mut shell, "edit", "true", "true");
    drop(shell);
    let log = fs::File::open(bench.state.join("sessions/s/logs/1.log")).unwrap();
    log.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
    bench.put("a", "a person's");
    fs::rename(bench.path("d"), bench.path("moved")).unwrap();
    start(&bench, "", &["--session", "s"]).fails("nothing_to_undo", "undo", json!({}));
    assert_eq!(bench.text("moved/b"), "old");
    assert_eq!(bench.text("a"), "a person's");
}

#[test]
fn another_shells_changes_are_not_the_commands() {
    let bench = Bench::with(&[("sub/theirs", "1"), ("sub/both", "1"), ("by_exec", "1")]);
    let mut shell = start(&bench, "", &[]);
    let (mut nested, mut beside) = (bench.shell(&["sub"]), start(&bench, "", &[]));
    begin(&bench, &mut shell, "edit", "true", "printf 3 > sub/both");
    for path in ["theirs", "both"] {
        nested.ok("patch", json!({"path": path, "old": "1", "new": "2"}));
    }
    beside.ok("exec", json!({"argv": ["sh", "-c", "printf 2 > by_exec"]}));
    assert_eq!(finish(&bench, &mut shell)["data"]["changed"], json!(["sub/both"]));
    shell.ok("undo", json!({}));
    assert_eq!([bench.text("sub/theirs"), bench.text("sub/both"), bench.text("by_exec")], ["2", "2", "2"]);
}

#[test]
fn a_file_that_was_ignored_until_now_is_never_taken_for_new() {
    let bench = Bench::with(&[(".gitignore", "*.db\nout/\n"), ("keep.db", "data"), ("out/kept", "data"), ("src", "1")]);
    let mut shell = start(&bench, "", &[]);
    let event = run(&bench, &mut shell, "edit", "echo src > .gitignore; echo 2 > src");
    assert_eq!(event["data"]["change"], 1);
    shell.ok("undo", json!({}));
    assert_eq!([bench.text("keep.db"), bench.text("out/kept"), bench.text("src")], ["data", "data", "1"]);
}

#[test]
fn a_file_that_was_moved_out_of_an_ignored_folder_is_never_removed() {
    let bench = Bench::with(&[(".gitignore", "/data/raw/\n"), ("data/raw/only", "data"), ("data/notes", "notes")]);
    let mut shell = start(&bench, "", &[]);
    // The file must be older than the command by more than a tick of the clock.
    std::thread::sleep(Duration::from_millis(50));
    let event = run(&bench, &mut shell, "edit", "mv data sets");
    assert_eq!(event["data"]["uncovered"], json!(["data/raw", "sets/raw/only"]));
    shell.ok("undo", json!({"all": true}));
    assert_eq!([bench.text("data/notes"), bench.text("sets/raw/only")], ["notes", "data"]);
    assert!(!bench.path("sets/notes").exists());
}

#[test]
fn a_file_that_is_overwritten_from_an_ignored_folder_is_restored_and_a_lost_one_is_named() {
    let bench = Bench::with(&[(".gitignore", "/build/\n*.db\n"), ("build/api", "new"), ("api", "old"), ("x.db", "1")]);
    let mut shell = start(&bench, "", &[]);
    std::thread::sleep(Duration::from_millis(50));
    run(&bench, &mut shell, "edit", "mv build/api api; cat x.db > x.packed; rm x.db");
    assert_has(&shown(&shell.ok("undo", json!({}))), "x.db was not recorded");
    assert_eq!(bench.text("api"), "old");
}

#[test]
fn an_ignored_file_that_the_session_edited_is_followed() {
    let bench = Bench::with(&[(".gitignore", "*.gen\nout/\n"), ("out/a", "1\n")]);
    let (before, mut shell) = (bench.tree(), start(&bench, "", &[]));
    shell.ok("write", json!({"path": "b.gen", "content": "2\n"}));
    shell.ok("patch", json!({"path": "out/a", "old": "1", "new": "2"}));
    assert_eq!(
        run(&bench, &mut shell, "side", "echo 3 | tee b.gen out/a")["data"]["changed"],
        json!(["b.gen", "out/a"])
    );
    shell.ok("undo", json!({"to": 0}));
    assert_eq!(bench.tree(), before);
}

#[test]
fn an_undo_to_a_number_follows_earlier_side_effects_and_a_single_one_does_not() {
    for (arguments, expected) in [(json!({"to": 0}), "0\n"), (json!({}), "1\n")] {
        let bench = Bench::with(&[("lock", "0\n")]);
        let mut shell = start(&bench, "", &[]);
        run(&bench, &mut shell, "side", "echo 1 > lock");
        shell.ok("patch", json!({"path": "lock", "old": "1", "new": "2"}));
        assert_has(&shown(&shell.ok("undo", arguments)), " in lock ");
        assert_eq!(bench.text("lock"), expected);
    }
}

#[test]
fn a_redo_that_cannot_be_made_hands_over_the_files() {
    let bench = Bench::with(&[("a", "1")]);
    let mut shell = start(&bench, "", &["--session", "s"]);
    run(&bench, &mut shell, "edit", "printf 2 > a");
    shell.ok("undo", json!({}));
    shell.close();
    bench.put("a", "3");
    bench.run(&["undo", "s", "--redo"], "").code(1);
    assert_eq!([bench.text("a"), bench.text("../state/sessions/s/kept/undone/a")], ["3", "2"]);
}

#[test]
fn a_command_leaves_alone_what_one_running_beside_it_was_allowed_to_make() {
    let bench = Bench::with(&[("src/a", ""), ("docs/a", "")]);
    let mut docs = start(&bench, "", &["--write", "docs/**"]);
    let mut source = start(&bench, "", &["--write", "src/**"]);
    let wait_for = |name| format!("until [ -e {name} ]; do sleep 0.01; done");
    let exec = |script: String| json!({"id": 1, "tool": "exec", "argv": ["sh", "-c", script]});
    source.send(exec(format!("touch src/b; {}", wait_for("docs/new"))));
    docs.send(exec(format!("{}; sleep 0.05; touch docs/new; {}", wait_for("src/b"), wait_for("../script/go"))));
    assert_eq!(source.receive()["data"]["changed"], json!(["src/b"]));
    assert_eq!(finish(&bench, &mut docs)["data"]["changed"], json!(["docs/new"]));
}

#[test]
fn a_file_past_the_limit_is_named_and_never_restored_by_a_guess() {
    let bench = Bench::with(&[("small", "1")]);
    fs::File::create(bench.path("huge")).unwrap().set_len(65 << 20).unwrap();
    let mut shell = start(&bench, "", &[]);
    let event = run(&bench, &mut shell, "edit", "echo 2 > huge; echo 2 > small");
    assert_eq!(event["data"]["uncovered"], json!(["huge"]));
    assert_has(&shown(&shell.ok("diff", json!({}))), "huge was not recorded");
    assert_has(&shown(&shell.ok("undo", json!({}))), "huge was not recorded");
    assert_eq!([bench.text("small"), bench.text("huge")], ["1", "2\n"]);
}

#[test]
fn old_contents_are_copied_once_for_all_commands_and_sessions() {
    let bench = Bench::new();
    for number in 0..20 {
        bench.put(&format!("f{number}"), blake3::Hasher::new().update(&[number]).finalize().to_hex().repeat(800));
    }
    for _ in 0..3 {
        let mut shell = start(&bench, "", &[]);
        for _ in 0..3 {
            run(&bench, &mut shell, "side", "true");
        }
    }
    assert!(bytes_in(&bench.state) < bytes_in(&bench.workspace) * 5 / 4);
}

#[test]
fn versions_of_a_large_file_share_their_storage() {
    let bench = Bench::new();
    bench.put("big", (0..100_000).map(|line| format!("line {line}.\n")).collect::<String>());
    let (before, mut shell) = (bench.tree(), bench.shell(&[]));
    for line in (0..100_000).step_by(5000) {
        shell.ok("patch", json!({"path": "big", "old": format!("line {line}."), "new": "changed"}));
    }
    assert!(bytes_in(&bench.state) < bytes_in(&bench.workspace) * 4);
    shell.ok("undo", json!({"to": 0}));
    assert_eq!(bench.tree(), before);
}

fn bytes_in(folder: &std::path::Path) -> u64 {
    let files = tree(folder).into_keys().filter_map(|name| folder.join(name).metadata().ok());
    files.filter(fs::Metadata::is_file).map(|file| file.len()).sum()
}

#[test]
fn new_files_that_break_the_rules_are_set_aside_and_old_ones_never() {
    let bench = Bench::with(&[("src/a", ""), ("old.ini", "kept")]);
    let rules = "[files]\nwrite = ['src/**']\nprotect = ['*.ini']\n";
    let mut shell = start(&bench, rules, &["--session", "s"]);
    let event = run(&bench, &mut shell, "side", "echo x > src/new.ini; echo x > out.txt");
    assert_eq!(event["data"]["set_aside"], json!(["src/new.ini"]));
    let event = run(&bench, &mut shell, "edit", "mkdir -p d/e __pycache__; echo y > d/e/f; echo > __pycache__/c");
    assert_eq!(event["data"]["set_aside"], json!(["d/e/f"]));
    assert_eq!(
        Vec::from_iter(bench.tree().into_keys()),
        ["__pycache__", "__pycache__/c", "old.ini", "out.txt", "src", "src/a"]
    );
    assert_eq!(fs::read_to_string(bench.state.join("sessions/s/kept/2/d/e/f")).unwrap(), "y\n");
    assert_has(&shell.fails("nothing_to_undo", "undo", json!({"all": true})), "--all`): out.txt");
}

#[test]
fn what_the_sandbox_cannot_prevent_is_reported() {
    let bench = Bench::with(&[("src/a", ""), ("docs/a", ""), ("rules.ini", "1"), (".env", "1")]);
    fs::create_dir(bench.path("empty")).unwrap();
    let mut shell = start(&bench, "[files]\nwrite = ['src/**']\nprotect = ['*.ini']\n", &[]);
    begin(&bench, &mut shell, "side", "chmod 700 docs; rmdir empty", "true");
    for name in ["rules.ini", ".env"] {
        fs::rename(bench.put("../saved", "2"), bench.path(name)).unwrap();
    }
    let said = shown(&finish(&bench, &mut shell));
    for part in ["rules.ini is protected", ".env is hidden", "docs, empty is a folder"] {
        assert_has(&said, part);
    }
}

#[test]
fn a_shown_file_can_be_read_by_commands_alone() {
    let bench = Bench::with(&[(".env.test", "for tests"), (".env", "for nobody")]);
    let mut shell = start(&bench, "show = ['.env.test']\n", &[]);
    let said = shown(&run(&bench, &mut shell, "side", "cat .env .env.test; echo x > .env.test"));
    assert!(said.contains("for tests") && !said.contains("for nobody"), "{said}");
    assert_eq!(bench.text(".env.test"), "for tests");
    shell.fails("policy_denied", "read", json!({"path": ".env.test"}));
}

#[test]
fn caches_do_not_pass_for_progress() {
    let bench = Bench::new();
    let mut shell = bench.shell(&["--repeats", "2", "--test", "sh -c 'date +%N > .coverage'"]);
    shell.ok("test", json!({}));
    shell.ok("test", json!({}));
    shell.fails("loop_detected", "test", json!({}));
}

#[test]
fn needs_run_first_and_once_and_the_first_failure_is_the_result() {
    let bench = Bench::new();
    let command = |name: &str, more: &str| {
        format!("[commands.{name}]\nargv = \"sh -c 'echo {name} >> order; ! test -e fail-{name}'\"\n{more}\n")
    };
    let all = [("gen", ""), ("build", "needs = ['gen']"), ("test", "needs = ['gen', 'build']")];
    let mut shell = bench.shell_with(&all.map(|(name, more)| command(name, more)).concat());
    assert_eq!(shell.ok("test", json!({}))["data"]["status"], "passed");
    bench.put("fail-build", "");
    let event = shell.ok("test", json!({}));
    assert_eq!(event["data"]["status"], "failed");
    assert_has(&shown(&event), "`test` did not run: it needs `build`");
    assert_eq!(bench.text("order"), "gen\nbuild\ntest\ngen\nbuild\n");

    let guarded =
        |permission| command("gen", &format!("permission = '{permission}'")) + &command("test", "needs = ['gen']");
    bench.shell_with(&guarded("deny")).fails("policy_denied", "test", json!({}));
    let mut shell = bench.shell_with(&guarded("ask"));
    assert_has(&shown(&shell.ask(json!({"id": 1, "tool": "test"}))), "echo gen");
    assert_eq!(shell.ask(json!({"id": 2, "approve": 1}))["data"]["status"], "passed");
}

#[test]
fn a_replay_and_a_report_have_what_commands_changed() {
    let bench = Bench::with(&[("a", "old\n")]);
    let mut shell = start(&bench, "", &["--session", "s"]);
    run(&bench, &mut shell, "edit", "echo formatted > a");
    shell.close();
    bench.run(&["report", "s", "--out", "../r.html"], "").success();
    assert_has(&bench.text("../r.html"), "+formatted");
    for (script, status) in [("echo formatted > a", 0), ("echo other > a", 1)] {
        bench.put("a", "old\n");
        bench.put("../script/run", script);
        bench.run(&["replay", "s", ".", "--config", "../config.toml"], "").code(status);
    }
}

fn any_step() -> impl Strategy<Value = (&'static str, Value)> {
    let path = || proptest::sample::select(vec!["a", "b", "d", "d/a", "d/e", "d/e/f", "n/m"]);
    let script = (0..8usize, path(), path(), 0..100).prop_map(|(kind, one, other, number)| match kind {
        0 => format!("mkdir -p $(dirname {one}); echo {number} > {one}"),
        1 => format!("echo {number} >> {one}"),
        2 => format!("rm -rf {one}"),
        3 => format!("mv {one} {other}"),
        4 => format!("test -f {one} && test ! -L {one} && chmod +x {one}"),
        5 => format!("rm -rf {one}; mkdir -p {one}; printf '\\0{number}' > {one}/x"),
        6 => format!("rm -rf {one}; ln -s nowhere{number} {one}"),
        _ => format!("rm -rf {one}; echo {number} > {one}"),
    });
    let scripts = prop::collection::vec(script, 1..4).prop_map(|scripts| scripts.join("; "));
    prop_oneof![
        (path(), 0..100)
            .prop_map(|(path, n)| ("write", json!({"path": path, "content": format!("{n}\n"), "overwrite": true}))),
        path().prop_map(|path| ("delete", json!({"path": path, "recursive": true}))),
        (path(), path()).prop_map(|(path, to)| ("move", json!({"path": path, "to": to}))),
        any::<bool>().prop_map(|all| ("undo", json!({"all": all}))),
        scripts.clone().prop_map(|script| ("exec", json!({"argv": ["sh", "-c", script]}))),
        scripts.clone().prop_map(|script| ("edit", script.into())),
        scripts.prop_map(|script| ("side", script.into())),
    ]
}

fn without_folders(tree: Tree) -> Tree {
    tree.into_iter().filter(|(_, state)| !state.starts_with("folder")).collect()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn diff_reproduces_and_undo_restores_any_mix_of_actions_and_commands(
        steps in prop::collection::vec(any_step(), 1..10),
    ) {
        prop_assume!(has_program("git"));
        let bench = Bench::with(&[("a", "a\n"), ("d/a", "da\n"), ("d/e/f", "def\n")]);
        let (before, copy) = (bench.tree(), bench.root.join("copy"));
        copy_tree(&bench.workspace, &copy);
        let mut shell = start(&bench, "", &["--session", "s"]);
        for (name, arguments) in steps {
            match arguments.as_str() {
                Some(script) => drop(run(&bench, &mut shell, name, script)),
                None => drop(shell.call(name, arguments)),
            }
        }
        let after = bench.tree();
        git_apply(&copy, &shell.pages("diff", json!({"all": true})).concat());
        prop_assert_eq!(without_folders(tree(&copy)), without_folders(after.clone()));

        let undone = shell.call("undo", json!({"to": 0, "all": true}));
        prop_assert_eq!(bench.tree(), before, "{}", undone);
        shell.close();
        if undone["kind"] == "ok" {
            bench.run(&["undo", "s", "--redo"], "").success();
            prop_assert_eq!(bench.tree(), after);
        }
    }
}
