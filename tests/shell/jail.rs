use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::{Bench, DECOY, shown, tree};

#[test]
fn every_honest_spelling_works() {
    let bench = Bench::with(&[("d/e/a.txt", "in\n")]);
    let named = bench.root.join("named");
    std::os::unix::fs::symlink("ws", &named).unwrap();
    bench.link("relative", "d/e");
    bench.link("absolute", bench.path("d/e/a.txt"));
    bench.link("d/round", "../../ws/d/e/a.txt");
    bench.link("by-name", named.join("d"));
    let mut shell = bench.shell(&["../named"]);
    let absolute = [bench.path("d/e/a.txt"), named.join("d/e/a.txt"), bench.path("../ws/absolute")];
    let relative = [
        "d//e/./a.txt",
        "relative/a.txt",
        "relative/../e/a.txt",
        "absolute",
        "d/round",
        "by-name/e/a.txt",
        "no/../d/e/a.txt",
    ];
    for path in absolute.iter().map(|path| path.to_str().unwrap()).chain(relative) {
        assert_eq!(shell.output("read", json!({"path": path})), "in\n", "{path}");
    }
}

#[test]
fn an_escape_reads_the_same_whether_or_not_its_target_exists() {
    let bench = Bench::new();
    bench.link("out", "../outside");
    fs::create_dir(bench.root.join("ws2")).unwrap();
    let mut shell = bench.shell(&[]);
    for start in ["../outside/", "out/", "out/../outside/", "../ws2/", "/", "a/../../outside/"] {
        let mut refusal =
            |name| shell.fails("path_escape", "read", json!({"path": format!("{start}{name}")})).replace(name, "");
        assert_eq!(refusal("decoy.txt"), refusal("absent.txt"));
    }
}

#[test]
fn odd_paths_fail_at_once_with_their_cause() {
    let bench = Bench::new();
    bench.link("loop", "loop");
    assert!(std::process::Command::new("mkfifo").arg(bench.path("fifo")).status().unwrap().success());
    let mut shell = bench.shell(&[]);
    shell.fails("io", "read", json!({"path": "loop"}));
    shell.fails("invalid_arguments", "read", json!({"path": "a\0b"}));
    shell.fails("invalid_arguments", "read", json!({"path": "a/".repeat(3000)}));
    shell.fails("not_found", "read", json!({"path": "~/a"}));
    for (tool, arguments) in [
        ("read", json!({"path": "fifo"})),
        ("search", json!({"path": "fifo", "pattern": "x"})),
        ("patch", json!({"path": "fifo", "old": "a", "new": "b"})),
        ("write", json!({"path": "fifo", "content": "", "overwrite": true})),
        ("move", json!({"path": "fifo", "to": "x"})),
        ("delete", json!({"path": "fifo"})),
    ] {
        shell.fails("not_a_file", tool, arguments);
    }
}

#[test]
fn a_folder_swapped_for_a_symlink_mid_request_leads_nowhere() {
    let bench = Bench::with(&[("d/decoy.txt", "ours\n")]);
    bench.link("other", "../outside");
    let (outside, done) = (tree(&bench.root.join("outside")), AtomicBool::new(false));
    let mut shell = bench.shell(&[]);
    let events = std::thread::scope(|scope| {
        scope.spawn(|| {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            for _ in (0..50_000_000).take_while(|_| !done.load(Ordering::Relaxed)) {
                renameat_with(CWD, bench.path("d"), CWD, bench.path("other"), RenameFlags::EXCHANGE).unwrap();
            }
        });
        let calls = [
            ("read", json!({"path": "d/decoy.txt"})),
            ("search", json!({"pattern": "CONTENT"})),
            ("write", json!({"path": "d/decoy.txt", "content": "x", "overwrite": true})),
        ];
        let events: Vec<_> =
            calls.iter().cycle().take(600).map(|(tool, arguments)| shell.call(tool, arguments.clone())).collect();
        done.store(true, Ordering::Relaxed);
        events
    });
    assert!(events.iter().all(|event| !shown(event).contains(DECOY.trim())));
    assert!(events.iter().any(|event| event["code"] == "path_escape"));
    assert_eq!(tree(&bench.root.join("outside")), outside);
}
