//! What comes back: verdicts, logs, changes and notes.

use serde_json::json;

use crate::kit::{assert_shows, has_mode, with_growing_time_limit};
use crate::support::{Bench, shown};
use crate::{mode, running};

const JUNIT: &str =
    "<testsuite><testcase name='good'/><testcase name='bad'><failure message='off by one'/></testcase></testsuite>";

#[test]
fn a_verdict_says_what_was_fixed_and_broken() {
    let cases = "import unittest, lib\nclass T(unittest.TestCase):\n    def test_a(self): self.assertEqual(lib.A, 2)\n    \
        def test_b(self): self.assertEqual(lib.B, 2)\n";
    let bench = Bench::with(&[("lib.py", "A, B = 1, 2\n"), ("test_lib.py", cases)]);
    let mut shell = bench.shell(&["--test", "python3 -m unittest", "--sandbox", mode()]);
    let first = shell.ok("test", json!({}));
    assert_eq!(first["data"]["counts"], json!({"passed": 1, "failed": 1, "skipped": 0}));
    assert_shows(&shown(&first), &["test_lib.py:3", "1 != 2", first["data"]["log"].as_str().unwrap()]);
    shell.ok("patch", json!({"path": "lib.py", "old": "1, 2", "new": "2, 3"}));
    let second = shell.ok("test", json!({}));
    assert_shows(&second["data"]["fixed"].to_string(), &["test_a"]);
    assert_shows(&second["data"]["broken"].to_string(), &["test_b"]);
    shell.ok("patch", json!({"path": "lib.py", "old": "2, 3", "new": "2, 2"}));
    let green = shell.ok("test", json!({}));
    assert!(green["data"]["status"] == "passed" && shown(&green).len() < 100, "{green}");
}

#[test]
fn run_reports_the_exit_status_or_signal() {
    let others = "[commands.four]\nargv = ['sh', '-c', 'echo why; exit 4']\n[commands.crash]\nargv = ['sh', '-c', 'kill -TERM $$']";
    let (_bench, mut shell) = running("", others);
    let four = shell.ok("run", json!({"command": "four"}));
    assert_eq!((&four["data"]["status"], &four["data"]["exit_code"]), (&json!("failed"), &json!(4)));
    assert_shows(&shown(&four), &["exit status 4", "why"]);
    assert_eq!(shell.ok("run", json!({"command": "crash"}))["data"]["signal"], 15);
}

#[test]
fn the_log_is_clean_and_in_order() {
    let script = "print('\\x1b[31mone\\x1b[0m'); print('10%\\r100%', file=sys.stderr); os.write(1, b'three \\xff\\n')";
    let (_bench, mut shell) = running(script, "");
    let log = shell.ok("test", json!({}))["data"]["log"].clone();
    assert_eq!(shell.output("read", json!({"path": log})), "one\n100%\nthree \u{fffd}\n");
}

#[test]
fn a_cut_output_names_the_log_that_has_the_rest() {
    let (_bench, mut shell) = running("for n in range(20000): print('needle' if n == 9999 else 'hay')", "");
    let event = shell.ok("test", json!({}));
    let log = event["data"]["log"].as_str().unwrap();
    assert_shows(event["note"].as_str().unwrap(), &[log]);
    assert_eq!(shell.output("search", json!({"path": log, "pattern": "needle"})).trim(), "10000:needle");
}

#[test]
#[cfg(target_os = "linux")]
fn a_flood_keeps_both_ends_in_bounded_space() {
    let script = "print('first')\nfor _ in range(1400): os.write(1, b'x' * 50000 + b'\\n')\nprint('last')";
    let (_bench, mut shell) = running(script, "");
    let event = shell.ok("test", json!({}));
    assert_shows(&shown(&event), &["first", "last", "bytes of its middle"]);
    let found =
        shell.output("search", json!({"path": event["data"]["log"], "pattern": "first|left out|last", "regex": true}));
    assert_eq!(found.lines().count(), 3, "{found}");
    let status = std::fs::read_to_string(format!("/proc/{}/status", shell.child.id())).unwrap();
    let peak_kib: u64 = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    assert!(peak_kib < 48 * 1024, "{peak_kib}");
}

#[test]
fn a_command_that_closes_its_output_is_still_waited_for() {
    let (_bench, mut shell) = running("os.close(1); os.close(2); time.sleep(0.2); os._exit(3)", "");
    assert_eq!(shell.ok("test", json!({}))["data"]["exit_code"], 3);
}

#[test]
fn the_sessions_time_bounds_a_command() {
    with_growing_time_limit(|seconds| {
        let (bench, mut shell) =
            running("open('began', 'w'); time.sleep(300)", &format!("[limits]\nseconds = {seconds}"));
        let event = shell.call("test", json!({}));
        let began = bench.path("began").exists();
        if began {
            assert_eq!(event["code"], "timeout", "{event}");
            assert_shows(&shown(&event), &["session's time"]);
        }
        began
    });
}

#[test]
fn changed_files_are_listed_within_a_bound() {
    let script = "os.makedirs('out', exist_ok=True); open('out/a', 'w')\n\
        for n in range(300 if sys.argv[1:] else 1): open(f'{n}', 'w')\nif not sys.argv[1:]: os.remove('old')";
    let (bench, mut shell) = running(script, "");
    bench.put(".gitignore", "out/\n");
    bench.put("old", "");
    assert_eq!(shell.ok("test", json!({}))["data"]["changed"], json!(["0", "old"]));
    let data = &shell.ok("test", json!({"select": ["many"]}))["data"];
    assert_eq!(data["changed"].as_array().unwrap().len(), 200);
    assert!(data["changed_count"].as_u64().unwrap() >= 299);
}

#[test]
fn a_junit_file_counts_only_if_this_run_wrote_it() {
    let script = format!("if sys.argv[1:]: open('junit.xml', 'w').write({JUNIT:?})");
    for rules in ["", "[files]\nwrite = ['src/**']"] {
        let (bench, mut shell) = running(&script, &format!("junit = 'junit.xml'\n{rules}"));
        bench.put("junit.xml", JUNIT);
        let stale = shell.ok("test", json!({}));
        assert_eq!(stale["data"]["counts"]["failed"], 0);
        assert_shows(&shown(&stale), &["this run did not write it"]);
        let fresh = shell.ok("test", json!({"select": ["write"]}));
        assert_eq!(fresh["data"]["status"], "failed");
        assert_shows(&shown(&fresh), &["bad", "off by one"]);
    }
}

#[test]
fn a_junit_file_is_read_even_though_it_is_discarded() {
    if has_mode("namespaces") {
        let bench = Bench::with(&[("t.py", &format!("open('junit.xml', 'w').write({JUNIT:?})"))]);
        let config = bench.config("[commands.test]\nargv = ['python3', 't.py']\njunit = 'junit.xml'");
        assert_shows(&bench.shell(&["--config", &config, "--read-only"]).output("test", json!({})), &["off by one"]);
        assert!(!bench.path("junit.xml").exists());
    }
}

#[test]
fn a_junit_path_cannot_lead_to_a_secret() {
    let (bench, mut shell) =
        running("os.symlink(sys.argv[1], 'new'); os.rename('new', 'junit.xml')", "junit = 'junit.xml'");
    for (target, why) in [(bench.put(".env", JUNIT), "hidden"), (bench.put("../outside/a.xml", JUNIT), "outside")] {
        let text = shown(&shell.ok("test", json!({"select": [target]})));
        assert!(text.contains(why) && !text.contains("off by one"), "{text}");
    }
}

#[test]
fn a_failure_that_the_sandbox_caused_names_the_setting() {
    if !has_mode("namespaces") {
        return;
    }
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let connect =
        format!("import socket; socket.create_connection(('127.0.0.1', {}))", listener.local_addr().unwrap().port());
    for (script, setting) in [
        (&*connect, "`network = true` under [commands.test]"),
        ("open('/opt/no-such-toolchain/lib')", "/opt/no-such-toolchain/lib; the user can add it to `read`"),
        ("open('/no-such-folder', 'w')", "`write`"),
        ("open('.git/config', 'w')", "`protect`"),
        ("assert open('.env').read()", "`hide`"),
    ] {
        let (bench, mut shell) = running(script, "");
        bench.put(".git/config", "");
        bench.put(".env", "A=1");
        assert_shows(shell.ok("test", json!({}))["note"].as_str().unwrap(), &[setting]);
    }
    let (_bench, mut shell) = running("open('missing.txt')", "");
    assert!(!shown(&shell.ok("test", json!({}))).contains("sandbox"));
}

#[test]
fn a_test_that_ends_the_process_with_status_0_is_no_pass() {
    let bench = Bench::with(&[("test_a.py", "import os\nos._exit(0)\n")]);
    let event = bench.shell(&["--sandbox", "none", "--test", "python3 -m unittest"]).ok("test", json!({}));
    assert_eq!(event["data"]["status"], "failed");
    assert!(event["output"].as_str().unwrap().contains("before its summary"), "{event}");
}

#[test]
fn a_rule_on_a_linked_folder_binds_commands_and_a_new_ignore_line_widens_nothing() {
    if !has_mode("namespaces") {
        return;
    }
    let bench = Bench::with(&[("vault/key", "decoy"), ("real/t", "t"), ("docs/a", "a")]);
    bench.link("secrets", "vault");
    bench.link("tests", "real");
    let config = "[files]\nwrite = ['.gitignore', 'tests']\nhide = ['secrets/']\nprotect = ['tests/**']\n\
        [commands.test]\nargv = ['sh', '-c', 'cat secrets/key; rm tests; echo x > docs/a']";
    let mut shell = bench.shell_with(config);
    shell.ok("write", json!({"path": ".gitignore", "content": "docs/\n"}));
    let before = bench.tree();
    assert!(!shown(&shell.ok("test", json!({}))).contains("decoy"));
    assert_eq!(bench.tree(), before);
}
