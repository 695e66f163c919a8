//! Each step down from `namespaces`, on a system made to refuse some calls.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::kit::*;
use crate::outside::put_socket_attempts;
use crate::support::{Bench, Shell, events, jsonl, shown, tree};

const NO_LANDLOCK: i64 = libc::SYS_landlock_create_ruleset;
/// As under Docker's default profile.
const NO_NAMESPACES: i64 = libc::SYS_unshare;
/// As on Ubuntu 24.04, where the namespaces can be made and then not used.
const NO_MOUNTS: i64 = libc::SYS_mount;

/// The shell under a seccomp filter that fails `calls` with EPERM.
fn refusing(calls: &[i64], bench: &Bench, options: &[&str]) -> Command {
    let script = format!(
        "import ctypes, os, struct, sys\ncode = [(0x20, 0, 0, 0)]\n\
        for call in {calls:?}: code += [(0x15, 0, 1, call), (6, 0, 0, 0x50001)]\ncode += [(6, 0, 0, 0x7fff0000)]\n\
        packed = ctypes.create_string_buffer(b''.join(struct.pack('HBBI', *each) for each in code))\n\
        prctl, zero = ctypes.CDLL(None).prctl, ctypes.c_ulong(0)\nassert prctl(38, 1, zero, zero, zero) == 0\n\
        assert prctl(22, 2, struct.pack('HP', len(code), ctypes.addressof(packed))) == 0\n\
        os.execv(sys.argv[1], sys.argv[1:])"
    );
    wrapped(&["python3", "-c", &script], &bench.command(options))
}

/// The events of two `test` requests, and stderr.
fn twice(command: Command) -> (Vec<Value>, String) {
    let requests = jsonl(&[json!({"id": 1, "tool": "test"}), json!({"id": 2, "tool": "test"})]);
    let output = assert_cmd::Command::from_std(command).write_stdin(requests).output().unwrap();
    (events(&output.stdout), String::from_utf8(output.stderr).unwrap())
}

fn bench() -> Bench {
    let bench = Bench::new();
    put_attempts(&bench, &[("read", "open(decoy).read()"), ("ran", "append('ran')")]);
    bench
}

#[test]
fn auto_takes_namespaces_in_silence() {
    let bench = bench();
    let (events, stderr) = twice(bench.command(&ATTEMPTS));
    assert!(
        !has_mode("namespaces") || (events[0]["data"]["sandbox"] == "namespaces" && stderr.is_empty()),
        "{events:?} {stderr}"
    );
}

#[test]
fn auto_falls_back_to_landlock_and_says_so_once() {
    let calls = [NO_NAMESPACES, NO_MOUNTS, libc::SYS_pivot_root, libc::SYS_setns];
    for call in calls.into_iter().filter(|_| has_mode("landlock")) {
        let bench = bench();
        let (events, stderr) = twice(refusing(&[call], &bench, &ATTEMPTS));
        assert_eq!(events.len(), 2);
        for event in events {
            assert_eq!(event["data"]["sandbox"], "landlock", "{event}");
            assert_shows(&shown(&event), &["refused read", "worked ran"]);
        }
        assert_eq!(stderr.matches("weaker landlock sandbox").count(), 1, "{stderr}");
    }
}

#[test]
fn with_no_sandbox_to_be_had_nothing_runs() {
    let cases =
        [(&[NO_NAMESPACES, NO_LANDLOCK][..], "auto"), (&[NO_MOUNTS], "namespaces"), (&[NO_LANDLOCK], "landlock")];
    for (calls, mode) in cases {
        let bench = bench();
        let mut shell = Shell::spawn(refusing(calls, &bench, &[&ATTEMPTS[..], &["--sandbox", mode]].concat()));
        assert_shows(&shell.fails("sandbox_unavailable", "test", json!({})), &["doctor", "--sandbox none"]);
        assert!(!bench.path("ran").exists());
        shell.ok("list", json!({}));
    }
}

#[test]
fn none_needs_nothing_of_the_kernel() {
    let bench = bench();
    let command = refusing(&[NO_NAMESPACES, NO_LANDLOCK], &bench, &[&ATTEMPTS[..], &["--sandbox", "none"]].concat());
    assert_eq!(worked(&mut Shell::spawn(command)), "read ran");
}

#[test]
fn namespaces_hold_without_landlock() {
    if !has_mode("namespaces") {
        return;
    }
    let files = bench();
    assert_eq!(worked(&mut Shell::spawn(refusing(&[NO_LANDLOCK], &files, &ATTEMPTS))), "ran");
    let sockets = Bench::new();
    let _listeners = put_socket_attempts(&sockets);
    assert_eq!(worked(&mut Shell::spawn(refusing(&[NO_LANDLOCK], &sockets, &ATTEMPTS))), "own");
    let promises = &doctor(refusing(&[NO_LANDLOCK], &files, &["doctor", "--json"]))["promises"];
    assert!(promises.as_array().unwrap().iter().all(|promise| promise["kept"] == true), "{promises}");
}

#[test]
fn a_failure_in_the_workspace_never_weakens_the_mode() {
    if !has_mode("namespaces") {
        return;
    }
    // A hidden file at a path too long for the kernel to take in one call.
    let bench = bench();
    let dig = "import os\nfor _ in range(20): os.mkdir('d' * 250); os.chdir('d' * 250)\nopen('.env', 'w')";
    succeed(Command::new("python3").args(["-c", dig]).current_dir(&bench.workspace));
    bench.shell(&ATTEMPTS).fails("sandbox_unavailable", "test", json!({}));
    assert!(!bench.path("ran").exists());
}

#[test]
fn doctor_tells_the_modes_apart() {
    let bench = bench();
    let broken = |report: &Value| {
        let promises = report["promises"].as_array().unwrap().iter();
        promises.filter(|it| it["kept"] == false).map(|it| it["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    if has_mode("namespaces") {
        let report = doctor(bench.command(&["doctor", "--json"]));
        assert_eq!((&report["sandbox"], &*broken(&report)), (&json!("namespaces"), ""));
        assert_eq!(report["promises"].as_array().unwrap().len(), 13);
    }
    if has_mode("landlock") && *LANDLOCK_ABI >= 6 {
        let report = doctor(refusing(&[NO_MOUNTS], &bench, &["doctor", "--json"]));
        assert_eq!(broken(&report), "mode_outside stat_outside protected write_scope hidden own_loopback");
        assert_shows(&report["remedies"].to_string(), &["AppArmor", "Docker"]);
    }
    let unconfined = doctor(bench.command(&["doctor", "--json", "--sandbox", "none"]));
    assert_eq!(broken(&unconfined).split(' ').count(), 10);
    let report = doctor(refusing(&[NO_NAMESPACES, NO_LANDLOCK], &bench, &["doctor", "--json"]));
    assert!(report["sandbox"].is_null());
    assert_shows(&report["remedies"].to_string(), &["user namespaces", "lsm=", "--sandbox none"]);
}

#[test]
fn landlock_puts_back_what_git_or_the_next_shell_would_obey() {
    let changes = [
        "append('.git/config')",
        "os.remove('.git/config')",
        "append('.git/hooks/pre-commit'); os.chmod('.git/hooks', 0o500)",
        "os.chmod('.git/hooks/old', 0o755)",
        "append('.git/commondir')",
        "append('.git/modules/m/config')",
        "append('sub/.git')",
        "append('.git/config'); os.chmod('.git', 0)",
        "import shutil; shutil.rmtree('.git/hooks'); os.symlink(root + '/outside', '.git/hooks')",
        "os.remove('.git/config'); os.symlink(decoy, '.git/config')",
        "os.remove('.git/config'); os.mkfifo('.git/config')",
        "append('conf/shell.toml')",
    ];
    for code in changes.into_iter().filter(|_| has_mode("landlock")) {
        let bench = Bench::new();
        for name in [
            ".git/config",
            ".git/hooks/old",
            ".git/modules/m/HEAD",
            ".git/modules/m/config",
            "sub/.git",
            "conf/shell.toml",
        ] {
            bench.put(name, "# old\n");
        }
        put_attempts(&bench, &[("it", code)]);
        let options = [&ATTEMPTS[..], &["--sandbox", "landlock", "--config", "conf/shell.toml"]].concat();
        let mut shell = Shell::spawn(as_ordinary_user(&bench, &options));
        let before = (bench.tree(), tree(&bench.root.join("outside")));
        assert_shows(&shell.fails("sandbox_violation", "test", json!({})), &["put back", "worked it"]);
        assert_eq!((bench.tree(), tree(&bench.root.join("outside"))), before, "{code}");
    }
}

#[test]
fn landlock_keeps_the_changed_copy_and_names_other_breaches() {
    if !has_mode("landlock") {
        return;
    }
    let bench = Bench::with(&[(".git/config", "old "), ("tests/t.py", "")]);
    put_attempts(&bench, &[("git", "append('.git/config')"), ("protected", "append('tests/t.py')")]);
    let mut shell =
        shell_for_attempts(&bench, "landlock", &["--config", &bench.config("[files]\nprotect = ['tests/']")]);
    assert_shows(
        &shell.fails("sandbox_violation", "test", json!({})),
        &["tests/t.py is protected", "cannot tell", "get it back"],
    );
    let copy = tree(&bench.state).into_keys().find(|path| path.ends_with(".git/config")).unwrap();
    assert_eq!(fs::read_to_string(bench.state.join(copy)).unwrap(), "old x");
}
