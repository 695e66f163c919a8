//! `test` and `run`, through the real binary.

#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod coverage;
mod detection;
mod exec;
mod exposure;
mod hooks;
#[path = "../sandbox/kit.rs"]
mod kit;
mod mending;
mod named;
mod notes;
mod results;
mod resuming;
mod runners;
#[allow(dead_code)]
mod samples;
mod starting;
#[path = "../support/mod.rs"]
mod support;
mod teams;

use support::{Bench, Shell};

/// The strongest mode that works here: these tests are not about confinement.
fn mode() -> &'static str {
    if cfg!(target_os = "linux") { "auto" } else { "none" }
}

/// A shell whose test command runs `script`. `config` continues the table of that command.
fn running(script: &str, config: &str) -> (Bench, Shell) {
    let bench = Bench::with(&[("t.py", &format!("import os, sys, time\n{script}\n"))]);
    let config = bench.config(&format!("[commands.test]\nargv = ['python3', 't.py']\n{config}"));
    let shell = bench.shell(&["--config", &config, "--sandbox", mode(), "--repeats", "none"]);
    (bench, shell)
}
