//! The process between a language model and a repository.
//!
//! The interface is the `action-shell` binary and its protocol; this library exposes only its entry point.
//! docs/architecture.md has the map.

mod action;
mod capture;
mod claims;
mod cli;
mod command;
mod coverage;
mod edit;
mod fork;
mod front;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
mod git;
mod history;
mod host;
mod jail;
mod policy;
mod repository;
mod review;
mod sandbox;
mod search;
mod session;
mod settings;
mod syntax;
mod text;
mod types;
mod verdict;
mod verify;
mod workbench;

/// Runs the command line and returns its exit status.
pub fn main() -> u8 {
    host::pruner::Pruner::enter().or_else(sandbox::enter).or_else(syntax::SourceParser::enter).unwrap_or_else(cli::main)
}
