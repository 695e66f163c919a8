//! What a log says, whichever runner wrote it.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::excerpt::{LogExcerpt, shortened};
use super::frames::Frames;
use super::location::SourceLocation;
use super::message::{add_line, fitted};
use super::test_list::{NamedTest, TestList, TestOutcome, without_line};
use crate::types::limits::DATA_ITEMS;
use crate::types::status::Counts;

/// Failures past this many are counted but not named.
pub const NAMED_FAILURES: usize = 2000;
/// Passes past this many are counted but not remembered one by one.
pub const NAMED_PASSES: usize = 200_000;
const NAME_BYTES: usize = 300;
/// Failures past this many are never shown whole, so their messages are cut at once.
const WHOLE_MESSAGES: usize = 20;
const CUT_MESSAGE_BYTES: usize = 2000;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RunnerKind {
    Pytest,
    Unittest,
    Cargo,
    Nextest,
    Go,
    Node,
    Jest,
    Vitest,
    Mocha,
    Bun,
    Ctest,
    Maven,
    Gradle,
    Junit,
}

#[derive(Clone, Debug, Default)]
pub struct TestResults {
    pub counts: Counts,
    pub failures: Vec<TestFailure>,
    /// The tests that the runner named as passed. Many name none.
    pub passes: HashSet<TestId>,
    /// The same, and those that it named as skipped.
    pub named: Vec<NamedTest>,
    /// The runner stopped before it had run every test.
    pub stopped: bool,
    /// Cargo gives up after a binary that fails, and does not say whether there were more.
    pub may_have_stopped: bool,
    /// `counts.passed` is of packages: without `-v`, Go says nothing of the tests that pass.
    pub by_package: bool,
}

impl TestResults {
    pub fn fail(&mut self, mut failure: TestFailure) {
        if self.failures.len() < NAMED_FAILURES {
            if self.failures.len() >= WHOLE_MESSAGES {
                failure.message = fitted(&failure.message, CUT_MESSAGE_BYTES);
            }
            self.failures.push(failure);
        }
    }

    pub fn pass(&mut self, scope: &str, name: &str) {
        if self.passes.len() < NAMED_PASSES {
            self.passes.insert(TestId::new(scope, &bounded_name(name)));
        }
        self.name(scope, name, TestOutcome::Passed);
    }

    pub fn skip(&mut self, scope: &str, name: &str) {
        self.name(scope, name, TestOutcome::Skipped);
    }

    /// Takes back the last pass or skip, if it was this test's.
    pub fn unname(&mut self, name: &str) {
        if self.named.pop_if(|last| last.name == name).is_some() {
            self.passes.remove(&TestId::new("", name));
        }
    }

    fn name(&mut self, scope: &str, name: &str, outcome: TestOutcome) {
        if self.named.len() < NAMED_PASSES {
            self.named.push(NamedTest::new(scope, bounded_name(name), outcome));
        }
    }

    /// These three are for a runner whose counts come from its tests, and not from a summary.
    pub fn count_pass(&mut self, scope: &str, name: &str) {
        self.counts.passed = self.counts.passed.saturating_add(1);
        self.pass(scope, name);
    }

    pub fn count_skip(&mut self, scope: &str, name: &str) {
        self.counts.skipped = self.counts.skipped.saturating_add(1);
        self.skip(scope, name);
    }

    pub fn count_failure(&mut self, failure: TestFailure) {
        self.counts.failed = self.counts.failed.saturating_add(1);
        self.fail(failure);
    }

    /// Gives `scope` to the tests that have none, to tell them from another package's.
    pub fn put_in_scope(&mut self, scope: &str) {
        let scopes =
            self.failures.iter_mut().map(|it| &mut it.scope).chain(self.named.iter_mut().map(|it| &mut it.scope));
        scopes.filter(|own| own.is_empty()).for_each(|own| scope.clone_into(own));
        let passes = self.named.iter().filter(|test| test.outcome == TestOutcome::Passed);
        self.passes = passes.map(|test| TestId::new(&test.scope, &test.name)).collect();
    }

    pub fn add(&mut self, other: Self) {
        let tests_passed = [&*self, &other].iter().any(|it| it.counts.passed > 0 && !it.by_package);
        self.by_package = (self.by_package || other.by_package) && !tests_passed;
        self.counts.add(other.counts);
        other.failures.into_iter().for_each(|failure| self.fail(failure));
        self.passes.extend(other.passes.into_iter().take(NAMED_PASSES.saturating_sub(self.passes.len())));
        self.named.extend(other.named.into_iter().take(NAMED_PASSES.saturating_sub(self.named.len())));
        self.stopped |= other.stopped;
        self.may_have_stopped |= other.may_have_stopped;
    }
}

/// Tells one test from another across runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TestId(u64);

impl TestId {
    pub fn new(scope: &str, name: &str) -> Self {
        let name = without_line(name);
        // No UTF-8 text holds this byte, so it keeps the two parts apart.
        Self(fnv1a(scope.bytes().chain([0xff]).chain(name.bytes())))
    }
}

/// An id may be stored, and the standard library's hasher is free to change from one Rust release to the next.
fn fnv1a(bytes: impl Iterator<Item = u8>) -> u64 {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x0100_0000_01b3;
    bytes.fold(OFFSET_BASIS, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    #[default]
    Test,
    /// One case of a test that the runner counts as a single pass when all is well.
    CaseOf(TestId),
    /// A file, package or class that did not load, or a runner that died: tests are missing from the counts.
    Suite,
}

#[derive(Clone, Debug, Default)]
pub struct TestFailure {
    pub name: String,
    /// The binary or package, where names are unique only within one.
    pub scope: String,
    pub kind: FailureKind,
    /// The runner calls it an error.
    pub is_error: bool,
    pub location: Option<SourceLocation>,
    pub frames: Frames,
    pub message: String,
}

impl TestFailure {
    pub fn new(name: &str) -> Self {
        Self { name: bounded_name(name), ..Self::default() }
    }

    pub fn suite(name: &str, message: &str) -> Self {
        let mut failure = Self { kind: FailureKind::Suite, ..Self::new(name) };
        failure.add_message(message);
        failure
    }

    /// Stands for a run whose log ends before its summary.
    pub fn unfinished(name: &str) -> Self {
        Self::suite(name, "ended before its summary: a test crashed or exited the process")
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: bounded_name(name), ..self }
    }

    pub fn id(&self) -> TestId {
        TestId::new(&self.scope, &self.name)
    }

    fn as_named(&self) -> NamedTest {
        let is_suite = self.kind == FailureKind::Suite;
        let outcome = if self.is_error || is_suite { TestOutcome::Error } else { TestOutcome::Failed };
        let mut starts = self.name.match_indices(' ').map(|(end, _)| &self.name[..end]);
        let case_of = starts.find(|test| self.kind == FailureKind::CaseOf(TestId::new("", test))).map(str::to_owned);
        NamedTest { case_of, is_suite, ..NamedTest::new(&self.scope, self.name.clone(), outcome) }
    }

    pub fn add_message(&mut self, line: &str) {
        add_line(&mut self.message, line);
    }

    /// The frames, innermost first; or the location, if the runner printed no more.
    pub fn stack(&self) -> &[SourceLocation] {
        match &self.location {
            Some(location) if self.frames.0.is_empty() && location.line.is_some() => std::slice::from_ref(location),
            _ => &self.frames.0,
        }
    }

    /// For stacks that list the innermost frame last.
    pub fn add_inner_frame(&mut self, frame: Option<SourceLocation>) {
        frame.iter().for_each(|frame| self.frames.add_inner(frame));
        self.replace_location(frame);
    }

    /// For stacks that list the innermost frame first.
    pub fn add_outer_frame(&mut self, frame: Option<SourceLocation>) {
        frame.iter().for_each(|frame| self.frames.add_outer(frame));
        self.fill_location(frame);
    }

    /// Takes the location and frames of a fuller report on the same failure.
    pub fn take_place(&mut self, location: Option<SourceLocation>, frames: Frames) {
        if location.is_some() {
            (self.location, self.frames) = (location, frames);
        }
    }

    /// Takes `location` if there is one.
    pub fn replace_location(&mut self, location: Option<SourceLocation>) {
        self.location = location.or(self.location.take());
    }

    /// Takes `location` only if none is known yet.
    pub fn fill_location(&mut self, location: Option<SourceLocation>) {
        self.location = self.location.take().or(location);
    }
}

#[derive(Clone, Debug, Default)]
pub struct Diagnostic {
    pub location: Option<SourceLocation>,
    /// As the compiler wrote it, with its location.
    pub text: String,
    pub log_line: usize,
}

/// A name from the log, cut to the length that is kept.
pub fn bounded_name(name: &str) -> String {
    shortened(name, NAME_BYTES)
}
