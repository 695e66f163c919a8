//! The walk, held equal to what git itself lists.

use std::path::Path;
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::select;

use super::*;

fn git(folder: &Path, line: &str) -> String {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=T", "-c", "user.email=t@example.invalid"]).args(line.split(' '));
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).env("GIT_CONFIG_NOSYSTEM", "1");
    let done = command.current_dir(folder).output().expect("these tests need git");
    assert!(done.status.success(), "git {line}: {}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

fn with_files(names: &[&str]) -> Workspace {
    Workspace::new(&names.iter().map(|name| (*name, "needle")).collect::<Vec<_>>())
}

#[test]
fn tracked_files_are_found_in_every_form_of_gits_index() {
    for (format, version) in [("sha1", 2), ("sha1", 4), ("sha256", 3), ("sha256", 4)] {
        for split in ["--no-split-index", "--split-index"] {
            let workspace = with_files(&["a.log", "b.log", "c.log", "out/deep/kept", "out/deep/new", "out/new", "z"]);
            let root = workspace.at("");
            git(&root, &format!("init -q --object-format={format}"));
            git(&root, "config splitIndex.maxPercentChange 100");
            git(&root, "add a.log b.log z");
            git(&root, &format!("update-index --index-version={version} {split}"));
            git(&root, "rm -q --cached b.log");
            git(&root, "add --intent-to-add out/deep/kept");
            workspace.put(".gitignore", "*.log\nout/\n");
            assert_eq!(workspace.plain().files_with("needle"), ["a.log", "out/deep/kept", "z"], "{format} {split}");

            let index = fs::read(workspace.at(".git/index")).unwrap();
            for length in 0..index.len() {
                workspace.put(".git/index", &index[..length]);
                assert!(workspace.plain().files_with("needle").contains(&"z".to_owned()));
            }
        }
    }
}

#[test]
fn a_dot_ignore_and_a_named_folder_work_whatever_is_tracked() {
    let workspace = with_files(&["all/kept", "all/new", "min.js", "out/kept", "out/new", "out/new.log"]);
    git(&workspace.at(""), "init -q");
    git(&workspace.at(""), "add all/kept min.js out/kept");
    workspace.put(".gitignore", "all/**\nout/\n*.log\n");
    workspace.put(".ignore", "min.js\n");
    for tree in [workspace.plain(), workspace.indexed(IndexSettings::default())] {
        assert_eq!(tree.files_with("needle"), ["all/kept", "out/kept"]);
        let within = |folder| tree.found(&SearchQuery { path: path(folder), files_only: true, ..search("needle") });
        assert_eq!(within("out").output, "out/kept\nout/new\n");
        assert_eq!(within("all").output, "all/kept\nall/new\n");
    }
}

#[test]
fn a_nested_repository_has_its_own_rules() {
    let workspace = with_files(&["a.log", "inner/a.log", "inner/a.tmp", "inner/kept.tmp"]);
    git(&workspace.at(""), "init -q");
    git(&workspace.at("inner"), "init -q");
    git(&workspace.at("inner"), "add kept.tmp");
    workspace.put(".gitignore", "*.log\n");
    workspace.put("inner/.git/info/exclude", "*.tmp\n");
    assert_eq!(workspace.plain().files_with("needle"), ["inner/a.log", "inner/kept.tmp"]);
}

#[test]
fn a_worktree_has_its_own_index_and_the_shared_excludes() {
    let workspace = Workspace::new(&[("../main/kept.log", "needle")]);
    for line in ["init -q", "add .", "commit -qm first", "worktree add -q ../workspace", "rm -q kept.log"] {
        git(&workspace.at("../main"), line);
    }
    workspace.put("../main/.git/info/exclude", "*.log\n");
    workspace.put("new.log", "needle");
    assert_eq!(workspace.plain().files_with("needle"), ["kept.log"]);
}

#[test]
fn a_repository_that_ignores_the_workspace_has_no_say_in_it() {
    let workspace = with_files(&["a.txt"]);
    git(workspace.home.path(), "init -q");
    workspace.put("../.gitignore", "*\n");
    assert_eq!(workspace.plain().files_with("needle"), ["a.txt"]);
}

const FILES: [&str; 7] = ["a.log", "b.txt", "gen/a.log", "gen/b.txt", "gen/c/d.txt", "src/a.log", "src/gen/e.txt"];
const RULES: [&str; 8] = ["", "*.log", "gen/", "/gen", "!a.log", "gen/*", "/workspace/src/gen", "*.txt\n!d.txt"];

#[derive(Clone, Debug)]
enum RepositoryEdit {
    Track(&'static str),
    Untrack(&'static str),
    Rules(&'static str, &'static str),
}

fn edit() -> impl Strategy<Value = RepositoryEdit> {
    let files = select(&["../.gitignore", ".gitignore", "gen/.gitignore", "src/.gitignore"][..]);
    prop_oneof![
        select(&FILES[..]).prop_map(RepositoryEdit::Track),
        select(&FILES[..]).prop_map(RepositoryEdit::Untrack),
        (files, select(&RULES[..])).prop_map(|(file, rules)| RepositoryEdit::Rules(file, rules)),
    ]
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn search_finds_what_git_lists(is_subfolder: bool, edits in prop::collection::vec(edit(), 8..20)) {
        let workspace = with_files(&FILES);
        let root = workspace.at("");
        git(if is_subfolder { workspace.home.path() } else { &root }, "init -q");
        let (plain, indexed) = (workspace.plain(), workspace.indexed(IndexSettings::default()));
        for edit in edits {
            match edit {
                RepositoryEdit::Track(file) => drop(git(&root, &format!("add -f {file}"))),
                RepositoryEdit::Untrack(file) => drop(git(&root, &format!("rm -q --cached --ignore-unmatch {file}"))),
                RepositoryEdit::Rules(file, rules) => workspace.put(file, rules),
            }
            let listed = git(&root, "ls-files --cached --others --exclude-standard");
            let expected: Vec<_> = FILES.into_iter().filter(|file| listed.lines().any(|it| it == *file)).collect();
            prop_assert_eq!(&plain.files_with("needle"), &expected);
            prop_assert_eq!(&indexed.files_with("needle"), &expected);
            prop_assert!(FILES.iter().all(|file| plain.is_ignored(&path(file), false) != expected.contains(file)));
        }
    }
}
