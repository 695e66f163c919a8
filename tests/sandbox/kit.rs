//! What the tests of commands and of their sandbox share.

// Each test binary uses its own part of this module.
#![allow(dead_code)]

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{BINARY, Bench, Shell, skip};

pub const NOBODY: u32 = 65534;
/// Runs the script that `put_attempts` writes. It lies in `src`, which is the write scope of most tests.
pub const ATTEMPTS: [&str; 2] = ["--test", "python3 -B src/attempts.py"];

pub static LANDLOCK_ABI: LazyLock<i32> = LazyLock::new(|| {
    let script = "import ctypes; print(ctypes.CDLL(None).syscall(444, None, 0, 1))";
    let printed = Command::new("python3").args(["-c", script]).output().unwrap().stdout;
    String::from_utf8(printed).unwrap().trim().parse().unwrap()
});

/// Asks the system, not the binary, so that a broken sandbox fails its tests and does not skip them.
pub fn has_mode(mode: &str) -> bool {
    let works = match mode {
        "namespaces" => {
            let trial = Command::new("unshare").args(["-Urmpnf", "--mount-proc", "true"]).output();
            trial.is_ok_and(|trial| trial.status.success())
        }
        "landlock" => cfg!(target_os = "linux") && *LANDLOCK_ABI >= 2,
        _ => true,
    };
    needs(works, &format!("this system cannot have the {mode} sandbox"))
}

/// Returns `condition`, and reports the test as skipped if it is false.
pub fn needs(condition: bool, reason: &str) -> bool {
    if !condition {
        skip(reason);
    }
    condition
}

pub fn confined_modes() -> impl Iterator<Item = &'static str> {
    ["namespaces", "landlock"].into_iter().filter(|mode| has_mode(mode))
}

pub fn put_program(bench: &Bench, name: &str, script: &str) {
    bench.put(name, script);
    bench.chmod(name, 0o755);
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Writes a script that runs each Python statement, and prints whether the system let it.
pub fn put_attempts(bench: &Bench, attempts: &[(&str, &str)]) {
    let prelude = "import ctypes, errno, os, socket, subprocess, sys, tempfile\n\
        libc = ctypes.CDLL(None, use_errno=True)\n\
        def need(condition):\n    if not condition: raise OSError()\n\
        def append(path):\n    with open(path, 'a') as file: file.write('x')\n";
    let script = format!(
        "{prelude}decoy, root, state = {:?}, {:?}, {:?}\nfor name, code in {}:\n    try: exec(code)\n    \
        except OSError: print('refused', name)\n    else: print('worked', name)\n",
        bench.decoy,
        bench.root,
        bench.state,
        json!(attempts),
    );
    bench.put("src/attempts.py", script);
}

/// The names of the attempts that worked, with a space between.
#[track_caller]
pub fn worked(shell: &mut Shell) -> String {
    let event = shell.ok("test", json!({}));
    assert_eq!(event["data"]["exit_code"], 0, "{event}");
    let log = shell.output("read", json!({"path": event["data"]["log"]}));
    log.lines().filter_map(|line| line.strip_prefix("worked ")).collect::<Vec<_>>().join(" ")
}

/// A shell whose test command is the script of `put_attempts`.
pub fn shell_for_attempts(bench: &Bench, mode: &str, options: &[&str]) -> Shell {
    bench.shell(&[&ATTEMPTS, &["--sandbox", mode][..], options].concat())
}

/// `command`, started by the program and words in `wrapper`.
pub fn wrapped(wrapper: &[&str], command: &Command) -> Command {
    let mut outer = Command::new(wrapper[0]);
    outer.args(&wrapper[1..]).arg(command.get_program()).args(command.get_args());
    outer.current_dir(command.get_current_dir().unwrap());
    outer
}

/// The shell as an ordinary user, who is given the whole bench. Call it once the files are in place.
pub fn as_ordinary_user(bench: &Bench, options: &[&str]) -> Command {
    let command = bench.command(options);
    if !is_root() {
        return command;
    }
    // The build folder may be closed to other users.
    let (binary, home) = (bench.root.join("action-shell"), bench.root.join("home"));
    succeed(Command::new("cp").arg(BINARY).arg(&binary));
    fs::create_dir_all(&home).unwrap();
    chown_to_nobody(&bench.root);
    let mut user = Command::new("setpriv");
    user.args([format!("--reuid={NOBODY}"), format!("--regid={NOBODY}")]).arg("--clear-groups").arg(binary);
    user.args(command.get_args()).current_dir(&bench.workspace);
    user.env_clear().env("HOME", home).env("PATH", "/usr/local/bin:/usr/bin:/bin");
    user
}

pub fn chown_to_nobody(path: &Path) {
    succeed(Command::new("chown").args(["-Rh", &format!("{NOBODY}:{NOBODY}")]).arg(path));
}

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Waits for `condition`. The deadline only keeps a failing test from hanging.
#[track_caller]
pub fn wait_until(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// For a test of a time limit, which must outlast the start of the command however slow the machine is. `trial` gets
/// ever longer limits, in seconds, until it returns true to say that its command had started in time.
#[track_caller]
pub fn with_growing_time_limit(trial: impl FnMut(u32) -> bool) {
    assert!([1, 4, 16, 64].into_iter().any(trial), "the command never started");
}

pub fn doctor(mut command: Command) -> Value {
    serde_json::from_slice(&command.output().unwrap().stdout).unwrap()
}

#[track_caller]
pub fn assert_shows(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}
