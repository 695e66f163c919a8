//! `action-shell fork`.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use proptest::collection::vec;
use proptest::prelude::*;

use crate::assert_has;
use crate::support::{Bench, DECOY, copy_tree, has_program, seeded, tree};

/// Forks the workspace to `copy` beside it.
#[track_caller]
fn fork(bench: &Bench, options: &[&str]) -> PathBuf {
    bench.run(&[&["fork", ".", "../copy"], options].concat(), "").success();
    bench.root.join("copy")
}

#[track_caller]
fn refusal(bench: &Bench, words: &[&str]) -> String {
    String::from_utf8_lossy(&bench.run(&[&["fork"], words].concat(), "").code(2).get_output().stderr).into_owned()
}

#[track_caller]
fn sh(folder: &Path, script: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "t").env(format!("GIT_{role}_EMAIL"), "t@example.com");
    }
    let output = command.output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}

#[test]
fn a_fork_keeps_content_modes_times_and_holes() {
    let bench = Bench::with(&[("a/b/run", "x"), ("empty", ""), ("locked/file", "y")]);
    bench.put("notes.txt", bench.workspace.to_str().unwrap());
    bench.chmod("a/b/run", 0o751);
    bench.chmod("locked", 0o555);
    let sparse = File::create(bench.path("sparse")).unwrap();
    sparse.write_all_at(b"middle", 1 << 20).and_then(|()| sparse.set_len(2 << 20)).unwrap();
    let copy = fork(&bench, &[]);
    assert!(tree(&copy) == bench.tree());
    for name in ["a", "a/b/run", "sparse"] {
        let [old, new] = [bench.path(name), copy.join(name)].map(|path| path.metadata().unwrap());
        assert_eq!(old.modified().unwrap(), new.modified().unwrap());
        assert!(new.blocks() <= old.blocks());
    }
    sh(&bench.root, "chmod u+w ws/locked copy/locked");
}

#[test]
fn links_into_the_original_lead_to_the_copy_and_others_keep_their_targets() {
    let bench = Bench::with(&[("pkg/a", "")]);
    symlink(&bench.workspace, bench.root.join("alias")).unwrap();
    bench.link("self", ".");
    let inside = [bench.path("pkg"), bench.root.join("alias/pkg"), "../../ws/pkg".into(), "../self/../ws/pkg".into()];
    for (number, target) in inside.iter().enumerate() {
        bench.link(&format!("node_modules/{number}"), target);
    }
    bench.link("later", bench.path("not/yet"));
    bench.link("out", "../outside/decoy.txt");
    bench.run(&["fork", ".", "../deeper/copy"], "").success();
    let copy = bench.root.join("deeper/copy");
    for number in 0..inside.len() {
        assert_eq!(copy.join(format!("node_modules/{number}")).canonicalize().unwrap(), copy.join("pkg"));
    }
    assert_eq!(copy.join("later").read_link().unwrap(), Path::new("not/yet"));
    assert_eq!(copy.join("out").canonicalize().unwrap(), bench.decoy);
}

#[test]
fn every_kind_of_editable_install_imports_the_copy() {
    let bench = Bench::with(&[("a/one.py", ""), ("b/two.py", ""), ("c/three.py", "")]);
    symlink(&bench.workspace, bench.root.join("alias")).unwrap();
    let set_up = r#"python3 -m venv --without-pip .venv; site=$(echo .venv/lib/*/site-packages)
        echo "$PWD/a" > $site/one.pth; echo "${PWD%/ws}/alias/b" > $site/two.pth
        echo 'import finder' > $site/three.pth; echo "import sys; sys.path.append('$PWD/c')" > $site/finder.py
        printf '#!%s/.venv/bin/python\nimport one, two, three\n' "$PWD" > .venv/bin/show
        echo 'for it in one, two, three: print(it.__file__)' >> .venv/bin/show
        chmod +x .venv/bin/show; .venv/bin/show"#;
    sh(&bench.workspace, set_up);
    // The first is as long as the original's name, which a stale `.pyc` needs.
    for name in ["w2", "with space"] {
        let copy = bench.root.join(name);
        bench.run(&["fork", ".", copy.to_str().unwrap()], "").success();
        let expected = ["a/one.py", "b/two.py", "c/three.py"].map(|file| copy.join(file).display().to_string());
        assert_eq!(sh(&copy, ".venv/bin/show"), expected.join("\n"));
    }
    let copy = bench.root.join("w2");
    assert_eq!(Path::new(&sh(&copy, ". .venv/bin/activate; echo $VIRTUAL_ENV")), copy.join(".venv"));
}

#[test]
fn a_cmake_build_folder_builds_the_copy() {
    if has_program("cmake") {
        let project = "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_executable(p p.c)\n";
        let bench = Bench::with(&[("CMakeLists.txt", project), ("p.c", "int main() { return 1; }\n")]);
        sh(&bench.workspace, "cmake -B build; cmake --build build");
        let before = bench.tree();
        sh(&fork(&bench, &[]), "echo 'int main() { return 0; }' > p.c; cmake --build build; build/p");
        assert!(bench.tree() == before);
    }
}

#[test]
fn a_worktree_gets_a_repository_of_its_own() {
    let bench = Bench::new();
    let set_up = "git init -q main; cd main; git commit -q --allow-empty -m one; git worktree add -q -b side ../ws
        cd ../ws; echo a > a; git add a; git commit -qm two; echo b > b; git add b";
    sh(&bench.root, set_up);
    let main = tree(&bench.root.join("main"));
    for options in [&[][..], &["--reset"]] {
        let copy = fork(&bench, options);
        assert_eq!(sh(&copy, "git status -sb; git log --format=%s"), "## side\nA  b\ntwo\none");
        sh(&copy, "git commit -qm three; git fsck");
        assert_eq!(tree(&bench.root.join("main")), main);
    }
    bench.run(&["fork", "../main", "../other"], "").success();
    assert_eq!(sh(&bench.root.join("other"), "git worktree list").lines().count(), 1);
}

#[test]
fn a_pointer_to_someone_elses_repository_is_left_out() {
    let bench = Bench::with(&[(".git", "gitdir: ../outside/.git\n")]);
    sh(&bench.root, "git init -q outside");
    assert!(!fork(&bench, &[]).join(".git").exists());
}

#[test]
fn without_history_no_repository_holds_more_than_its_commit_even_after_a_reset() {
    let bench = Bench::new();
    let history =
        "git init -q -b trunk; for it in past present future; do echo $it > f; git add f; git commit -qm c; done
        git tag answer; git reset -q --hard HEAD~";
    sh(&bench.root, &format!("mkdir library; cd library; {history}; cd ../ws; {history}"));
    sh(&bench.workspace, "git -c protocol.file.allow=always submodule add -q ../library; git commit -qm sub");
    for option in ["--no-history", "--reset"] {
        let copy = fork(&bench, &[option]);
        for folder in [".", "library"] {
            let objects = sh(&copy.join(folder), "git cat-file --batch-all-objects --batch");
            assert!(objects.contains("present") && !objects.contains("future") && !objects.contains("past"));
            let state = "git rev-parse HEAD; git branch --show-current; git status -s; git fsck --no-dangling";
            assert_eq!(sh(&copy.join(folder), state), sh(&bench.path(folder), state));
        }
        assert!(!copy.join(".git/modules").exists());
    }
}

#[test]
fn a_reset_finds_an_edit_that_keeps_size_and_date_and_copies_nothing_else() {
    let bench = Bench::with(&[("a", "good"), ("b", "same")]);
    let copy = fork(&bench, &[]);
    // A file that was written just now is copied again, until its change time can be trusted.
    let reset = || String::from_utf8(bench.command(&["fork", ".", "../copy", "--reset"]).output().unwrap().stdout);
    assert!((0..1000).any(|_| reset().unwrap().contains("0 files copied")));
    sh(&copy, "printf evil > a; touch -r ../ws/a a");
    assert_has(&reset().unwrap(), "1 file copied, 1 unchanged");
    assert_eq!(tree(&copy), bench.tree());
}

#[test]
fn a_reset_writes_through_nothing_that_was_planted() {
    let bench = Bench::with(&[("folder/decoy.txt", "ours"), ("file", "ours"), ("hard", "ours"), ("shut/a", "ours")]);
    let (copy, before) = (fork(&bench, &[]), bench.tree());
    let plant = "rm -r folder file hard; ln -s ../outside folder; ln -s ../outside/decoy.txt file
        ln ../outside/decoy.txt hard; mkdir -p new/in; ln -s ../../../ws new/in/ws; chmod 0 new/in shut";
    sh(&copy, plant);
    fork(&bench, &["--reset"]);
    assert_eq!((tree(&copy), bench.tree()), (before.clone(), before));
    assert_eq!(fs::read_to_string(&bench.decoy).unwrap(), DECOY);
}

#[test]
fn only_the_very_fork_of_that_workspace_is_reset() {
    let bench = Bench::with(&[("a", "")]);
    let copy = fork(&bench, &[]);
    copy_tree(&copy, &bench.root.join("twin"));
    for folder in ["../outside", "../twin"] {
        assert_has(&refusal(&bench, &[".", folder, "--reset"]), "takes only a fork");
    }
    assert_has(&refusal(&bench, &["../outside", "../copy", "--reset"]), "is a fork of");
    assert_has(&refusal(&bench, &["../copy", ".", "--reset"]), "takes only a fork");
    for folder in [".", "..", "../copy", "../outside/decoy.txt", "missing/../../ws"] {
        assert_has(&refusal(&bench, &[".", folder]), "new or empty folder");
    }
    sh(&bench.root, "rm -r copy; mkdir copy; echo mine > copy/thesis");
    assert_has(&refusal(&bench, &[".", "../copy", "--reset"]), "takes only a fork");
    assert!(copy.join("thesis").exists() && bench.decoy.exists() && bench.path("a").exists());
}

#[test]
fn a_fork_inside_the_workspace_does_not_hold_itself() {
    let bench = Bench::with(&[("a", "")]);
    for _ in 0..2 {
        bench.run(&["fork", ".", "try", "--reset"], "").success();
        assert_eq!(tree(&bench.path("try")).into_keys().collect::<Vec<_>>(), ["a"]);
    }
}

#[test]
fn forks_inside_the_workspace_do_not_hold_each_other() {
    let bench = Bench::with(&[("a", "")]);
    for name in ["one", "two", "one"] {
        bench.run(&["fork", ".", name, "--reset"], "").success();
        assert_eq!(tree(&bench.path(name)).into_keys().collect::<Vec<_>>(), ["a"]);
    }
    sh(&bench.workspace, "mv two ../moved; mkdir two; echo mine > two/notes");
    assert!(fork(&bench, &[]).join("two/notes").exists());
}

#[test]
fn without_history_a_planted_repository_brings_in_nothing_from_outside() {
    for (plant, why) in [
        ("rm -r objects refs; ln -s $other/objects $other/refs .", "symlink"),
        ("ln -s $other/refs/heads/main refs/heads/main", "symlink"),
        ("echo $other/objects > objects/info/alternates; cp $other/refs/heads/main refs/heads", "borrows"),
        ("echo $other > commondir", "borrows"),
        ("rm config; mkfifo config", "FIFO"),
    ] {
        let bench = Bench::new();
        sh(&bench.root, "cd outside; git init -q -b main; git add .; git commit -qm private");
        let other = "other=$PWD/outside/.git";
        sh(&bench.root, &format!("{other}; git init -q -b main ws/sub; cd ws/sub/.git; {plant}"));
        let failed = bench.run(&["fork", ".", "../copy", "--no-history"], "").code(1);
        assert_has(&String::from_utf8_lossy(&failed.get_output().stderr), why);
        assert!(!bench.root.join("copy/sub/.git").exists());
    }
}

#[test]
fn git_writes_through_no_link_deep_in_a_worktrees_repository() {
    let bench = Bench::new();
    let set_up = "git init -q main; cd main; git commit -q --allow-empty -m one; git worktree add -q ../ws
        ln -sf $PWD/../outside/decoy.txt .git/logs/HEAD";
    sh(&bench.root, set_up);
    bench.run(&["fork", ".", "../copy"], "").code(1);
    fork(&bench, &["--reset", "--no-history"]);
    assert_eq!(fs::read_to_string(&bench.decoy).unwrap(), DECOY);
}

#[test]
fn an_activated_environment_of_the_original_is_pointed_out() {
    let bench = Bench::with(&[(".venv/pyvenv.cfg", "")]);
    let output = bench.command(&["fork", ".", "../copy"]).env("VIRTUAL_ENV", bench.path(".venv")).output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), "copy/.venv");
}

/// Makes one change, if it can be made there.
fn disturb(root: &Path, (kind, first, second): (u8, &str, &str)) {
    let (path, other) = (root.join(first), root.join(second));
    let _ = match kind {
        0 | 1 => fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, second)),
        2 => fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)),
        3 => fs::rename(path, other),
        4 => symlink("nowhere/at-all", path),
        _ => fs::set_permissions(path, fs::Permissions::from_mode(0o700)),
    };
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_reset_matches_the_workspace_whatever_was_done_to_either(
        rounds in vec(vec((any::<bool>(), 0..6_u8, "[ab](/[ab]){0,2}", "[ab](/[ab])?"), 0..8), 1..4),
    ) {
        let bench = Bench::with(&[("a/a", "1"), ("a/b/a", "2"), ("b/a", "3")]);
        let copy = fork(&bench, &[]);
        for round in rounds {
            for (in_copy, kind, first, second) in round {
                disturb(if in_copy { &copy } else { &bench.workspace }, (kind, &first, &second));
            }
            let before = bench.tree();
            fork(&bench, &["--reset"]);
            prop_assert_eq!((tree(&copy), bench.tree()), (before.clone(), before));
        }
    }
}
