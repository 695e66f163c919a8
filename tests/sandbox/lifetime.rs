//! Nothing outlives its action, and nothing grows without bound.

use std::fs::{self, File};

use serde_json::json;

use crate::kit::*;
use crate::support::{Bench, Shell, shown};

/// A command that leaves a daemon, which holds a lock while it lives. With `select`, the command stays too.
fn with_daemon(mode: &str, options: &[&str]) -> (Bench, Shell) {
    let script = "import fcntl, os, signal, sys, time\nready, tell = os.pipe()\nif not os.fork():\n    os.setsid()\n    \
        if os.fork(): os._exit(0)\n    signal.signal(signal.SIGTERM, signal.SIG_IGN)\n    \
        lock = open('lock'); fcntl.flock(lock, fcntl.LOCK_EX); os.write(tell, b'!'); time.sleep(300); os._exit(0)\n\
        os.read(ready, 1); print('began'); open('began', 'w'); time.sleep(300 if sys.argv[1:] else 0)";
    let bench = Bench::with(&[("t.py", script), ("lock", "")]);
    let shell = bench.shell(&[&["--test", "python3 t.py", "--sandbox", mode], options].concat());
    (bench, shell)
}

fn is_gone(bench: &Bench) -> bool {
    File::open(bench.path("lock")).unwrap().try_lock().is_ok()
}

fn start(bench: &Bench, shell: &mut Shell) {
    shell.send(json!({"id": "t", "tool": "test", "select": ["stay"]}));
    wait_until(|| bench.path("began").exists());
}

fn every_mode() -> impl Iterator<Item = &'static str> {
    confined_modes().chain(["none"])
}

#[test]
fn a_daemon_ends_with_the_command() {
    for mode in every_mode() {
        let (bench, mut shell) = with_daemon(mode, &[]);
        assert_shows(&shell.output("test", json!({})), &["passed", "began"]);
        assert!(is_gone(&bench), "{mode}");
    }
}

#[test]
fn a_timeout_ends_everything_and_shows_the_output() {
    for mode in every_mode() {
        with_growing_time_limit(|seconds| {
            let (bench, mut shell) = with_daemon(mode, &["--timeout", &seconds.to_string()]);
            let message = shell.fails("timeout", "test", json!({"select": ["stay"]}));
            assert_shows(&message, &[&format!("after {seconds} s"), "--timeout"]);
            assert!(is_gone(&bench), "{mode}");
            let began = bench.path("began").exists();
            if began {
                assert_shows(&message, &["began"]);
            }
            began
        });
    }
}

#[test]
fn a_cancel_ends_everything() {
    for mode in every_mode() {
        let (bench, mut shell) = with_daemon(mode, &[]);
        start(&bench, &mut shell);
        assert_eq!(shell.ask(json!({"cancel": "t"}))["code"], "cancelled");
        assert!(is_gone(&bench), "{mode}");
        shell.ok("test", json!({}));
    }
}

#[test]
fn the_shells_death_ends_everything() {
    for mode in every_mode() {
        let (bench, mut shell) = with_daemon(mode, &[]);
        start(&bench, &mut shell);
        assert!(!is_gone(&bench));
        shell.child.kill().unwrap();
        wait_until(|| is_gone(&bench));
    }
}

#[test]
fn the_helpers_death_ends_a_namespace() {
    if !has_mode("namespaces") {
        return;
    }
    let (bench, mut shell) = with_daemon("namespaces", &[]);
    start(&bench, &mut shell);
    helpers(&shell).into_iter().for_each(kill);
    wait_until(|| is_gone(&bench));
    assert_eq!(shell.receive()["code"], "io");
}

/// The shell's children that have not ended.
fn helpers(shell: &Shell) -> Vec<i32> {
    children(shell.child.id() as i32)
}

fn children(parent: i32) -> Vec<i32> {
    let listed = std::process::Command::new("pgrep").args(["-P", &parent.to_string()]).output().unwrap().stdout;
    let all = String::from_utf8(listed).unwrap();
    all.lines().map(|id| id.parse().unwrap()).filter(|&id| is_running(id)).collect()
}

fn is_running(id: i32) -> bool {
    fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

fn kill(id: i32) {
    rustix::process::kill_process(rustix::process::Pid::from_raw(id).unwrap(), rustix::process::Signal::KILL).ok();
}

/// The spare helper and its process 1, once the last command's helper has ended.
fn spare(shell: &Shell) -> [i32; 2] {
    let is_spare = |id: i32| fs::read(format!("/proc/{id}/cmdline")).is_ok_and(|words| words.contains(&b'{'));
    wait_until(|| matches!(helpers(shell)[..], [only] if is_spare(only) && children(only).len() == 1));
    let helper = helpers(shell)[0];
    [helper, children(helper)[0]]
}

#[test]
fn a_spare_helper_confines_as_a_new_one_does_and_ends_with_the_shell() {
    if !has_mode("namespaces") {
        return;
    }
    let script = "grep -E '^(Cap|Seccomp|NoNewPrivs|SigBlk|SigIgn|NSpid|[UG]id)' /proc/self/status\n\
        cut -d' ' -f5,6 /proc/self/mountinfo; cut -d: -f1 /proc/net/dev; ls -A /proc/self/fd /tmp /dev/shm\n\
        cat /proc/self/uid_map; touch /tmp/left /dev/shm/left";
    let bench = Bench::with(&[("t.sh", script)]);
    let mut shell = bench.shell(&["--test", "sh t.sh", "--sandbox", "namespaces", "--repeats", "none"]);
    let view = |shell: &mut Shell| {
        let event = shell.ok("test", json!({}));
        assert_eq!(event["data"]["exit_code"], 0, "{event}");
        shell.output("read", json!({"path": event["data"]["log"]}))
    };
    let under_new = view(&mut shell);
    assert_shows(&under_new, &["Seccomp:\t2", "/proc ro"]);

    let used = spare(&shell);
    assert_eq!(view(&mut shell), under_new);
    wait_until(|| !used.into_iter().any(is_running));

    // One that has died is passed over.
    let dead = spare(&shell);
    kill(dead[0]);
    wait_until(|| !dead.into_iter().any(is_running));
    assert_eq!(view(&mut shell), under_new);

    let last = spare(&shell);
    shell.child.kill().unwrap();
    wait_until(|| !last.into_iter().any(is_running));
}

#[test]
fn the_landlock_modes_private_folder_goes_even_if_the_shell_is_killed() {
    if !has_mode("landlock") {
        return;
    }
    let script = "import os, time\nos.makedirs(os.environ['HOME'] + '/a/b'); os.chmod(os.environ['HOME'] + '/a', 0o500)\n\
        open('began', 'w'); time.sleep(300)";
    let bench = Bench::with(&[("t.py", script), ("../temp/old", "")]);
    let mut command = as_ordinary_user(&bench, &["--test", "python3 t.py", "--sandbox", "landlock"]);
    command.env("TMPDIR", bench.root.join("temp"));
    let mut shell = Shell::spawn(command);
    start(&bench, &mut shell);
    let entries = || fs::read_dir(bench.root.join("temp")).unwrap().count();
    assert_eq!(entries(), 2);
    shell.child.kill().unwrap();
    wait_until(|| entries() == 1);
}

fn limited(mode: &str, limit: &str, script: &str) -> serde_json::Value {
    let bench = Bench::with(&[("t.py", &format!("import os, time\n{script}"))]);
    let config = format!("[commands.test]\nargv = ['python3', 't.py']\n[sandbox]\nmode = '{mode}'\n{limit}");
    bench.shell_with(&config).call("test", json!({}))
}

#[test]
fn memory_is_limited_over_all_processes() {
    for mode in every_mode() {
        let event = limited(mode, "memory_mb = 100", "os.fork(); os.fork(); held = b'x' * (40 << 20); time.sleep(300)");
        assert_eq!(event["code"], "resource_limit", "{mode}: {event}");
        assert_shows(&shown(&event), &["the limit is 100", "memory_mb"]);
    }
}

/// Four processes share 40 MiB, which is over the limit of 100 if it is counted for each. They stay until the sandbox
/// has measured them, which inotify shows as a read of `smaps_rollup`. The first read may be from a sample that began
/// before the forks, and the third shows that the second sample is over and did not end the command.
const SHARE_MEMORY_UNTIL_SAMPLED: &str = "
import ctypes, mmap
untouched = mmap.mmap(-1, 1 << 30)
shared = b'x' * (40 << 20)
for _ in range(3):
    if not os.fork():
        time.sleep(300)
        os._exit(0)
libc, IN_CLOSE_NOWRITE = ctypes.CDLL(None), 0x10
events = libc.inotify_init()
assert libc.inotify_add_watch(events, b'/proc/self/smaps_rollup', IN_CLOSE_NOWRITE) >= 0
for _ in range(3):
    os.read(events, 4096)
print('sampled')
";

#[test]
fn shared_and_untouched_memory_is_not_held_against_a_command() {
    for mode in every_mode() {
        let event = limited(mode, "memory_mb = 100", SHARE_MEMORY_UNTIL_SAMPLED);
        assert_eq!(event["data"]["status"], "passed", "{mode}: {event}");
        assert_shows(&shown(&event), &["sampled"]);
    }
}

#[test]
fn processes_are_limited() {
    for mode in every_mode() {
        let event = limited(mode, "processes = 10", "for _ in range(4): os.fork()\ntime.sleep(300)");
        assert_eq!(event["code"], "resource_limit", "{mode}: {event}");
        assert_shows(&shown(&event), &["more than 10 processes"]);
    }
}

#[test]
fn private_folders_are_limited() {
    if has_mode("namespaces") {
        let event = limited(
            "namespaces",
            "memory_mb = 50",
            "with open('/tmp/big', 'wb') as big:\n    for _ in range(60): big.write(bytes(1 << 20))",
        );
        assert_shows(&shown(&event), &["No space left", "memory_mb"]);
    }
}
