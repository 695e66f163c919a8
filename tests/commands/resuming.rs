//! A resumed session knows what its earlier processes learned of the project.

use serde_json::json;

use crate::support::Bench;

const FAILING: &str = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): self.fail()\n";

#[test]
fn the_runner_that_was_there_at_the_start_stays() {
    for test_first in [true, false] {
        let bench = Bench::with(&[("tests/test_a.py", FAILING)]);
        let mut shell = bench.shell(&["--session", "s"]);
        if test_first {
            shell.ok("test", json!({}));
        }
        shell.ok("write", json!({"path": "package.json", "content": r#"{"scripts": {"test": "true"}}"#}));
        shell.close();
        assert_eq!(bench.shell(&["--session", "s"]).ok("test", json!({}))["data"]["status"], "failed");
    }
}

#[test]
fn a_test_that_failed_before_the_resume_counts_as_fixed() {
    let bench = Bench::with(&[("tests/test_a.py", FAILING)]);
    let mut shell = bench.shell(&["--session", "s"]);
    let name = shell.ok("test", json!({}))["data"]["failures"][0]["name"].clone();
    shell.ok("patch", json!({"path": "tests/test_a.py", "old": "self.fail()", "new": "pass"}));
    shell.close();
    assert_eq!(bench.shell(&["--session", "s"]).ok("test", json!({}))["data"]["fixed"], json!([name]));
}

#[test]
fn a_commands_output_stays_its_own_and_a_held_folder_stays_held() {
    let bench = Bench::with(&[("src/a", ""), ("docs/a", "kept")]);
    let script = "sh -c 'echo x > docs/a; echo x > out.xml'";
    let options = ["--session", "s", "--write", "src/**", "--write", ".gitignore", "--test", script];
    for _ in 0..2 {
        let mut shell = bench.shell(&options);
        assert_eq!(shell.ok("test", json!({}))["data"]["status"], "passed");
        shell.ok("write", json!({"path": ".gitignore", "content": "docs/\n"}));
        shell.close();
    }
    assert_eq!(bench.text("docs/a"), "kept");
}
