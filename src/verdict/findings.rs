//! What a log says, whichever runner wrote it.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::excerpt::{LogExcerpt, shortened};
use super::location::SourceLocation;
use crate::types::status::Counts;

/// Failures past this many are counted but not named.
pub const NAMED_FAILURES: usize = 2000;
/// Passes past this many are counted but not remembered one by one.
pub const NAMED_PASSES: usize = 200_000;
const NAME_BYTES: usize = 300;
const MESSAGE_BYTES: usize = 2000;
const MESSAGE_LINE_BYTES: usize = 400;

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

    /// Completes the paths that Go prints without their folder. `is_file` takes a path from the workspace's root.
    pub fn locate(&mut self, is_file: impl Fn(&str) -> bool) {
        for failure in &mut self.results.failures {
            let bare = |location: &&mut SourceLocation| location.path.ends_with(".go") && !location.path.contains('/');
            let Some(location) = failure.location.as_mut().filter(bare) else { continue };
            // Some end of the package's import path is its folder.
            let folders = std::iter::successors(Some(&*failure.scope), |path| Some(path.split_once('/')?.1));
            if let Some(path) = folders.map(|folder| format!("{folder}/{}", location.path)).find(|path| is_file(path)) {
                location.path = path;
            }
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
    Junit,
}

#[derive(Clone, Debug, Default)]
pub struct TestResults {
    pub counts: Counts,
    pub failures: Vec<TestFailure>,
    /// The tests that the runner named as passed. Many name none.
    pub passes: HashSet<TestId>,
    /// The runner stopped before it had run every test.
    pub stopped: bool,
    /// Cargo gives up after a binary that fails, and does not say whether there were more.
    pub may_have_stopped: bool,
    /// `counts.passed` is of packages: without `-v`, Go says nothing of the tests that pass.
    pub by_package: bool,
}

impl TestResults {
    pub fn fail(&mut self, failure: TestFailure) {
        if self.failures.len() < NAMED_FAILURES {
            self.failures.push(failure);
        }
    }

    pub fn pass(&mut self, scope: &str, name: &str) {
        if self.passes.len() < NAMED_PASSES {
            self.passes.insert(TestId::new(scope, &bounded_name(name)));
        }
    }

    pub fn add(&mut self, other: Self) {
        let tests_passed = [&*self, &other].iter().any(|it| it.counts.passed > 0 && !it.by_package);
        self.by_package = (self.by_package || other.by_package) && !tests_passed;
        self.counts.add(other.counts);
        other.failures.into_iter().for_each(|failure| self.fail(failure));
        self.passes.extend(other.passes.into_iter().take(NAMED_PASSES.saturating_sub(self.passes.len())));
        self.stopped |= other.stopped;
        self.may_have_stopped |= other.may_have_stopped;
    }
}

/// Tells one test from another across runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TestId(u64);

impl TestId {
    pub fn new(scope: &str, name: &str) -> Self {
        // A Rust doctest's name holds its line, which any edit above it changes.
        let name = name.rsplit_once(" (line ").map_or(name, |(item, _)| item);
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
    pub location: Option<SourceLocation>,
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

    pub fn add_message(&mut self, line: &str) {
        add_line(&mut self.message, line);
    }

    /// Takes `location` if there is one. For stacks that list the innermost frame last.
    pub fn replace_location(&mut self, location: Option<SourceLocation>) {
        self.location = location.or(self.location.take());
    }

    /// Takes `location` only if none is known yet. For stacks that list the innermost frame first.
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

/// Blank lines, and lines past the limit, are dropped.
pub fn add_line(message: &mut String, line: &str) {
    if message.len() < MESSAGE_BYTES && !line.trim().is_empty() {
        if !message.is_empty() {
            message.push('\n');
        }
        message.push_str(&shortened(line.trim_end(), MESSAGE_LINE_BYTES));
        if message.len() >= MESSAGE_BYTES {
            message.push_str("\n…");
        }
    }
}
