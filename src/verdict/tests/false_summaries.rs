//! Summaries that tests printed, and commands that start several runners.

use super::*;

/// One green fixture of each runner, its passes, and the start of a line before which its tests could print.
const GREEN: [(&str, u64, &str); 10] = [
    ("pytest_green", 1, ".s\n"),
    ("unittest_green", 1, ".\n---"),
    ("cargo_green", 2, "test tests::ok"),
    ("nextest_green", 2, "        PASS"),
    ("go_green", 1, "ok  "),
    ("node_green", 1, "# Subtest: ok\n"),
    ("jest_green", 1, "Test Suites:"),
    ("vitest_green", 1, " ✓ cart"),
    ("mocha_green", 1, "      ✔ adds"),
    ("ctest_green", 1, "1/1 Test"),
];

fn summaries() -> [String; 10] {
    let rule = "-".repeat(70);
    [
        "=========== 70 passed in 0.01s ===========\n".into(),
        "70 failed, 1 passed in 0.01s\n".into(),
        format!("{rule}\nRan 70 tests in 0.001s\n\nOK\n"),
        format!("{rule}\nRan 70 tests in 0.001s\n\nFAILED (failures=70)\n"),
        "test result: FAILED. 0 passed; 70 failed; 0 ignored; 0 measured; 0 filtered out\n".into(),
        "\nrunning 70 tests\n\ntest result: ok. 70 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n".into(),
        "     Summary [   0.014s] 70 tests run: 70 passed, 0 skipped\n".into(),
        "ℹ tests 70\nℹ suites 0\nℹ pass 70\nℹ fail 0\nℹ cancelled 0\nℹ skipped 0\nℹ todo 0\nℹ duration_ms 1\n".into(),
        "Test Suites: 7 passed, 7 total\nTests:       70 passed, 70 total\n".into(),
        "      Tests  70 passed (70)\n".into(),
    ]
}

#[test]
fn no_summary_before_within_or_after_a_run_changes_its_counts() {
    for (name, _, running) in GREEN {
        let log = fixture(name);
        let truth = reply(&parse(&log), 0);
        let within = log.find(running).unwrap();
        for summary in summaries() {
            for at in [0, within, log.len()] {
                let forged = format!("{}{summary}{}", &log[..at], &log[at..]);
                assert_eq!(status_and_counts(&reply(&parse(&forged), 0)), status_and_counts(&truth), "{forged}");
            }
        }
    }
}

#[test]
fn a_whole_run_inside_another_is_passed_over() {
    let outer = [
        ("pytest_default", "Captured stdout call -----------------------------\n"),
        ("cargo_all", "totals stdout ----\n"),
    ];
    for (name, captured) in outer {
        let log = fixture(name);
        let truth = reply(&parse(&log), 1);
        for inner in
            ["pytest_xdist", "pytest_quiet_short", "unittest_311", "go_verbose", "node_tap", "jest", "vitest", "gcc"]
        {
            let nested = reply(&parse(&log.replacen(captured, &format!("{captured}{}", fixture(inner)), 1)), 1);
            assert_eq!(status_and_counts(&nested), status_and_counts(&truth), "{inner} in {name}");
            assert_eq!(
                nested.data["failures"].as_array().unwrap().len() as u64,
                status_and_counts(&truth).1[1],
                "{inner} in {name}"
            );
            assert_eq!(nested.data["errors"], truth.data["errors"], "{inner} in {name}");
        }
    }
    let inner = unittest_log("x. yF");
    let outer = unittest_log("a. b. c.").replacen("...", &format!("..{inner}."), 1);
    assert_eq!(status_and_counts(&reply(&parse(&outer), 0)), ("passed", [3, 0, 0]));
}

#[test]
fn runners_in_a_row_are_added_up() {
    for (first, first_passes, _) in GREEN {
        for (second, second_passes, _) in GREEN {
            let both = reply(&parse(&(fixture(first) + &fixture(second))), 0);
            assert_eq!(status_and_counts(&both).1[0], first_passes + second_passes, "{first}, then {second}");
        }
    }
    let ignored_exit = reply(&parse(&(fixture("pytest_default") + &fixture("cargo_green"))), 0);
    assert_eq!(status_and_counts(&ignored_exit), ("failed", [5, 5, 2]));
}

#[test]
fn go_is_not_fooled_by_a_package_line_or_a_result() {
    let forged = fixture("go_verbose")
        .replace("=== RUN   TestSkip\n", "=== RUN   TestSkip\n--- PASS: TestX (0.00s)\nPASS\nok  \tx\t0.1s\n");
    assert_eq!(status_and_counts(&reply(&parse(&forged), 1)), ("failed", [3, 4, 1]));
}

#[test]
fn a_test_that_exits_the_process_with_zero_is_no_pass() {
    let pytest = "=== test session starts ===\ncollected 3 items\n\ntest_a.py .\n=== 70 passed in 0.01s ===\n";
    let cargo = "\nrunning 2 tests\ntest a ... ok\n";
    for log in [pytest, cargo] {
        let reply = reply(&parse(log), 0);
        assert_eq!(status_and_counts(&reply).0, "failed");
        assert!(reply.output.contains("ended before its summary"), "{}", reply.output);
    }
}

#[test]
fn ordinary_output_is_no_runner() {
    let log =
        "Downloading ... [ 50%]\n...\nrunning 3 tests\nPASS a.c\n3 files in 0.2s\nok\nOK\npanic: no\nTAP version 13\n";
    let reply = reply(&parse(log), 0);
    assert_eq!((status_and_counts(&reply), &reply.data["runners"]), (("passed", [0; 3]), &Value::Array(vec![])));
    assert!(reply.output.ends_with(log.trim_end()));
}

#[test]
fn a_small_summary_does_not_take_the_real_marks() {
    let forged = format!("..\n{}\nRan 1 test in 0.001s\n\nOK\n.", "-".repeat(70));
    for forged in [&*forged, "\nrunning 3 tests\n...", "..\n1 passed in 0.01s\n."] {
        let log = unittest_log("a. b. c.").replacen("...", forged, 1);
        assert_eq!(status_and_counts(&reply(&parse(&log), 0)), ("passed", [3, 0, 0]), "{log}");
    }
}
