//! What is called fixed or broken.

use super::*;

/// For each log in turn, its `fixed` as `+name` and its `broken` as `-name`.
fn changes(logs: &[String]) -> Vec<String> {
    let mut history = TestHistory::default();
    let step = |log: &String| {
        // Storing the history and loading it again must lose nothing.
        let loaded: TestHistory = serde_json::from_str(&serde_json::to_string(&history).unwrap()).unwrap();
        assert_eq!(loaded, history);
        changed(&mut history, log, &[])
    };
    logs.iter().map(step).collect()
}

fn changed(history: &mut TestHistory, log: &str, select: &[String]) -> String {
    let findings = parse(log);
    let red = findings.results.counts.failed > 0 || findings.runners.is_empty();
    let data = test_reply(&findings, Exit::Code(red.into()), select, history, &NO_FILES, DEFAULT_OUTPUT_BYTES).data;
    let names = |key, sign| {
        let signed = move |name: &Value| format!("{sign}{}", name.as_str().unwrap().trim_start_matches("m.T."));
        data[key].as_array().unwrap().iter().map(signed)
    };
    names("fixed", '+').chain(names("broken", '-')).collect::<Vec<_>>().join(" ")
}

#[test]
fn where_the_runner_names_no_passes() {
    let rows: &[(&str, &[&str], &[&str])] = &[
        ("a swap", &["aF b.", "a. bF", "a. bF", "a. b."], &["", "+a -b", "", "+b"]),
        ("skipped", &["aF b.", "as b."], &["", ""]),
        ("skipped, and another added", &["aF b.", "as b. c."], &["", ""]),
        ("removed", &["aF bF c.", "bF c.", "b. c."], &["", "", "+b"]),
        ("stopped at an earlier failure", &["a. bF", "aF", "a. bF", "a. b."], &["", "-a", "+a", "+b"]),
        ("its module no longer loads", &["aF b.", "mI", "mI", "a. b."], &["", "-m", "", "+m +a"]),
        ("still failing once it loads", &["aF b.", "mI b.", "aF b."], &["", "-m", "+m"]),
        ("never seen before", &["mI", "aF b."], &["", "+m"]),
        ("nothing ran", &["aF", ""], &["", ""]),
    ];
    for (story, runs, expected) in rows {
        assert_eq!(changes(&Vec::from_iter(runs.iter().map(|run| unittest_log(run)))), *expected, "{story}");
    }
}

#[test]
fn a_broken_build_fixes_nothing_and_forgets_nothing() {
    let red = fixture("cargo_all");
    let green = fixture("cargo_green").replace("tests::ok", "tests::totals");
    assert_eq!(changes(&[red.clone(), fixture("cargo_build"), red, green]), ["", "", "", "+tests::totals"]);
}

#[test]
fn a_doctest_that_moved_is_the_same_test() {
    let red = fixture("cargo_all");
    assert_eq!(changes(&[red.clone(), red.replace("(line 5)", "(line 9)")]), ["", ""]);
}

#[test]
fn go_needs_no_names_of_passes() {
    let red = fixture("go_all");
    let failing = &red[red.find("--- FAIL: TestTotal").unwrap()..red.find("?   \t").unwrap()];
    let logs = [failing.to_owned(), "ok  \texample.com/shop/cart\t0.01s\n".to_owned()];
    assert_eq!(changes(&logs), ["", "+TestTotal +TestTable/n_3"]);
}

#[test]
fn each_selection_has_its_own_past_until_too_many_follow() {
    let (history, red, green) = (&mut TestHistory::default(), unittest_log("aF"), unittest_log("a."));
    changed(history, &red, &[]);
    assert_eq!(changed(history, &green, &["a".into()]), "");
    assert_eq!(changed(history, &green, &[]), "+a");
    for other in 0..16 {
        changed(history, &green, &[other.to_string()]);
    }
    assert_eq!(changed(history, &red, &[]), "");
}

#[test]
fn a_tests_id_is_the_same_in_every_build() {
    assert_eq!(serde_json::to_string(&test_results::TestId::new("cart", "totals")).unwrap(), "17584219943916097243");
}
