//! Which command is run, and with which words and variables.

use serde_json::json;

use crate::kit::{assert_shows, doctor, has_mode};
use crate::support::{Bench, Shell};
use crate::{mode, running};

const NPM: (&str, &str) = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
const CASES: &str =
    "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n    def test_b(self): pass\n";

/// With `ask`, the command is shown and not run.
fn preview(bench: &Bench, select: &[&str]) -> String {
    let config = bench.config("[commands.test]\npermission = 'ask'");
    bench.shell(&["--config", &config, "--sandbox", mode()]).fails(
        "approval_required",
        "test",
        json!({"select": select}),
    )
}

/// A venv whose Python has no pytest, whatever the machine has installed.
fn with_bare_venv(files: &[(&str, &str)]) -> Bench {
    let bench = Bench::with(files);
    bench.put(".venv/bin/python", "#!/bin/sh\nexec python3 -S \"$@\"\n");
    bench.chmod(".venv/bin/python", 0o755);
    bench
}

#[test]
fn the_first_runner_that_fits_is_taken() {
    let (go, python) = (("go.mod", ""), ("a.py", ""));
    let pytest = [("venv/bin/python", ""), ("venv/lib/python3.12/site-packages/pytest/__init__.py", "")];
    for (files, command) in [
        (&[("Cargo.toml", ""), NPM, go, python][..], "cargo test --no-fail-fast -- 'a b' c"),
        (&[NPM, go, python], "npm test -- 'a b' c"),
        (&[("package.json", "{}"), go, python], "go test -v -run 'a b|c' ./..."),
        (&pytest, "venv/bin/python -m pytest -q 'a b' -k c"),
    ] {
        assert_shows(&preview(&Bench::with(files), &["a b", "c"]), &[command]);
    }
}

#[test]
fn a_file_added_later_does_not_change_the_runner() {
    let bench = with_bare_venv(&[("test_a.py", CASES)]);
    let mut shell = bench.shell(&["--sandbox", mode()]);
    shell.ok("write", json!({"path": "Cargo.toml", "content": ""}));
    assert_eq!(shell.ok("test", json!({}))["data"]["counts"]["passed"], 2);
}

#[test]
fn unittest_finds_and_selects_tests_in_any_layout() {
    let layouts: [&[(&str, &str)]; 3] = [
        &[("test_x.py", CASES)],
        &[("tests/test_x.py", CASES)],
        &[("tests/test_x.py", CASES), ("tests/__init__.py", "")],
    ];
    for files in layouts {
        let bench = with_bare_venv(files);
        let mut shell = bench.shell(&["--sandbox", mode()]);
        for (select, count) in [(&[][..], 2), (&[files[0].0], 2), (&["test_b"], 1), (&["test_x.T.test_a"], 1)] {
            let event = shell.ok("test", json!({"select": select}));
            assert_eq!(event["data"]["counts"]["passed"], count, "{files:?} {select:?} {event}");
        }
        assert_eq!(shell.ok("test", json!({"select": ["no_such_name"]}))["data"]["status"], "no_tests");
    }
}

#[test]
fn looking_for_pytest_changes_nothing() {
    let bench = with_bare_venv(&[("test_a.py", CASES)]);
    bench.put(".venv/bin/python", "#!/bin/sh\ntouch ran\nexit 1\n");
    let config = bench.config("[commands.test]\npermission = 'ask'");
    for mode in [mode(), "none"] {
        let shown =
            bench.shell(&["--config", &config, "--sandbox", mode]).fails("approval_required", "test", json!({}));
        assert_shows(&shown, &["-m unittest"]);
        assert!(!bench.path("ran").exists(), "{mode}");
    }
}

#[test]
fn what_cannot_be_run_says_what_can() {
    let bench = Bench::with(&[("README", "")]);
    let config = bench.config("[commands.lint]\nargv = ['no-such-program']\n[commands.text]\nargv = ['./README']");
    let mut shell = bench.shell(&["--config", &config, "--sandbox", mode()]);
    assert_shows(&shell.fails("no_command", "test", json!({})), &["--test"]);
    assert_shows(&shell.fails("no_command", "run", json!({"command": "ls -l"})), &["lint, test, text"]);
    assert_shows(
        &shell.fails("no_command", "run", json!({"command": "lint"})),
        &["could not start no-such-program", "PATH"],
    );
    assert_shows(&shell.fails("no_command", "run", json!({"command": "text"})), &["Permission denied"]);
}

#[test]
fn select_gives_words_and_never_options() {
    let (_bench, mut shell) = running("print(sys.argv[1:], repr(sys.stdin.read()))", "");
    assert_shows(&shell.output("test", json!({"select": ["a; b", "$(c)", "*"]})), &["['a; b', '$(c)', '*'] ''"]);
    for word in ["-x", " --x", "@file", "", "a\0b", &"a".repeat(2000)] {
        assert_shows(&shell.fails("invalid_arguments", "test", json!({"select": ["fine", word]})), &["select"]);
    }
    shell.fails("invalid_arguments", "test", json!({"select": vec!["a"; 501]}));
}

#[test]
fn the_environment_is_minimal() {
    for mode in [mode(), "none"] {
        let bench = Bench::new();
        let config = bench
            .config("[commands.test]\nargv = ['env']\npass_env = ['PASSED', 'UNSET']\nenv = { SET = 'b', CI = 'no' }");
        let mut command = bench.command(&["--config", &config, "--sandbox", mode]);
        command.envs([("DECOY_TOKEN", "secret"), ("PASSED", "a"), ("LC_TIME", "C")]);
        let output = Shell::spawn(command).output("test", json!({}));
        assert_shows(&output, &["PASSED=a", "SET=b", "CI=no", "LC_TIME=C", "PATH=", "HOME="]);
        assert!(!output.contains("DECOY") && !output.contains("UNSET") && !output.contains("CARGO_PKG"), "{output}");
    }
}

#[test]
fn doctor_shows_the_command_and_what_it_sees() {
    if !has_mode("namespaces") {
        return;
    }
    let bench = Bench::with(&[NPM, (".env", ""), (".git/config", "")]);
    let (granted, missing) = (bench.root.join("outside"), bench.root.join("missing"));
    let config = bench.config(&format!("[sandbox]\nread = [{granted:?}, {missing:?}]"));
    let before = bench.tree();
    let report = doctor(bench.command(&["doctor", "--json", "--config", &config]));
    assert_eq!(report["test_command"], json!(["npm", "test"]));
    assert_eq!((&report["hidden"], &report["read_only"]), (&json!([".env"]), &json!([".git"])));
    assert!(report["readable"].as_array().unwrap().contains(&json!(granted)));
    assert_shows(&report["remedies"].to_string(), &["missing under [sandbox] has no effect"]);
    let text = bench.run(&["doctor"], "").success().get_output().stdout.clone();
    assert_shows(&String::from_utf8(text).unwrap(), &["namespaces", "npm test (detected)", "yes  cannot read hidden"]);
    assert_eq!(bench.tree(), before);
}
