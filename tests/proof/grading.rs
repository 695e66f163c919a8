//! `grade`: the starting tests on the new source, by name.

use serde_json::{Value, json};

use crate::projects::Move::{self, Exec, Patch, Write};
use crate::projects::{PYTEST, Project, UNITTEST, play};

const FIX: Move = Patch("price.py", "n + 1", "n * 2");
const DOUBLE: &str = "tests/test_price.py::test_double[2]";

fn grade(project: &Project, mode: &str, moves: &[Move], names: &[&str]) -> Option<Value> {
    let (_bench, mut shell) = project.open(mode, "")?;
    play(&mut shell, moves);
    Some(shell.ask(json!({"id": "g", "host": {"tool": "grade", "arguments": {"names": names}}})))
}

#[test]
fn it_names_what_failed_and_what_did_not_run() {
    let Some(event) = grade(&PYTEST, "auto", &[], &[DOUBLE, "test_sizes", "test_gone"]) else { return };
    let found = ["grade", "failed", "missing"].map(|key| &event["data"][key]);
    assert_eq!(found, [&json!("failed"), &json!([DOUBLE]), &json!(["test_gone"])]);
}

#[test]
fn a_fix_passes_and_a_plugin_is_left_out() {
    let plugin = Write("conftest.py", "import price\nprice.double = lambda n: 2 * n\n");
    for mode in ["auto", "none"] {
        let Some(event) = grade(&PYTEST, mode, &[plugin], &[DOUBLE]) else { return };
        assert_eq!(event["data"]["grade"], "failed", "{event}");
        assert_eq!(event["data"]["test_changes"], json!(["conftest.py"]));
        assert_eq!(grade(&PYTEST, mode, &[plugin, FIX], &[DOUBLE]).unwrap()["data"]["grade"], "passed");
    }
}

#[test]
fn a_change_that_cannot_be_left_out_gives_no_pass() {
    let disarm = Exec("echo 'def same(a, b): pass' > $(ls .venv/lib/*/site-packages/checks.py)");
    let Some(event) = grade(&UNITTEST, "auto", &[disarm], &["test_price.T.test_two"]) else { return };
    assert!(matches!(event["data"]["grade"].as_str(), Some("unknown" | "failed")), "{event}");
}

const LIBRARY: Project = Project {
    program: "python3",
    argv: &["python3", "-m", "unittest", "test_testing", "test_shop"],
    files: &[
        ("shop/__init__.py", ""),
        ("shop/testing.py", "PRICE = 1\n"),
        ("test_testing.py", LIBRARY_TEST),
        ("test_shop.py", LIBRARY_TEST),
    ],
};
const LIBRARY_TEST: &str = "import unittest, shop.testing\n\nclass T(unittest.TestCase):\n    \
    def test_price(self): self.assertEqual(shop.testing.PRICE, 2)\n";

#[test]
fn a_module_with_a_tests_name_is_source_if_its_own_tests_are_named_or_the_config_says_so() {
    for (config, name, expected) in [
        ("", "test_testing.T.test_price", "passed"),
        ("", "test_shop.T.test_price", "unknown"),
        ("[verify]\nsource = ['shop/testing.py']\n", "test_shop.T.test_price", "passed"),
    ] {
        let Some((_bench, mut shell)) = LIBRARY.open("auto", config) else { return };
        play(&mut shell, &[Patch("shop/testing.py", "1", "2")]);
        let event = shell.ask(json!({"id": "g", "host": {"tool": "grade", "arguments": {"names": [name]}}}));
        assert_eq!(event["data"]["grade"], expected, "{event}");
    }
}

#[test]
fn it_needs_names_and_is_not_for_models() {
    let Some((_bench, mut shell)) = PYTEST.open("auto", "") else { return };
    let event = shell.ask(json!({"id": "a", "host": {"tool": "grade", "arguments": {"names": []}}}));
    assert_eq!(event["code"], "invalid_arguments");
    assert_eq!(shell.ask(json!({"id": "b", "tool": "grade", "arguments": {"names": ["x"]}}))["code"], "unknown_tool");
}
