//! The index in the real binary, against writes that only another process can make.

#![cfg(target_os = "linux")]
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod support;

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;
use support::{BINARY, Bench, Shell, skip};

/// Just large enough to get an index.
fn large_tree() -> Bench {
    let bench = Bench::new();
    (0..2200).for_each(|n| drop(bench.put(&format!("d{}/f{n}", n % 20), format!("filler {n}\n"))));
    bench
}

fn files_with(shell: &mut Shell, pattern: &str) -> String {
    shell.output("search", json!({"pattern": pattern, "files_only": true}))
}

/// How many read calls a search for nothing makes, once the background is done.
fn reads_per_search(shell: &mut Shell) -> u64 {
    let process = format!("/proc/{}", shell.child.id());
    files_with(shell, "warm up");
    let start = Instant::now();
    while fs::read_dir(format!("{process}/task")).unwrap().count() > 1 {
        assert!(start.elapsed() < Duration::from_secs(180), "the index threads never ended");
        std::thread::sleep(Duration::from_millis(10));
    }
    let before = io_count(shell, "syscr: ");
    assert_eq!(files_with(shell, "absent text"), "");
    io_count(shell, "syscr: ") - before
}

fn io_count(shell: &Shell, name: &str) -> u64 {
    let counts = fs::read_to_string(format!("/proc/{}/io", shell.child.id())).unwrap();
    counts.lines().find_map(|line| line.strip_prefix(name)?.parse().ok()).unwrap()
}

#[test]
fn only_the_passages_that_may_match_are_read() {
    let bench = large_tree();
    let half = String::from_iter((0..50_000).map(|n| format!("fixme, or lock {}\n", n % 1000)));
    bench.put("large", format!("{half}fixme:\t lock qzx\n{half}"));
    let mut shell = bench.shell(&[]);
    assert!(reads_per_search(&mut shell) < 50);
    for pattern in ["qzx", r"fixme:\s+lock"] {
        let before = io_count(&shell, "rchar: ");
        let found = shell.output("search", json!({"pattern": pattern, "regex": true}));
        assert_eq!(found, "large:50001:fixme:\t lock qzx\n");
        assert!(io_count(&shell, "rchar: ") - before < 100_000, "{pattern}");
    }
}

/// With the index, a command's record passes over each folder in which nothing has happened.
#[test]
fn the_index_changes_nothing_in_what_commands_are_found_to_change() {
    let steps = [
        ("", "true"),
        ("", "echo more >> d1/f1; chmod 700 d2; rm d3/f3"),
        ("echo theirs > d4/f4; rm d5/f5; chmod 750 d6", "true"),
        ("", "echo ours > d4/f4; echo back > d5/f5; chmod 755 d6"),
        ("mkdir -p d7/deep/er; echo x > d7/deep/er/file", "mv d7/deep d8/deep"),
        ("", "rm -r d9; mkdir target; echo built > target/out"),
        ("touch target/CACHEDIR.TAG", "echo again > target/out"),
        ("rm target/CACHEDIR.TAG", "echo thrice > target/out"),
        ("echo f10 > .gitignore", "echo unseen > d10/f10"),
        ("", "rm .gitignore; echo seen > d10/f10"),
    ];
    let [with_index, without] = [&[][..], &["--no-index"]].map(|options| {
        let bench = large_tree();
        let config = bench.config("[exec]\nprograms = ['sh']");
        let mut shell =
            bench.shell(&[&["--config", &config, "--sandbox", "none", "--repeats", "none"], options].concat());
        reads_per_search(&mut shell);
        let results = steps.map(|(by_others, script)| {
            assert!(
                Command::new("sh").args(["-c", by_others]).current_dir(&bench.workspace).status().unwrap().success()
            );
            // A file that was written just now is looked at in any case.
            std::thread::sleep(Duration::from_millis(60));
            let event = shell.ok("exec", json!({"argv": ["sh", "-c", script]}));
            (event["data"]["changed"].clone(), event["data"]["uncovered"].clone(), event["note"].clone())
        });
        (results, shell.output("diff", json!({})))
    });
    assert_eq!(with_index.0[1].0, json!(["d1/f1", "d3/f3"]));
    assert_eq!(with_index, without);
}

#[test]
fn a_large_tree_is_indexed_unless_that_is_turned_off() {
    let bench = large_tree();
    assert!(reads_per_search(&mut bench.shell(&[])) < 50);
    assert!(reads_per_search(&mut bench.shell(&["--no-index"])) >= 2200);
    assert!(reads_per_search(&mut bench.shell_with("[search]\nindex = false")) >= 2200);
}

#[test]
fn a_command_that_writes_through_a_memory_map_is_seen() {
    if !support::has_program("python3") {
        return;
    }
    let bench = large_tree();
    bench.put("t.py", "import mmap\nfile = open('d1/f1', 'r+b')\nmmap.mmap(file.fileno(), 0)[:6] = b'map' + b'ped'\n");
    let mut shell = bench.shell(&["--test", "python3 t.py", "--sandbox", "none"]);
    assert!(reads_per_search(&mut shell) < 50);
    assert_eq!(shell.ok("test", json!({}))["data"]["changed"], json!(["d1/f1"]));
    assert_eq!(files_with(&mut shell, "mapped"), "d1/f1\n");
}

#[test]
fn a_low_limit_on_open_files_loses_no_hit() {
    let bench = large_tree();
    let mut command = Command::new("sh");
    command
        .args(["-c", "ulimit -n 32; exec \"$@\"", "sh", BINARY, "--state-dir"])
        .arg(&bench.state)
        .arg(&bench.workspace);
    assert_eq!(files_with(&mut Shell::spawn(command), "filler 219").lines().count(), 11);
}

#[test]
fn a_folder_that_cannot_be_entered_is_not_listed() {
    if !support::has_program("setpriv") {
        return;
    }
    let bench = Bench::with(&[("shut/file", "text")]);
    bench.chmod("shut", 0o444);
    let mut command = Command::new("setpriv");
    command.args(rustix::process::geteuid().is_root().then_some("--bounding-set=-dac_override,-dac_read_search"));
    command.args([BINARY, "--state-dir"]).arg(&bench.state).arg(&bench.workspace);
    let listed = Shell::spawn(command).output("list", json!({"depth": 2}));
    bench.chmod("shut", 0o755);
    assert_eq!(listed, "shut/\n");
}

#[test]
fn a_mount_over_a_folder_is_seen() {
    if !Command::new("unshare").args(["-rm", "nsenter", "--version"]).output().is_ok_and(|run| run.status.success()) {
        return skip("`unshare` and `nsenter` cannot make a mount namespace");
    }
    let bench = large_tree();
    bench.put("../mounted/f1", "from the mount\n");
    let mut command = Command::new("unshare");
    command.args(["-rm", BINARY, "--state-dir"]).arg(&bench.state).arg(&bench.workspace);
    let mut shell = Shell::spawn(command);
    assert!(reads_per_search(&mut shell) < 50);
    let mut mount = Command::new("nsenter");
    mount.args(["-U", "-m", "--preserve-credentials", "-t", &shell.child.id().to_string(), "mount", "--bind"]);
    assert!(mount.arg(bench.root.join("mounted")).arg(bench.path("d1")).status().unwrap().success());
    assert_eq!(files_with(&mut shell, "from the mount"), "d1/f1\n");
}

#[test]
fn a_write_under_a_name_that_is_gone_is_seen() {
    let bench = large_tree();
    let mut shell = bench.shell(&[]);
    let mut file = fs::File::create(bench.path("d2/a.tmp")).unwrap();
    fs::hard_link(bench.path("d2/a.tmp"), bench.path("d2/a.log")).unwrap();
    fs::remove_file(bench.path("d2/a.tmp")).unwrap();
    assert!(reads_per_search(&mut shell) < 50);
    std::io::Write::write_all(&mut file, b"late text\n").unwrap();
    drop(file);
    assert_eq!(files_with(&mut shell, "late text"), "d2/a.log\n");
}
