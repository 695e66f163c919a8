//! The wire formats. A front turns input into requests and events into output; every rule is the session's.

pub mod decode;
mod inbox;
pub mod jsonl;
mod lines;
pub mod mcp;
mod outbox;
mod poll;
pub mod schema;

use std::io;

use serde::Serialize;

use crate::host::stdio;

/// One line in one write, so that a reader wakes once.
fn send(message: &impl Serialize) -> io::Result<()> {
    let mut line = Vec::with_capacity(8 * 1024);
    serde_json::to_writer(&mut line, message)?;
    line.push(b'\n');
    stdio::write(&line)
}
