//! The logs in fixtures/ are real output of each runner, with only the machine's paths replaced.

mod causes;
mod changes;
mod cleaning;
mod false_summaries;
mod fixtures;
mod limits;
mod reports;

use serde_json::Value;

use super::*;
use crate::types::limits::DEFAULT_OUTPUT_BYTES;
use crate::types::reply::Reply;
use crate::types::status::Counts;

/// Paths, each with its text.
struct Files(&'static [(&'static str, &'static str)]);

const NO_FILES: Files = Files(&[]);

impl SourceFiles for Files {
    fn text(&self, path: &str) -> Option<String> {
        self.0.iter().find(|(name, _)| *name == path).map(|(_, text)| text.to_string())
    }

    fn functions(&self, _: &[String]) -> Vec<(String, u32)> {
        Vec::new()
    }
}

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
    test_reply(findings, Exit::Code(exit), &[], &mut TestHistory::default(), &NO_FILES, DEFAULT_OUTPUT_BYTES)
}

/// The status, and how many passed, failed and were skipped.
fn status_and_counts(reply: &Reply) -> (&str, [u64; 3]) {
    let Counts { passed, failed, skipped } = reply.data.counts.unwrap();
    let (word, _) = reply.output.split_once(':').unwrap();
    assert_eq!(word, reply.data.status.unwrap().to_string());
    (word, [passed, failed, skipped].map(|count| count as u64))
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(5);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

/// A log in unittest's form. `tests` holds names, each followed by its mark: `a. bF cs`. `I` is a failed import.
fn unittest_log(tests: &str) -> String {
    let (heavy, light) = ("=".repeat(70), "-".repeat(70));
    let (mut marks, mut blocks) = (String::new(), String::new());
    for (name, mark) in tests.split_whitespace().map(|test| test.split_at(test.len() - 1)) {
        marks += &mark.replace('I', "E");
        let title = match mark {
            "F" => format!("FAIL: {name} (m.T.{name})"),
            "I" => format!("ERROR: {name} (unittest.loader._FailedTest.{name})"),
            _ => continue,
        };
        blocks += &format!("{heavy}\n{title}\n{light}\nTraceback (most recent call last):\n");
        blocks += &format!("  File \"/project/m.py\", line 3, in {name}\nAssertionError: {name} is wrong\n\n");
    }
    let (failed, skipped) = (marks.matches(['F', 'E']).count(), marks.matches('s').count());
    let word = if failed > 0 { "FAILED" } else { "OK" };
    let ran = marks.len();
    format!("{marks}\n{blocks}{light}\nRan {ran} tests in 0.001s\n\n{word} (failures={failed}, skipped={skipped})\n")
}
