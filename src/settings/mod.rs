//! What the operator chose. Options and the config file go in, and checked settings come out.

mod agent_name;
mod command_table;
pub mod commands;
mod config;
mod defaults;
pub mod features;
pub mod globs;
mod merge;
pub mod network;
mod options;
pub mod rules;
mod values;
pub mod verify;
mod workbench;

pub use self::config::{CONFIG_BYTES, Config};
pub use self::merge::{Front, Locations, Settings};
pub use self::options::{Options, StateOption};
pub use self::values::toml_list;
