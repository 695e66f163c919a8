//! What a log says, whichever runner wrote it.

use super::excerpt::LogExcerpt;
use super::location::SourceLocation;
use super::test_list::{NamedTest, TestList, TestOutcome};
use super::test_results::{NAMED_FAILURES, RunnerKind, TestFailure, TestResults};
use crate::types::limits::DATA_ITEMS;
use crate::types::status::Counts;

#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// Empty if none was recognised.
    pub(super) runners: Vec<RunnerKind>,
    pub(super) results: TestResults,
    /// A compiler's first errors.
    pub(super) errors: Vec<Diagnostic>,
    pub(super) log: LogExcerpt,
    /// The lines that are no part of a runner's or compiler's report: mostly what the tests printed.
    pub(super) printed: LogExcerpt,
    /// Why an exit status of 0 would not show that any test passed.
    pub(super) doubt: Option<&'static str>,
}

impl Findings {
    /// For a run that exited with 0. Python's runners print no heading when quiet, so a test that ends the process
    /// leaves nothing to recognise; but if `argv` names one of them, a missing report is a failure.
    pub fn require_report(&mut self, argv: &[String]) {
        let module = argv.windows(2).find(|words| words[0] == "-m").map(|words| words[1].as_str());
        let program = argv.first().and_then(|program| program.rsplit('/').next());
        let named = program.into_iter().chain(module).find(|name| matches!(*name, "pytest" | "unittest"));
        // At its quietest, pytest has only its progress to show.
        let is_silent = self.runners.is_empty()
            && self.results.counts.total() == 0
            && !self.log.within(usize::MAX / 2).contains("[100%]");
        if let Some(runner) = named.filter(|_| is_silent) {
            self.results.counts.failed += 1;
            self.results.stopped = true;
            self.results.fail(TestFailure::unfinished(runner));
        }
    }

    /// For a run that its runner is known to have made, though it may have printed nothing to know it by.
    pub fn assume(&mut self, runner: RunnerKind) {
        if self.runners.is_empty() {
            self.runners.push(runner);
        }
    }

    /// Keeps the run from passing. `why` completes "no_tests: ...".
    pub fn doubt(&mut self, why: &'static str) {
        self.doubt = Some(why);
    }

    pub fn counts(&self) -> Counts {
        self.results.counts
    }

    pub fn has_runner(&self) -> bool {
        !self.runners.is_empty()
    }

    /// Some runners count a file, or a test that holds others, as passed when none of the tests in it was selected.
    pub fn keep_passes(&mut self, is_wanted: impl Fn(&str) -> bool) {
        let TestResults { named, counts, .. } = &mut self.results;
        let passes = || named.iter().filter(|test| test.outcome == TestOutcome::Passed).map(|test| test.name.as_str());
        let is_file = |name: &&str| [".js", ".mjs", ".cjs", ".ts", ".mts"].iter().any(|end| name.ends_with(end));
        if passes().any(&is_wanted) {
            counts.passed = counts.passed.saturating_sub(passes().filter(is_file).filter(|it| !is_wanted(it)).count());
        } else if passes().count() >= counts.passed {
            counts.passed = 0;
        }
    }

    /// Each failure, with the file where it happened.
    pub fn failures(&self) -> impl Iterator<Item = (NamedTest, Option<&str>)> {
        self.results.failures.iter().map(|it| (it.as_named(), it.location.as_ref().map(|at| at.path.as_str())))
    }

    pub fn test_list(&self) -> TestList {
        let TestResults { named, counts, failures, stopped, by_package, .. } = &self.results;
        let passes = named.iter().filter(|test| test.outcome == TestOutcome::Passed).count();
        let names_failures = failures.len() < NAMED_FAILURES && (counts.failed == 0 || !failures.is_empty());
        TestList {
            tests: named.iter().cloned().chain(failures.iter().map(TestFailure::as_named)).collect(),
            is_complete: self.has_runner() && !stopped && !by_package && passes >= counts.passed && names_failures,
        }
    }

    /// For a command that ran in `folder`, makes its paths count from above.
    pub fn move_below(&mut self, folder: &str) {
        let failures = self.results.failures.iter_mut().flat_map(|it| it.location.iter_mut().chain(&mut it.frames.0));
        let locations = failures.chain(self.errors.iter_mut().flat_map(|error| &mut error.location));
        for location in locations.filter(|_| !folder.is_empty()) {
            location.path = format!("{folder}/{}", location.path);
        }
    }

    /// Takes in what another program of the same command found.
    pub(super) fn add(&mut self, other: Self) {
        let new: Vec<RunnerKind> = other.runners.into_iter().filter(|it| !self.runners.contains(it)).collect();
        self.runners.extend(new);
        self.results.add(other.results);
        self.errors.extend(other.errors.into_iter().take(DATA_ITEMS.saturating_sub(self.errors.len())));
    }

    /// Completes the paths that Go and the JVM print in part. `is_file` takes a path from where the command ran.
    pub fn locate(&mut self, is_file: impl Fn(&str) -> bool) {
        for TestFailure { location, frames, scope, .. } in &mut self.results.failures {
            location.take_if(|location| !location.complete(scope, &is_file));
            frames.0.retain_mut(|frame| frame.complete(scope, &is_file));
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Diagnostic {
    pub location: Option<SourceLocation>,
    /// As the compiler wrote it, with its location.
    pub text: String,
    pub log_line: usize,
}
