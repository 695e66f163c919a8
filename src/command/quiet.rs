//! The short answer of a command that has `quiet = true`.

use super::invocation::Invocation;
use crate::settings::commands::TEST;
use crate::types::reply::{Reply, clipped};
use crate::types::status::Status;

const LINES: usize = 3;
const LINE_BYTES: usize = 160;

/// Cuts a success to its verdict and a few lines. False if this reply is to stay whole.
pub fn shorten(reply: &mut Reply, invocation: &Invocation) -> bool {
    if !invocation.command.quiet || reply.data.status != Some(Status::Passed) {
        return false;
    }
    let mut lines: Vec<&str> = reply.output.lines().filter(|line| !line.trim().is_empty()).collect();
    // A test's reply starts with what matters, and a log ends with it.
    if invocation.name == TEST {
        lines.truncate(1 + LINES);
    } else if lines.len() > 1 + LINES {
        lines.drain(1..lines.len() - LINES);
    }
    reply.output = lines.iter().map(|line| clipped(line, LINE_BYTES) + "\n").collect();
    true
}
