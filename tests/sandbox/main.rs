//! The sandbox's promises, tried through the real binary on files and listeners that each test makes.

#![cfg(target_os = "linux")]
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod fallback;
mod identity;
mod kit;
mod lifetime;
mod network;
mod outside;
mod rules;
#[path = "../support/mod.rs"]
mod support;
mod toolchains;
