use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::assert_has;
use crate::support::{Bench, Shell, shown, tree};

const SECRET: &str = "token = hunter2\nsecond line\nthird line\n";
const ON: [&str; 2] = ["--enable", "git"];

/// Runs each line of `script`.
pub fn git(folder: &Path, script: &str) -> String {
    let run = |line: &str| {
        let mut command = Command::new("git");
        command.args([
            "-c",
            "user.name=Tester",
            "-c",
            "user.email=t@example.invalid",
            "-c",
            "protocol.file.allow=always",
        ]);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("GIT_AUTHOR_DATE", "2020-01-01T23:30:00-0500").args(shlex::split(line).unwrap());
        let done = command.current_dir(folder).output().unwrap();
        assert!(done.status.success(), "git {line}: {}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8(done.stdout).unwrap()
    };
    script.lines().map(run).collect::<String>().trim_end().to_owned()
}

pub fn commit(bench: &Bench, message: &str) {
    git(&bench.workspace, &format!("add -A\ncommit -q --allow-empty -m '{message}'"));
}

pub fn repository(files: &[(&str, &str)]) -> Bench {
    let bench = Bench::with(files);
    git(&bench.workspace, "init -q -b main");
    commit(&bench, "first");
    bench
}

fn subjects(shell: &mut Shell, arguments: Value) -> Vec<String> {
    let pages = shell.pages("git", arguments).concat();
    pages.lines().map(|line| line.rsplit_once(": ").unwrap().1.to_owned()).collect()
}

/// All that a model would be shown by each operation on each revision.
fn everything(shell: &mut Shell, revs: &[&str], paths: &[&str]) -> String {
    let mut all = String::new();
    for op in ["status", "diff", "log", "show", "blame"] {
        for (rev, path) in revs.iter().flat_map(|rev| paths.iter().map(move |path| (rev, path))) {
            all += &shown(&shell.call("git", json!({"op": op, "rev": rev, "path": path})));
        }
    }
    all
}

#[track_caller]
fn assert_lacks(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(!text.contains(part), "{part:?} is in {text}"));
}

#[test]
fn each_operation_answers_as_git_does() {
    let bench = repository(&[("a.txt", "one\ntwo\n"), ("dir/old name.txt", "moved\n"), ("q\"é.txt", "q\n")]);
    bench.put("a.txt", "one\n2\n");
    git(&bench.workspace, "mv 'dir/old name.txt' dir/new.txt");
    commit(&bench, "second");
    bench.put("a.txt", "one\n2\nthree\n");
    bench.put("q\"é.txt", "r\n");
    bench.put("dir/untracked.txt", "");
    let real = |line| git(&bench.workspace, &format!("-c core.quotePath=false {line}")) + "\n";
    let id = |rev| git(&bench.workspace, &format!("rev-parse --short=8 {rev}"));
    let blame = format!("{} 2020-01-01 Tester 2:2\n(not committed) 3:three\n", id("HEAD"));
    for mode in ["auto", "landlock", "none"] {
        let mut shell = bench.shell(&["--enable", "git", "--sandbox", mode]);
        let mut output = |arguments| shell.output("git", arguments);
        assert_eq!(output(json!({"op": "status"})), "## main\n M a.txt\n M q\"é.txt\n?? dir/untracked.txt\n");
        assert_eq!(output(json!({"op": "diff"})), real("diff HEAD"));
        assert_eq!(output(json!({"op": "diff", "rev": "HEAD~1..", "path": "dir"})), real("diff HEAD~1 HEAD -- dir"));
        assert!(output(json!({"op": "show"})).ends_with(&format!("    second\n\n{}", real("diff HEAD~1 HEAD"))));
        assert_eq!(output(json!({"op": "show", "rev": "HEAD~1:a.txt", "line": 2})), "two\n");
        assert_eq!(output(json!({"op": "show", "rev": "HEAD~1:dir"})), "dir/old name.txt\n");
        assert_eq!(output(json!({"op": "show", "path": "q\"é.txt"})), "q\n");
        assert_eq!(output(json!({"op": "blame", "path": "a.txt", "line": 2, "lines": 9})), blame);
        assert_eq!(subjects(&mut shell, json!({"op": "log", "path": "dir/new.txt"})), ["second", "first"]);
        assert_eq!(subjects(&mut shell, json!({"op": "log", "rev": "HEAD~1..main"})), ["second"]);
    }
}

#[test]
fn pages_join_up_and_a_cursor_goes_stale() {
    let bench = repository(&[("a.txt", "")]);
    (1..70).for_each(|number| drop(git(&bench.workspace, &format!("commit -q --allow-empty -m c{number}"))));
    bench.put("a.txt", (0..900).map(|number| format!("línea {number}\n")).collect::<String>());
    let newest_first: Vec<_> = (1..70).rev().map(|number| format!("c{number}")).chain(["first".into()]).collect();
    let mut shell = bench.shell(&["--enable", "git", "--max-output", "1024"]);
    assert_eq!(subjects(&mut shell, json!({"op": "log"})), newest_first);
    assert_eq!(subjects(&mut shell, json!({"op": "log", "line": 3})), newest_first[2..]);
    assert_eq!(subjects(&mut shell, json!({"op": "log", "line": 3, "lines": 50})), newest_first[2..52]);
    assert_eq!(shell.pages("git", json!({"op": "diff"})).concat().trim_end(), git(&bench.workspace, "diff"));

    let next = shell.ok("git", json!({"op": "diff"}))["data"]["next"].clone();
    bench.put("a.txt", "other\n");
    shell.fails("stale", "git", next);
    shell.fails("invalid_arguments", "git", json!({"op": "diff", "cursor": "x"}));
}

#[test]
fn a_hidden_file_is_shown_at_no_revision_and_by_no_other_name() {
    let bench = repository(&[("a.txt", "a\n"), (".env", SECRET), ("keys/id", SECRET), ("was/id", "public\n")]);
    bench.put("keys/id", "hunter2 again\n");
    commit(&bench, "rotate to hunter2");
    git(&bench.workspace, "checkout -q -b side HEAD~1");
    bench.put(".env", "hunter2 on the side\n");
    bench.put("side.txt", "side\n");
    commit(&bench, "side");
    git(&bench.workspace, "checkout -q main\nmerge -q --no-edit side");
    bench.put(".env", "hunter2 in a stash\n");
    bench.put(".env.local", SECRET);
    git(&bench.workspace, "stash push -q -u -m kept");
    bench.put(".env", "hunter2 now\n");
    fs::remove_dir_all(bench.path("was")).unwrap();
    bench.link("was", "keys");
    bench.link("link", ".env");

    let mut shell = bench.shell_with("enable = ['git']\n[files]\nhide = ['keys/']");
    let ids = git(&bench.workspace, "rev-parse HEAD:.env HEAD:keys");
    let named = ["", "HEAD~1", "HEAD~2..HEAD", "side", "stash", "stash^3", "HEAD:.env", "HEAD:keys", ":.env", "HEAD:"];
    let revs = [&named[..], &ids.lines().collect::<Vec<_>>()].concat();
    let all = everything(&mut shell, &revs, &[""]) + &everything(&mut shell, &["", "HEAD~1"], &["was/id", "link"]);
    assert_lacks(&all, &["hunter2", "a/.env", "keys/\n", " .env\n"]);
    assert_has(&all, "+side");
    shell.fails("policy_denied", "git", json!({"op": "log", "path": "keys/gone"}));
    shell.fails("invalid_arguments", "git", json!({"op": "show", "rev": "HEAD^{/hunter}"}));
}

#[test]
fn a_rename_does_not_carry_a_hidden_file_into_view() {
    let bench = repository(&[("settings.txt", SECRET), ("a.txt", "")]);
    bench.put(".env.old", "plain words\n");
    commit(&bench, "about hunter2");
    git(&bench.workspace, "mv settings.txt .env\nmv .env.old notes.txt");
    let mut shell = bench.shell(&ON);
    assert_eq!(shell.output("git", json!({"op": "status"})), "## main\nD  settings.txt\nA  notes.txt\n");
    commit(&bench, "rename");
    let show = shown(&shell.ok("git", json!({"op": "show"})));
    assert_has(&show, "settings.txt is left out");
    assert_lacks(&(show + &everything(&mut shell, &[""], &["notes.txt"])), &["hunter2", ".env"]);
}

#[test]
fn a_subfolder_shows_nothing_of_the_rest() {
    let bench = Bench::with(&[("a.txt", "mine\n"), ("../other/moved.txt", "moved\n"), ("../other/b.txt", SECRET)]);
    bench.put("../.gitignore", "/state\n*.log\n");
    git(&bench.root, "init -q -b main");
    git(&bench.root, "add ws\ncommit -qm mine\nadd -A\ncommit -qm 'about hunter2'");
    git(&bench.root, "checkout -q -b side\ncommit -q --allow-empty -m hunter2\ncheckout -q main");
    git(&bench.root, "merge -q --no-ff side -m 'merge hunter2'\nmv other/moved.txt ws\ncommit -qm move");
    bench.put("../other/b.txt", "hunter2 changed\n");
    bench.put("a.txt", "changed\n");
    bench.put("a.log", "");
    for mode in ["auto", "landlock"] {
        let mut shell = bench.shell(&["--enable", "git", "--sandbox", mode]);
        assert_eq!(shell.output("git", json!({"op": "status"})), "## main\n M a.txt\n");
        assert_has(&shell.output("git", json!({"op": "diff"})), "--- a/a.txt\n");
        assert_eq!(shell.output("git", json!({"op": "show", "rev": "HEAD:a.txt"})), "mine\n");
        assert_eq!(subjects(&mut shell, json!({"op": "log"})), ["move", "mine"]);
        let all = everything(&mut shell, &["", "HEAD~1", "HEAD~2", "HEAD~3..HEAD", "HEAD:"], &["", "moved.txt"]);
        assert_lacks(&all, &["hunter2", "other/"]);
        shell.fails("path_escape", "git", json!({"op": "show", "rev": "HEAD:../other/b.txt"}));
    }
}

#[test]
fn a_worktree_and_a_submodule_work_but_a_planted_pointer_does_not() {
    let bench = Bench::with(&[("../main/a.txt", "one\n"), ("../library/lib.txt", "lib\n")]);
    git(&bench.root.join("library"), "init -q\nadd .\ncommit -qm library");
    git(&bench.root.join("main"), "init -q\nadd .\ncommit -qm first\nworktree add -q -b topic ../ws");
    git(&bench.workspace, "submodule add -q ../library sub\ncommit -qm submodule");
    bench.put("sub/lib.txt", "changed\n");
    let mut shell = bench.shell(&ON);
    assert_eq!(shell.output("git", json!({"op": "status"})), "## topic\n");
    assert_eq!(subjects(&mut shell, json!({"op": "log"})), ["submodule", "first"]);
    assert_eq!(subjects(&mut shell, json!({"op": "log", "path": "sub"})), ["library"]);
    assert_has(&shell.output("git", json!({"op": "diff", "path": "sub"})), "+++ b/sub/lib.txt\n");
    git(&bench.path("sub"), "commit -qam later");
    assert_eq!(shell.output("git", json!({"op": "status"})), "## topic\n M sub\n");

    bench.put("planted/.git", format!("gitdir: {}\n", bench.root.join("library/.git").display()));
    assert_has(&shell.fails("path_escape", "git", json!({"op": "log", "path": "planted"})), "[sandbox] read");
    bench.put("linked/.git/HEAD", "ref: refs/heads/master\n");
    bench.put("linked/.git/config", "");
    ["objects", "refs"]
        .iter()
        .for_each(|it| bench.link(&format!("linked/.git/{it}"), bench.root.join("library/.git").join(it)));
    assert_ne!(shell.call("git", json!({"op": "log", "path": "linked"}))["kind"], "ok");
}

/// With no sandbox, so that only the way in which git is started stands between the config and its programs.
#[test]
fn nothing_that_the_repository_configures_runs_and_nothing_is_written() {
    let bench = repository(&[("a.txt", "one\n"), ("same.txt", "same\n"), (".gitattributes", "* filter=x diff=x\n")]);
    bench.put("inner/b.txt", "one\n");
    bench.put("inner/.gitattributes", "* filter=x\n");
    git(&bench.path("inner"), "init -q\nadd .\ncommit -qm inner");
    commit(&bench, "second");
    let program = bench.put("../program", format!("#!/bin/sh\ntouch {}/ran\n", bench.root.display()));
    bench.chmod("../program", 0o755);
    bench.link(".git/hooks/post-index-change", &program);
    let keys = "core.fsmonitor core.pager diff.external diff.x.command diff.x.textconv filter.x.clean gpg.program";
    for (folder, key) in ["", "inner"].iter().flat_map(|folder| keys.split(' ').map(move |key| (folder, key))) {
        git(&bench.path(folder), &format!("config {key} {}", program.display()));
    }
    for (name, text) in [("a.txt", "two\n"), ("same.txt", "same\n"), ("inner/b.txt", "two\n")] {
        fs::remove_file(bench.path(name)).unwrap();
        bench.put(name, text);
    }
    let before = bench.tree();
    let mut shell = bench.shell(&["--enable", "git", "--sandbox", "none"]);
    let all = everything(&mut shell, &["", "HEAD~1"], &["", "a.txt", "inner"]);
    assert_has(&all, "+two");
    assert_lacks(&shell.output("git", json!({"op": "diff"})), &["same.txt"]);
    assert!(!bench.root.join("ran").exists());
    assert_eq!(bench.tree(), before);
}

#[test]
fn a_partial_clone_fetches_nothing() {
    let bench = Bench::with(&[("../origin/a.txt", "old\n")]);
    let origin = bench.root.join("origin");
    git(&origin, "init -q\nconfig uploadpack.allowFilter true\nadd .\ncommit -qm old");
    bench.put("../origin/a.txt", "new\n");
    git(&origin, &format!("commit -qam new\nclone -q --filter=blob:none file://{} ../ws", origin.display()));
    let before = tree(&bench.path(".git"));
    let mut shell = bench.shell(&["--enable", "git", "--sandbox", "none"]);
    assert_has(&shell.output("git", json!({"op": "status"})), "...origin/");
    assert_has(&shell.fails("io", "git", json!({"op": "show"})), "partial clone");
    assert_eq!(tree(&bench.path(".git")), before);
}

#[test]
fn mistakes_are_named() {
    let bench = Bench::with(&[("a.txt", "one\n")]);
    let mut shell = bench.shell(&ON);
    assert_has(&shell.fails("not_found", "git", json!({"op": "status"})), "not in a git repository");
    git(&bench.workspace, "init -q\nadd .");
    assert_has(&shell.fails("not_found", "git", json!({"op": "log"})), "no commit yet");
    assert_has(&shell.output("git", json!({"op": "diff"})), "+one");
    commit(&bench, "first");
    assert_has(&shell.fails("not_found", "git", json!({"op": "log", "rev": "a.txt"})), "`path`");
    shell.fails("not_found", "git", json!({"op": "show", "rev": "HEAD:b.txt"}));
    assert_has(&shown(&shell.ok("git", json!({"op": "diff", "path": "b.txt"}))), "b.txt does not exist");
    shell.fails("not_found", "git", json!({"op": "log", "rev": "HEAD@{9}"}));
    shell.fails("invalid_arguments", "git", json!({"op": "blame", "path": "a.txt", "line": 9}));
    bench.put("a.txt", "\0");
    shell.fails("binary", "git", json!({"op": "blame", "path": "a.txt"}));
    bench.put("b.txt", "untracked");
    shell.fails("not_found", "git", json!({"op": "blame", "path": "b.txt"}));
    shell.fails("not_a_file", "git", json!({"op": "blame"}));
    for (op, rev) in [("log", "--all"), ("diff", "HEAD..--cached"), ("show", "HEAD..HEAD"), ("status", "main")] {
        shell.fails("invalid_arguments", "git", json!({"op": op, "rev": rev}));
    }
}

#[test]
fn a_repository_that_a_command_made_reveals_no_hidden_file() {
    for mode in ["namespaces", "none"] {
        let bench = repository(&[("secrets/key", "COMMITTED-SECRET")]);
        bench.put(".env", "LOOSE-SECRET\n");
        bench.put("pointer/.git", "gitdir: ../.git\n");
        git(&bench.workspace, "init -q made");
        git(&bench.path("made"), "commit -q --allow-empty -m start");
        bench.link("made/.git/shallow", "../../.env");
        let config = bench.config("enable = ['git']\n[files]\nhide = ['/secrets/']");
        let mut shell = bench.shell(&["--config", &config, "--sandbox", mode]);
        assert_lacks(&shown(&shell.call("git", json!({"op": "log", "path": "made"}))), &["SECRET"]);
        shell.fails("path_escape", "git", json!({"op": "show", "rev": "HEAD:pointer/secrets/key"}));
    }
}
