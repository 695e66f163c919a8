//! A reader for each test runner's output. All see every line; `runs` then decides whom to believe.

mod cargo;
mod dots;
mod go;
mod jest;
mod nextest;
mod node;
mod panic;
mod pytest;
mod stack;
mod traceback;
mod unittest;
mod vitest;

use super::findings::{Counts, Results, Runner};
use super::place::Root;
use super::runs::{Evidence, Run, Runs};

pub trait Reader: Send {
    /// True if the line is the runner's own, and so needs no showing beside the verdict.
    fn read(&mut self, line: &str, scan: &mut Scan) -> bool;

    /// The log has ended.
    fn finish(&mut self, _scan: &mut Scan) {}
}

pub fn all() -> Vec<Box<dyn Reader>> {
    vec![
        Box::<pytest::Pytest>::default(),
        Box::<unittest::Unittest>::default(),
        Box::<cargo::Cargo>::default(),
        Box::<nextest::Nextest>::default(),
        Box::<go::Go>::default(),
        Box::<node::Tap>::default(),
        Box::<node::Spec>::default(),
        Box::<jest::Jest>::default(),
        Box::<vitest::Vitest>::default(),
    ]
}

/// What the readers share.
pub struct Scan {
    pub root: Root,
    /// The number of the line being read.
    pub line: usize,
    pub after_blank: bool,
    pub runs: Runs,
}

impl Scan {
    /// Reports a run that ends on this line.
    fn report(&mut self, runner: Runner, first_line: usize, evidence: Evidence, results: Results) {
        self.runs.add(Run { runner, lines: first_line..=self.line, evidence, results });
    }

    fn report_bare(&mut self, runner: Runner, counts: Counts) {
        self.report(runner, self.line, Evidence::Bare, Results { counts, ..Results::default() });
    }
}

/// Adds up phrases such as "2 failed, 1 passed | 3 todo".
fn counts_in(summary: &str) -> Counts {
    let mut counts = Counts::default();
    for part in summary.split([',', ';', '|']) {
        let Some((number, word)) = part.trim().split_once(' ') else { continue };
        let count = match word.split(" (").next().unwrap_or(word) {
            "passed" | "xpassed" | "measured" => &mut counts.passed,
            "failed" | "error" | "errors" | "timed out" | "exec failed" | "subtests failed" => &mut counts.failed,
            "skipped" | "xfailed" | "ignored" | "todo" | "pending" | "expected fail" => &mut counts.skipped,
            _ => continue,
        };
        *count = count.saturating_add(number.parse().unwrap_or(0));
    }
    counts
}
