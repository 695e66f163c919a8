//! `go test`: one run for each package. Subtests count as tests.

use std::collections::HashMap;
use std::mem;

use crate::text::pattern;
use crate::verdict::runner_parser::{ParseContext, RunnerParser};
use crate::verdict::runs::Evidence;
use crate::verdict::test_results::{
    FailureKind, NAMED_FAILURES, NAMED_PASSES, RunnerKind, TestFailure, TestResults, bounded_name,
};

#[derive(Default)]
pub struct Go {
    /// The package's name comes last, so its tests wait here.
    first_line: Option<usize>,
    verbose: bool,
    /// Under `-v`: the tests that have begun and not ended. Only the first few keep what they log.
    running: HashMap<String, TestFailure>,
    logging: Option<String>,
    passed: Vec<String>,
    skipped: Vec<String>,
    results: TestResults,
    /// The lines being read belong to the last of `results.failures`.
    in_failure: bool,
    crash: Option<Crash>,
}

struct Crash {
    failure: TestFailure,
    in_stacks: bool,
}

impl RunnerParser for Go {
    fn read(&mut self, line: &str, context: &mut ParseContext) -> bool {
        // What a test printed last may have had no line end.
        if let Some(at) = self.glued(line) {
            self.read(&line[at..], context);
            return false;
        }
        if ["ok  \t", "FAIL\t", "?   \t"].iter().any(|lead| line.starts_with(lead)) {
            self.package(line, context);
        } else if let Some((event, test)) = line.strip_prefix("=== ").and_then(|rest| rest.split_once(' ')) {
            return self.event(event, TestFailure::new(test.trim_start()), context);
        } else if let Some(rest) = line.trim_start_matches(' ').strip_prefix("--- ")
            && let Some(found) = pattern!(r"^(PASS|FAIL|SKIP): (\S+)(?: \([0-9.]+s\))?$").captures(rest)
        {
            self.outcome(&found[1], TestFailure::new(&found[2]), context);
        } else if self.crash.is_none() && (line.starts_with("panic: ") || line.starts_with("fatal error: ")) {
            let mut failure = TestFailure::default();
            failure.add_message(line.split(" [recovered").next().unwrap_or(line));
            self.crash = Some(Crash { failure, in_stacks: false });
        } else if matches!(line, "PASS" | "FAIL" | "testing: warning: no tests to run") {
            self.in_failure = false;
        } else if let Some(crash) = &mut self.crash {
            crash.in_stacks |= line.starts_with("goroutine ");
            if !crash.in_stacks {
                crash.failure.add_message(line.trim_start());
            } else if line.starts_with("\t/") {
                crash
                    .failure
                    .add_outer_frame(context.root.position(line[1..].split(" +0x").next().unwrap_or_default()));
            }
        } else {
            return self.logged(line, context);
        }
        true
    }
}

impl Go {
    /// Where Go's own words begin, in a line that starts with a test's.
    fn glued(&self, line: &str) -> Option<usize> {
        let at = line.rfind("--- ").max(line.rfind("=== ")).filter(|&at| !line[..at].trim().is_empty())?;
        let words = pattern!(r"^(?:--- (PASS|FAIL|SKIP): (\S+) \([0-9.]+s\)|=== (RUN|PAUSE|CONT|NAME) +(\S+))$");
        let (_, [word, name]) = words.captures(&line[at..])?.extract();
        let is_next = word == "RUN" && pattern!("^(?:Test|Example|Fuzz)").is_match(name);
        let is_expected = is_next || self.running.contains_key(name) || (word == "FAIL" && !self.verbose);
        // What a test logs is indented, and is never glued to anything.
        let is_logged = pattern!(r"^ +\S+\.go:[0-9]+: ").is_match(line);
        (is_expected && !is_logged).then_some(at)
    }

    fn event(&mut self, event: &str, test: TestFailure, context: &ParseContext) -> bool {
        if !matches!(event, "RUN" | "PAUSE" | "CONT" | "NAME") {
            return false;
        }
        (self.logging, self.in_failure, self.crash) = (Some(test.name.clone()), false, None);
        if event == "RUN" && self.running.len() < NAMED_PASSES / 4 {
            self.first_line.get_or_insert(context.line);
            self.verbose = true;
            self.running.insert(test.name.clone(), test);
        }
        true
    }

    fn outcome(&mut self, outcome: &str, test: TestFailure, context: &ParseContext) {
        let began = self.running.remove(&test.name);
        // A result for a test that never began was printed by another.
        let Some(test) = began.or((!self.verbose && outcome == "FAIL").then_some(test)) else { return };
        self.first_line.get_or_insert(context.line);
        (self.logging, self.in_failure, self.crash) = (None, false, None);
        let results = &mut self.results;
        match outcome {
            "PASS" => {
                results.counts.passed += 1;
                self.passed.extend((self.passed.len() < NAMED_PASSES / 4).then_some(test.name));
            }
            "SKIP" => {
                results.counts.skipped += 1;
                self.skipped.extend((self.skipped.len() < NAMED_PASSES / 4).then_some(test.name));
            }
            _ => {
                results.counts.failed += 1;
                // A parent that has nothing to say failed only through its subtests.
                let parent =
                    |it: &mut TestFailure| test.name.strip_prefix(&it.name).is_some_and(|rest| rest.starts_with('/'));
                results.failures.pop_if(|it| it.message.is_empty() && parent(it));
                self.in_failure = results.failures.len() < NAMED_FAILURES;
                results.fail(test);
            }
        }
    }

    fn logged(&mut self, line: &str, context: &ParseContext) -> bool {
        let keeps_logs = self.running.len() < NAMED_FAILURES;
        let test = match &self.logging {
            Some(name) => self.running.get_mut(name).filter(|test| keeps_logs || !test.message.is_empty()),
            None => self.results.failures.last_mut().filter(|_| self.in_failure),
        };
        // An example's `got:` and `want:` are not indented.
        let Some(test) = test.filter(|test| line.starts_with("    ") || test.name.starts_with("Example")) else {
            return false;
        };
        match pattern!(r"^ +(\S+\.go):([0-9]+): ?(.*)").captures(line).filter(|_| test.location.is_none()) {
            Some(found) => {
                test.location = context.root.location(&found[1], &found[2]);
                test.add_message(&found[3]);
            }
            None => test.add_message(line.trim_start()),
        }
        true
    }

    fn package(&mut self, line: &str, context: &mut ParseContext) {
        let failed = line.starts_with("FAIL");
        // A package does not pass while one of its tests runs, or after one has failed.
        if !failed && (!self.running.is_empty() || self.results.counts.failed > 0) {
            return;
        }
        let Self { first_line, verbose, running, passed, skipped, mut results, in_failure, crash, .. } =
            mem::take(self);
        let mut words = line.split(['\t', ' ']).filter(|word| !word.is_empty());
        let package = bounded_name(words.nth(1).unwrap_or_default());
        if failed {
            results.stopped = crash.is_some() || !running.is_empty();
            let mut cause = crash.map(|crash| crash.failure).unwrap_or_default();
            if let Some(test) = results.failures.last_mut().filter(|_| in_failure && !cause.message.is_empty()) {
                test.add_message(&cause.message);
                test.take_place(cause.location, cause.frames);
            } else if results.stopped || results.counts.failed == 0 {
                if cause.message.is_empty() {
                    cause.add_message(line.split_once(" [").map_or("", |(_, why)| why.trim_end_matches(']')));
                }
                let test = running.into_keys().max_by_key(|name| (name.len(), name.clone()));
                let kind = if test.is_some() { FailureKind::Test } else { FailureKind::Suite };
                results.counts.failed += 1;
                results.fail(TestFailure { kind, ..cause.named(test.as_ref().unwrap_or(&package)) });
            }
        } else if !verbose && line.starts_with("ok") && !line.contains("[no tests to run]") {
            results.counts.passed = 1;
        }
        results.by_package =
            !verbose && (results.counts.passed > 0 || results.failures.iter().any(|it| it.kind == FailureKind::Test));
        results.failures.iter_mut().for_each(|failure| failure.scope.clone_from(&package));
        passed.iter().for_each(|test| results.pass(&package, test));
        skipped.iter().for_each(|test| results.skip(&package, test));
        let evidence = if results.counts.total() > 0 { Evidence::Corroborated } else { Evidence::Framed };
        context.report(RunnerKind::Go, first_line.unwrap_or(context.line), evidence, results);
    }
}
