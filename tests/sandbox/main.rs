//! The sandbox's promises, tried on decoys through the real binary.

#![cfg(target_os = "linux")]
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod fallback;
mod kit;
mod lifetime;
mod outside;
mod rules;
#[path = "../support/mod.rs"]
mod support;
mod toolchains;
