//! `action-shell fork`.

use camino::Utf8PathBuf;
use clap::Args;

use super::exit::{EarlyExit, print};
use super::setup::open_state;
use crate::fork::{self, ForkError, ForkOptions};
use crate::host::stdio;
use crate::settings::StateOption;
use crate::types::reply::counted;

#[derive(Args)]
pub struct ForkArguments {
    workspace: Utf8PathBuf,
    /// A new or empty folder
    dir: Utf8PathBuf,
    /// Make an earlier fork in DIR match the workspace again, which discards all that was done there
    #[arg(long)]
    reset: bool,
    /// Leave out all of git's history but the present commit
    #[arg(long)]
    no_history: bool,
    #[command(flatten)]
    state: StateOption,
}

pub fn run(arguments: &ForkArguments) -> Result<(), EarlyExit> {
    let ForkArguments { workspace, dir, reset, no_history, state } = arguments;
    let options = ForkOptions { reset: *reset, no_history: *no_history };
    let summary = fork::fork(workspace, dir, options, &open_state(state)?).map_err(|error| match error {
        ForkError::Refused(message) => EarlyExit::Usage(message),
        ForkError::Failed(message) => EarlyExit::Failed(message),
    })?;
    summary.notes.iter().for_each(stdio::tell);
    let details = [
        (summary.reflinked, "as reflinks"),
        (summary.relocated, "with paths rewritten"),
        (summary.removed, "removed"),
        (summary.unchanged, "unchanged"),
    ];
    let details = details.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", {count} {what}"));
    let copied = counted(summary.copied, "file");
    print(format_args!("{dir} matches {workspace}: {copied} copied{}.", details.collect::<String>()))
}
