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
fn each_kind_of_project_is_known_by_its_evidence() {
    let (tests, makefile) = (("tests/test_a.py", CASES), ("Makefile", "all check: a.out\n\t./a.out\nX := test:\n"));
    let root_package = "[package]\nname = 'a'\n[workspace]\nmembers = ['b']\n";
    let chosen_members = format!("{root_package}default-members = ['.']\n");
    let pytest = [(".venv/bin/python", ""), (".venv/lib/python3.12/site-packages/pytest/__init__.py", "")];
    for (files, command) in [
        (&[("Cargo.toml", root_package)][..], "cargo test --no-fail-fast --workspace\n"),
        (&[("Cargo.toml", &chosen_members)], "cargo test --no-fail-fast\n"),
        (&[("go.work", "go 1.21\nuse (\n\t./a\n\t./b // tools\n)\n")], "go test -v ./a/... ./b/...\n"),
        (&[makefile, ("gen.py", ""), ("test_connection.py", "print(1)")], "make check\n"),
        (&[("Makefile", "test:\n\tfalse\n"), ("test/a.c", "")], "make --always-make test\n"),
        (&[makefile, tests, pytest[0], pytest[1]], ".venv/bin/python -m pytest -q\n"),
        (&[makefile, ("CMakeLists.txt", "include(CTest)")], "ctest --build-and-test . build"),
        (&[makefile, ("CMakeLists.txt", "# enable_testing()")], "make check\n"),
        (&[makefile, ("pytest.ini", ""), pytest[0], pytest[1]], ".venv/bin/python -m pytest -q\n"),
        (&[("tox.ini", "[pytest]\n"), ("web/package.json", NPM.1), pytest[0], pytest[1]], "-m pytest -q\n"),
        (&[makefile, ("requirements.txt", ""), ("src/a.c", ""), tests, pytest[0], pytest[1]], "-m pytest -q\n"),
        (
            &[("api/requirements.txt", ""), ("api/__init__.py", ""), ("api/test_a.py", "import api, pytest")],
            "\npython3 -m ",
        ),
        (&[("api/requirements.txt", ""), ("api/__init__.py", ""), ("api/test_a.py", CASES)], "cd api && python3"),
        (&[("CMakeLists.txt", "include(CTest)"), ("requirements.txt", ""), tests], "ctest --build-and-test"),
        (&[("pom.xml", ""), tests], "mvn --batch-mode --fail-at-end test"),
        (&[("settings.gradle.kts", "")], "gradle --no-daemon"),
        (&[("services/api/go.mod", ""), ("examples/a/Cargo.toml", "")], "cd services/api && go test -v ./...\n"),
        (&[("api/setup.py", ""), ("api/test_a.py", CASES), ("api/venv/bin/python", "")], "cd api && venv/bin/python"),
        (&[("package.json", r#"{"workspaces": ["a"]}"#), ("a/package.json", NPM.1)], "npm test --workspaces"),
    ] {
        assert_shows(&preview(&Bench::with(files), &[]), &[command]);
    }
}

#[test]
fn a_lockfile_names_the_manager_if_that_is_installed() {
    let python = ("test_a.py", CASES);
    for (files, program, command) in [
        ([NPM, ("pnpm-lock.yaml", "")], "pnpm", "\npnpm test\n"),
        ([NPM, ("yarn.lock", "")], "yarn", "\nyarn test\n"),
        ([NPM, ("bun.lock", "")], "bun", "\nbun run test\n"),
        ([NPM, ("yarn.lock", "")], "pnpm", "\nnpm test\n"),
        ([python, ("uv.lock", "")], "uv", "\nuv run --frozen python -m pytest -q\n"),
        ([python, ("poetry.lock", "")], "poetry", "\npoetry run python -m pytest -q\n"),
    ] {
        let bench = Bench::with(&files);
        bench.put(&format!("bin/{program}"), "#!/bin/sh\n");
        bench.chmod(&format!("bin/{program}"), 0o755);
        let config = bench.config("[commands.test]\npermission = 'ask'");
        let mut shell = bench.command(&["--config", &config, "--sandbox", mode()]);
        shell.env("PATH", bench.path("bin")).env_remove("VIRTUAL_ENV");
        assert_shows(&Shell::spawn(shell).fails("approval_required", "test", json!({})), &[command]);
    }
}

#[test]
fn several_projects_are_named_and_select_picks_one() {
    let bench = Bench::with(&[("api/go.mod", ""), ("web/package.json", NPM.1), ("web/a.test.js", "")]);
    let refusal = bench.shell(&[]).fails("no_command", "test", json!({}));
    assert_shows(&refusal, &["api: `go test -v ./...`, from go.mod", "web: `npm test`", "`select`"]);
    assert_shows(&preview(&bench, &["api"]), &["cd api && go test -v ./...\n"]);
    assert_shows(&preview(&bench, &["web/a.test.js"]), &["cd web && npm test -- a.test.js\n"]);
    // What is left of a word must not become an option.
    assert_shows(&preview(&bench, &["web/--watch", "web"]), &["npm test -- web/--watch\n"]);
}

#[test]
fn unittest_never_stands_in_for_tests_that_it_would_pass_over() {
    for (path, text) in [
        ("tests/test_new.py", "def test_new():\n    assert False, 'test_new failed'  # test_new\n"),
        ("tests/test_new.py", "class Base: pass\nclass TestNew(Base):\n    def test_new(self): assert False\n"),
        ("tests/unit/test_new.py", CASES),
        ("test_new.py", CASES),
        ("src/package/test_new.py", CASES),
    ] {
        let helper = "def test_helper(): pass\ntest_helper()\n";
        let bench = with_bare_venv(&[("tests/test_a.py", CASES), ("tests/test_b.py", helper)]);
        let mut shell = bench.shell(&["--sandbox", mode()]);
        assert_eq!(shell.ok("test", json!({}))["data"]["status"], "passed");
        shell.ok("write", json!({"path": path, "content": text}));
        let event = shell.ok("test", json!({}));
        assert_eq!(event["data"]["status"], "failed");
        assert_shows(&event["note"].to_string(), &["has no pytest", path]);
    }
}

#[test]
fn a_pass_names_the_other_languages_tests_that_did_not_run() {
    let (makefile, helper) = (("Makefile", "check:\n\tfalse\n"), ("src/testing.py", "def test_link(url): pass\n"));
    let bench = with_bare_venv(&[("setup.py", ""), ("tests/test_a.py", CASES), ("src/a.c", ""), makefile, helper]);
    let event = bench.shell(&["--sandbox", mode()]).ok("test", json!({}));
    assert_eq!(event["data"]["status"], "passed", "{event}");
    assert_shows(&event["note"].to_string(), &["`make check` did not run"]);
}

#[test]
fn the_config_from_init_keeps_watch_over_what_unittest_misses() {
    let bench = with_bare_venv(&[("tests/test_a.py", CASES)]);
    let printed = String::from_utf8(bench.run(&["init"], "").success().get_output().stdout.clone()).unwrap();
    let mut shell = bench.shell(&["--config", &bench.config(&printed), "--sandbox", mode()]);
    assert_eq!(shell.ok("test", json!({}))["data"]["status"], "passed");
    shell.ok("write", json!({"path": "tests/test_new.py", "content": "def test_new():\n    assert False\n"}));
    assert_eq!(shell.ok("test", json!({}))["data"]["status"], "failed");
}

#[test]
fn a_name_never_narrows_a_file_that_it_is_not_in() {
    let bench = Bench::with(&[NPM, ("a.test.js", ""), ("b.test.js", "")]);
    assert_shows(&preview(&bench, &["a.test.js", "b.test.js › fine"]), &["\nnpm test\n"]);
    assert_shows(&preview(&bench, &["b.test.js", "b.test.js › fine"]), &["--testNamePattern="]);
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
    let bench = Bench::with(&[("README", ""), ("script.py", "")]);
    let config = bench.config("[commands.lint]\nargv = ['no-such-program']\n[commands.text]\nargv = ['./README']");
    let mut shell = bench.shell(&["--config", &config, "--sandbox", mode()]);
    assert_shows(&shell.fails("no_command", "test", json!({})), &["--test", "A new session detects again"]);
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
