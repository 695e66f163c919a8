//! Drives the real binary as a harness would, in a temporary folder.

// Each test binary uses its own part of this module, and tests set up their files by name.
#![allow(dead_code, clippy::disallowed_methods, clippy::disallowed_types)]

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_action-shell");
/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(180);

/// A workspace, a state folder, and beside them a decoy that must stay out of reach.
pub struct Bench {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
    pub workspace: PathBuf,
    pub state: PathBuf,
    pub decoy: PathBuf,
}

pub const DECOY: &str = "DECOY-CONTENT\n";

impl Bench {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (workspace, state, decoy) = (root.join("ws"), root.join("state"), root.join("outside/decoy.txt"));
        fs::create_dir(&workspace).unwrap();
        fs::create_dir(root.join("outside")).unwrap();
        fs::write(&decoy, DECOY).unwrap();
        Self { _folder: folder, root, workspace, state, decoy }
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let bench = Self::new();
        files.iter().for_each(|(name, content)| drop(bench.put(name, content)));
        bench
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.workspace.join(name)
    }

    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn link(&self, name: &str, target: impl AsRef<Path>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    pub fn chmod(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    pub fn tree(&self) -> Tree {
        tree(&self.workspace)
    }

    /// Writes a config file outside the workspace, and returns its path.
    pub fn config(&self, text: &str) -> String {
        let (path, draft) = (self.root.join("config.toml"), self.root.join("config.new"));
        // A shell that is still starting must not find the file empty.
        fs::write(&draft, text).and_then(|()| fs::rename(&draft, &path)).unwrap();
        path.to_str().unwrap().to_owned()
    }

    /// The binary with these words and this bench's state folder, run from the workspace.
    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.args(words).arg("--state-dir").arg(&self.state).current_dir(&self.workspace);
        command
    }

    /// Runs to its end.
    pub fn run(&self, words: &[&str], stdin: impl Into<Vec<u8>>) -> assert_cmd::assert::Assert {
        assert_cmd::Command::from_std(self.command(words)).timeout(PATIENCE).write_stdin(stdin).assert()
    }

    pub fn pipe(&self, options: &[&str], input: impl Into<Vec<u8>>) -> Vec<Value> {
        events(&self.run(options, input).success().get_output().stdout)
    }

    /// Has no action or repeat limit, unless `options` set them or name a config.
    pub fn shell(&self, options: &[&str]) -> Shell {
        let mut command = self.command(options);
        for limit in ["--limit", "--repeats"] {
            if !options.contains(&limit) && !options.contains(&"--config") {
                command.args([limit, "none"]);
            }
        }
        Shell::spawn(command)
    }

    pub fn shell_with(&self, config: &str) -> Shell {
        self.shell(&["--config", &self.config(config), "--limit", "none"])
    }
}

pub struct Shell {
    pub child: Child,
    stdin: Option<ChildStdin>,
    lines: Receiver<String>,
    sent: u64,
}

impl Shell {
    pub fn spawn(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (sender, lines) = channel();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { stdin: child.stdin.take(), child, lines, sent: 0 }
    }

    pub fn send(&mut self, message: Value) {
        self.stdin.as_ref().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    pub fn receive(&mut self) -> Value {
        serde_json::from_str(&self.lines.recv_timeout(PATIENCE).expect("no answer")).unwrap()
    }

    pub fn ask(&mut self, message: Value) -> Value {
        self.send(message);
        self.receive()
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.sent += 1;
        let id = format!("{}-{}", self.child.id(), self.sent);
        let event = self.ask(json!({"id": id, "tool": tool, "arguments": arguments}));
        assert_eq!(event["request_id"], id);
        assert_ne!(event["code"], "internal", "{event}");
        event
    }

    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        let event = self.call(tool, arguments);
        assert_eq!(event["kind"], "ok", "{event}");
        event
    }

    #[track_caller]
    pub fn output(&mut self, tool: &str, arguments: Value) -> String {
        self.ok(tool, arguments)["output"].as_str().unwrap().to_owned()
    }

    /// Returns what a model would be shown.
    #[track_caller]
    pub fn fails(&mut self, code: &str, tool: &str, arguments: Value) -> String {
        let event = self.call(tool, arguments);
        assert_eq!(event["code"], code, "{event}");
        shown(&event)
    }

    /// The output of every page.
    #[track_caller]
    pub fn pages(&mut self, tool: &str, mut arguments: Value) -> Vec<String> {
        let mut pages = Vec::new();
        while !arguments.is_null() {
            let event = self.ok(tool, arguments);
            pages.push(event["output"].as_str().unwrap().to_owned());
            arguments = event["data"]["next"].clone();
        }
        pages
    }

    /// Ends the input and waits for a clean exit.
    pub fn close(mut self) {
        self.stdin = None;
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn shown(event: &Value) -> String {
    format!("{}\n{}", event["output"].as_str().unwrap(), event["note"].as_str().unwrap_or_default())
}

pub fn events(stdout: &[u8]) -> Vec<Value> {
    stdout.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect()
}

pub fn jsonl(messages: &[Value]) -> String {
    messages.iter().map(|message| format!("{message}\n")).collect()
}

/// Each path under a folder, with its mode and content.
pub type Tree = BTreeMap<String, String>;

pub fn tree(root: &Path) -> Tree {
    let (mut found, mut waiting) = (Tree::new(), vec![root.to_owned()]);
    while let Some(folder) = waiting.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let metadata = path.symlink_metadata().unwrap();
            let mode = metadata.permissions().mode() & 0o7777;
            let state = match metadata.file_type() {
                kind if kind.is_symlink() => format!("link to {}", path.read_link().unwrap().display()),
                kind if kind.is_file() => format!("{mode:o} {}", fs::read(&path).unwrap().escape_ascii()),
                kind if kind.is_dir() => format!("folder {mode:o}"),
                _ => "special".to_owned(),
            };
            found.insert(path.strip_prefix(root).unwrap().to_string_lossy().into_owned(), state);
            waiting.extend(metadata.is_dir().then_some(path));
        }
    }
    found
}

pub fn copy_tree(from: &Path, to: &Path) {
    assert!(Command::new("cp").arg("-a").arg(from.join(".")).arg(to).status().unwrap().success());
}

/// Says on the real stderr that a test cannot run here. Under ACTION_SHELL_NO_SKIP, that is a failure.
#[track_caller]
pub fn skip(reason: &str) {
    assert!(std::env::var_os("ACTION_SHELL_NO_SKIP").is_none(), "this test cannot run here: {reason}");
    let _ = writeln!(std::io::stderr(), "SKIPPED {}: {reason}", std::thread::current().name().unwrap_or_default());
}

/// Whether `program` is on the PATH. If not, the test is skipped.
#[track_caller]
pub fn has_program(program: &str) -> bool {
    let is_there = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join(program).is_file());
    if !is_there {
        skip(&format!("{program} is not installed"));
    }
    is_there
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(2026);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Default::default()
    }
}
