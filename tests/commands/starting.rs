//! `init` and `doctor`, as a new user meets them.

use serde_json::{Value, json};

use crate::kit::*;
use crate::support::{Bench, Shell};

const KEY: &str = "-----BEGIN PRIVATE KEY-----";

#[test]
fn init_names_the_projects_own_commands_and_hides_its_secrets() {
    if !has_mode("namespaces") {
        return;
    }
    let bench = Bench::with(&[
        ("Makefile", "test:\n\tgrep -q PRIVATE tests/tls.key\nlint:\n\t@echo linted\n"),
        ("pyproject.toml", "[tool.ruff]\n"),
        ("pyrightconfig.json", "{}"),
        (".envrc", "export A=1"),
        ("deploy/[a] b.pem", KEY),
        ("tests/tls.key", KEY),
        (".npmrc", "fund=false"),
    ]);
    put_program(&bench, ".venv/bin/ruff", "#!/bin/sh\necho $1 > done\n");
    put_program(&bench, ".venv/bin/pyright", "#!/no/such/interpreter\n");
    let printed = String::from_utf8(bench.run(&["init"], "").success().get_output().stdout.clone()).unwrap();
    assert_shows(&printed, &["# This cannot start yet", "# [commands.types]"]);

    let mut shell = bench.shell(&["--config", &bench.config(&printed)]);
    assert_shows(&shell.output("run", json!({"command": "lint"})), &["linted"]);
    assert!(shell.ok("run", json!({"command": "format"}))["data"]["change"].is_number());
    for path in [".envrc", "deploy/[a] b.pem", "tests/tls.key"] {
        shell.fails("policy_denied", "read", json!({"path": path}));
    }
    shell.ok("read", json!({"path": ".npmrc"}));
    let options = ["--config", &bench.config(&printed), "--test", "make test"];
    assert_eq!(bench.shell(&options).ok("test", json!({}))["data"]["exit_code"], 0);
}

#[test]
fn doctor_says_why_a_command_cannot_start_and_runs_none() {
    for mode in confined_modes().chain(["none"]) {
        let bench = Bench::with(&[("plain", ""), (".envrc", ""), ("id_rsa", ""), ("node_modules/a/id_rsa", "")]);
        put_program(&bench, "node_modules/.bin/own", "#!/usr/bin/env sh\ntouch ran\n");
        put_program(&bench, "script", "#!/usr/bin/env no-such-language\n");
        let config = bench.config(
            "[files]\nhide = ['id_rsa']\n[commands]\na.argv = ['own']\nb.argv = ['absent']\nc.argv = ['./plain']\n\
            d.argv = ['./script']\ne = { argv = ['true'], cwd = 'gone' }",
        );
        let report = doctor(bench.command(&["doctor", "--json", "--config", &config, "--sandbox", mode]));
        let problem = |name: &str| {
            let command = report["commands"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
            command["problem"].as_str().unwrap_or("none").to_owned()
        };
        let causes = ["none", "absent was not found", "not executable", "no-such-language", "gone"];
        ["a", "b", "c", "d", "e"].iter().zip(causes).for_each(|(name, cause)| assert_shows(&problem(name), &[cause]));
        assert_eq!(report["secrets"], json!([".envrc"]));
        assert!(!bench.path("ran").exists());
    }
}

#[test]
fn compare_names_the_tests_that_differ() {
    if !has_mode("namespaces") {
        return;
    }
    let tests = "import os, unittest\nclass T(unittest.TestCase):\n    def test_same(self): self.fail()\n    \
        def test_queue(self): os.environ['QUEUE_URL']\n";
    let bench = Bench::with(&[("test_a.py", tests)]);
    let compare = |variables: &[(&str, &str)]| -> Value {
        let mut command = bench.command(&["doctor", "--json", "--compare", "--test", "python3 -B -m unittest"]);
        command.envs(variables.iter().copied());
        doctor(command)["compare"].take()
    };
    let differing = compare(&[("QUEUE_URL", "a")]);
    assert_eq!((&differing["same"], &differing["fail_only_inside"]), (&json!(false), &json!(["test_a.T.test_queue"])));
    assert_shows(differing["inside"]["note"].as_str().unwrap(), &["pass_env"]);
    assert_eq!(compare(&[])["same"], true);
    bench.run(&["doctor", "--compare", "--read-only"], "").code(2);
}

#[test]
fn the_projects_programs_count_only_if_they_were_there_at_the_start() {
    let bench = Bench::new();
    for name in ["early", "uname"] {
        put_program(&bench, &format!("node_modules/.bin/{name}"), "#!/bin/sh\necho its own\n");
    }
    let config = bench.config("[commands]\nearly.argv = ['early']\nlate.argv = ['late']\nuname.argv = ['uname']");
    let start = || -> Shell { bench.shell(&["--config", &config, "--session", "one"]) };
    let mut shell = start();
    assert!(!shell.output("run", json!({"command": "uname"})).contains("its own"));
    put_program(&bench, ".venv/bin/late", "#!/bin/sh\n");
    shell.fails("no_command", "run", json!({"command": "late"}));
    shell.close();
    let mut resumed = start();
    assert_shows(&resumed.output("run", json!({"command": "early"})), &["its own"]);
    resumed.fails("no_command", "run", json!({"command": "late"}));
    bench.shell(&["--config", &config]).ok("run", json!({"command": "late"}));
}
