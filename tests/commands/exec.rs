//! `exec`: which programs, with what input, and from where.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::kit::{assert_shows, confined_modes};
use crate::mode;
use crate::support::{Bench, shown};

#[test]
fn only_listed_programs_run_and_only_as_they_are_spelled() {
    let bench = Bench::new();
    assert_shows(&bench.shell(&[]).fails("unknown_tool", "exec", json!({"argv": ["echo"]})), &["--exec"]);
    let mut shell = bench.shell(&["--exec", "echo", "--exec", "cat", "--sandbox", mode()]);
    assert_shows(&shell.output("exec", json!({"argv": ["echo", "*", "`id`"]})), &["* `id`"]);
    for program in ["true", "./echo", "/bin/echo", "*"] {
        assert_shows(&shell.fails("policy_denied", "exec", json!({"argv": [program]})), &["echo, cat"]);
    }
    assert_shows(&shell.fails("policy_denied", "exec", json!({"argv": "echo hi"})), &["each word"]);
    for argv in [json!([]), json!([""]), json!(["echo", "\0"]), json!(["echo", "x".repeat(200_000)])] {
        shell.fails("invalid_arguments", "exec", json!({"argv": argv}));
    }
}

#[test]
fn input_of_any_size_reaches_a_program_and_need_not_be_read() {
    for mode in confined_modes().chain(["none"]) {
        let bench = Bench::new();
        let mut shell = bench.shell(&["--exec", "*", "--sandbox", mode]);
        let stdin = "é".repeat(500_000);
        for argv in [json!(["wc", "-c"]), json!(["wc", "-c", "/dev/stdin"])] {
            assert_shows(&shell.output("exec", json!({"argv": argv, "stdin": stdin})), &["1000000"]);
        }
        assert_eq!(shell.ok("exec", json!({"argv": ["true"], "stdin": stdin}))["data"]["status"], "passed");
    }
}

#[test]
fn the_folder_must_be_one_that_a_model_may_see() {
    let bench = Bench::with(&[("sub/here", ""), ("secret/key", "")]);
    bench.link("out", bench.root.join("outside"));
    let config = format!("files.hide = ['secret/']\nexec.programs = ['ls']\nsandbox.mode = '{}'", mode());
    let mut shell = bench.shell_with(&config);
    assert_shows(&shell.output("exec", json!({"argv": ["ls"], "cwd": "sub"})), &["here"]);
    let refused = [("..", "path_escape"), ("out", "path_escape"), ("secret", "policy_denied"), ("gone", "not_found")];
    for (cwd, code) in refused.into_iter().chain([("sub/here", "not_a_directory")]) {
        shell.fails(code, "exec", json!({"argv": ["ls"], "cwd": cwd}));
    }
}

#[test]
fn a_listed_path_means_the_same_file_from_every_folder() {
    let bench = Bench::with(&[("tool", "#!/bin/sh\necho listed\n"), ("sub/tool", "#!/bin/sh\necho other\n")]);
    ["tool", "sub/tool"].iter().for_each(|name| bench.chmod(name, 0o755));
    let mut shell = bench.shell(&["--exec", "./tool", "--sandbox", mode()]);
    assert_shows(&shell.output("exec", json!({"argv": ["./tool"], "cwd": "sub"})), &["listed"]);
}

#[test]
fn an_approval_shows_the_folder_and_the_input() {
    let bench = Bench::with(&[("sub/here", "")]);
    let mut shell =
        bench.shell_with(&format!("tools.exec = 'ask'\nexec.programs = ['sh']\nsandbox.mode = '{}'", mode()));
    let held = shell.call("exec", json!({"argv": ["sh"], "cwd": "sub", "stdin": "touch made"}));
    assert_shows(&shown(&held), &["cd sub && sh", "touch made"]);
    assert!(!bench.path("sub/made").exists());
    shell.ask(json!({"id": "yes", "approve": held["request_id"]}));
    assert!(bench.path("sub/made").exists());
}

#[test]
fn a_program_outside_the_usual_folders_is_shown_to_the_sandbox() {
    let bench = Bench::new();
    let program = bench.put("../tools/bin/greet", "#!/bin/sh\necho hello\n").canonicalize().unwrap();
    std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut shell = bench.shell(&["--exec", program.to_str().unwrap(), "--sandbox", mode()]);
    assert_shows(&shell.output("exec", json!({"argv": [program]})), &["hello"]);
}
