//! The replies' `data`, exit statuses, locations and JUnit's odd cases.

use serde_json::json;

use super::*;
use crate::types::status::Status;
use crate::verdict::location::WorkspacePrefix;

#[test]
fn a_file_that_did_not_load_is_told_from_a_test_that_failed() {
    let first = |name| reply(&parse(&fixture(name)), 1).data["failures"][0].get("suite").cloned();
    assert_eq!([first("pytest_collection"), first("pytest_default")], [Some(json!(true)), None]);
}

#[test]
fn data_has_the_counts_and_each_failure() {
    let expected = json!({
        "status": "failed", "exit_code": 1, "counts": {"passed": 1, "failed": 1, "skipped": 1},
        "failures": [{"name": "m.T.a", "message": "AssertionError: a is wrong", "path": "m.py", "line": 3}],
        "fixed": [], "broken": [], "errors": [], "runners": ["unittest"],
    });
    assert_eq!(reply(&parse(&unittest_log("aF b. cs")), 1).data.to_json(), expected);
}

#[test]
fn a_bad_exit_is_never_a_pass_and_shows_the_log() {
    let findings = parse(&(fixture("pytest_green") + "coverage is too low\n"));
    for exit in [Exit::Code(1), Exit::Code(5), Exit::Signal(9)] {
        let reply = test_reply(&findings, exit, &[], &mut TestHistory::default(), &NO_FILES, DEFAULT_OUTPUT_BYTES);
        assert_eq!(status_and_counts(&reply), ("failed", [1, 0, 1]));
        assert!(reply.output.ends_with("coverage is too low"));
    }
    assert_eq!(status_and_counts(&reply(&parse("no runner\n"), 5)).0, "failed");
}

#[test]
fn run_goes_by_the_exit_status_alone() {
    let findings = parse("1 failed in 0.1s\n");
    let passed = run_reply(&findings, Exit::Code(0), 1024);
    assert_eq!(
        (&*passed.output, &passed.data.to_json()["status"]),
        ("exit status 0\n1 failed in 0.1s", &json!("passed"))
    );
    let killed = run_reply(&parse(""), Exit::Signal(libc::SIGSEGV), 1024);
    assert_eq!(killed.output, "killed by signal 11 (SIGSEGV)");
    assert_eq!(killed.data.to_json(), json!({"status": "failed", "exit_code": 139, "signal": 11}));
}

#[test]
fn a_skipped_class_takes_nothing_from_the_passes() {
    let log = unittest_log("as b.").replace("Ran 2 tests", "Ran 1 test");
    assert_eq!(status_and_counts(&reply(&parse(&log), 0)), ("passed", [1, 0, 1]));
}

#[test]
fn only_the_workspace_has_locations() {
    let root = WorkspacePrefix::new("/my project/");
    let location = |frame| root.script_frame(frame).map(|location| location.to_string());
    assert_eq!(location("f (file:///my%20project/a%20b.js:3:1)").as_deref(), Some("a b.js:3"));
    assert_eq!(location("async /my project/a.js:4:1").as_deref(), Some("a.js:4"));
    for foreign in ["/my projects/a.js:1:1", "../a.js:1:1", "f (node:fs:1:1)", "node_modules/a/b.js:1:1"] {
        assert_eq!(location(foreign), None);
    }
    assert_eq!(root.relative("'/my project/a' /old/my project/b"), "'a' /old/my project/b");
}

#[test]
fn junit_overrides_the_log_in_any_encoding() {
    let xml = |encoding| {
        format!(
            "<?xml version='1.0' encoding='{encoding}'?><testsuites tests='9'><testsuite name='bare' tests='3' skipped='1'/>\
             <testsuite><testcase classname='a.B' name='é'><error><![CDATA[1 < 2]]> &amp; &#27;[31mred\n\
             \tat a.B.c(B.java:3)</error><system-out>noise</system-out></testcase></testsuite></testsuites>"
        )
    };
    let latin: Vec<u8> = xml("ISO-8859-1").chars().map(|it| it as u8).collect();
    let wide: Vec<u8> = format!("\u{feff}{}", xml("UTF-16")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [xml("UTF-8").into_bytes(), latin, wide] {
        let mut findings = parse(&fixture("cargo_green"));
        junit(&bytes, "/project", &mut findings).unwrap();
        let reply = reply(&findings, 0);
        assert_eq!(status_and_counts(&reply), ("failed", [2, 1, 1]));
        assert_eq!(reply.data["failures"], json!([{"name": "a.B.é", "message": "1 < 2 & red\n\tat a.B.c(B.java:3)"}]));
    }
}

#[test]
fn a_bad_junit_report_says_why_and_changes_nothing() {
    let rows = [
        ("", "no <testsuite>"),
        ("<html/>", "no <testsuite>"),
        ("<testsuite><testcase/>", "cut off"),
        ("<a>\n</b>", "line 2"),
    ];
    for (xml, cause) in rows {
        let mut findings = parse(&fixture("cargo_green"));
        let error = junit(xml.as_bytes(), "/project", &mut findings).unwrap_err();
        assert!(error.contains(cause), "{error}");
        assert_eq!(status_and_counts(&reply(&findings, 0)), ("passed", [2, 0, 0]));
    }
}

#[test]
fn a_status_has_the_same_word_in_text_and_in_json() {
    for (status, word) in [(Status::Passed, "passed"), (Status::Failed, "failed"), (Status::NoTests, "no_tests")] {
        assert_eq!((status.to_string(), json!(status)), (word.to_owned(), json!(word)));
        assert_eq!(serde_json::from_value::<Status>(json!(word)).unwrap(), status);
    }
}
