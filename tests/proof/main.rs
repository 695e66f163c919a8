//! `verify`, through the real binary.

#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod answers;
mod grading;
mod honest;
mod projects;
mod shortcuts;
#[path = "../support/mod.rs"]
mod support;
