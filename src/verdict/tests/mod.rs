//! The logs in fixtures/ are real output of each runner, with only the machine's paths replaced.

mod fixtures;

use serde_json::Value;

use super::*;
use crate::limits::DEFAULT_OUTPUT_BYTES;
use crate::reply::Reply;

#[allow(clippy::disallowed_methods)]
fn fixture(name: &str) -> String {
    let extension = if name.starts_with("junit") { "xml" } else { "log" };
    std::fs::read_to_string(format!("{}/src/verdict/fixtures/{name}.{extension}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn parse_in_chunks(log: &[u8], chunk_bytes: usize) -> Findings {
    let (mut cleaner, mut parser, mut text) = (Cleaner::new(), Parser::new("/project"), String::new());
    for chunk in log.chunks(chunk_bytes) {
        cleaner.push(chunk, &mut text);
        parser.push(&std::mem::take(&mut text));
    }
    cleaner.finish(&mut text);
    parser.push(&text);
    parser.finish()
}

fn parse(log: &str) -> Findings {
    parse_in_chunks(log.as_bytes(), 1 << 16)
}

fn reply(findings: &Findings, exit: i32) -> Reply {
    test_reply(findings, Exit::Code(exit), &[], &mut Memory::default(), DEFAULT_OUTPUT_BYTES)
}

/// The status, and how many passed, failed and were skipped.
fn verdict(reply: &Reply) -> (&str, [u64; 3]) {
    let count = |key| reply.data["counts"][key].as_u64().unwrap();
    (reply.data.get("status").and_then(Value::as_str).unwrap(), ["passed", "failed", "skipped"].map(count))
}
