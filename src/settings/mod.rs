//! What the operator chose: defaults, the config file, options and globs.

#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

pub mod commands;
pub mod config;
