//! A command runs in the folder that the shell holds, or not at all.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::json;

use crate::kit::{assert_shows, confined_modes};
use crate::support::{BINARY, Bench};

/// The shell notices a replaced workspace by itself, so only a swap just after its look gets this far. The test
/// therefore plays the shell.
#[test]
fn the_helper_refuses_a_folder_that_took_the_workspaces_place() {
    for mode in confined_modes().chain(["none"]) {
        let bench = Bench::new();
        let held = bench.workspace.metadata().unwrap();
        fs::rename(&bench.workspace, bench.root.join("old")).unwrap();
        fs::create_dir(&bench.workspace).unwrap();
        let spec = json!({
            "mode": mode, "workspace": bench.workspace, "workspace_identity": [held.dev(), held.ino()],
            "listen_at": [], "grants": {}, "temp": bench.root,
            "limits": {"memory": 1 << 30, "processes": 10, "private_folder_bytes": 1 << 20},
            "job": {"work": {"Run": ["true"]}, "env": {}, "cwd": "", "stdin": "", "network": false, "read_only": false,
                    "mount_rules": []},
        });
        let (mut control, theirs) = UnixStream::pair().unwrap();
        let mut helper = Command::new(BINARY).arg0("action-shell-helper").stdin(OwnedFd::from(theirs)).spawn().unwrap();
        writeln!(control, "{spec}").unwrap();
        let ending = BufReader::new(&control).lines().map(Result::unwrap).find(|line| line.contains("Ended"));
        assert_shows(&ending.unwrap(), &["SetupFailed", "moved or replaced"]);
        helper.wait().unwrap();
    }
}
