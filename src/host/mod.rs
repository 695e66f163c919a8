//! What belongs to the operator, outside the workspace: the config file, the state folder and standard streams.

#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

pub mod commands;
