use super::*;
use crate::edit::patch::GitMode;

const CHANGE: &str = "@@ -1 +1 @@\n-a\n+b\n";
const ADD: &str = "@@ -0,0 +1 @@\n+a\n";
const DELETE: &str = "@@ -1 +0,0 @@\n-a\n";

/// Each section as "from>to", joined by commas.
#[track_caller]
fn paths(diff: &str) -> String {
    let both = |file: &FilePatch| [&file.from, &file.to].map(|path| path.clone().unwrap_or_default()).join(">");
    parse(diff).unwrap_or_else(|failure| panic!("{failure}")).files.iter().map(both).collect::<Vec<_>>().join(",")
}

#[test]
fn prefixes_are_dropped_only_when_they_are_prefixes() {
    let dated = "\t2024-05-01 10:00:00.000000000 +0200";
    for (headers, hunk, expected) in [
        ("--- a/x\n+++ b/x", CHANGE, "x>x"),
        ("--- a/x\n+++ a/x", CHANGE, "a/x>a/x"),
        ("--- a/a/x\n+++ b/a/x", CHANGE, "a/x>a/x"),
        ("--- a/x\n+++ x", CHANGE, "x>x"),
        ("--- i/x\n+++ w/x", CHANGE, "x>x"),
        ("--- /abs/x\n+++ /abs/x", CHANGE, "/abs/x>/abs/x"),
        ("--- x.orig\n+++ x", CHANGE, "x>x"),
        ("--- x\n+++ x.new", CHANGE, "x>x"),
        (&format!("--- v1/s/x y{dated}\n+++ v2/s/x y{dated}"), CHANGE, "s/x y>s/x y"),
        ("--- x 2024-05-01 10:00:00\n+++ x 2024-05-01 10:00:01", CHANGE, "x>x"),
        ("--- \"a/\\303\\251\\t\"\n+++ \"b/\\303\\251\\t\"", CHANGE, "é\t>é\t"),
        ("--- /dev/null\n+++ b/x", ADD, ">x"),
        ("--- /dev/null\n+++ a/x", ADD, ">a/x"),
        ("--- a/x\n+++ /dev/null", DELETE, "x>"),
        ("diff --git b/x b/x\nnew file mode 100644\n--- /dev/null\n+++ b/x", ADD, ">b/x"),
        ("Index: x\n==============\n--- x\t(revision 3)\n+++ x\t(working copy)", CHANGE, "x>x"),
        (&format!("diff -ruN v1/x v2/x\n--- v1/x\t1970-01-01 05:30:00.000 +0530\n+++ v2/x{dated}"), ADD, ">x"),
        (&format!("--- v1/x{dated}\n+++ v2/x\t1969-12-31 20:30:00.000 -0330"), DELETE, "x>"),
        ("--- x\t1970-01-01 00:00:00 +0000\n+++ x\t1970-01-01 00:00:00 +0000", CHANGE, "x>x"),
    ] {
        assert_eq!(paths(&format!("{headers}\n{hunk}")), expected, "{headers}");
    }
}

#[test]
fn two_folders_compared_by_git_are_left_out_of_every_path() {
    let diff = format!(
        "diff --git a/v2/n b/v2/n\nnew file mode 100644\n--- /dev/null\n+++ b/v2/n\n{ADD}\
         diff --git a/v1/x b/v2/x\nindex 1111111..2222222 100644\n--- a/v1/x\n+++ b/v2/x\n{CHANGE}\
         diff --git a/v1/p b/v2/q\nrename from v1/p\nrename to v2/q\n"
    );
    assert_eq!(paths(&diff), ">n,x>x,p>q");
}

#[test]
fn gits_own_headers() {
    let diff = format!(
        "diff --git a/a b/c b/a b/c\nold mode 100644\nnew mode 100755\n\
         diff --git a/empty b/empty\nnew file mode 100644\nindex 0000000..e69de29\n\
         diff --git a/was empty b/was empty\ndeleted file mode 100644\nindex e69de29..0000000\n\
         diff --git a/unseen b/unseen\ndeleted file mode 100755\nindex 1111111..0000000\n\
         diff --git a/link b/link\nindex 1111111..2222222 120000\n--- a/link\n+++ b/link\n{CHANGE}\
         diff --git a/old name b/new name\nsimilarity index 100%\nrename from old name\nrename to new name\n\
         --- a/plain\n+++ b/plain\n{CHANGE}"
    );
    assert_eq!(paths(&diff), "a b/c>a b/c,>empty,was empty>,unseen>,link>link,old name>new name,plain>plain");
    let parsed = parse(&diff).unwrap();
    assert!(parsed.removes_empty_folders && parsed.notes.is_empty());
    let files = parsed.files;
    assert_eq!([files[0].mode, files[1].mode, files[3].mode], [Some(GitMode::Executable), Some(GitMode::Plain), None]);
    assert!(matches!((&files[2].body, &files[3].body), (PatchBody::Hunks(_), PatchBody::Unchecked)));
    assert!(files[4].is_symlink && !files[5].is_symlink);
}

#[test]
fn a_copy_is_taken_before_its_source_changes() {
    let diff = format!("diff --git a/f b/f\n{}diff --git a/f b/g\ncopy from f\ncopy to g\n", unified(CHANGE));
    assert_eq!(paths(&diff), "f>g,f>f");
    assert!(parse(&diff).unwrap().files[0].copy);
    let (delete, add) = (format!("--- a/f\n+++ /dev/null\n{DELETE}"), format!("--- /dev/null\n+++ b/f\n{ADD}"));
    let copy = "diff --git a/f b/g\ncopy from f\ncopy to g\n";
    assert_eq!(paths(&format!("{delete}{add}{copy}")), "f>g,f>,>f");
    assert_eq!(paths(&format!("{add}{copy}")), ">f,f>g");
}

#[test]
fn a_first_hunk_under_one_name_may_add_the_file() {
    assert!(parse(&unified(ADD)).unwrap().files[0].adds_if_missing());
    assert!(!parse(&unified(CHANGE)).unwrap().files[0].adds_if_missing());
}

#[test]
fn the_sections_of_a_block() {
    let diff = "*** Begin Patch\n*** Update File: a/x\n*** Move to: b/y\n*** Delete File: d\n*** Add File: e\n\
                *** End Patch\n*** Begin Patch\n*** Add File: n\n+1\n\n+2\n\n*** End Patch";
    assert_eq!(paths(diff), "a/x>b/y,d>,>e,>n");
    let parsed = parse(diff).unwrap();
    assert!(!parsed.removes_empty_folders);
    assert_eq!(applied(b"", &parsed.files[3]).unwrap(), b"1\n\n2\n");
}

#[test]
fn wrappers_are_skipped_and_named() {
    let mail =
        format!("From {} Mon Sep 17 00:00:00 2001\nSubject: x\n\n-1 bug\n+1 test\n---\n f | 2 +-\n\n", "a".repeat(40));
    for (diff, lines) in [
        (format!("Here:\n```diff\n{}```\n- it fixes a\n", unified(CHANGE)), "lines 1-2, 8-9"),
        (format!("apply_patch <<'EOF'\n{}EOF\n", block("-a\n+b\n")), "lines 1, 7"),
        (format!("git apply <<EOF\n{}EOF\n", unified("@@\n-a\n+b\n")), "lines 1, 7"),
        (format!("{}\nThat is all.\n", unified(CHANGE)), "line 7"),
        (format!("{mail}diff --git a/f b/f\n{}-- \n2.47.3\n\n", unified(CHANGE)), "lines 1-2, 4-7, 15-16"),
        (format!("Only in v2: g\n{}", unified(CHANGE)), "line 1"),
        (unified("@@ -1,5 +1,5 @@\n-a\n+b\n"), "line 3"),
    ] {
        assert_eq!(patched("a\n", &diff).map_err(|e| e.to_string()).as_deref(), Ok("b\n"), "{diff}");
        let notes = parse(&diff).unwrap().notes;
        assert!(notes[0].ends_with(&format!("({lines} of the diff).")), "{notes:?}");
    }
}
