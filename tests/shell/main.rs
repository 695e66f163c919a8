//! The binary from the outside: protocol, jail, edits, history, policy, MCP and subcommands.

// Tests set up their files and start the binary by name.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

#[path = "../support/mod.rs"]
mod support;

mod approvals;
mod code;
mod command_changes;
mod crashes;
mod dependencies;
mod diffs;
mod files;
mod forks;
mod git;
mod guards;
mod jail;
mod journal;
mod mcp;
mod media;
mod opting_in;
mod overtaking;
mod patch;
mod policy;
mod protocol;
mod random;
mod read;
mod replacing;
mod resuming;
mod review;
mod sharing;
mod subcommands;
mod transcripts;
mod undo;
mod workbench;

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is missing from {text:?}");
}

/// Applies a diff to a folder that need not be a repository.
fn git_apply(folder: &std::path::Path, diff: &str) {
    let mut git = assert_cmd::Command::new("git");
    git.args(["apply", "--whitespace=nowarn", "--allow-empty"]).current_dir(folder).write_stdin(diff);
    git.env("GIT_CEILING_DIRECTORIES", folder.parent().unwrap())
        .assert()
        .append_context("diff", diff.to_owned())
        .success();
}
