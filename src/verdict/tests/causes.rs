//! Frames, the code around them, and failures with one cause.

use super::*;

fn traceback(test: &str, frames: &[(&str, u32)], message: &str) -> String {
    let frames = frames.iter().map(|(path, line)| format!("  File \"{path}\", line {line}, in f\n    text\n"));
    let (heavy, light) = ("=".repeat(70), "-".repeat(70));
    format!(
        "{heavy}\nERROR: {test} (t.T.{test})\n{light}\nTraceback (most recent call last):\n{}{message}\n\n",
        String::from_iter(frames)
    )
}

fn verdict(blocks: &[String], files: &Files) -> Reply {
    let (count, light) = (blocks.len(), "-".repeat(70));
    let log = format!(
        "{}\n{}{light}\nRan {count} tests in 0.1s\n\nFAILED (errors={count})\n",
        "E".repeat(count),
        blocks.concat()
    );
    test_reply(&parse(&log), Exit::Code(1), &[], &mut TestHistory::default(), files, DEFAULT_OUTPUT_BYTES)
}

#[test]
fn the_projects_frames_come_with_their_lines_and_functions() {
    let files = Files(&[
        ("m.py", "import x\n\ndef half(n):\n    by = 0\n    return n / by\n\nOTHER = 1\n"),
        ("test_m.py", "half(2)\n"),
    ]);
    let frames = [("/project/test_m.py", 1), ("/usr/lib/x.py", 9), ("/project/gone.py", 4), ("/project/m.py", 5)];
    let reply = verdict(&[traceback("a", &frames, "ZeroDivisionError")], &files);
    let expected = "FAIL t.T.a at m.py:5\n  ZeroDivisionError\n  m.py:5: return n / by\n  gone.py:4\n  test_m.py:1: half(2)\n\
                    --- code ---\nm.py\n3\tdef half(n):\n4\t    by = 0\n5\t    return n / by";
    assert_eq!(reply.output.split_once('\n').unwrap().1, expected);
    assert_eq!(reply.data["failures"][0]["frames"][2], serde_json::json!({"path": "test_m.py", "line": 1}));
}

#[test]
fn one_cause_is_told_once_and_hides_no_other() {
    let mut blocks =
        Vec::from_iter((0..90).map(|n| traceback(&format!("a{n}"), &[("m.py", 5)], &format!("KeyError: {n}"))));
    blocks.push(traceback("b", &[("m.py", 5)], "TypeError: no"));
    blocks.push(traceback("c", &[("m.py", 6)], "KeyError: 1"));
    let reply = verdict(&blocks, &NO_FILES);
    assert_eq!(reply.output.matches("FAIL ").count(), 3, "{}", reply.output);
    assert!(reply.output.contains("also t.T.a1: KeyError: 1\n") && reply.output.len() < 600, "{}", reply.output);
    assert_eq!(reply.data["failures"].as_array().unwrap().len(), 92);
}

#[test]
fn the_failures_of_causes_that_do_not_fit_are_counted() {
    let blocks = Vec::from_iter((0..600).map(|n| traceback(&format!("a{n}"), &[("m.py", n / 2)], "KeyError")));
    let output = verdict(&blocks, &NO_FILES).output;
    let left_out = 600 - 2 * output.matches("FAIL ").count();
    assert!(output.ends_with(&format!("… {left_out} more failures left out; search the log.")), "{output}");
}

#[test]
fn a_deep_stack_keeps_both_ends() {
    let frames = Vec::from_iter((1..=300).map(|line| ("m.py", line)));
    let reply = verdict(&[traceback("a", &frames, "RecursionError")], &NO_FILES);
    let frames = reply.data["failures"][0]["frames"].as_array().unwrap();
    assert_eq!((frames.len(), &frames[0]["line"], &frames[11]["line"]), (12, &300.into(), &1.into()));
}

#[test]
fn jvm_frames_are_found_among_main_and_test_sources() {
    let log = "[INFO] T E S T S\n[INFO] Running a.CartTest\n[ERROR] a.CartTest.sums -- Time elapsed: 0 s <<< ERROR!\n\
               java.lang.ArithmeticException\n\tat java.base/java.lang.Math.addExact(Math.java:1)\n\
               \tat a.Cart$Line.sum(Cart.java:7)\n\tat b.Lib.call(Lib.java:2)\n\tat a.CartTest.sums(CartTest.java:9)\n\
               [ERROR] Tests run: 1, Failures: 0, Errors: 1, Skipped: 0\n";
    let mut findings = parse(log);
    findings.locate(|path| ["src/main/java/a/Cart.java", "src/test/java/a/CartTest.java"].contains(&path));
    let output = reply(&findings, 1).output;
    assert!(output.ends_with("\n  src/main/java/a/Cart.java:7\n  src/test/java/a/CartTest.java:9"), "{output}");
}
