use super::*;

#[track_caller]
fn assert_miss(text: &str, old: &str, new: &str, line: usize, words: &str) -> String {
    let failure = assert_fails(replace(text, old, new, 1), Code::NoMatch, words);
    assert_eq!(failure.reply.data["nearest_line"], line, "{failure}");
    failure.reply.output
}

#[test]
fn the_difference_is_named() {
    for (text, old, words) in [
        ("\tstart(engine)\n", "    start(engine)", "indentation differs: the file has 1 tab where yours has 4 spaces"),
        (
            "if a:\n    go()\n",
            "if a:\n  go()",
            "Line 3: the indentation differs: the file has 4 spaces where yours has 2",
        ),
        ("go()  \nstop()\n", "go()\nstop()", "trailing space differs: the file has 2 spaces where yours has none"),
        ("go()\nstop()\n", "go() ", "the file has none where yours has 1 space"),
        ("go(a, b)\n", "go(a,b)", "spacing differs"),
        ("say('hi')\n", "say(\"hi\")", "quotes differ: the file has ' where yours has \""),
        ("it’s here\n", "it's here", "quotes differ: the file has ’ (U+2019)"),
        ("Colour = 1\n", "colour = 1", "letter case differs: the file has C where yours has c"),
        ("pay\u{A0}now\n", "pay now", "non-breaking space"),
        ("pay\u{200B}now\n", "paynow", "zero-width space"),
        ("1 – 2\n", "1 - 2", "look-alike characters differ: the file has – (U+2013)"),
        ("wait…\n", "wait...", "look-alike"),
        ("p\u{430}ss\n", "pass", "U+0430"),
        ("cafe\u{301} au lait\n", "caf\u{E9} au lait", "normal form"),
        ("go()\n\nstop()\n", "go()\nstop()", "1 blank line next and yours has 0"),
        ("go(a,\n   b)\n", "go(a, b)", "line break"),
        ("go()\rstop()\r", "go()\nstop()", "carriage return"),
        ("go()", "go()\n", "no final newline"),
        ("go()\nstop()\n", "     2\tgo()\n     3\tstop()", "line numbers"),
        ("go()\nstop()\n", "2:go()\n3:stop()", "line numbers"),
        ("go()\nstop()\n", "go()\\nstop()", "literal backslash"),
        ("go()\nstop()\n", "-go()\n-stop()", "diff's + or -"),
        ("a < b && c\n", "a &lt; b &amp;&amp; c", "entities"),
        ("total = price * count\n", "total = price * amount", "the file has `count` where yours has `amount`"),
        ("let total = price * count;\n", "var total = price * count;", "the file has `let total"),
        ("\tlaunch(engine, fast)\n", "    launch(engine, slow)", "1 tab"),
        (
            "first(1)\nextra(2)\nthird(3)\nfourth(4)\n",
            "first(1)\nthird(3)\nfourth(4)",
            "Line 3: the file has `extra(2)`",
        ),
    ] {
        assert_miss(&format!("# top\n{text}"), old, "zzz", 2, words);
    }
}

#[test]
fn the_excerpt_is_the_files_own_text() {
    let message = assert_miss("a\r\nif x:\r\n\tgo()\r\nb\r\n", "if x:\n    go()", "", 2, "tab");
    assert!(message.ends_with("The file, from line 2:\nif x:\n\tgo()\n"), "{message}");
}

#[test]
fn the_closest_of_several_is_chosen() {
    assert_miss("# Start (Engine)\n\tstart(engine)\n", "    start(engine)", "", 2, "tab");
    let text: String = (0..300).map(|n| format!("def f{n}(x):\n    return x + {}\n", n * 7)).collect();
    assert_miss(&text, "def f150(y):\n    return y + 1050\n", "", 301, "`x");
}

#[test]
fn an_edit_that_was_made_before_is_recognised() {
    assert_miss("top\nreturn a * b\n", "return a + b", "return a * b", 2, "already applied");
    assert_miss("top\nx = 2\n", "x = 1", "x = 2", 2, "already applied");
    assert_miss("top\nblue\n", "red", "blue", 2, "already applied");
    assert_miss("top\n    go()\n", "\tgo()", "    go()", 2, "already applied");
    assert_miss("top\nreturn a * b\n", "return a + b", "return a * b", 2, "where yours has");
}

#[test]
fn weak_evidence_does_not_say_that_an_edit_was_made() {
    for (text, old, new) in [
        ("def f(x):\n    log(\"start\")\n    return x + 1\n", "def f(x):\n    print(\"start\")\n", "def f(x):\n"),
        ("RETRIES = 3\n", "VERBOSE = 1", "3"),
        ("RETRIES = 300\n", "quiet", "300"),
    ] {
        let failure = assert_fails(replace(text, old, new, 1), Code::NoMatch, "not in the file");
        assert!(!failure.reply.output.contains("already"), "{failure}");
    }
}

#[test]
fn an_edit_that_missed_is_not_taken_for_done() {
    assert_miss("keep(this)\n\tdrop(that)\n", "keep(this)\n  drop(that)\n", "keep(this)\n", 1, "tab");
    assert_miss("keep(this)\ndrop(that, 1)\n", "keep(this)\ndrop(that, 2)\n", "keep(this)\n", 1, "yours has `2)`");
    assert_miss("return price * count\nreturn nothing\n", "return price * cuont", "return nothing", 1, "`cuont`");
}

#[test]
fn unrelated_text_has_no_nearest() {
    let failure = assert_fails(replace("alpha\n", "12345 67890", "x", 1), Code::NoMatch, "Nothing there is like it");
    assert!(failure.reply.data["nearest_line"].is_null());
    assert_fails(replace("", "a", "b", 1), Code::NoMatch, "empty");
}

#[test]
fn a_difference_far_into_long_text_is_shown_within_bounds() {
    let long_line: String = (0..20_000).map(|n| format!("v{n};")).collect();
    let many_lines = long_line.replace(';', "\n");
    for (text, line) in [(long_line, 1), (many_lines, 1)] {
        let message = assert_miss(&text, &text.replace("v15000", "w15000"), "", line, "`w15000");
        let (advice, excerpt) = message.split_once('\n').unwrap();
        assert!(advice.len() < 700 && excerpt.len() < 3000 && excerpt.contains("v15000"), "{message}");
    }
}
