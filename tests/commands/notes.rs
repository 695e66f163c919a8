//! A failure that may be the shell's doing says so, and an ordinary one does not.

use serde_json::json;

use crate::kit::*;
use crate::support::{Bench, Shell, has_program};

const PYTHON: [&str; 2] = ["--test", "python3 -B check.py"];

fn note(shell: &mut Shell) -> String {
    let event = shell.ok("test", json!({}));
    assert_eq!(event["data"]["status"], "failed", "{event}");
    event["note"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn a_withheld_variable_is_named_without_its_value() {
    let note_for = |script: &str| {
        let bench = Bench::with(&[("check.py", script)]);
        let mut command = bench.command(&PYTHON);
        command.envs([("QUEUE_URL", "decoy"), ("DEBUG", "1")]);
        note(&mut Shell::spawn(command))
    };
    for script in ["exit('please set QUEUE_URL')", "import os\nurl = os.getenv('QUEUE_URL')\n\n\nassert url"] {
        let note = note_for(script);
        assert_shows(&note, &["pass_env = [\"QUEUE_URL\"]", "[commands.test]"]);
        assert!(!note.contains("decoy"), "{note}");
    }
    assert!(!note_for("exit('DEBUG OTHER_URL MY_QUEUE_URL')").contains("pass_env"));
}

#[test]
fn a_hidden_file_is_named_if_the_source_uses_it() {
    if !has_mode("namespaces") {
        return;
    }
    let bench = Bench::with(&[(".env.ci", "1"), (".gitignore", ".env.ci"), ("check.py", "import conf; assert conf.A")]);
    bench.put("conf.py", "A = ''");
    assert!(!note(&mut bench.shell(&PYTHON)).contains("hidden"));
    bench.put("conf.py", "A = open('.env.ci').read()");
    assert_shows(&note(&mut bench.shell(&PYTHON)), &["conf.py", "show = [\".env.ci\"]"]);
}

#[test]
fn a_configured_command_that_would_help_is_named() {
    let commands = "[commands.fetch]\nargv = ['true']\nnetwork = true\n[commands.snap]\nargv = ['jest', '-u']";
    for (script, name) in [("import not_installed", "`fetch`"), ("exit('New snapshot was not written.')", "`snap`")] {
        let bench = Bench::with(&[("check.py", script)]);
        let config = bench.config(commands);
        assert_shows(&note(&mut bench.shell(&[&PYTHON[..], &["--config", &config]].concat())), &[name]);
    }
}

#[test]
fn a_full_workspace_disk_is_not_blamed_on_memory() {
    if !has_mode("namespaces") {
        return;
    }
    let bench = Bench::new();
    let fill = "python3 -c \"import tempfile; tempfile.TemporaryFile(dir='.').write(bytes(4 << 20))\"";
    let mount = "mount -t tmpfs -o size=1m none \"$PWD\" && cd \"$PWD\" && exec \"$@\"";
    let command = wrapped(&["unshare", "-Urm", "sh", "-c", mount, "sh"], &bench.command(&["--test", fill]));
    let note = note(&mut Shell::spawn(command));
    assert!(note.contains("disk that holds the workspace") && !note.contains("memory_mb"), "{note}");
}

/// Runs a package's tests, follows the note's advice, and runs them again.
fn assert_the_note_is_enough(bench: &Bench) {
    bench.put("../.env", "decoy");
    let note = note(&mut bench.shell(&[]));
    let line = note.split('`').find(|part| part.starts_with("read = ")).unwrap_or_else(|| panic!("{note}"));
    let config = bench.config(&format!("[sandbox]\n{line}\n[commands.peek]\nargv = ['cat', '../.env']"));
    let mut shell = bench.shell(&["--config", &config]);
    let event = shell.ok("test", json!({}));
    assert_eq!(event["data"]["status"], "passed", "{event}");
    assert!(!shell.output("run", json!({"command": "peek"})).contains("decoy"));
}

#[test]
fn a_package_gets_the_line_that_shows_its_hoisted_modules() {
    if !has_mode("namespaces") || !has_program("npm") {
        return;
    }
    let bench = Bench::with(&[
        ("../package.json", r#"{"workspaces": ["ws", "libs/*"]}"#),
        ("../libs/shared/index.js", ""),
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("a.test.js", "require('shared'); require('node:test')('a', () => {})"),
    ]);
    bench.link("../node_modules/shared", "../libs/shared");
    assert_the_note_is_enough(&bench);
}

#[test]
fn a_crate_gets_the_line_that_shows_its_cargo_workspace() {
    if !has_mode("namespaces") {
        return;
    }
    let bench = Bench::with(&[
        ("../Cargo.toml", "[workspace]\nmembers = ['ws']\nresolver = '2'\npackage.version = '1.0.0'"),
        ("../Cargo.lock", "version = 3\n[[package]]\nname = \"a\"\nversion = \"1.0.0\"\n"),
        ("Cargo.toml", "[package]\nname = 'a'\nversion.workspace = true\nedition = '2021'"),
        ("src/lib.rs", "#[test] fn a() {}"),
    ]);
    succeed(std::process::Command::new("cargo").args(["generate-lockfile", "--offline"]).current_dir(&bench.root));
    assert_the_note_is_enough(&bench);
}
