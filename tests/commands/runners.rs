//! Real runners: each failure can be run again by its name, and no run passes without having tested something.

use serde_json::{Value, json};

use crate::kit::assert_shows;
use crate::mode;
use crate::samples::{self, Sample};
use crate::support::{Bench, Shell, has_program};

/// npm's programs load modules that lie beside them, so the folder that holds them all must be readable.
fn shell(bench: &Bench, options: &[&str]) -> Shell {
    let path = std::env::var("PATH").unwrap();
    let modules: Vec<&str> = path.split(':').filter_map(|folder| folder.strip_suffix("/.bin")).collect();
    let config = bench.config(&format!("[sandbox]\nread = {modules:?}\n"));
    bench.shell(&[&["--config", &config, "--sandbox", mode(), "--repeats", "none"], options].concat())
}

fn failures(event: &Value) -> Vec<&str> {
    let failures = event["data"]["failures"].as_array().unwrap().iter();
    let mut names: Vec<&str> = failures.map(|failure| failure["name"].as_str().unwrap()).collect();
    names.sort();
    names
}

fn reruns_each_failure(sample: &Sample, commands: &[Option<&str>]) {
    if !sample.programs.iter().all(|program| has_program(program)) {
        return;
    }
    let bench = Bench::with(sample.files);
    for command in commands {
        let mut shell = shell(&bench, &command.map_or(Vec::new(), |command| vec!["--test", command]));
        let all = shell.ok("test", json!({}));
        assert_eq!(failures(&all), sample.failures, "{all}");
        for &name in sample.failures {
            let one = shell.ok("test", json!({"select": [name]}));
            assert_eq!((failures(&one), &one["data"]["counts"]["passed"]), (vec![name], &json!(0)), "{one}");
        }
        if sample.failures.len() > 1 {
            let together = shell.ok("test", json!({"select": sample.failures}));
            assert_eq!(failures(&together), sample.failures, "{together}");
        }
        let none = shell.ok("test", json!({"select": ["TestNothing"]}));
        assert_ne!(none["data"]["status"], "passed", "{none}");
    }
}

fn detected_and_given(sample: &Sample) {
    reruns_each_failure(sample, &[None, Some(sample.given)]);
}

#[test]
fn pytest() {
    reruns_each_failure(&samples::PYTEST, &[Some(samples::PYTEST.given)]);
}

#[test]
fn unittest() {
    reruns_each_failure(&samples::UNITTEST, &[Some(samples::UNITTEST.given), Some("python3 -m unittest")]);
}

#[test]
fn cargo() {
    detected_and_given(&samples::CARGO);
}

#[test]
fn go() {
    detected_and_given(&samples::GO);
}

#[test]
fn node() {
    detected_and_given(&samples::NODE);
}

#[test]
fn jest() {
    reruns_each_failure(&samples::JEST, &[None]);
}

#[test]
fn vitest() {
    reruns_each_failure(&samples::VITEST, &[None]);
}

#[test]
fn mocha() {
    detected_and_given(&samples::MOCHA);
}

#[test]
fn mocha_behind_other_package_managers() {
    if has_program("pnpm") && has_program("bun") {
        reruns_each_failure(&samples::MOCHA, &[Some("pnpm test"), Some("bun run test")]);
    }
}

#[test]
fn a_title_that_is_shown_shortened_still_selects_its_test() {
    let spec = "it('space ', () => { throw 1 }); it('two\\nlines', () => { throw 1 }); it('space b', () => {});";
    for (runner, header) in [("jest", ""), ("mocha", ""), ("node --test", "const { it } = require('node:test');")] {
        if !has_program(runner.split(' ').next().unwrap()) {
            continue;
        }
        let package = json!({"scripts": {"test": runner}}).to_string();
        let bench = Bench::with(&[("package.json", &package), ("test/a.test.js", &format!("{header}{spec}"))]);
        let mut shell = shell(&bench, &[]);
        let all = shell.ok("test", json!({}));
        assert_eq!(failures(&all).len(), 2, "{all}");
        for name in failures(&all) {
            let one = shell.ok("test", json!({"select": [name]}));
            assert_eq!((failures(&one), &one["data"]["counts"]["passed"]), (vec![name], &json!(0)), "{one}");
        }
    }
}

#[test]
fn a_mocha_config_that_inverts_patterns_gives_a_run_of_everything() {
    if !has_program("mocha") {
        return;
    }
    let bench = Bench::with(&[
        ("package.json", r#"{"scripts": {"test": "mocha"}}"#),
        (".mocharc.json", r#"{"grep": "@slow", "invert": true}"#),
        ("test/a.js", "it('fine', () => {}); it('wrong', () => { throw 1 });"),
    ]);
    let event = shell(&bench, &[]).ok("test", json!({"select": ["wrong"]}));
    assert_eq!(failures(&event), ["wrong"], "{event}");
}

#[test]
fn bun() {
    reruns_each_failure(&samples::BUN, &[None]);
}

#[test]
fn ctest() {
    detected_and_given(&samples::CTEST);
}

#[test]
fn maven() {
    reruns_each_failure(&samples::MAVEN, &[None]);
}

#[test]
fn gradle() {
    reruns_each_failure(&samples::GRADLE, &[None]);
}

#[test]
fn a_pytest_name_needs_no_file_and_hides_no_other() {
    if !has_program("pytest") {
        return;
    }
    let bench = Bench::with(samples::PYTEST.files);
    let mut shell = shell(&bench, &["--test", "pytest -q"]);
    let [total, parse] = samples::PYTEST.failures[..] else { unreachable!() };
    for (select, expected) in [
        (&["TestCart::test_total"][..], &[total][..]),
        (&["test_parse[a - b]"], &[parse]),
        (&[total, "test_parse"], &[total, parse]),
    ] {
        let event = shell.ok("test", json!({"select": select}));
        assert_eq!(failures(&event), expected, "{event}");
    }
}

#[test]
fn a_go_test_that_passes_without_the_selected_subtest_is_no_pass() {
    if !has_program("go") {
        return;
    }
    let bench = Bench::with(samples::GO.files);
    let mut shell = shell(&bench, &[]);
    for (name, status) in [("TestAdd/1+1", "failed"), ("TestAdd/absent", "no_tests"), ("TestAddTwice", "passed")] {
        let event = shell.ok("test", json!({"select": [name]}));
        assert_eq!(event["data"]["status"], status, "{event}");
    }
}

#[test]
fn each_package_behind_pnpm_is_counted_and_its_failures_run_alone() {
    if !has_program("pnpm") || !has_program("mocha") {
        return;
    }
    let package = r#"{"scripts": {"test": "mocha"}}"#;
    let bench = Bench::with(&[
        ("package.json", "{}"),
        ("pnpm-workspace.yaml", "packages: ['libs/*']"),
        ("libs/a/package.json", package),
        ("libs/a/test/a.js", "it('works', () => {});"),
        ("libs/b/package.json", package),
        ("libs/b/test/b.js", "it('works', () => {});\nit('adds', () => { throw new Error('wrong'); });"),
    ]);
    let mut shell = shell(&bench, &[]);
    let all = shell.ok("test", json!({}));
    assert_eq!(all["data"]["counts"], json!({"passed": 2, "failed": 1, "skipped": 0}), "{all}");
    assert_shows(all["output"].as_str().unwrap(), &["FAIL adds at libs/b/test/b.js:2"]);
    let one = shell.ok("test", json!({"select": ["adds"]}));
    assert_eq!(one["data"]["counts"], json!({"passed": 0, "failed": 1, "skipped": 0}), "{one}");
}

#[test]
fn make_runs_everything_for_a_failure_and_takes_no_other_word() {
    if !has_program("make") {
        return;
    }
    let makefile = "test:\n\tpython3 -m unittest discover\ninstall:\n\ttouch installed\n";
    let bench = Bench::with(&[("Makefile", makefile), ("main.c", ""), samples::UNITTEST.files[0]]);
    let mut shell = shell(&bench, &[]);
    assert_eq!(shell.ok("test", json!({}))["data"]["command"], json!(["make", "test"]));
    let again = shell.ok("test", json!({"select": [samples::UNITTEST.failures[1]]}));
    assert_eq!(failures(&again), samples::UNITTEST.failures);
    assert_shows(&again["note"].to_string(), &["every test ran", "`make test`", "Makefile"]);
    assert_shows(&shell.fails("invalid_arguments", "test", json!({"select": ["install"]})), &["Leave `select` out"]);
}

#[test]
fn a_command_that_stops_showing_counts_is_no_pass_even_after_a_resume() {
    let bench = Bench::with(&[("t.sh", "python3 -m unittest discover"), samples::UNITTEST.files[0]]);
    let mut first = shell(&bench, &["--session", "s", "--test", "sh t.sh"]);
    assert_eq!(first.ok("test", json!({}))["data"]["status"], "failed");
    first.ok("patch", json!({"path": "t.sh", "old": "python3", "new": "true"}));
    first.close();
    let mut resumed = shell(&bench, &["--session", "s", "--test", "sh t.sh"]);
    assert_shows(&resumed.output("test", json!({})), &["no_tests:", "shown them before"]);
    resumed.close();
    // Another command has no such past.
    assert_eq!(shell(&bench, &["--session", "s", "--test", "true"]).ok("test", json!({}))["data"]["status"], "passed");
}
