use std::fs;

use serde_json::{Value, json};

use crate::assert_has;
use crate::git::{commit, git, repository};
use crate::support::Bench;

const OUTPUTS: [&str; 5] = ["output", "html", "sarif", "github", "parts"];

/// Asks for every output, each in a file named for its option, beside the workspace.
fn review(bench: &Bench, words: &[&str], stdin: &str) -> assert_cmd::assert::Assert {
    let outputs = OUTPUTS.map(|name| format!("--{name}=../{name}"));
    bench.run(&[&["review"], words, &outputs.each_ref().map(String::as_str)].concat(), stdin)
}

fn written(bench: &Bench, name: &str) -> String {
    fs::read_to_string(bench.root.join(name)).unwrap()
}

fn parsed(bench: &Bench, name: &str) -> Value {
    serde_json::from_str(&written(bench, name)).unwrap()
}

fn places(bench: &Bench, words: &[&str]) -> Vec<String> {
    review(bench, words, "").success().stdout(written(bench, "output"));
    let place =
        |it: &Value| format!("{}:{}:{}", it["file"].as_str().unwrap(), it["line"], it["rule"].as_str().unwrap());
    parsed(bench, "output")["findings"].as_array().unwrap().iter().map(place).collect()
}

fn new_file(path: &str, text: &str) -> String {
    let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
    format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{} @@\n{lines}", text.lines().count())
}

fn candidate(line: usize, changes: Value) -> Value {
    let mut all = json!({"file": "a.py", "line": line, "quote": "x", "rule": "r", "severity": "low", "message": "m"});
    all.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    all
}

fn gated(diff: &str, candidates: &[Value], words: &[&str]) -> Bench {
    let bench = Bench::with(&[("c.json", &json!(candidates).to_string())]);
    review(&bench, &[&["--diff", "-", "--candidates", "c.json"], words].concat(), diff).success();
    bench
}

#[test]
fn a_branch_its_diff_and_its_mail_give_the_same_findings() {
    let filler: String = (0..20).map(|number| format!("line{number} = {number}\n")).collect();
    let bench = repository(&[("old.py", &filler), ("gone.py", "eval(a)\n"), ("run.sh", "true\n")]);
    git(&bench.workspace, "checkout -q -b topic\nrm -q gone.py");
    bench.put("old.py", format!("{filler}eval(kept)\neval(dropped)\n"));
    bench.put("é \"q\".py", b"# caf\xe9\r\neval(b)\r\n");
    bench.put("logo.png", b"\x89PNG\0\0");
    bench.put("empty", "");
    bench.chmod("run.sh", 0o755);
    commit(&bench, "one");
    git(&bench.workspace, "mv old.py new.py");
    bench.put("new.py", format!("top = 1\n{filler}eval(kept)"));
    git(
        &bench.workspace,
        &format!("add -A\nupdate-index --add --cacheinfo 160000,{},sub\ncommit -qm two", "1".repeat(40)),
    );

    let expected = ["new.py:22:dynamic-eval", "é \"q\".py:2:dynamic-eval"];
    assert_eq!(places(&bench, &["--repo", ".", "--base", "main"]), expected);
    assert_eq!(parsed(&bench, "github")["commit_id"], git(&bench.workspace, "rev-parse HEAD"));
    for command in ["diff main", "diff --binary -U0 main", "format-patch main", "log -p --reverse main.."] {
        git(&bench.workspace, &format!("{command} --output=../change.diff"));
        assert_eq!(places(&bench, &["--diff", "../change.diff"]), expected, "{command}");
        assert_has(&written(&bench, "html"), "binary files were not reviewed: logo.png");
    }
}

#[test]
fn a_repository_can_neither_run_a_program_nor_hide_its_code() {
    let bench = repository(&[("sub/keep", ""), ("a.js", "/*\n1\n2\n3\n4\n5\n6\n7\n8\n*/\n")]);
    git(&bench.workspace, "checkout -q -b topic");
    bench.put("a.js", "/*\n1\n2\n3\n4\neval(x);\n5\n6\n7\n8\n*/\n");
    bench.put("b.py", "eval(y)\n");
    bench.put(".gitattributes", "*.py -diff\n*.js diff=own\n");
    commit(&bench, "change");
    for key in ["diff.external", "diff.own.textconv", "core.fsmonitor", "core.pager"] {
        git(&bench.workspace, &format!("config {key} 'touch {}/ran; false'", bench.root.display()));
    }
    for sandbox in ["auto", "none"] {
        assert_eq!(places(&bench, &["--repo", "sub", "--base", "main", "--sandbox", sandbox]), ["b.py:1:dynamic-eval"]);
    }
    assert!(!bench.root.join("ran").exists());
}

#[test]
fn code_that_git_takes_for_binary_is_reviewed_but_gets_no_comment() {
    let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let bench = repository(&[("keep", "")]);
    bench.put("wide.py", wide("\u{feff}eval(old)\r\n"));
    commit(&bench, "base");
    git(&bench.workspace, "checkout -q -b topic");
    bench.put("wide.py", wide("\u{feff}eval(old)\r\neval(new)\r\n"));
    bench.put("nul.js", "eval(x) // \0\n");
    bench.put(".gitmodules", "[submodule \"sub\"]\npath = sub\nignore = all\n");
    let gitlink = format!("update-index --add --cacheinfo 160000,{},sub", "1".repeat(40));
    git(&bench.workspace, &format!("add -A\n{gitlink}\ncommit -qm change"));
    let found = places(&bench, &["--repo", ".", "--base", "main"]);
    assert_eq!(found, ["nul.js:1:dynamic-eval", "wide.py:2:dynamic-eval"]);
    assert_eq!(parsed(&bench, "output")["notes"], json!(["These submodules were not reviewed: sub."]));
    assert_eq!(parsed(&bench, "github")["comments"], json!([]));
    assert_has(&written(&bench, "github"), "in wide.py, line 2");
}

#[test]
fn a_skip_that_moves_to_another_file_is_not_new() {
    let skipped = |name: &str| format!("@pytest.mark.skip\ndef test_{name}():\n    go()\n");
    let removed =
        format!("--- a/a.py\n+++ /dev/null\n@@ -1,3 +0,0 @@\n-{}\n", skipped("a").trim().replace('\n', "\n-"));
    let bench = Bench::with(&[("d.diff", &(removed + &new_file("b.py", &(skipped("a") + &skipped("b")))))]);
    assert_eq!(places(&bench, &["--diff", "d.diff"]), ["b.py:4:skipped-test"]);
}

#[test]
fn a_file_that_github_would_not_load_gets_no_comment() {
    for text in ["x\n".repeat(3001), "x".repeat(100_000)] {
        let review = parsed(&gated(&new_file("a.py", &text), &[candidate(1, json!({}))], &[]), "github");
        assert_eq!(review["comments"], json!([]));
        assert_has(review["body"].as_str().unwrap(), "in a.py, line 1");
    }
}

#[test]
fn a_session_is_reviewed_as_it_stands_in_any_encoding() {
    let bench = Bench::new();
    bench.put("a.py", b"# le caf\xe9 est pr\xeat\nx = 1\n");
    let mut shell = bench.shell(&["--session", "s"]);
    shell.ok("patch", json!({"path": "a.py", "old": "x = 1", "new": "x = eval(y)"}));
    shell.ok("write", json!({"path": "b.py", "content": "eval(undone)\n"}));
    shell.ok("undo", json!({}));
    shell.close();
    assert_eq!(places(&bench, &["--session", "s"]), ["a.py:2:dynamic-eval"]);
}

#[test]
fn findings_merge_and_each_rejection_has_its_reason() {
    let candidates = [
        candidate(2, json!({"proved": true, "message": "shown"})),
        candidate(2, json!({"severity": "medium"})),
        candidate(1, json!({})),
        candidate(3, json!({})),
        candidate(1, json!({"file": "b/a.py"})),
        candidate(1, json!({"quote": " "})),
        candidate(1, json!({"line": "1"})),
    ];
    let report = parsed(&gated(&new_file("a.py", "x\nx\ny"), &candidates, &["--fail-on", "high"]), "output");
    let merged = candidate(2, json!({"proved": true, "message": "shown", "severity": "medium"}));
    assert_eq!((&report["findings"], &report["rejected"]), (&json!([merged, candidates[2]]), &json!(candidates[3..])));
    let reasons = [
        "line 3 does not hold the quote exactly; the quote is on added line 2",
        "the diff does not change b/a.py; the quote is on added line 1 of a.py",
        "`quote` is blank",
        "`line` must be an integer, from 1",
    ];
    assert_eq!(report["reasons"], json!(reasons));
}

#[test]
fn only_a_proved_fix_inside_one_of_githubs_hunks_is_a_suggestion() {
    let diff = "--- a/a.py\n+++ b/a.py\n@@ -1,5 +1,6 @@\n+x\n 2\n 3\n 4\n 5\n 6\n";
    let fix = |rule, proved, last| {
        let suggestion = json!({"start_line": 1, "line": last, "text": "```\n"});
        candidate(
            1,
            json!({"rule": rule, "proved": proved, "suggestion": suggestion, "lens": "tests", "confidence": 0.9}),
        )
    };
    let bench = gated(diff, &[fix("a", true, 4), fix("b", true, 5), fix("c", false, 4)], &["--note", "@all unread"]);
    let review = parsed(&bench, "github");
    let shape =
        |it: &Value| json!([it["start_line"], it["line"], it["body"].as_str().unwrap().contains("````suggestion")]);
    let shapes = Value::from_iter(review["comments"].as_array().unwrap().iter().map(shape));
    assert_eq!(shapes, json!([[1, 4, true], [null, 1, false], [null, 1, false]]));
    assert_has(review["comments"][0]["body"].as_str().unwrap(), "(proved, lens: tests, confidence: 0.9)");
    assert_has(review["body"].as_str().unwrap(), "@&#8203;all unread");
    assert_has(&written(&bench, "html"), "@all unread");
}

#[test]
fn a_proof_shows_its_test_folded_masked_and_as_text() {
    let secret = ["q7Lm2", "Xv9Rt4", "Bn8Kp3"].concat();
    let content = format!("```\n</details><img src=x>\ntoken = '{secret}'\nassert total() == 3\u{202e}\n");
    let test = json!({"path": "<i>_test.py", "content": content, "names": ["@all", "test_total"]});
    let candidates = [candidate(1, json!({"proved": true, "test": test})), candidate(2, json!({"test": test}))];
    let bench = gated(&new_file("a.py", "x\nx"), &candidates, &[]);

    let comments = &parsed(&bench, "github")["comments"];
    let folded = "<details><summary>The test behind this proof</summary>\n\n\
        In &lt;i&gt;\\_test.py, failing before the fix and passing after it: @&#8203;all, test\\_total\n\n\
        ````\n```\n</details><img src=x>\ntoken = '[redacted]'\nassert total() == 3\\u202e\n````\n\n</details>";
    assert_has(comments[0]["body"].as_str().unwrap(), folded);
    assert!(!comments[1]["body"].as_str().unwrap().contains("<details>"));

    let page = written(&bench, "html");
    assert_eq!(page.matches("<details").count(), 1);
    assert_has(&page, "In &lt;i&gt;_test.py, failing before the fix and passing after it: @all, test_total");
    assert_has(&page, "&lt;/details&gt;&lt;img src=x&gt;\ntoken = '[redacted]'\nassert total() == 3\\u202e");
}

#[test]
fn a_long_test_is_clipped_to_the_room_that_its_comment_has_left() {
    let (words, code) = ("@".repeat(9000), "`".repeat(9000));
    let longest = json!({
        "message": words, "rule": words, "lens": words, "confidence": words, "quote": code, "proved": true,
        "suggestion": {"line": 1, "text": code}, "test": {"path": words, "content": code, "names": [words]},
    });
    let bench = gated(&new_file("a.py", &code), &[candidate(1, longest)], &[]);
    let review = parsed(&bench, "github");
    let body = review["comments"][0]["body"].as_str().unwrap();
    assert!(body.len() < 65_536 && body.ends_with("`\n\nThe rest is only in the review's JSON.\n\n</details>"));
    assert_has(&written(&bench, "html"), "The rest is only in the review's JSON.");
}

#[test]
fn a_large_review_stays_within_githubs_limits() {
    let long = |line| candidate(line, json!({"message": "@".repeat(9000), "rule": "@".repeat(300)}));
    let bench = gated(&new_file("a.py", &"x\n".repeat(100)), &Vec::from_iter((1..=100).map(long)), &[]);
    let review = parsed(&bench, "github");
    let comments = review["comments"].as_array().unwrap();
    assert_eq!(comments.len(), 50);
    assert!(comments.iter().chain([&review]).all(|it| it["body"].as_str().unwrap().len() < 65_536));
    assert_has(review["body"].as_str().unwrap(), "more are only in the review's JSON");
}

#[test]
fn no_output_repeats_a_secret() {
    let secret = ["q7Lm2", "Xv9Rt4", "Bn8Kp3"].concat();
    let diff = new_file("a.py", &format!("x = 1\npassword = \"{secret}\"\nlogin(\"{secret}\")"));
    let repeats =
        json!({"quote": secret, "message": secret, "more": [secret], "suggestion": {"line": 2, "text": secret}});
    let candidates = [candidate(1, json!({})), candidate(2, repeats.clone()), candidate(9, repeats)];
    let bench = gated(&diff, &candidates, &["--note", &secret]);
    assert_eq!(parsed(&bench, "output")["findings"].as_array().unwrap().len(), 2);
    for name in ["output", "html", "sarif", "github"] {
        assert!(!written(&bench, name).contains(&secret), "{name}");
    }
    assert!(!parsed(&bench, "parts")["parts"].to_string().contains(&secret));
}

#[test]
fn parts_hold_each_line_once_and_say_what_they_leave_out() {
    let diff = [("a.py", 300), (".env", 1), ("b.py", 1), ("Cargo.lock", 1)];
    let diff = diff.map(|(path, lines)| new_file(path, &"x\n".repeat(lines))).concat();
    let parts = parsed(&gated(&diff, &[], &["--part-bytes", "1000"]), "parts");
    let texts: Vec<_> = parts["parts"].as_array().unwrap().iter().map(|part| part["text"].as_str().unwrap()).collect();
    assert!(texts.iter().all(|text| text.len() <= 1000 && text.starts_with("File: a.py\n")), "{texts:?}");
    let numbers = texts.iter().flat_map(|text| text.lines()).filter_map(|line| line.strip_suffix(" +x"));
    assert!(numbers.map(|number| number.trim().parse::<usize>().unwrap()).eq((1..=300).chain([1])));
    assert_eq!((&parts["diff"], &parts["parts"][2]["files"]), (&json!(diff), &json!(["a.py", "b.py"])));
    let skipped = [(".env", "it is hidden from models"), ("Cargo.lock", "it is a lock file")];
    assert_eq!(parts["skipped"], json!(skipped.map(|(file, reason)| json!({"file": file, "reason": reason}))));
}

#[test]
fn bad_input_is_named_and_nothing_is_written() {
    let diff = new_file("a.py", "eval(x)\ny");
    let bench = repository(&[("d.diff", &diff), ("cut.diff", &diff[..diff.len() - 3]), ("c.json", "{}")]);
    bench.link("link.html", &bench.decoy);
    let before = bench.tree();
    for (words, fault) in [
        ("--diff cut.diff", "cut off"),
        ("--diff c.json", "not a unified diff"),
        ("--diff /dev/zero", "over 16 MiB"),
        ("--diff missing", "cannot read missing"),
        ("--diff d.diff --candidates c.json", "not an array"),
        ("--diff d.diff --sarif no/r.sarif", "no folder no"),
        ("--diff d.diff --sarif ./review.json", "another output"),
        ("--diff d.diff --github d.diff", "also an input"),
        ("--diff d.diff --html link.html", "symlink"),
        ("--diff d.diff --sarif /dev/stdout", "stdout always carries"),
        ("--diff d.diff --sarif /dev/shm/no/r.sarif", "no folder /dev/shm/no"),
        ("--diff d.diff --base main", "cannot be used with"),
        ("--repo . --base=--output=x", "names no commit"),
        ("--session nobody", "no session nobody"),
    ] {
        let done = bench.run(&Vec::from_iter(["review"].into_iter().chain(words.split(' '))), "").code(2).stdout("");
        assert_has(&String::from_utf8_lossy(&done.get_output().stderr), fault);
    }
    assert!(bench.tree() == before);
    bench.run(&["review", "--diff", "d.diff", "--fail-on", "medium"], "").code(1);
    assert_has(&bench.text("review.html"), "1 findings; 0 rejected");
}
