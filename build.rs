//! Has the linker put the functions that every start runs side by side. The kernel maps code in large pieces, so
//! scattered functions would cost most of the binary's size in resident memory.
// The rules on files and processes bind the product, not its build.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

const SCRIPT: &str = "startup.ld";

fn main() {
    println!("cargo::rerun-if-changed={SCRIPT}");
    if variable("PROFILE") != "release" || variable("CARGO_CFG_TARGET_OS") != "linux" {
        return;
    }
    let argument = format!("-T{}", Path::new(&variable("CARGO_MANIFEST_DIR")).join(SCRIPT).display());
    if linker_accepts(&argument) {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
}

/// Some linkers, such as mold and gold, take no such script. They build the same program without it.
fn linker_accepts(argument: &str) -> bool {
    let source = Path::new(&variable("OUT_DIR")).join("probe.rs");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(&source).args(["--out-dir", &variable("OUT_DIR"), "--target", &variable("TARGET")]);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={argument}")).stderr(Stdio::null());
    std::fs::write(&source, "fn main() {}").is_ok() && rustc.status().is_ok_and(|status| status.success())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
