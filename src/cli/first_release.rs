//! Keeps the first release's command lines working. There, `action-shell verify` served a folder named `verify`.

use std::ffi::OsString;

use clap::parser::ValueSource;
use clap::{Args, FromArgMatches};

use super::setup::{WorkspaceOptions, open_workspace};

// These two lists never grow.
const SUBCOMMANDS: &[&str] =
    &["mcp", "schema", "doctor", "init", "sessions", "undo", "replay", "report", "completions", "help"];
const OPTIONS: &[&str] = &[
    "limit",
    "repeats",
    "max-output",
    "test",
    "timeout",
    "write",
    "read-only",
    "sandbox",
    "config",
    "session",
    "no-index",
    "state-dir",
];

/// What to serve, if the first release took `argv` to name a folder where there is now a subcommand.
pub fn served_folder(argv: &[OsString], is_subcommand: impl Fn(&str) -> bool) -> Option<WorkspaceOptions> {
    let word = argv.get(1)?.to_str()?;
    if SUBCOMMANDS.contains(&word) || !is_subcommand(word) || open_workspace(word.into()).is_err() {
        return None;
    }
    let mut parser = WorkspaceOptions::augment_args(clap::Command::default());
    let matches = parser.try_get_matches_from_mut(argv).ok()?;
    let has_later_option = parser.get_arguments().any(|argument| {
        argument.get_long().is_some_and(|name| !OPTIONS.contains(&name))
            && matches.value_source(argument.get_id().as_str()) == Some(ValueSource::CommandLine)
    });
    if has_later_option { None } else { WorkspaceOptions::from_arg_matches(&matches).ok() }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tests run in the crate's folder, so `src` stands for a new subcommand that is also a folder.
    fn serves(line: &str) -> bool {
        let argv: Vec<_> = ["action-shell"].into_iter().chain(line.split(' ')).map(OsString::from).collect();
        served_folder(&argv, |word| ["src", "no-such-folder", "Cargo.toml"].contains(&word)).is_some()
    }

    #[test]
    fn a_line_that_the_first_release_took_still_serves_its_folder() {
        assert!(serves("src"));
        assert!(serves("src --limit 3 --read-only --state-dir=/tmp/x"));
    }

    #[test]
    fn any_other_line_is_the_subcommand() {
        for line in ["no-such-folder", "Cargo.toml", "src NAME", "src --json", "src --enable git", "src --help"] {
            assert!(!serves(line), "{line}");
        }
    }
}
