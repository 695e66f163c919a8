//! The command line.

mod also_read;
mod brief;
mod claims;
mod compare;
mod doctor;
mod exit;
mod file_rules;
mod first_release;
mod fork;
mod init;
mod recorded;
mod replay;
mod report;
mod review;
mod sessions;
mod setup;
mod trace;
mod undo;
mod verify;

use camino::Utf8PathBuf;
use clap::{CommandFactory, Parser, Subcommand};

use self::exit::{EarlyExit, print};
use self::setup::{WorkspaceOptions, open_state, open_workspace};
use crate::action::definitions;
use crate::front::schema::{self, Format};
use crate::front::{jsonl, mcp};
use crate::host::stdio;
use crate::session::Session;
use crate::settings::{Front, Options, StateOption};
use crate::types::session_name::SessionName;

const USAGE_STATUS: u8 = 2;

/// Lets a language model read, search, patch and test one repository, and do nothing else.
///
/// With no subcommand, reads one JSON request per line on stdin and writes one event per request on stdout:
///
///   echo '{"id": 1, "tool": "help"}' | action-shell
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, verbatim_doc_comment)]
struct Cli {
    #[command(flatten)]
    serve: WorkspaceOptions,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the same actions as an MCP server on stdio
    Mcp(WorkspaceOptions),
    /// Print tool definitions for the tools that the options allow
    Schema {
        #[command(flatten)]
        options: WorkspaceOptions,
        /// The provider's shape
        #[arg(long)]
        format: Format,
    },
    /// Show what is enforced here, and how to get what is not
    Doctor {
        #[command(flatten)]
        options: WorkspaceOptions,
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Also run the tests inside the sandbox and, unconfined, outside it, and name those that differ
        #[arg(long)]
        compare: bool,
    },
    /// Print a short, commented config for a project
    Init {
        #[arg(default_value = ".")]
        workspace: Utf8PathBuf,
        #[command(flatten)]
        state: StateOption,
    },
    /// Copy a workspace, so that the copy's tests run the copy's code
    Fork(fork::ForkArguments),
    /// Print what a fresh agent needs: unfinished plans, claims, instructions, decisions and memory
    Brief(WorkspaceOptions),
    /// List recorded sessions, newest first
    Sessions(StateOption),
    /// List a workspace's claims and releases, oldest first, and what is held now
    Claims(claims::ClaimsArguments),
    /// Take back all of a session's numbered changes
    Undo {
        name: SessionName,
        /// Also take back its commands' side effects
        #[arg(long)]
        all: bool,
        /// Put back what the last undo took away
        #[arg(long, conflicts_with = "all")]
        redo: bool,
        #[command(flatten)]
        state: StateOption,
    },
    /// Run a session again on a tree in its starting state, and name the first result that differs
    Replay {
        name: SessionName,
        workspace: Utf8PathBuf,
        #[command(flatten)]
        options: Options,
    },
    /// Check a session's work against the tests that it started with, and exit with 0 only if it is proved
    Verify {
        name: SessionName,
        #[command(flatten)]
        options: Options,
        /// Print the event as JSON
        #[arg(long)]
        json: bool,
    },
    /// Review a diff, a branch or a session, and keep only findings that quote an added line exactly
    Review(review::ReviewArguments),
    /// Write a session as one self-contained HTML page
    Report {
        name: SessionName,
        /// The page to write
        #[arg(long, value_name = "FILE")]
        out: Utf8PathBuf,
        #[command(flatten)]
        state: StateOption,
    },
    /// Write a session as OpenTelemetry spans, in OTLP/JSON
    Trace(trace::TraceArguments),
    /// Print a completion script for a shell
    Completions {
        shell: clap_complete::Shell,
        #[command(flatten)]
        state: StateOption,
    },
}

pub fn main() -> u8 {
    let status = match parse().map(run) {
        Ok(Ok(()) | Err(EarlyExit::OutputClosed)) => 0,
        Ok(Err(EarlyExit::Usage(message))) => {
            stdio::tell(message);
            USAGE_STATUS
        }
        Ok(Err(EarlyExit::Failed(message))) => {
            stdio::tell(message);
            1
        }
        Err(error) => {
            // clap quotes a faulty word as it is, among colour codes of its own.
            let is_plain = |word: &str| crate::text::visible(word) == word;
            if error.use_stderr() && !std::env::args_os().all(|word| is_plain(&word.to_string_lossy())) {
                stdio::tell(error.to_string().trim_end());
            } else {
                let _ = error.print();
            }
            error.exit_code() as u8
        }
    };
    if status == USAGE_STATUS {
        let mut words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).enumerate();
        if let Some((1.., name)) = words.find(|(_, word)| Command::has_subcommand(word)) {
            stdio::tell(format_args!("a subcommand comes first, as in: action-shell {name} [OPTIONS]"));
        }
    }
    status
}

fn parse() -> Result<Cli, clap::Error> {
    let argv: Vec<_> = std::env::args_os().collect();
    match first_release::served_folder(&argv, Command::has_subcommand) {
        Some(serve) => Ok(Cli { serve, command: None }),
        None => Cli::try_parse_from(argv),
    }
}

fn run(cli: Cli) -> Result<(), EarlyExit> {
    match cli.command {
        None => Ok(jsonl::serve(open(&cli.serve, Front::Jsonl)?)?),
        Some(Command::Mcp(options)) => Ok(mcp::serve(open(&options, Front::Mcp)?)?),
        Some(Command::Schema { options, format }) => {
            let setup = options.setup(Front::Jsonl)?;
            print(format_args!("{:#}", schema::render(&definitions(&setup.policy, &setup.commands), format)))
        }
        Some(Command::Doctor { options, json, compare }) => doctor::run(&options, json, compare),
        Some(Command::Init { workspace, .. }) => print(init::config_for(&open_workspace(&workspace)?).trim_end()),
        Some(Command::Fork(arguments)) => fork::run(&arguments),
        Some(Command::Brief(options)) => brief::run(&options),
        Some(Command::Sessions(state)) => sessions::list(&open_state(&state)?),
        Some(Command::Claims(arguments)) => claims::list(&arguments),
        Some(Command::Undo { name, all, redo, state }) => undo::undo(&name, open_state(&state)?, all, redo),
        Some(Command::Replay { name, workspace, options }) => {
            replay::replay(&name, &WorkspaceOptions { workspace, options })
        }
        Some(Command::Verify { name, options, json }) => verify::verify(name, options, json),
        Some(Command::Review(arguments)) => review::run(arguments),
        Some(Command::Report { name, out, state }) => report::write(&name, &open_state(&state)?, &out),
        Some(Command::Trace(arguments)) => trace::write(&arguments),
        Some(Command::Completions { shell, .. }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
            Ok(stdio::write(&script)?)
        }
    }
}

fn open(options: &WorkspaceOptions, front: Front) -> Result<Session, EarlyExit> {
    let session = Session::open(options.setup(front)?)?;
    if session.has_new_rules {
        stdio::tell("this session last had other file rules or tool permissions; only those given now apply");
    }
    Ok(session)
}
