use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::edit::{Side, git_diff, readable_diff};
use crate::types::path::RelPath;

const PLAIN: &[&str] = &["a", "b", "é", "\n", "\r\n", "\r"];
const LOOK_ALIKE: &[&str] = &[
    "a", "A", "abc", " ", "\t", "\n", "\r", "é", "e\u{301}", "\u{301}", "…", ".", "'", "”", "\u{200B}", "\u{A0}", "한",
    "İ", "1:", "\\n",
];
const CONTENT: &[&str] = &[
    "a\n", "b\n", "c\n", "d\r\n", "\n", "\n", "\r\n", "\r", "x", "-- a/f\n", "++ b/f\n", "- \n", "@@\n", "\\ x\n",
    "\u{FEFF}",
];
const DIFF_LINES: &[&str] = &[
    "--- a/f\n+++ b/f\n",
    "--- /dev/null\n+++ b/f\n",
    "--- a/f\n+++ /dev/null\n",
    "diff --git a/f b/f\n",
    "diff --git é\"\n",
    "*** Begin Patch\n*** Update File: f\n",
    "*** End Patch\n",
    "*** End of File\n",
    " *** End Patch\n",
    "*** Add File: é\n",
    "@@\n",
    "@@ a\n",
    "@@ -1 +1 @@\n",
    "@@ -0,0 +1 @@ b\n",
    "@@ -2,0 +2,2 @@\n",
    "@@ -18446744073709551615,0 +1 @@\n",
    "@@ -18446744073709551615 +1 @@\n",
    " a\n",
    "-a\n",
    "+a\n",
    " b\r\n",
    "-b\n",
    "+é\n",
    "-\u{FEFF}a\n",
    "+\u{FEFF}\n",
    "\n",
    "\r",
    "\\ No newline at end of file\n",
    "```\n",
    "-- \n",
    "é",
];

fn text(pieces: &'static [&'static str], length: std::ops::Range<usize>) -> impl Strategy<Value = String> {
    vec(select(pieces), length).prop_map(|pieces| pieces.concat())
}

fn content() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![9 => text(CONTENT, 0..25).prop_map(String::into_bytes), 1 => vec(any::<u8>(), 0..200)]
}

fn file() -> impl Strategy<Value = Option<(RelPath, u32, Vec<u8>)>> {
    let path = select(&["f", "f", "f", "a/b c", "b/é", " \"q\"\\\n", "x b/y ", "dev/null"][..]);
    let mode = select(&[0o100644, 0o100644, 0o100755, 0o120000][..]);
    proptest::option::weighted(0.9, (path.prop_map(|path| path.parse().unwrap()), mode, content()))
}

fn lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_matcher_agrees_with_a_naive_one(
        text in text(PLAIN, 0..14), old in text(PLAIN, 1..4), new in text(&PLAIN[..5], 0..5), count in 1..4usize,
    ) {
        let (folded, needle) = (lf(&text), lf(&old));
        let stands_at = |at: &usize| folded.as_bytes()[*at..].starts_with(needle.as_bytes());
        let places: Vec<_> = (0..folded.len()).filter(stands_at).collect();
        let overlap = places.windows(2).any(|pair| pair[1] - pair[0] < needle.len());
        match replaced(&text, &old, &new, count) {
            Ok(result) => {
                prop_assert!(places.len() == count && !overlap);
                let expected = folded.replace(&needle, &lf(&new));
                // A lone CR that comes to stand before a line end would be folded into it.
                prop_assert_eq!(result.replace('\r', ""), expected.replace('\r', ""));
                if !text.contains('\r') && text.contains('\n') {
                    prop_assert_eq!(result, expected);
                } else if text.contains('\n') && text == folded.replace('\n', "\r\n") {
                    prop_assert_eq!(result, expected.replace('\n', "\r\n"));
                }
            }
            Err(failure) if overlap || places.len() > count => {
                prop_assert_eq!(failure.code, Code::Ambiguous);
                let lines: Vec<_> = places.iter().map(|&at| folded[..at].matches('\n').count() + 1).collect();
                prop_assert_eq!(&failure.reply.data["lines"], &serde_json::json!(lines));
            }
            Err(failure) => prop_assert!(failure.code == Code::NoMatch && places.len() < count),
        }
    }

    #[test]
    fn a_near_miss_names_a_line_of_the_file(
        text in text(LOOK_ALIKE, 0..20), old in text(LOOK_ALIKE, 1..6), new in text(LOOK_ALIKE, 0..3),
    ) {
        if let Err(failure) = replace(&text, &old, &new, 1) {
            let line = failure.reply.data["nearest_line"].as_u64().unwrap_or(0);
            prop_assert!(line <= text.lines().count() as u64);
            prop_assert!(failure.reply.output.lines().next().unwrap().len() < 700);
        }
    }

    #[test]
    fn a_git_diff_reads_back_as_the_change(old in file(), new in file()) {
        prop_assume!(old != new);
        let sides = [&old, &new]
            .map(|file| file.as_ref().map(|(path, mode, content)| Side { path, git_mode: *mode, content }));
        let diff = parse(&git_diff(sides[0], sides[1]))?;
        prop_assert_eq!(&diff.notes, &[""; 0]);
        let (first, last) = (&diff.files[0], diff.files.last().unwrap());
        let paths = sides.map(|side| side.map(|side| side.path.as_str()));
        prop_assert_eq!([first.from.as_deref(), last.to.as_deref()], paths);
        let [before, after] = sides.map(|side| side.map_or(&[][..], |side| side.content));
        let result = diff.files.iter().try_fold(before.to_vec(), |content, file| applied(&content, file))?;
        prop_assert_eq!(result, after);
    }

    #[test]
    fn a_readable_diff_applies(old in text(&CONTENT[..9], 0..40), new in text(&CONTENT[..9], 0..40)) {
        prop_assume!(old != new && old.contains('\n'));
        let path = "f".parse().unwrap();
        prop_assert_eq!(patched(&old, &readable_diff(Some(&path), Some(&path), &old, &new))?, new);
    }

    #[test]
    fn any_diff_is_applied_or_explained(
        opening in select(&DIFF_LINES[..6]), rest in text(DIFF_LINES, 0..8),
        closing in select(&["", "*** End Patch"][..]), text in text(CONTENT, 0..4),
    ) {
        if let Err(failure) = patched(&text, &[opening, &rest, closing].concat()) {
            prop_assert!(failure.reply.output.contains("line "), "{}", failure);
        }
    }
}
