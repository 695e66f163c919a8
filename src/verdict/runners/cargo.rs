//! `cargo test`: one run for each test binary, and one for each crate's doctests.

use std::collections::HashMap;

use super::panic::Panic;
use super::{Reader, Scan, counts_in};
use crate::verdict::findings::{Counts, Failed, NAMED_FAILURES, Results, Runner};
use crate::verdict::pattern;
use crate::verdict::runs::{Evidence, Run};

#[derive(Default)]
pub struct Cargo {
    /// The binary that cargo last announced. Under `-q` it announces none.
    scope: String,
    /// No run has been put down to that announcement yet.
    expected: bool,
    binary: Option<Binary>,
}

#[derive(Default)]
struct Binary {
    first_line: usize,
    last_line: usize,
    tests: usize,
    /// A test may print a summary too, so the last one that adds up to `tests` is taken.
    summary: Option<Counts>,
    /// Progress came before that summary, or cargo said that the binary failed.
    confirmed: bool,
    stage: Stage,
    /// On one thread, a test is named before it runs and judged after its own output.
    running: Option<String>,
    failed: Vec<String>,
    reasons: HashMap<String, Failed>,
    reason: Option<Panic>,
    results: Results,
}

#[derive(Default, PartialEq)]
enum Stage {
    #[default]
    Running,
    /// The names under `failures:` or `successes:`.
    Listing { failures: bool },
    /// Inside one test's captured output.
    Captured,
}

impl Reader for Cargo {
    fn read(&mut self, line: &str, scan: &mut Scan) -> bool {
        let captured = self.binary.as_ref().is_some_and(|binary| binary.stage == Stage::Captured);
        if line.starts_with("  ") && !captured {
            if let Some(found) =
                pattern!(r"^ +(?:Running (?:unittests )?(\S+) \(.*/([^/]+)-[0-9a-f]+\)|(Doc-tests) (\S+))$")
                    .captures(line)
            {
                self.finish(scan);
                let (_, [file, name]) = found.extract();
                (self.scope, self.expected) = (Failed::new(&format!("{name} {file}")).name, true);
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
                    (binary.summary, binary.last_line) = (Some(counts), scan.line);
                    binary.confirmed = binary.results.counts.total() > 0;
                }
                _ => scan.report_bare(Runner::Cargo, counts),
            }
            return true;
        }
        if let Some(tests) = announced(line) {
            if !captured && scan.after_blank && self.binary.as_ref().is_some_and(|binary| binary.summary.is_some()) {
                self.close(scan);
            }
            self.binary.get_or_insert_with(|| Binary {
                first_line: scan.line,
                last_line: scan.line,
                tests,
                ..Binary::default()
            });
            return true;
        }
        if !captured && (line.starts_with("error: test failed") || line.starts_with("error: doctest failed")) {
            self.binary.iter_mut().for_each(|binary| binary.confirmed = true);
            self.finish(scan);
            return true;
        }
        match &mut self.binary {
            Some(binary) => binary.read(line, &self.scope, scan),
            None => line == "Caused by:" || line.starts_with("all doctests ran in"),
        }
    }

    fn finish(&mut self, scan: &mut Scan) {
        self.close(scan);
        self.scope.clear();
    }
}

impl Cargo {
    fn close(&mut self, scan: &mut Scan) {
        let expected = std::mem::take(&mut self.expected);
        let Some(mut binary) = self.binary.take() else { return };
        binary.end_reason();
        let Binary { mut results, mut reasons, mut failed, .. } = binary;
        // Bare dots could be any runner's.
        let named = !results.passes.is_empty() || !failed.is_empty() || binary.running.is_some();
        let seen = named || binary.confirmed;
        let backed = binary.tests > 0 && (seen || expected);
        if let Some(counts) = binary.summary {
            (results.counts, results.may_have_stopped) = (counts, counts.failed > 0);
            failed.truncate(counts.failed);
        } else if backed {
            results.stopped = true;
            results.counts.failed += 1;
            let died = reasons.values().find(|it| it.message.starts_with("overflowed")).map(|it| it.name.clone());
            match binary.running.or(died) {
                Some(test) => {
                    reasons.entry(test.clone()).or_insert_with(|| Failed::new(&test)).say("the test binary died here");
                    failed.push(test);
                }
                None => {
                    results.fail(Failed::unfinished(if self.scope.is_empty() { "test binary" } else { &self.scope }))
                }
            }
        } else {
            return;
        }
        for name in failed {
            let mut failure = reasons.remove(&name).unwrap_or_else(|| Failed::new(&name));
            // A doctest panics in a generated file.
            if let Some(found) = pattern!(r"^(.+?) - .*\(line ([0-9]+)\)$").captures(&name) {
                failure.move_to(scan.root.place(&found[1], &found[2]));
            }
            results.fail(Failed { scope: self.scope.clone(), ..failure });
        }
        let evidence = if backed { Evidence::Backed } else { Evidence::Framed };
        scan.runs.add(Run { runner: Runner::Cargo, lines: binary.first_line..=binary.last_line, evidence, results });
    }
}

impl Binary {
    fn read(&mut self, line: &str, scope: &str, scan: &Scan) -> bool {
        if matches!(line, "failures:" | "successes:") {
            self.end_reason();
            self.stage = Stage::Listing { failures: line == "failures:" };
            // The closing list is whole even where the tests' output garbled the progress.
            if line == "failures:" {
                self.failed.clear();
            }
        } else if let Some(test) = line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----")) {
            self.end_reason();
            (self.stage, self.reason) = (Stage::Captured, Some(Panic::new(test)));
        } else if let Stage::Listing { failures } = self.stage {
            let Some(test) = line.strip_prefix("    ") else { return line.starts_with("all doctests ran in") };
            if failures {
                self.fail(test);
            }
        } else if self.stage == Stage::Running && self.progress(line, scope) {
            self.end_reason();
        } else {
            // Without capture, a panic is printed as it happens.
            if let Some(test) = Panic::thread(line).filter(|_| self.stage == Stage::Running) {
                self.end_reason();
                self.reason = Some(Panic::new(self.running.as_deref().unwrap_or(test)));
            }
            let mut line = line;
            if let Some(test) = self.running.as_ref().filter(|_| self.stage == Stage::Running) {
                line = line
                    .strip_prefix("test ")
                    .and_then(|rest| rest.split_once(" ... "))
                    .map_or(line, |(_, printed)| printed);
                self.reason.get_or_insert_with(|| Panic::new(test));
            }
            return self.reason.as_mut().is_some_and(|reason| reason.read(line, &scan.root));
        }
        if self.summary.is_none() {
            self.last_line = scan.line;
        }
        true
    }

    fn progress(&mut self, line: &str, scope: &str) -> bool {
        let mut outcome = line;
        if let Some((test, rest)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ...")) {
            let modes = [" - should panic", " - compile fail", " - compile"];
            self.running =
                Some(Failed::new(modes.iter().find_map(|mode| test.strip_suffix(mode)).unwrap_or(test)).name);
            outcome = rest.trim_start();
        } else if let Some(test) = line.strip_suffix(" --- FAILED") {
            self.running = Some(Failed::new(test.trim_end_matches(" - should panic")).name);
            outcome = "FAILED";
        } else if let Some(marks) = pattern!(r"^([.iF]+)(?: [0-9]+/[0-9]+)?$|^() [0-9]+/[0-9]+$").captures(line) {
            self.results.counts.passed += marks[0].matches('.').count();
            self.results.counts.skipped += marks[0].matches('i').count();
            return true;
        }
        let judged = matches!(outcome, "ok" | "FAILED") || outcome.starts_with("ignored");
        let Some(test) = self.running.take_if(|_| judged) else { return outcome.is_empty() && !line.is_empty() };
        match outcome {
            "ok" => {
                self.results.counts.passed += 1;
                self.results.pass(scope, &test);
            }
            "FAILED" => {
                self.results.counts.failed += 1;
                self.fail(&test);
            }
            _ => self.results.counts.skipped += 1,
        }
        true
    }

    fn fail(&mut self, test: &str) {
        if self.failed.len() < NAMED_FAILURES {
            self.failed.push(Failed::new(test).name);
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
