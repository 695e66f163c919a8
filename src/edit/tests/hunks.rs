use serde_json::json;

use super::*;

const TWINS: &str = "def f():\n    return 1\ndef g():\n    return 1\n";
const SECOND_CHANGED: &str = "def f():\n    return 1\ndef g():\n    return 2\n";
const RETURN_2: &str = "-    return 1\n+    return 2\n";

#[track_caller]
fn assert_unified(cases: &[(&str, &str, &str)]) {
    for (text, hunks, expected) in cases {
        assert_eq!(patched(text, &unified(hunks)).map_err(|e| e.to_string()).as_deref(), Ok(*expected), "{hunks}");
    }
}

#[test]
fn wrong_or_missing_numbers_are_forgiven() {
    for header in ["@@ -40,1 +40,1 @@", "@@ -1,9 +1,9 @@", "@@ -1,0 +1,0 @@", "@@", "@@ ... @@", "@@ -X,Y +X,Y @@"] {
        assert_unified(&[("a\nb\n\nc\n", &format!("{header}\n a\n-b\n+2\n+3\n\n c\n\n\n"), "a\n2\n3\n\nc\n")]);
    }
    assert_unified(&[("a\nb\n", "@@ -1,2 +1,2 @@\n-a\n+x\n\n", "x\nb\n"), ("a\n", "@@\n-a\n+x\n    ", "x\n")]);
}

#[test]
fn counts_tell_a_comment_from_a_header() {
    assert_unified(&[
        ("-- old\nx\ny\n", "@@ -1 +1 @@\n--- old\n+++ new\n@@ -3 +3 @@\n-y\n+z\n", "++ new\nx\nz\n"),
        ("-- old\nx\n", "@@\n--- old\n+++ new\n x\n", "++ new\nx\n"),
        ("a\n- \n", "@@ -1,2 +1 @@\n a\n-- \n", "a\n"),
    ]);
    let one_too_high = unified("@@ -1,2 +1,2 @@\n-a\n+b\n--- a/g\n+++ b/g\n@@ -1 +1 @@\n-c\n+d\n");
    assert_eq!(parse(&one_too_high).unwrap().files.len(), 2);
}

#[test]
fn the_stated_line_or_the_anchor_chooses_between_copies() {
    for header in ["@@ -4 +4 @@", "@@ -4 +4 @@ def g():", "@@ -40 +40 @@ def g(", "@@ def g():", "@@ -4 +4 @@ gone"] {
        assert_unified(&[(TWINS, &format!("{header}\n{RETURN_2}"), SECOND_CHANGED)]);
    }
    for header in ["@@", "@@ -3 +3 @@", "@@ -2 +2 @@ def g():", "@@ def f():", "@@ -9 +9 @@ gone"] {
        let failure =
            assert_fails(patched(TWINS, &unified(&format!("{header}\n{RETURN_2}"))), Code::Ambiguous, "hunk 1");
        assert_eq!(failure.reply.data["lines"], json!([2, 4]));
    }
}

#[test]
fn hunks_follow_each_other_unless_their_numbers_say_otherwise() {
    assert_unified(&[
        ("x\na\nx\n", "@@\n-a\n+A\n@@\n-x\n+X\n", "x\nA\nX\n"),
        ("a\nb\nc\n", "@@ -3 +3 @@\n-c\n+C\n@@ -1 +1 @@\n-a\n+A\n", "A\nb\nC\n"),
        ("a\nb\nc\n", "@@ -30 +30 @@\n-c\n+C\n@@ -10 +10 @@\n-a\n+A\n", "A\nb\nC\n"),
        ("a\nb\nc\n", "@@\n-a\n+A\n b\n@@\n b\n-c\n+C\n", "A\nb\nC\n"),
        ("a\n", "@@ -1 +1 @@\n-a\n+b\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-b\n+c\n", "c\n"),
    ]);
    assert_fails(
        patched("a\nb\n", &block("@@\n-b\n+B\n@@\n-a\n+A\n")),
        Code::NoMatch,
        "hunk 2 of 2 (line 6 of the diff)",
    );
    let twice = unified("@@ -1 +1 @@\n-a\n+b\n@@ -1 +1 @@\n-a\n+c\n");
    assert_fails(patched("a\n", &twice), Code::InvalidArguments, "both change line 1");
}

#[test]
fn a_hunk_without_context_goes_after_its_line() {
    assert_unified(&[
        ("a\nb\n", "@@ -1,0 +2 @@\n+x\n", "a\nx\nb\n"),
        ("a\nb\n", "@@ -0,0 +1 @@\n+x\n@@ -2,0 +4 @@\n+y\n", "x\na\nb\ny\n"),
        ("", "@@ -0,0 +1,2 @@\n+x\n+y\n", "x\ny\n"),
        ("a\r\nb", "@@ -2,0 +3 @@\n+x\n", "a\r\nb\r\nx"),
        ("a\r\nb\r\n", "@@ -1,0 +2 @@\n+x\n", "a\r\nx\r\nb\r\n"),
    ]);
    assert_fails(patched("a\n", &unified("@@ -7,0 +8 @@\n+x\n")), Code::NoMatch, "the file has 1 line");
    assert_fails(patched("a\n", &unified("@@\n+x\n")), Code::Ambiguous, "fits anywhere");
}

#[test]
fn the_final_newline_changes_only_when_the_diff_says_so() {
    assert_unified(&[
        ("a", "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n", "a\n"),
        ("a\n", "@@ -1 +1 @@\n-a\n+a\n\\ Kein Zeilenumbruch am Dateiende.\n", "a"),
        ("a\nb", "@@ -1,2 +1,2 @@\n-a\n+x\n b\n\\ No newline at end of file\n\n", "x\nb"),
        ("a\nb", "@@ -2 +2 @@\n-b\n+c\n", "a\nc"),
        ("a\nb", "@@\n b\n+c\n", "a\nb\nc"),
        ("a\r", "@@ -1 +1 @@\n-a\r\n\\ No newline at end of file\n+b\r\n\\ No newline at end of file\n", "b\r"),
    ]);
    let claimed = unified("@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+b\n");
    assert_fails(patched("a\n", &claimed), Code::NoMatch, "does end in a newline");
    assert_fails(patched("a\nb\n", &claimed), Code::NoMatch, "not at the end");
}

#[test]
fn line_ends_follow_the_file_unless_the_diff_was_made_from_it() {
    let hunk = "@@ -1,2 +1,3 @@\n a\n-b\n+x\n+y\n";
    for diff in [unified(hunk), unified(hunk).replace('\n', "\r\n"), block(hunk), block(hunk).replace('\n', "\r\n")] {
        assert_eq!(patched("a\nb\n", &diff).unwrap(), "a\nx\ny\n");
        assert_eq!(patched("a\r\nb\r\n", &diff).unwrap(), "a\r\nx\r\ny\r\n");
    }
    assert_unified(&[
        ("a\nb\r\n", hunk, "a\nx\r\ny\r\n"),
        ("a\r\n", "@@ -1 +1 @@\n-a\r\n+a\n", "a\n"),
        ("a\n", "@@ -1 +1 @@\n-a\n+a\r\n", "a\r\n"),
        ("a\n", "@@ -1 +1 @@\n-a\r\n+b\r\n", "b\n"),
        ("a\r\n", "@@ -1 +1 @@\n-a\r\n+b", "b\r\n"),
    ]);
    let id = crate::edit::binary::blob_id(&[b"a\r\n"]);
    let from_git = format!("diff --git a/f b/f\nindex {id}..1234567 100644\n{}", unified("@@ -1,0 +2 @@\n+x\n"));
    assert_eq!(patched("a\r\n", &from_git).unwrap(), "a\r\nx\n");
    assert_eq!(patched("b\r\n", &from_git).unwrap(), "b\r\nx\r\n");
}

#[test]
fn a_byte_order_mark_is_kept_added_or_dropped() {
    assert_unified(&[
        ("\u{FEFF}a\n", "@@ -1 +1 @@\n-a\n+b\n", "\u{FEFF}b\n"),
        ("\u{FEFF}a\nb\n", "@@ -1,2 +1,2 @@\n \u{FEFF}a\n-b\n+c\n", "\u{FEFF}a\nc\n"),
        ("\u{FEFF}a\n", "@@ -1 +1 @@\n-\u{FEFF}a\n+a\n", "a\n"),
        ("a\n", "@@ -1 +1 @@\n-a\n+\u{FEFF}a\n", "\u{FEFF}a\n"),
        ("\u{FEFF}a\n", "@@ -1 +1,2 @@\n+top\n \u{FEFF}a\n", "top\n\u{FEFF}a\n"),
    ]);
}

#[test]
fn chunks_of_a_block() {
    let classes = "class A:\n  def f():\n    x\nclass B:\n  def f():\n    x\n";
    for (text, chunks, expected) in [
        ("a\nb\n", "-a\n+x\n", "x\nb\n"),
        ("a\nb\n", "\n@@\n a\n+x\n\n@@\n-b\n\n", "a\nx\n"),
        ("a\nb\n", "@@\n+end\n", "a\nb\nend\n"),
        ("a\nb\n", "@@ a\n+x\n", "a\nx\nb\n"),
        ("x\nx\n", "@@\n-x\n+y\n*** End of File\n", "x\ny\n"),
        (classes, "@@ class B:\n@@   def f():\n-    x\n", "class A:\n  def f():\n    x\nclass B:\n  def f():\n"),
        (TWINS, "@@ def g():\n def g():\n-    return 1\n+    return 2\n", SECOND_CHANGED),
        ("def f():\n a\n b\n", "@@ def f():\n- a\n@@ def f():\n- b\n", "def f():\n"),
        (
            "*** Delete File: x\n*** End Patch\na\n",
            "@@\n *** Delete File: x\n *** End Patch\n-a\n",
            "*** Delete File: x\n*** End Patch\n",
        ),
    ] {
        assert_eq!(patched(text, &block(chunks)).map_err(|e| e.to_string()).as_deref(), Ok(expected), "{chunks}");
    }
    let padded = "  *** Begin Patch  \n  *** Update File:  f \n@@\n-a\n+b\n  *** End of File\n  *** End Patch ";
    assert_eq!(patched("a\na\n", padded).unwrap(), "a\nb\n");
    assert_fails(patched("a\na\n", &block("@@ a\n+x\n")), Code::Ambiguous, "its @@ anchor occurs at lines 1, 2");
}

#[test]
fn a_hunk_that_misses_gets_help() {
    for (chunks, words, line) in [
        ("@@\n def g():\n-\treturn 1\n", "4 spaces where yours has 1 tab", 3),
        ("@@\n-return 1\n", "indentation", 2),
        ("@@\n def g():\n-    return 0\n+    return 1\n", "already applied", 3),
        ("@@ def G():\n-    return 1\n", "anchor `def G():` is not in the file", 3),
        ("@@ def g():\n-def f():\n", "above its @@ anchor", 1),
    ] {
        assert_eq!(assert_fails(patched(TWINS, &block(chunks)), Code::NoMatch, words).reply.data["nearest_line"], line);
    }
}
