//! Jest.

use std::mem;

use super::stack::Thrown;
use super::{Reader, Scan, counts_in};
use crate::verdict::findings::{Counts, Failed, Kind, Results, Runner};
use crate::verdict::pattern;
use crate::verdict::runs::Evidence;

#[derive(Default)]
pub struct Jest {
    first_line: Option<usize>,
    file: String,
    files: usize,
    unloaded_files: usize,
    /// A long run lists its failures a second time.
    repeating: bool,
    thrown: Option<Thrown>,
    /// The line of `Test Suites:`, its counts, and whether it says that only some ran.
    suites: Option<(usize, Counts, bool)>,
    results: Results,
}

impl Reader for Jest {
    fn read(&mut self, line: &str, scan: &mut Scan) -> bool {
        if let Some(thrown) = &mut self.thrown {
            if line.is_empty() || line.starts_with("    ") {
                thrown.read(line.get(4..).unwrap_or_default(), &scan.root);
                return true;
            }
            self.end_failure();
        }
        if let Some(rest) = ["PASS ", "FAIL "].iter().find_map(|lead| line.strip_prefix(lead))
            && let Some(found) = pattern!(r"^(?:\./)?(.+\.\w+)(?: \(.*\))?$").captures(rest)
        {
            self.first_line.get_or_insert(scan.line);
            self.files += usize::from(!self.repeating);
            self.file = Failed::new(&found[1]).name;
        } else if let Some(suites) = line.strip_prefix("Test Suites: ") {
            self.suites = Some((scan.line, counts_in(suites), suites.contains(" of ")));
        } else if let Some(tests) = line.strip_prefix("Tests: ").filter(|tests| tests.ends_with(" total")) {
            self.summary(counts_in(tests), scan);
        } else if line.starts_with("No tests found, exiting with code") {
            scan.report(Runner::Jest, scan.line, Evidence::Framed, Results::default());
        } else if self.first_line.is_none() {
            return ["Snapshots:   ", "Time:        ", "Ran all test suites"].iter().any(|lead| line.starts_with(lead));
        } else if line == "Summary of all failing tests" {
            self.repeating = true;
        } else if let Some(title) = line.strip_prefix("  ● ") {
            self.thrown = match title {
                "Console" => None,
                "Test suite failed to run" => Some(Failed::suite(&self.file, "")),
                _ => Some(Failed::new(&format!("{} › {title}", self.file))),
            }
            .map(Thrown::new);
        } else {
            let text = line.trim_start();
            return text.starts_with(['✓', '✕', '○', '✎']) || text.starts_with("at ") || text == "console.log";
        }
        true
    }
}

impl Jest {
    fn end_failure(&mut self) {
        let Some(Thrown { failure, .. }) = self.thrown.take() else { return };
        // A test that fails in a hook as well is shown twice.
        if !self.repeating && self.results.failures.last().is_none_or(|last| last.name != failure.name) {
            self.unloaded_files += usize::from(failure.kind == Kind::Suite);
            self.results.fail(failure);
        }
    }

    fn summary(&mut self, mut counts: Counts, scan: &mut Scan) {
        let Some((_, suites, partial)) = self.suites.take().filter(|(line, ..)| line + 1 == scan.line) else {
            return scan.report_bare(Runner::Jest, counts);
        };
        counts.failed = counts.failed.saturating_add(self.unloaded_files);
        let Some(first_line) = self.first_line.filter(|_| suites.passed.saturating_add(suites.failed) == self.files)
        else {
            let failures = self.results.failures.iter().take(counts.failed).cloned().collect();
            let results = Results { counts, failures, ..Results::default() };
            return scan.report(Runner::Jest, scan.line, Evidence::Framed, results);
        };
        let stopped = partial && suites.skipped == 0;
        scan.report(Runner::Jest, first_line, Evidence::Backed, Results { counts, stopped, ..mem::take(self).results });
    }
}
