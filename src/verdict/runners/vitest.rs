//! Vitest.

use super::stack::Thrown;
use super::{Reader, Scan, counts_in};
use crate::verdict::findings::{Counts, Failed, Kind, NAMED_FAILURES, Results, Runner};
use crate::verdict::pattern;
use crate::verdict::runs::{Evidence, Run};

#[derive(Default)]
pub struct Vitest {
    session: Option<Session>,
}

#[derive(Default)]
struct Session {
    first_line: usize,
    /// The line of the last `Test Files`, which a real `Tests` follows.
    files_line: usize,
    /// The last summary, and its line: whatever tests print comes before the real one.
    summary: Option<(usize, Counts)>,
    section: Option<Kind>,
    /// Tests that failed with the same error are listed together above it.
    sharing: Vec<String>,
    thrown: Option<Thrown>,
    /// Failures that belong to no test, and so are not in the summary's counts.
    outside_tests: usize,
    results: Results,
}

impl Reader for Vitest {
    fn read(&mut self, line: &str, scan: &mut Scan) -> bool {
        if line.starts_with(" RUN  v") {
            if self.session.as_ref().is_none_or(|session| session.summary.is_some()) {
                self.finish(scan);
                self.session = Some(Session { first_line: scan.line, ..Session::default() });
            }
            return true;
        }
        self.session.as_mut().is_some_and(|session| session.read(line, scan))
    }

    fn finish(&mut self, scan: &mut Scan) {
        let Some(Session { first_line, summary: Some((last_line, counts)), outside_tests, mut results, .. }) =
            self.session.take()
        else {
            return;
        };
        results.counts = Counts { failed: counts.failed.saturating_add(outside_tests), ..counts };
        scan.runs.add(Run {
            runner: Runner::Vitest,
            lines: first_line..=last_line,
            evidence: Evidence::Backed,
            results,
        });
    }
}

impl Session {
    fn read(&mut self, line: &str, scan: &Scan) -> bool {
        if line.starts_with('⎯') {
            self.end_failure();
            match line.trim_matches(['⎯', ' ']) {
                title if title.starts_with("Failed Tests") => self.section = Some(Kind::Test),
                title if title.starts_with("Failed Suites") => self.section = Some(Kind::Suite),
                title @ ("Unhandled Rejection" | "Uncaught Exception" | "Unhandled Error") => {
                    self.sharing.push(title.to_owned());
                    self.section = Some(Kind::Suite);
                }
                _ => {}
            }
        } else if let Some(test) = line.strip_prefix(" FAIL  ").filter(|_| self.section.is_some()) {
            if self.thrown.is_some() {
                self.end_failure();
            }
            let name = test.strip_suffix(" ]").and_then(|test| test.rsplit_once(" [ ")).map_or(test, |(file, _)| file);
            self.sharing.extend((self.sharing.len() < NAMED_FAILURES).then(|| Failed::new(name).name));
        } else if line.starts_with(" Test Files  ") {
            self.end_failure();
            self.files_line = scan.line;
        } else if let Some(tests) = line.strip_prefix("      Tests  ") {
            if self.files_line + 1 == scan.line {
                let counts = counts_in(tests);
                let total = tests.rsplit_once('(').and_then(|(_, total)| total.trim_end_matches(')').parse().ok());
                self.results.stopped = total.is_some_and(|total: usize| counts.total() < total);
                self.summary = Some((scan.line, counts));
            }
        } else if line.starts_with("No test files found") {
            self.summary = Some((scan.line, Counts::default()));
            return false;
        } else if !self.sharing.is_empty() {
            self.thrown.get_or_insert_with(|| Thrown::new(Failed::default())).read(line, &scan.root);
        } else {
            return pattern!(r"^ +(?:[✓❯×↓→] |Start at  |Duration  |Errors  )|^std(?:out|err) \| ").is_match(line);
        }
        true
    }

    fn end_failure(&mut self) {
        let error = self.thrown.take().map(|thrown| thrown.failure).unwrap_or_default();
        let kind = self.section.unwrap_or_default();
        for name in self.sharing.drain(..) {
            // A test with several errors is listed for each.
            if self.results.failures.last().is_none_or(|last| last.name != name) {
                self.outside_tests += usize::from(kind == Kind::Suite);
                self.results.fail(Failed { name, kind, ..error.clone() });
            }
        }
    }
}
