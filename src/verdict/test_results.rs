//! What a runner reports: its counts, and each test that it names.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::excerpt::shortened;
use super::frames::Frames;
use super::location::SourceLocation;
use super::message::{add_line, fitted};
use super::test_list::{NamedTest, TestOutcome, without_line};
use crate::types::status::Counts;

/// Failures past this many are counted but not named.
pub const NAMED_FAILURES: usize = 2000;
/// Passes past this many are counted but not remembered one by one.
pub const NAMED_PASSES: usize = 200_000;
const NAME_BYTES: usize = 300;
/// Failures past this many are never shown whole, so their messages are cut at once.
const WHOLE_MESSAGES: usize = 20;
const CUT_MESSAGE_BYTES: usize = 2000;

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

    pub(super) fn as_named(&self) -> NamedTest {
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

/// A name from the log, cut to the length that is kept.
pub fn bounded_name(name: &str) -> String {
    shortened(name, NAME_BYTES)
}
