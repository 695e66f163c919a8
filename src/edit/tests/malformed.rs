use super::*;

#[test]
fn a_malformed_diff_is_refused_with_its_line() {
    let git = |rest: &str| format!("diff --git a/f b/f\n{rest}");
    for (diff, line, words) in [
        (String::new(), 1, "changes no file"),
        ("please fix it".into(), 1, "changes no file"),
        ("Subject\\n--- a/f\\n+++ b/f".into(), 1, "literal \\n"),
        ("--- a/f\\n+++ b/f\\n@@\\n-a\\n+b".into(), 1, "literal \\n"),
        ("@@ -1 +1 @@\n-a\n+b\n".into(), 1, "has no file"),
        (unified(""), 1, "changes nothing"),
        (unified("-a\n+b\n"), 3, "expected an `@@`"),
        (unified("@@\n a\n"), 1, "changes nothing"),
        (unified("@@ -1 +1 @@\n-a\n+b\n@@ -5 +5 @@\n"), 6, "no lines"),
        (unified("@@ -1,3 +1,3 @@\n-a\nb\n+c\n"), 5, "must start with a space"),
        (unified("@@ -1 +1 @@\n-a\n+b\nc\n"), 6, "must start with a space"),
        (unified("@@\n-a\n==============\n"), 5, "must start with a space"),
        (unified("@@ -1 +1 @@\n-a\n+b\n\nalso\n+c\n"), 8, "in no hunk"),
        (unified("@@\n\\ No newline at end of file\n"), 4, "right after"),
        (unified("@@\n+a\n\\ No newline at end of file\n+b\n"), 6, "no line can follow"),
        (unified("@@\n-a\n*** End Patch\n"), 5, "one format"),
        ("--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n a\n".into(), 4, "must start with +"),
        ("--- /dev/null\n+++ b/f\nhello\n".into(), 3, "expected an `@@`"),
        ("--- /dev/null\n+++ /dev/null\n".into(), 1, "/dev/null"),
        ("--- a/old\n+++ b/new\n@@\n-a\n".into(), 1, "rename from"),
        ("--- a/src/x\n+++ b/lib/x\n@@\n-a\n".into(), 1, "rename from"),
        ("--- a/x.js\n+++ b/x.js.map\n@@\n-a\n".into(), 1, "rename from"),
        ("--- \"a/\\377\"\n+++ \"b/\\377\"\n@@\n-a\n".into(), 1, "not UTF-8"),
        ("*** f\n--- g\n***************\n".into(), 2, "diff -u"),
        ("diff --cc f\n".into(), 1, "combined"),
        (git("--- a/g\n+++ b/g\n@@\n-a\n"), 2, "different files"),
        (git("index 1111111..2222222 160000\n"), 2, "submodule"),
        (git("index 1111111..2222222\nBinary files a/f and b/f differ\n"), 3, "--binary"),
        (git("new file mode 100644\nindex 0000000..2222222\n--- /dev/null\n+++ b/f\n"), 1, "cut off"),
        (git("rename from f\n"), 1, "needs both"),
        (git("new mode 40000\n"), 2, "100644"),
        (git("old mode 100644\nnew mode 120000\n"), 1, "symlink"),
        (git("GIT binary patch\nliteral 0\n"), 2, "`index` line"),
        (git("index 1111111..2222222\nGIT binary patch\nliteral 1\nA,,,,,\n"), 5, "damaged"),
        ("*** Begin Patch\n*** Update File: f\n@@\n-a\n".into(), 1, "cut off at line 4"),
        ("*** Begin Patch\n*** Update File: f\n@@\n *** End Patch\n-a\n".into(), 1, "cut off"),
        (format!("*** Begin Patch\n*** Delete File: g\n{}", block("-a\n")), 1, "cut off"),
        ("*** Update File: f\n-a\n*** End Patch\n".into(), 1, "*** Begin Patch"),
        ("*** Begin Patch\n*** Rename File: f\n*** End Patch\n".into(), 2, "expected"),
        ("*** Begin Patch\n*** Add File: f\n+a\nb\n*** End Patch\n".into(), 4, "must start with +"),
        ("*** Begin Patch\n*** Add File:\n*** End Patch\n".into(), 2, "a path"),
        (block(""), 2, "changes nothing"),
        (block("@@\n-a\nb\n"), 5, "must start with a space"),
        (block("-a\n*** Move to: g\n"), 4, "right after"),
        (block("-a\n") + "+b\n", 5, "in no hunk"),
    ] {
        let failure = assert_fails(parse(&diff), Code::InvalidArguments, words);
        assert!(failure.reply.output.contains(&format!("line {line} ")), "{diff}: {failure}");
    }
}

#[test]
fn a_diff_of_too_many_lines_is_refused() {
    assert_fails(parse(&unified(&"\n".repeat(2_000_000))), Code::TooLarge, "2000000 lines");
}
