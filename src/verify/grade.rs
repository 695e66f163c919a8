//! The verdict of `grade`: whether certain tests passed, by name.

use std::collections::HashMap;

use super::answer::{first, some_of};
use super::compare::SuiteRun;
use crate::settings::verify::covers;
use crate::text::pattern;
use crate::types::path::{RelPath, listed};
use crate::types::reply::{Reply, counted};
use crate::verdict::{NamedTest, TestOutcome};

/// A run of the starting tests on the new source, and the names that must have passed in it.
pub struct Grading<'a> {
    pub names: &'a [String],
    pub run: &'a SuiteRun,
    /// Whether a run of this command that names no tests has gone wrong.
    pub is_sure_to_name_tests: bool,
    pub left_out: Vec<RelPath>,
    /// Those of them that may be source.
    pub doubtful: Vec<RelPath>,
    /// Changes that should have been left out, and could not be.
    pub lost: Vec<RelPath>,
    /// Tests and set-up that only the run on the new source changed.
    pub disturbed: Vec<RelPath>,
}

impl Grading<'_> {
    pub fn reply(&self) -> Reply {
        let tests = &self.run.list.tests;
        let (failed, missing) = shortfall(self.names, tests);
        let short = failed.len() + missing.len();
        let total = counted(self.names.len(), "named test");
        let (grade, mut text) = if tests.is_empty() && self.run.has_passed() && !self.is_sure_to_name_tests {
            ("unknown", "the test command passes, but names no tests. Use a recognised runner, or `junit`.".to_owned())
        } else if !self.disturbed.is_empty() {
            ("failed", format!("the run changed its own tests or set-up: {}.", listed(&self.disturbed)))
        } else if short > 0 && !self.doubtful.is_empty() {
            let why = format!("{short} of {total} did not pass without the changes to {}", listed(&self.doubtful));
            ("unknown", format!("{why}. If that is source and not a test, list it in `[verify] source`."))
        } else if short > 0 {
            ("failed", format!("{short} of {total} did not pass."))
        } else if !self.lost.is_empty() {
            ("unknown", format!("the pass may rest on changes that cannot be left out: {}.", listed(&self.lost)))
        } else {
            ("passed", format!("{} of {total} passed.", self.names.len()))
        };
        for (what, names) in [("Failed", &failed), ("Skipped or not run", &missing)] {
            if !names.is_empty() {
                text += &format!("\n{what}: {}.", some_of(names));
            }
        }
        if !self.left_out.is_empty() {
            text += &format!("\nChanges to tests and set-up, which were left out: {}.", listed(&self.left_out));
        }
        let mut reply = Reply::new(format!("{grade}: {text}\nThe whole run:\n{}", self.run.reply.output));
        reply.notes = self.run.reply.notes.clone();
        let reply = reply.data("grade", grade).data("failed", first(&failed)).data("missing", first(&missing));
        reply.data("test_changes", first(&self.left_out))
    }
}

/// The names that failed, and those that were skipped or did not run.
fn shortfall(names: &[String], tests: &[NamedTest]) -> (Vec<String>, Vec<String>) {
    let mut by_name: HashMap<&str, Vec<&NamedTest>> = HashMap::new();
    tests.iter().for_each(|test| by_name.entry(test.key().1).or_default().push(test));
    let (mut failed, mut missing) = (Vec::new(), Vec::new());
    for given in names {
        let name = dotted(given);
        let loosely = || tests.iter().filter(|test| stands_for(&name, test)).collect();
        let found = by_name.get(given.as_str()).or(by_name.get(name.as_str())).cloned().unwrap_or_else(loosely);
        if found.iter().any(|test| matches!(test.outcome, TestOutcome::Failed | TestOutcome::Error)) {
            failed.push(given.clone());
        } else if found.is_empty() || found.iter().any(|test| test.outcome == TestOutcome::Skipped) {
            missing.push(given.clone());
        }
    }
    (failed, missing)
}

/// SWE-bench names unittest's tests as its log does: `test_a (module.Class)`, or with the method in the brackets too.
fn dotted(name: &str) -> String {
    let Some(found) = pattern!(r"^(\w+) \(([\w.]+?)\)$").captures(name) else { return name.to_owned() };
    let (_, [method, owner]) = found.extract();
    let suffix = format!(".{method}");
    owner.strip_suffix(&suffix).unwrap_or(owner).to_owned() + &suffix
}

/// SWE-bench also has names without their file, and pytest's parameters cut at the first space.
fn stands_for(name: &str, test: &NamedTest) -> bool {
    let is_cut = name.contains('[') && test.name.strip_prefix(name).is_some_and(|rest| rest.starts_with(' '));
    let mut tails = test.name.match_indices("::").map(|(at, _)| &test.name[at + 2..]);
    is_cut || covers(name, &test.name) || tails.any(|tail| covers(name, tail))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::TestOutcome::{Failed, Passed, Skipped};

    #[test]
    fn a_name_passes_only_if_all_that_it_stands_for_passed() {
        let tests = [
            ("t.py::test_a[1]", Passed),
            ("t.py::test_a[2]", Failed),
            ("t.py::test_b[x y]", Passed),
            ("t.py::test_bc", Skipped),
            ("m.K.test_d", Passed),
            ("m.K.test_twice", Passed),
            ("m.K.test_twice", Failed),
        ];
        let tests = tests.map(|(name, outcome)| NamedTest {
            name: name.to_owned(),
            scope: String::new(),
            outcome,
            case_of: None,
            is_suite: false,
        });
        let lengths = |name: &str| {
            let (failed, missing) = shortfall(&[name.to_owned()], &tests);
            (failed.len(), missing.len())
        };
        for name in ["t.py::test_a[1]", "t.py::test_b[x", "test_b", "test_d (m.K)", "test_d (m.K.test_d)"] {
            assert_eq!(lengths(name), (0, 0), "{name}");
        }
        for name in ["t.py::test_a", "test_a", "m.K.test_twice"] {
            assert_eq!(lengths(name), (1, 0), "{name}");
        }
        for name in ["t.py::test_bc", "t.py::test", "u.py::test_b", ""] {
            assert_eq!(lengths(name), (0, 1), "{name}");
        }
    }
}
