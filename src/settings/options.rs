//! A session's options on the command line.

use camino::Utf8PathBuf;
use clap::Args;

use super::agent_name::AgentName;
use super::commands::SandboxMode;
use super::features::Enabled;
use super::values::{Argv, Limit, OutputCap, Program, Seconds};
use crate::types::session_name::SessionName;

#[derive(Args, Default)]
pub struct Options {
    /// Requests that a session may make, rejected ones included [default: 50; under mcp, none]
    #[arg(long, value_name = "N|none")]
    pub limit: Option<Limit<0>>,
    /// Refuse a call identical to the N before it, if none of them changed a file [default: 3; under mcp, none]
    #[arg(long, value_name = "N|none")]
    pub repeats: Option<Limit<1>>,
    /// Cap on each event's output, at least 1024 [default: 16384]
    #[arg(long, value_name = "BYTES")]
    pub max_output: Option<OutputCap>,
    /// The test command, split into words by POSIX quoting and never given to a shell [default: detected]
    #[arg(long, value_name = "ARGV")]
    pub test: Option<Argv>,
    /// The command `setup`, which has the network unless the config has a table for it [default: none]
    #[arg(long, value_name = "ARGV")]
    pub setup: Option<Argv>,
    /// Offer the `exec` action for this program, or with '*' for any; repeatable [default: none]
    #[arg(long, value_name = "PROGRAM")]
    pub exec: Vec<Program>,
    /// Time limit for each command [default: 120]
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<Seconds>,
    /// Let only matching paths change; repeatable [default: all]
    #[arg(long, value_name = "GLOB")]
    pub write: Vec<String>,
    /// Let read, list and search look into a folder outside the workspace, such as a dependency's; repeatable
    #[arg(long, value_name = "DIR")]
    pub also_read: Vec<Utf8PathBuf>,
    /// Let no action or command change the workspace
    #[arg(long)]
    pub read_only: bool,
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    #[arg(help = format!("Turn on what is off by default: {}; repeatable", Enabled::choices()))]
    pub enable: Vec<Enabled>,
    /// The agent that this shell serves, which may change what [owners] gives that name
    #[arg(long, value_name = "NAME")]
    pub agent: Option<AgentName>,
    /// How commands are confined [default: auto]
    #[arg(long, value_name = "MODE")]
    pub sandbox: Option<SandboxMode>,
    /// A TOML file of limits, file rules and commands; never picked up unasked
    #[arg(long, value_name = "FILE")]
    pub config: Option<Utf8PathBuf>,
    /// Name the session, or resume it: ids, budget and undo history carry on [default: generated]
    #[arg(long, value_name = "NAME")]
    pub session: Option<SessionName>,
    /// Scan the tree for every search, instead of indexing a large one in memory
    #[arg(long)]
    pub no_index: bool,
    #[command(flatten)]
    pub state: StateOption,
}

#[derive(Args, Default)]
pub struct StateOption {
    /// Where journals, undo data and logs go [default: $XDG_STATE_HOME/action-shell]
    #[arg(long, value_name = "DIR")]
    pub state_dir: Option<Utf8PathBuf>,
}
