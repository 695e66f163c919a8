//! The source that comes with a failure.

use serde_json::json;

use crate::support::{Bench, has_program, shown};

const COMMAND: &str = "[commands.test]\nargv = [\"python3\", \"-m\", \"unittest\"]\n";
const TESTS: &str = "import unittest, tax\nclass T(unittest.TestCase):\n    def test_gross(self):\n        \
                     self.assertEqual(tax.gross(100), 120)\n";

#[test]
fn a_wrong_value_shows_the_functions_that_made_it() {
    if !has_program("python3") {
        return;
    }
    let tax = "def rate():\n    return 2\n\ndef unused():\n    pass\n\ndef gross(net):\n    return net + rate()\n";
    let bench = Bench::with(&[("tax.py", tax), ("test_tax.py", TESTS)]);
    let text = shown(&bench.shell_with(COMMAND).ok("test", json!({})));
    assert!(text.contains("tax.py\n1\tdef rate():\n2\t    return 2\n…\n7\tdef gross(net):\n"), "{text}");
    let text = shown(&bench.shell_with(&format!("{COMMAND}[tools]\nread = \"ask\"\n")).ok("test", json!({})));
    assert!(text.contains("102 != 120") && !text.contains("return") && !text.contains("tax.gross"), "{text}");
}

#[test]
fn a_frame_that_a_test_makes_up_shows_no_hidden_file() {
    if !has_program("python3") {
        return;
    }
    let tax = "def gross(net):\n    exec(compile('1 / 0', 'link.py', 'exec'))\n";
    let bench = Bench::with(&[("tax.py", tax), ("test_tax.py", TESTS), (".env", "KEY=swordfish\n")]);
    bench.link("link.py", ".env");
    let event = bench.shell_with(COMMAND).ok("test", json!({}));
    assert!(shown(&event).contains("link.py:1\n  tax.py:2: exec("), "{event}");
    assert!(!event.to_string().contains("swordfish"), "{event}");
}
