//! Each runner's real logs. Most hold a summary that a test printed, with a count of 50 or more.

use super::*;

/// A row is a fixture, its exit status, and the status and counts (passed, failed, skipped) that it must come to.
fn check(group: &str, rows: &[(&str, i32, &str, [u64; 3])]) {
    let mut outputs = String::new();
    let (mut found, mut expected) = (Vec::new(), Vec::new());
    for &(name, exit, status, counts) in rows {
        let log = fixture(name);
        let read = |chunk_bytes| {
            let mut findings = parse_in_chunks(if group == "junit" { b"" } else { log.as_bytes() }, chunk_bytes);
            if group == "junit" {
                junit(log.as_bytes(), "/project", &mut findings).unwrap();
            }
            findings.locate(|path| path == "cart/cart_test.go");
            reply(&findings, exit)
        };
        let (whole, trickled) = (read(usize::MAX), read(3));
        assert_eq!((&whole.output, &whole.data), (&trickled.output, &trickled.data), "{name}");
        assert!(whole.output.len() <= if status == "passed" { 300 } else { 2048 }, "{name}: {}", whole.output);
        found.push(format!("{name}: {:?}", status_and_counts(&whole)));
        expected.push(format!("{name}: {:?}", (status, counts)));
        outputs += &format!("######## {name}\n{}\n\n", whole.output);
    }
    insta::assert_snapshot!(group, outputs);
    assert_eq!(found, expected);
}

#[test]
fn pytest() {
    check(
        "pytest",
        &[
            ("pytest_default", 1, "failed", [3, 5, 2]),
            ("pytest_quiet_short", 1, "failed", [3, 5, 2]),
            ("pytest_verbose_line", 1, "failed", [3, 5, 2]),
            ("pytest_native", 1, "failed", [0, 1, 0]),
            ("pytest_no_traceback", 1, "failed", [1, 1, 0]),
            ("pytest_very_quiet", 1, "failed", [2, 1, 0]),
            ("pytest_xdist", 1, "failed", [2, 1, 0]),
            ("pytest_subtests", 1, "failed", [1, 3, 0]),
            ("pytest_doctest", 1, "failed", [0, 1, 0]),
            ("pytest_nested", 1, "failed", [1, 1, 0]),
            ("pytest_collection", 2, "failed", [0, 2, 0]),
            ("pytest_bad_select", 4, "failed", [0, 0, 0]),
            ("pytest_none", 5, "no_tests", [0, 0, 0]),
            ("pytest_green", 0, "passed", [1, 0, 1]),
        ],
    );
}

#[test]
fn unittest() {
    check(
        "unittest",
        &[
            ("unittest_311", 1, "failed", [1, 9, 2]),
            ("unittest_new_verbose", 1, "failed", [1, 7, 2]),
            ("unittest_311_none", 0, "no_tests", [0, 0, 0]),
            ("unittest_new_none", 5, "no_tests", [0, 0, 0]),
            ("unittest_new_skipped", 0, "no_tests", [0, 0, 1]),
            ("unittest_green", 0, "passed", [1, 0, 0]),
        ],
    );
}

#[test]
fn cargo() {
    check(
        "cargo",
        &[
            ("cargo_all", 101, "failed", [3, 4, 1]),
            ("cargo_quiet_backtrace", 101, "failed", [1, 3, 1]),
            ("cargo_nocapture", 101, "failed", [1, 3, 1]),
            ("cargo_merged_doctests", 101, "failed", [2, 2, 0]),
            ("cargo_abort", 101, "failed", [1, 1, 0]),
            ("cargo_none", 0, "no_tests", [0, 0, 0]),
            ("cargo_green", 0, "passed", [2, 0, 0]),
        ],
    );
}

#[test]
fn compilers() {
    check(
        "compilers",
        &[
            ("cargo_build", 101, "failed", [0, 0, 0]),
            ("python_syntax", 1, "failed", [0, 0, 0]),
            ("gcc", 1, "failed", [0, 0, 0]),
            ("tsc", 2, "failed", [0, 0, 0]),
        ],
    );
}

#[test]
fn nextest() {
    check(
        "nextest",
        &[
            ("nextest", 100, "failed", [2, 4, 1]),
            ("nextest_retries", 100, "failed", [1, 1, 1]),
            ("nextest_none", 4, "failed", [0, 0, 6]),
            ("nextest_green", 0, "passed", [2, 0, 4]),
        ],
    );
}

#[test]
fn go() {
    check(
        "go",
        &[
            ("go_verbose", 1, "failed", [3, 4, 1]),
            ("go_all", 1, "failed", [1, 5, 0]),
            ("go_timeout", 1, "failed", [0, 1, 0]),
            ("go_none", 0, "no_tests", [0, 0, 0]),
            ("go_green", 0, "passed", [1, 0, 0]),
        ],
    );
}

#[test]
fn node() {
    check(
        "node",
        &[
            ("node_tap", 1, "failed", [2, 4, 2]),
            ("node_spec", 1, "failed", [2, 4, 2]),
            ("node_new_spec", 1, "failed", [2, 4, 2]),
            ("node_none", 0, "no_tests", [0, 0, 0]),
            ("node_green", 0, "passed", [1, 0, 5]),
        ],
    );
}

#[test]
fn jest() {
    check(
        "jest",
        &[
            ("jest", 1, "failed", [1, 3, 2]),
            ("jest_none", 1, "failed", [0, 0, 0]),
            ("jest_green", 0, "passed", [1, 0, 4]),
        ],
    );
}

#[test]
fn vitest() {
    check(
        "vitest",
        &[
            ("vitest", 1, "failed", [1, 3, 2]),
            ("vitest_unhandled", 1, "failed", [1, 3, 0]),
            ("vitest_none", 1, "failed", [0, 0, 0]),
            ("vitest_green", 0, "passed", [1, 0, 4]),
        ],
    );
}

#[test]
fn junit_reports() {
    check(
        "junit",
        &[
            ("junit_pytest", 1, "failed", [3, 5, 2]),
            ("junit_vitest", 1, "failed", [1, 3, 2]),
            ("junit_node", 1, "failed", [2, 3, 2]),
        ],
    );
}

#[test]
fn mocha() {
    check(
        "mocha",
        &[
            ("mocha", 3, "failed", [2, 3, 1]),
            ("mocha_none", 0, "no_tests", [0, 0, 0]),
            ("mocha_green", 0, "passed", [1, 0, 0]),
        ],
    );
}

#[test]
fn ctest() {
    check(
        "ctest",
        &[
            ("ctest", 1, "failed", [1, 3, 2]),
            ("ctest_none", 0, "no_tests", [0, 0, 0]),
            ("ctest_green", 0, "passed", [1, 0, 0]),
        ],
    );
}

#[test]
fn packages_behind_a_prefix() {
    check("wrapped", &[("pnpm", 1, "failed", [2, 1, 0]), ("turbo", 1, "failed", [2, 1, 0])]);
}
