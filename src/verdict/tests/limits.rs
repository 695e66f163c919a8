//! Huge, endless and garbled logs.

use proptest::prelude::*;

use super::*;
use crate::types::limits::{DATA_ITEMS, MIN_OUTPUT_BYTES};

#[test]
fn thousands_of_failures_fit_and_are_counted() {
    let all = |mark| unittest_log(&(0..2500).map(|n| format!("test_{n}{mark} ")).collect::<String>());
    let (green, red) = (parse(&all('.')), parse(&all('F')));
    for max_output in [MIN_OUTPUT_BYTES, DEFAULT_OUTPUT_BYTES] {
        let history = &mut TestHistory::default();
        test_reply(&green, Exit::Code(0), &[], history, &NO_FILES, max_output);
        let reply = test_reply(&red, Exit::Code(1), &[], history, &NO_FILES, max_output);
        assert!(reply.output.len() <= max_output.min(4096));
        assert!(reply.output.contains("test_0 is wrong"));
        assert_eq!(reply.output.matches("\nFAIL ").count(), 1);
        assert!(reply.output.contains(" 500 more failures left out"), "{}", reply.output);
        assert_eq!(["failures", "broken"].map(|key| reply.data[key].as_array().unwrap().len()), [DATA_ITEMS; 2]);
    }
}

#[test]
fn a_compiler_error_is_found_in_the_middle_of_a_huge_log() {
    let noise = "building something or other\n".repeat(30_000);
    let findings = parse(&format!("the start\n{noise}{}{noise}the end\n", fixture("gcc")));
    for reply in [reply(&findings, 2), run_reply(&findings, Exit::Code(2), MIN_OUTPUT_BYTES)] {
        let at =
            ["cart.c:2:10: error", "the start", "lines …]", "the end"].map(|text| reply.output.find(text).unwrap());
        assert!(at.is_sorted() && reply.output.len() < 2048, "{}", reply.output);
    }
    assert_eq!(reply(&findings, 2).data["errors"][0]["line"], 2);
}

#[test]
fn an_endless_line_keeps_both_ends_and_hides_no_other() {
    let log = format!("first\nbegin{}finish\nlast", "é".repeat(1 << 20));
    let ends = log_ends(&parse(&log), 1000);
    assert!(ends.starts_with("first\nbegin") && ends.ends_with("finish\nlast") && ends.len() <= 1000, "{ends}");
    assert_eq!(ends, log_ends(&parse_in_chunks(log.as_bytes(), 999), 1000));
}

#[test]
fn more_packages_than_are_kept_apart_are_all_counted() {
    let log = "ok  \texample.com/a\t0.01s\n".repeat(5000) + &fixture("go_timeout");
    let reply = reply(&parse(&log), 1);
    assert_eq!(status_and_counts(&reply), ("failed", [5000, 1, 0]));
    assert!(reply.output.contains("test timed out"));
}

/// Stretches of real logs, so that every parser meets every other's lines in every state.
fn garbled() -> impl Strategy<Value = String> {
    let names = "pytest_default pytest_nested pytest_verbose_line pytest_subtests pytest_xdist unittest_311 cargo_all \
                 cargo_nocapture cargo_build nextest go_all go_verbose node_tap node_spec jest vitest_unhandled \
                 mocha ctest pnpm turbo";
    let lines: Vec<String> =
        names.split(' ').flat_map(|name| Vec::from_iter(fixture(name).lines().map(String::from))).collect();
    prop::collection::vec((0..lines.len(), 1..40usize, 0..12u8), 0..20).prop_map(move |stretches| {
        let stretch = |(start, length, twist)| {
            let text = lines.iter().skip(start).take(length).map(|line| format!("{line}\n")).collect::<String>();
            match twist {
                0 => text.replace(['1', '2'], "18446744073709551615"),
                1 => text.replace("  ", "\u{3000}é"),
                2 => text.replace('e', &"é".repeat(300)),
                _ => text,
            }
        };
        stretches.into_iter().map(stretch).collect()
    })
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn any_log_gives_a_bounded_and_honest_reply(logs in [garbled(), garbled()], exit in 0..3, bytes in 0..3000usize) {
        let (history, max_output) = (&mut TestHistory::default(), MIN_OUTPUT_BYTES + bytes);
        for findings in logs.map(|log| parse(&log)) {
            let reply = test_reply(&findings, Exit::Code(exit), &[], history, &NO_FILES, max_output);
            let (status, [passed, failed, _]) = status_and_counts(&reply);
            prop_assert!(reply.output.starts_with(status) && reply.output.len() <= max_output);
            prop_assert!(status != "passed" || (exit == 0 && failed == 0 && (passed > 0 || findings.runners.is_empty())));
            prop_assert!(run_reply(&findings, Exit::Code(exit), max_output).output.len() <= max_output);
            prop_assert!(log_ends(&findings, bytes).len() <= bytes);
        }
    }
}

#[test]
fn a_flood_of_blank_lines_is_counted_and_changes_no_verdict() {
    let log = format!("{}{}", "\n".repeat(3 << 20), fixture("jest"));
    for chunk_bytes in [1 << 16, 1000] {
        let findings = parse_in_chunks(log.as_bytes(), chunk_bytes);
        assert_eq!(reply(&findings, 1).data, reply(&parse(&fixture("jest")), 1).data);
        assert!(log_ends(&findings, 4000).contains("[… 314"));
    }
}

#[test]
fn a_long_message_keeps_the_place_where_its_values_differ() {
    let text = |middle: &str| format!("{}{middle}{}", "<li>item</li>".repeat(200), "<p>end</p>".repeat(200));
    let (expected, actual, context) = (text("é1"), text("é2"), "  a line that is the same in both\n".repeat(300));
    for message in [
        format!("Snapshot name: list\n- {expected}\n+ {actual}"),
        format!("Expected: \"{expected}\"\nReceived: \"{actual}\""),
        format!("got \"{actual}\", want \"{expected}\""),
        format!("Snapshot name: list\n{context}- é1\n+ é2\n{context}"),
    ] {
        let failure = format!("AssertionError: wrong\n{message}");
        let log = unittest_log("aF").replace("AssertionError: a is wrong", &failure);
        for max_output in [MIN_OUTPUT_BYTES, DEFAULT_OUTPUT_BYTES] {
            let reply =
                test_reply(&parse(&log), Exit::Code(1), &[], &mut TestHistory::default(), &NO_FILES, max_output);
            for shown in [&reply.output, reply.data["failures"][0]["message"].as_str().unwrap()] {
                assert!(shown.contains("é1") && shown.contains("é2"), "{shown}");
            }
        }
    }
}
