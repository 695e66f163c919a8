//! `cargo test`: one run for each test binary, and one for each crate's doctests.

use std::collections::HashMap;

use super::panic::Panic;
use crate::text::pattern;
use crate::types::status::Counts;
use crate::verdict::frames::Frames;
use crate::verdict::runner_parser::{ParseContext, RunnerParser, counts_in};
use crate::verdict::runs::{Evidence, TestRun};
use crate::verdict::test_results::{NAMED_FAILURES, RunnerKind, TestFailure, TestResults, bounded_name};

#[derive(Default)]
pub struct Cargo {
    /// The binary that cargo last announced. Under `-q` it announces none.
    scope: String,
    /// No run has been matched with that announcement yet.
    expected: bool,
    binary: Option<TestBinary>,
}

#[derive(Default)]
struct TestBinary {
    first_line: usize,
    last_line: usize,
    tests: usize,
    /// A test may print a summary too, so the last one that adds up to `tests` is taken.
    summary: Option<Counts>,
    /// Progress came before that summary, or cargo said that the binary failed.
    confirmed: bool,
    stage: CargoStage,
    /// On one thread, a test is named before it runs and its result comes after its own output.
    running: Option<String>,
    failed: Vec<String>,
    reasons: HashMap<String, TestFailure>,
    reason: Option<Panic>,
    results: TestResults,
}

#[derive(Default, PartialEq)]
enum CargoStage {
    #[default]
    Running,
    /// The names under `failures:` or `successes:`.
    Listing { failures: bool },
    /// Inside one test's captured output.
    Captured,
}

impl RunnerParser for Cargo {
    fn read(&mut self, line: &str, context: &mut ParseContext) -> bool {
        let captured = self.binary.as_ref().is_some_and(|binary| binary.stage == CargoStage::Captured);
        if line.starts_with("  ") && !captured {
            if let Some(found) =
                pattern!(r"^ +(?:Running (?:unittests )?(\S+) \(.*/([^/]+)-[0-9a-f]+\)|(Doc-tests) (\S+))$")
                    .captures(line)
            {
                self.finish(context);
                let (_, [file, name]) = found.extract();
                (self.scope, self.expected) = (bounded_name(&format!("{name} {file}")), true);
                return true;
            }
            if pattern!(r"^ +(?:Compiling|Finished|Checking|Blocking|Locking|Updating|Downloaded|Downloading|Adding) ")
                .is_match(line)
            {
                return true;
            }
        }
        if let Some(summary) = line.strip_prefix("test result: ").and_then(|rest| rest.split_once(". ")) {
            let counts = counts_in(summary.1);
            match &mut self.binary {
                Some(binary) if counts.total() == binary.tests => {
                    (binary.summary, binary.last_line) = (Some(counts), context.line);
                    binary.confirmed = binary.results.counts.total() > 0;
                }
                _ => context.report_summary_only(RunnerKind::Cargo, counts),
            }
            return true;
        }
        if let Some(tests) = announced(line) {
            if !captured && context.after_blank && self.binary.as_ref().is_some_and(|binary| binary.summary.is_some()) {
                self.close(context);
            }
            self.binary.get_or_insert_with(|| TestBinary {
                first_line: context.line,
                last_line: context.line,
                tests,
                ..TestBinary::default()
            });
            return true;
        }
        if !captured && (line.starts_with("error: test failed") || line.starts_with("error: doctest failed")) {
            self.binary.iter_mut().for_each(|binary| binary.confirmed = true);
            self.finish(context);
            return true;
        }
        match &mut self.binary {
            Some(binary) => binary.read(line, &self.scope, context),
            None => line == "Caused by:" || line.starts_with("all doctests ran in"),
        }
    }

    fn finish(&mut self, context: &mut ParseContext) {
        self.close(context);
        self.scope.clear();
    }
}

impl Cargo {
    fn close(&mut self, context: &mut ParseContext) {
        let expected = std::mem::take(&mut self.expected);
        let Some(mut binary) = self.binary.take() else { return };
        binary.end_reason();
        let TestBinary { mut results, mut reasons, mut failed, .. } = binary;
        // Bare dots could be any runner's.
        let named = !results.passes.is_empty() || !failed.is_empty() || binary.running.is_some();
        let seen = named || binary.confirmed;
        let corroborated = binary.tests > 0 && (seen || expected);
        if let Some(counts) = binary.summary {
            (results.counts, results.may_have_stopped) = (counts, counts.failed > 0);
            failed.truncate(counts.failed);
        } else if corroborated {
            results.stopped = true;
            results.counts.failed += 1;
            let overflowed = reasons.values().find(|reason| reason.message.starts_with("overflowed"));
            let died = overflowed.map(|reason| reason.name.clone());
            match binary.running.or(died) {
                Some(test) => {
                    reasons
                        .entry(test.clone())
                        .or_insert_with(|| TestFailure::new(&test))
                        .add_message("the test binary died here");
                    failed.push(test);
                }
                None => results.fail(TestFailure::unfinished(if self.scope.is_empty() {
                    "test binary"
                } else {
                    &self.scope
                })),
            }
        } else {
            return;
        }
        for name in failed {
            let mut failure = reasons.remove(&name).unwrap_or_else(|| TestFailure::new(&name));
            // A doctest panics in a generated file.
            if let Some(found) = pattern!(r"^(.+?) - .*\(line ([0-9]+)\)$").captures(&name) {
                failure.take_place(context.root.location(&found[1], &found[2]), Frames::default());
            }
            results.fail(TestFailure { scope: self.scope.clone(), ..failure });
        }
        let evidence = if corroborated { Evidence::Corroborated } else { Evidence::Framed };
        context.runs.add(TestRun {
            runner: RunnerKind::Cargo,
            lines: binary.first_line..=binary.last_line,
            evidence,
            results,
        });
    }
}

impl TestBinary {
    fn read(&mut self, line: &str, scope: &str, context: &ParseContext) -> bool {
        if matches!(line, "failures:" | "successes:") {
            self.end_reason();
            self.stage = CargoStage::Listing { failures: line == "failures:" };
            // The closing list is whole even where the tests' output garbled the progress.
            if line == "failures:" {
                self.failed.clear();
            }
        } else if let Some(test) = line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----")) {
            self.end_reason();
            (self.stage, self.reason) = (CargoStage::Captured, Some(Panic::new(test)));
        } else if let CargoStage::Listing { failures } = self.stage {
            let Some(test) = line.strip_prefix("    ") else { return line.starts_with("all doctests ran in") };
            if failures {
                self.fail(test);
            }
        } else if self.stage == CargoStage::Running && self.progress(line, scope) {
            self.end_reason();
        } else {
            // Without capture, a panic is printed as it happens.
            if let Some(test) = Panic::thread(line).filter(|_| self.stage == CargoStage::Running) {
                self.end_reason();
                self.reason = Some(Panic::new(self.running.as_deref().unwrap_or(test)));
            }
            let mut line = line;
            if let Some(test) = self.running.as_ref().filter(|_| self.stage == CargoStage::Running) {
                let after_name = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... "));
                line = after_name.map_or(line, |(_, printed)| printed);
                self.reason.get_or_insert_with(|| Panic::new(test));
            }
            return self.reason.as_mut().is_some_and(|reason| reason.read(line, &context.root));
        }
        if self.summary.is_none() {
            self.last_line = context.line;
        }
        true
    }

    fn progress(&mut self, line: &str, scope: &str) -> bool {
        let mut outcome = line;
        if let Some((test, rest)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ...")) {
            let modes = [" - should panic", " - compile fail", " - compile"];
            let name = modes.iter().find_map(|mode| test.strip_suffix(mode)).unwrap_or(test);
            self.running = Some(bounded_name(name));
            outcome = rest.trim_start();
        } else if let Some(test) = line.strip_suffix(" --- FAILED") {
            self.running = Some(bounded_name(test.trim_end_matches(" - should panic")));
            outcome = "FAILED";
        } else if let Some(marks) = pattern!(r"^([.iF]+)(?: [0-9]+/[0-9]+)?$|^() [0-9]+/[0-9]+$").captures(line) {
            self.results.counts.passed += marks[0].matches('.').count();
            self.results.counts.skipped += marks[0].matches('i').count();
            return true;
        }
        let has_result = matches!(outcome, "ok" | "FAILED") || outcome.starts_with("ignored");
        let Some(test) = self.running.take_if(|_| has_result) else { return outcome.is_empty() && !line.is_empty() };
        match outcome {
            "ok" => {
                self.results.counts.passed += 1;
                self.results.pass(scope, &test);
            }
            "FAILED" => {
                self.results.counts.failed += 1;
                self.fail(&test);
            }
            _ => self.results.count_skip(scope, &test),
        }
        true
    }

    fn fail(&mut self, test: &str) {
        if self.failed.len() < NAMED_FAILURES {
            self.failed.push(bounded_name(test));
        }
    }

    fn end_reason(&mut self) {
        if let Some(Panic { failure, .. }) = self.reason.take()
            && self.reasons.len() < NAMED_FAILURES
            && !failure.message.is_empty()
        {
            self.reasons.insert(failure.name.clone(), failure);
        }
    }
}

fn announced(line: &str) -> Option<usize> {
    line.strip_prefix("running ")?.trim_end_matches('s').strip_suffix(" test")?.parse().ok()
}
