//! Every test of a run by name, with its result.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestList {
    /// Several may have one name, where the runner allows that.
    pub tests: Vec<NamedTest>,
    /// The run went to its end, and every test that passed or failed is here.
    pub is_complete: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedTest {
    /// As in `data.failures`.
    pub name: String,
    /// The binary, package or module, where names are unique only within one.
    pub scope: String,
    pub outcome: TestOutcome,
    /// For a failed subtest, the name of the test that holds it. Once it passes, only that test is named.
    pub case_of: Option<String>,
    /// It is a file, class or process that failed as a whole, and no test.
    pub is_suite: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestOutcome {
    Passed,
    Failed,
    /// It could not be loaded or set up, or its runner tells an exception from a failed assertion.
    Error,
    /// Expected failures too.
    Skipped,
}

impl NamedTest {
    pub(super) fn new(scope: &str, name: String, outcome: TestOutcome) -> Self {
        Self { name, scope: scope.to_owned(), outcome, case_of: None, is_suite: false }
    }

    /// The scope and name that stay the same from one run to the next, whatever the result.
    pub fn key(&self) -> (&str, &str) {
        (&self.scope, without_line(self.case_of.as_ref().unwrap_or(&self.name)))
    }
}

/// A Rust doctest's name holds its line, which any edit above it changes.
pub fn without_line(name: &str) -> &str {
    name.rsplit_once(" (line ").map_or(name, |(item, _)| item)
}
