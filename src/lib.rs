//! The process between a language model and a repository.
//!
//! The interface is the `action-shell` binary and its protocol; this library exposes only its entry point.
//! docs/architecture.md has the map.

mod action;
mod cancel;
mod change;
mod cli;
mod command;
mod digest;
mod edit;
mod event;
mod failure;
mod front;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
mod history;
mod host;
mod jail;
mod limits;
mod path;
mod policy;
mod reply;
mod request;
mod sandbox;
mod search;
mod session;
mod splice;
mod text;
mod verdict;

/// Runs the command line and returns its exit status.
pub fn main() -> u8 {
    sandbox::enter().unwrap_or_else(cli::main)
}
