//! The gate against a naive application of random diffs, and what is made of diffs that are odd or broken.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::gate::QuoteGate;
use super::{DiffSource, ReviewedChange};

/// Lines that look like a diff's own, so that a parser which goes by looks is caught.
const TEXTS: [&str; 9] = ["a", "b a", "", "é b", "-- a/f", "++ b/f", "@@ -1 +1 @@", "- ", "diff --git a/f b/f"];
const PATHS: [&str; 2] = ["f", "my dir/g"];
const STAT: &str = "---\n f | 1 +\n 1 file changed\n\n";
const MAIL: &str = "From 0123456789012345678901234567890123456789 Mon Sep 17 00:00:00 2001\nSubject: x\n\n";

fn read(diff: impl Into<Vec<u8>>) -> Result<ReviewedChange, String> {
    ReviewedChange::read(DiffSource { bytes: diff.into(), ..DiffSource::default() }).map_err(|it| it.to_string())
}

fn added(diff: impl Into<Vec<u8>>) -> Vec<String> {
    let files = read(diff).unwrap().files;
    let lines = files.iter().flat_map(|(path, file)| file.added().map(move |row| (path, row)));
    lines.map(|(path, row)| format!("{path}:{}:{}", row.number, row.text)).collect()
}

fn seeded() -> Config {
    Config { cases: 300, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..Config::default() }
}

/// Every line of both versions, each with its sign, written with `context` unchanged lines around each change.
fn section(path: &str, script: &[(char, String)], context: usize) -> String {
    let is_shown = |at: usize| {
        script[at.saturating_sub(context)..script.len().min(at + context + 1)].iter().any(|(sign, _)| *sign != ' ')
    };
    let places: Vec<_> = (0..script.len()).filter(|&at| is_shown(at)).collect();
    let mut hunks = String::new();
    for run in places.chunk_by(|a, b| a + 1 == *b) {
        let (above, lines) = (&script[..run[0]], &script[run[0]..run[0] + run.len()]);
        let [old, new] = ['+', '-'].map(|other| {
            let [start, count] = [above, lines].map(|part| part.iter().filter(|(sign, _)| *sign != other).count());
            format!("{},{count}", start + usize::from(count > 0))
        });
        hunks += &format!("@@ -{old} +{new} @@\n");
        hunks.extend(lines.iter().map(|(sign, text)| format!("{sign}{text}\n")));
    }
    if hunks.is_empty() {
        hunks
    } else {
        format!("diff --git a/{path} b/{path}\n--- a/{path}\t\n+++ b/{path}\t\n{hunks}")
    }
}

fn sign() -> impl Strategy<Value = char> {
    prop::sample::select(&[' ', ' ', ' ', ' ', '+', '-'][..])
}

fn script() -> impl Strategy<Value = Vec<(char, String)>> {
    prop::collection::vec((sign(), prop::sample::select(&TEXTS[..]).prop_map(String::from)), 0..20)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_gate_agrees_with_a_naive_application(scripts in [script(), script()], context in 0..4usize, is_crlf: bool) {
        let diff: String = PATHS.iter().zip(&scripts).map(|(path, script)| section(path, script, context)).collect();
        let change = read(if is_crlf { diff.replace('\n', "\r\n") } else { diff }).unwrap();
        let gate = QuoteGate::new(&change.files);
        for (path, script) in PATHS.iter().zip(&scripts) {
            let new_file: Vec<_> = script.iter().filter(|(sign, _)| *sign != '-').collect();
            for (line, quote) in (1..=new_file.len() + 1).flat_map(|line| ["a", "é", "+ b", "-"].map(|it| (line, it))) {
                let holds = |line: usize| new_file.get(line - 1).is_some_and(|it| it.0 == '+' && it.1.contains(quote));
                let candidate =
                    json!({"file": path, "line": line, "quote": quote, "rule": "r", "severity": "low", "message": ""});
                let answer = gate.admit(&candidate);
                prop_assert_eq!(answer.is_ok(), holds(line), "{}", candidate);
                if let Err(reason) = answer && (1..=new_file.len()).any(holds) {
                    prop_assert!(holds(reason.rsplit(' ').next().unwrap().parse().unwrap()), "{reason}");
                }
            }
        }
    }

    #[test]
    fn a_series_adds_the_lines_that_outlast_it(
        patches in prop::collection::vec(prop::collection::vec(sign(), 0..30), 1..5),
        context in 0..4usize,
    ) {
        let mut file: Vec<String> = (0..20).map(|number| format!("old {number}")).collect();
        let mut diff = String::new();
        for (patch, signs) in patches.iter().enumerate() {
            let (mut old, mut script) = (file.into_iter(), Vec::new());
            for (index, &sign) in signs.iter().enumerate() {
                let text = if sign == '+' { Some(format!("new {patch} {index}")) } else { old.next() };
                script.extend(text.map(|text| (sign, text)));
            }
            script.extend(old.map(|text| (' ', text)));
            diff += &section("f", &script, context);
            file = script.into_iter().filter(|(sign, _)| *sign != '-').map(|(_, text)| text).collect();
        }
        let expected = (1..).zip(&file).filter(|(_, text)| text.starts_with("new"));
        prop_assert_eq!(added(diff), Vec::from_iter(expected.map(|(number, text)| format!("f:{number}:{text}"))));
    }
}

#[test]
fn a_diff_that_is_cut_off_anywhere_is_refused_or_doubted() {
    let diff = "diff --git a/f b/f\nindex 1111111..2222222 100644\n--- a/f\n+++ b/f\n@@ -1,2 +1,3 @@\n a\n-b\n+c\n+d\n";
    for whole in [diff.to_owned(), format!("{MAIL}---\n f | 3 ++-\n 1 file changed\n\n{diff}")] {
        for end in 1..whole.len() {
            let is_in_last_line = end > whole.len() - "+d\n".len();
            let notes = read(&whole[..end]).map(|change| change.source.notes.concat());
            assert_eq!(notes.is_ok_and(|notes| notes.contains("cut off")), is_in_last_line, "{:?}", &whole[..end]);
            assert_eq!(read(&whole[..end]).is_ok(), is_in_last_line, "{:?}", &whole[..end]);
        }
    }
}

#[test]
fn numbers_that_cannot_be_trusted_are_refused() {
    for (hunks, fault) in [
        ("@@ -1 +1 @@\n-a\n+b\n+c\n", "does not count this line"),
        ("@@ -1,2 +1,2 @@\n-a\n+b\n", "lines that it counts"),
        ("@@\n-a\n+b\n", "expected `@@ -LINE"),
        ("@@ -5 +5 @@\n-a\n+b\n@@ -2 +2 @@\n-c\n+d\n", "starts above"),
        ("@@ -1 +1 @@\n-a\n+b\n\n+c\n", "in no hunk"),
        ("@@ -1 +1 @@\n-a\n+b\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-x\n+y\n", "does not follow"),
    ] {
        let message = read(format!("--- a/f\n+++ b/f\n{hunks}")).err().unwrap();
        assert!(message.contains(fault), "{message}");
    }
}

#[test]
fn a_diff_in_a_commit_message_and_a_change_that_is_taken_back_add_nothing() {
    let patch = |old, new| format!("diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-{old}\n+{new}\n");
    let mail = |message: &str, patch: &str| {
        format!("{MAIL}{message}---\n f | 2 +-\n 1 file changed\n\n{patch}-- \n2.47.0\n\n")
    };
    let first = mail(&patch("x", "y").replace("/f", "/quoted"), &patch("a", "b"));
    assert_eq!(added(first.clone()), ["f:1:b"]);
    assert_eq!(added(first.replace(" \n", "\n") + "  \n"), ["f:1:b"]);
    assert_eq!(added(first + &mail("", &patch("b", "a"))), [""; 0]);
}

#[test]
fn other_encodings_are_read() {
    let latin = b"--- \"a/\\351\"\n+++ \"b/\\351\"\n@@ -0,0 +1,2 @@\n+le caf\xe9 est pr\xeat\n+\xc3\xa9\n";
    assert_eq!(added(latin), ["\u{fffd}:1:le café est prêt", "\u{fffd}:2:é"]);
    let wide = "\u{feff}--- old.py\r\n+++ new.py\r\n@@ -0,0 +1 @@\r\n+\u{feff}é\r\n".encode_utf16();
    assert_eq!(added(Vec::from_iter(wide.flat_map(u16::to_le_bytes))), ["new.py:1:é"]);
}

#[test]
fn no_part_of_a_joined_diff_is_passed_over() {
    let plain = "--- a/f\n+++ b/f\n@@ -0,0 +1 @@\n+a\n";
    let coloured =
        "\x1b[1m--- a/g\x1b[m\n\x1b[1m+++ b/g\x1b[m\n\x1b[36m@@ -0,0 +1 @@\x1b[m\n\x1b[32m+\x1b[m\x1b[32mb\x1b[m\n";
    assert_eq!(added(format!("{coloured}\u{feff}{plain}")), ["f:1:a", "g:1:b"]);
    assert_eq!(added(plain.replace("+a", "+\x1b[1ma")), ["f:1:\x1b[1ma"]);
    assert_eq!(added(format!("Fix it\n\ndiff -u made this.\n\n{plain}")), ["f:1:a"]);
    let mercurial = read(format!("diff -r 12ab img/a.png\nBinary file img/a.png has changed\n{plain}")).unwrap();
    assert!(mercurial.notes()[0].contains("img/a.png"));
    for (start, fault) in [
        ("1c1\n< a\n---\n> b\n".to_owned(), "not a unified diff"),
        (format!("{MAIL}{STAT}{plain}-- \n2.47.3\n\ndiff -r old/g new/g\n0a1\n> b\n"), "not a unified diff"),
        ("diff -re old/g new/g\n0a\nb\n.\n".to_owned(), "not a unified diff"),
        ("* 12ab x\n| diff --git a/g b/g\n".to_owned(), "not a unified diff"),
        ("Only in new: h\ndiff -r old/g new/g\n0a1\n> b\n".to_owned(), "not a unified diff"),
        (MAIL.replace("Subject: x", "Content-Transfer-Encoding: base64") + "K2IK\n" + MAIL, "git am"),
        (MAIL.replace("Subject: x", "Content-Transfer-Encoding: quoted-printable") + STAT, "git am"),
    ] {
        let message = read(start + plain).err().unwrap();
        assert!(message.contains(fault), "{message}");
    }
}
