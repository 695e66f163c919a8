use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::{Bench, copy_tree, has_program, tree};
use crate::{assert_has, git_apply};

#[test]
fn what_git_writes_applies_and_what_we_write_git_applies() {
    if !has_program("git") {
        return;
    }
    let body = |name: &str| (0..30).map(|line| format!("{name} {line}\n")).collect::<String>();
    let old = Bench::with(&[
        ("kept.sql", "-- comment\nselect 1;\n"),
        ("was-file", "f\n"),
        ("was-folder/inner", "i\n"),
        ("gone/deep/only", "g\n"),
        ("crlf", "a\r\nb\r\n"),
        ("marked", "\u{feff}a\n"),
        ("mode", "m\n"),
        ("empty", ""),
        ("renamed", &body("renamed")),
        ("source", &body("source")),
    ]);
    old.put("blob", [0, 1, 2, 3]);
    old.link("link", "crlf");
    old.link("was-link", "crlf");
    let new = Bench::with(&[
        ("kept.sql", "select 1;\n++ x"),
        ("was-file/inner", "other\n"),
        ("was-folder", "now a file\n"),
        ("crlf", "a\r\nB\r\n"),
        ("marked", "b\n"),
        ("mode", "m\n"),
        ("was-link", "plain\n"),
        ("sp ace/\"é\"\t", &(body("renamed") + "more\n")),
        ("source", &body("source").replace("source 3\n", "")),
        ("target", &body("source")),
    ]);
    new.put("blob", [0, 9, 2, 3]);
    new.link("link", "mode");
    new.chmod("mode", 0o755);

    let git = |bench: &Bench, words: &[&str]| {
        let output = Command::new("git")
            .arg("--git-dir")
            .arg(old.root.join("git"))
            .args(["--work-tree", "."])
            .args(words)
            .current_dir(&bench.workspace)
            .output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    git(&old, &["init"]);
    git(&old, &["add", "-A"]);
    let old_tree = git(&old, &["write-tree"]);
    git(&new, &["add", "-A"]);
    let diff = git(&new, &["diff-index", "--cached", "--binary", "-M", "-C", old_tree.trim()]);
    ["rename from", "copy from", "GIT binary patch", "new mode"].iter().for_each(|part| assert_has(&diff, part));

    let (start, before) = (old.root.join("start"), old.tree());
    copy_tree(&old.workspace, &start);
    let mut shell = old.shell(&[]);
    shell.ok("patch", json!({"diff": diff}));
    assert_eq!(old.tree(), new.tree());
    git_apply(&start, &shell.pages("diff", json!({})).concat());
    assert_eq!(tree(&start), new.tree());
    shell.ok("undo", json!({}));
    assert_eq!(old.tree(), before);
}

#[test]
fn files_can_trade_names() {
    let bench = Bench::with(&[("a", "A\n"), ("b", "B\n")]);
    let diff = "diff --git a/a b/b\nrename from a\nrename to b\ndiff --git a/b b/a\nrename from b\nrename to a\n";
    bench.shell(&[]).ok("patch", json!({"diff": diff}));
    assert_eq!((bench.text("a"), bench.text("b")), ("B\n".into(), "A\n".into()));
}

#[test]
fn a_diff_that_would_lose_or_leak_something_changes_nothing() {
    let bench = Bench::with(&[("a", "1\n2\n"), ("b", "b\n")]);
    let before = bench.tree();
    let link = |target: &str| {
        format!(
            "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+{target}\n\\ No newline at end of file\n"
        )
    };
    let mut shell = bench.shell(&[]);
    for (code, diff) in [
        ("exists", "--- /dev/null\n+++ b/a\n@@ -0,0 +1 @@\n+x\n".to_owned()),
        ("exists", "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-1\n+x\n*** End Patch\n".to_owned()),
        ("no_match", "--- a/a\n+++ /dev/null\n@@ -1 +0,0 @@\n-1\n".to_owned()),
        ("not_found", "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-1\n+x\n--- a/c\n+++ b/c\n@@ -1 +1 @@\n-1\n+x\n".to_owned()),
        ("not_a_directory", "--- /dev/null\n+++ b/a/x\n@@ -0,0 +1 @@\n+x\n".to_owned()),
        ("path_escape", link("../outside")),
        ("policy_denied", link(".env")),
        (
            "not_a_directory",
            link(".") + "diff --git a/l/x b/l/x\nnew file mode 100644\n--- /dev/null\n+++ b/l/x\n@@ -0,0 +1 @@\n+x\n",
        ),
    ] {
        shell.fails(code, "patch", json!({"diff": diff}));
        assert_eq!(bench.tree(), before, "{diff}");
    }
}

#[test]
fn path_names_the_file_of_bare_hunks_and_must_not_contradict_a_diff() {
    let bench = Bench::with(&[("a", "1\n"), ("b", "1\n")]);
    let mut shell = bench.shell(&[]);
    shell.fails("invalid_arguments", "patch", json!({"path": "a", "diff": "--- a/b\n+++ b/b\n@@ -1 +1 @@\n-1\n+2\n"}));
    shell.ok("patch", json!({"path": "a", "diff": "@@ -1 +1 @@\n-1\n+2\n"}));
    assert_eq!((bench.text("a"), bench.text("b")), ("2\n".into(), "1\n".into()));
}

#[test]
fn the_session_diff_leaves_out_what_others_changed() {
    let text: String = (0..40).map(|line| format!("<{line}>\n")).collect();
    let bench = Bench::with(&[("f", &text), ("other", "")]);
    let mut shell = bench.shell(&[]);
    shell.ok("patch", json!({"path": "f", "old": "<1>", "new": "ours"}));
    fs::write(bench.path("f"), bench.text("f").replace("<20>", "theirs")).unwrap();
    shell.ok("patch", json!({"path": "f", "old": "<38>", "new": "ours too"}));
    let diff = shell.output("diff", json!({}));
    assert!(diff.contains("+ours\n") && diff.contains("+ours too\n") && !diff.contains("theirs"), "{diff}");
    assert_eq!(shell.output("diff", json!({"path": "other"})), "");
}

#[test]
fn the_session_diff_pages_until_something_changes() {
    let bench = Bench::new();
    let mut shell = bench.shell(&["--max-output", "1024"]);
    shell.ok("write", json!({"path": "a", "content": "é".repeat(3000)}));
    shell.ok("write", json!({"path": "b", "content": "line\n".repeat(500)}));
    let whole = shell.pages("diff", json!({})).concat();
    assert_eq!((whole.matches('é').count(), whole.matches("+line\n").count()), (3000, 500));
    let next = shell.ok("diff", json!({}))["data"]["next"].clone();
    shell.ok("undo", json!({}));
    shell.fails("stale", "diff", next);
}

#[test]
fn two_paths_do_not_mean_a_third_file() {
    let bench = Bench::with(&[("f", "x\n"), ("src/f", "x\n"), ("s/f", "x\n")]);
    let mut shell = bench.shell(&[]);
    let git = "diff --git a/src/f b/lib/f\nindex 1234567..89abcde 100644\n--- a/src/f\n+++ b/lib/f";
    for headers in ["--- src/f\n+++ lib/f", "--- s/f\n+++ t/f", git] {
        let diff = format!("{headers}\n@@ -1 +1 @@\n-x\n+y\n");
        assert_has(&shell.fails("invalid_arguments", "patch", json!({"diff": diff})), "rename from");
    }
    shell.ok("patch", json!({"diff": "--- v1/f\n+++ v2/f\n@@ -1 +1 @@\n-x\n+y\n"}));
    assert_eq!(bench.text("f"), "y\n");
}

#[test]
fn a_second_section_counts_in_the_file_before_the_diff_where_that_fits() {
    let bench = Bench::new();
    let mut shell = bench.shell(&[]);
    for (line, expected) in [(4, "1\n2\na\nx\nb\ny\n"), (6, "1\n2\na\nx\nb\ny\n"), (2, "1\n2\na\ny\nb\nx\n")] {
        bench.put("f", "a\nx\nb\nx\n");
        let diff = format!("--- a/f\n+++ b/f\n@@ -1 +1,3 @@\n+1\n+2\n a\n--- a/f\n+++ b/f\n@@ -{line} +6 @@\n-x\n+y\n");
        shell.ok("patch", json!({"diff": diff}));
        assert_eq!(bench.text("f"), expected, "{line}");
    }
}

#[test]
fn a_diff_that_was_cut_off_is_refused_or_doubted() {
    let bench = Bench::with(&[("f", "go()\n")]);
    let mut shell = bench.shell(&[]);
    let diff = |end: &str| json!({"diff": format!("--- a/f\n+++ b/f\n@@ -1 +1,5 @@\n-go()\n+{end}")});
    assert_has(&shell.fails("invalid_arguments", "patch", diff("go(arg")), "cut off");
    assert_has(&shell.ok("patch", diff("go(arg)")).to_string(), "may have been cut off");
}

#[test]
fn slips_in_headers_reach_the_file_that_was_meant() {
    let bench = Bench::new();
    let mut shell = bench.shell(&[]);
    let (add, change) = ("@@ -0,0 +1 @@\n+y\n", "@@ -1 +1 @@\n-x\n+y\n");
    let block = |text: &str| format!("*** Begin Patch\n{text}*** End Patch\n");
    let root = fs::canonicalize(bench.path(".")).unwrap();
    for (name, diff) in [
        ("n1", format!("--- /dev/null\n+++ b{}/n1\n{add}", root.display())),
        ("n2", format!("--- /dev/null\n+++ a/n2\n{add}")),
        ("n3", format!("--- a/dev/null\n+++ b/n3\n{add}")),
        ("n4", block("*** Add File: n4 ***\n+y\n")),
        ("f", format!("--- a/f\n+++ a/f\n{change}")),
        ("f", format!("Here:\n```diff\n{change}```\n")),
        ("f", block(&format!("*** Update File: f\n--- a/f\n+++ b/f\n{change}"))),
        ("a/n5", format!("--- /dev/null\n+++ b/a/n5\n{add}")),
        ("a/n6", format!("--- /dev/null\n+++ a/n6\n{add}")),
    ] {
        bench.put("f", "x\n");
        shell.ok("patch", json!({"path": name, "diff": diff}));
        assert_eq!(bench.text(name), "y\n", "{diff}");
    }
    assert_has(&shell.fails("invalid_arguments", "patch", json!({"diff": block("*** Add File: new/\n")})), "folder");
    assert_has(&shell.fails("no_match", "patch", json!({"path": "f", "diff": "@@\n-q\n"})), "line 1 of the diff");
}
