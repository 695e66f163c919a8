//! Node's spec reporter: results as they come, the summary, then each failure again with its error.

use std::mem;

use super::{Entry, Nesting, Summary, Uncaught};
use crate::verdict::findings::{Failed, Kind, NAMED_FAILURES, Results, Runner};
use crate::verdict::pattern;
use crate::verdict::place::Place;
use crate::verdict::runners::stack::Thrown;
use crate::verdict::runners::{Reader, Scan};
use crate::verdict::runs::{Evidence, Run};

#[derive(Default)]
pub struct Spec {
    first_line: Option<usize>,
    /// Suites are ticked too.
    ticks: usize,
    nesting: Nesting,
    summary: Summary,
    uncaught: Uncaught,
    /// Older versions show an error under its result as well.
    under_result: bool,
    results: Results,
    closing: Option<Closing>,
}

/// A run whose summary has been read.
struct Closing {
    run: Run,
    /// The failures as they were first shown, with their suites' names.
    shown: Vec<Failed>,
    listing: bool,
    declared_at: Option<Place>,
    thrown: Option<Thrown>,
}

impl Reader for Spec {
    fn read(&mut self, line: &str, scan: &mut Scan) -> bool {
        if let Some(closing) = &mut self.closing {
            if closing.read(line, scan) {
                return true;
            }
            // A coverage table may stand between the summary and the list.
            if line.starts_with('ℹ') && !line.starts_with("ℹ tests ") {
                return false;
            }
            self.finish(scan);
        }
        if let Some(text) = line.strip_prefix("ℹ ") {
            let entry = self.summary.read(text, scan.line);
            if let Entry::Last = entry {
                self.summarise(scan);
            }
            return !matches!(entry, Entry::None);
        }
        let text = line.trim_start_matches(' ');
        let depth = (line.len() - text.len()) / 2;
        if let Some(suite) = text.strip_prefix("▶ ") {
            self.first_line.get_or_insert(scan.line);
            self.nesting.open(depth, suite);
        } else if let Some((mark, test, counted)) = result(text) {
            self.first_line.get_or_insert(scan.line);
            let name = self.nesting.name(depth, test, &scan.root);
            let mut uncaught = mem::take(&mut self.uncaught);
            if counted && mark == "✔" {
                self.ticks += 1;
                self.results.pass("", &name);
            } else if counted && mark == "✖" {
                let mut failure = Failed::new(&name);
                uncaught.explain(&mut failure);
                self.results.fail(failure);
            }
            self.under_result = mark == "✖";
        } else {
            self.under_result &= line.is_empty() || line.starts_with("  ");
            return self.under_result || self.uncaught.read(line, &scan.root);
        }
        true
    }

    fn finish(&mut self, scan: &mut Scan) {
        if let Some(mut closing) = self.closing.take() {
            closing.end_failure();
            if !closing.listing && closing.run.results.counts.failed > 0 {
                closing.run.results.failures = closing.shown;
            }
            scan.runs.add(closing.run);
        }
    }
}

impl Spec {
    fn summarise(&mut self, scan: &mut Scan) {
        let Summary { counts, suites, .. } = self.summary;
        let ticked = (counts.passed..=counts.passed.saturating_add(suites)).contains(&self.ticks);
        let Some(first_line) = self.first_line.filter(|_| ticked) else {
            return scan.report(Runner::Node, scan.line, Evidence::Framed, Results { counts, ..Results::default() });
        };
        let mut results = Results { counts, ..mem::take(self).results };
        let shown = mem::take(&mut results.failures);
        let run = Run { runner: Runner::Node, lines: first_line..=scan.line, evidence: Evidence::Backed, results };
        self.closing = Some(Closing { run, shown, listing: false, declared_at: None, thrown: None });
    }
}

impl Closing {
    /// False if the line is no part of the list of failures.
    fn read(&mut self, line: &str, scan: &Scan) -> bool {
        if line == "✖ failing tests:" {
            self.listing = true;
        } else if !self.listing {
            return line.is_empty();
        } else if let Some(position) = line.strip_prefix("test at ") {
            self.end_failure();
            self.declared_at = scan.root.position(position);
        } else if let Some((_, test, counted)) = result(line).filter(|(mark, ..)| *mark != "✔") {
            if self.thrown.is_some() {
                self.end_failure();
            }
            let wanted = counted && self.run.results.failures.len() < NAMED_FAILURES;
            self.thrown = wanted.then(|| Thrown::new(Failed::new(&scan.root.relative(test))));
        } else if line.is_empty() || line.starts_with("  ") {
            self.thrown.iter_mut().for_each(|thrown| thrown.read(line.get(2..).unwrap_or_default(), &scan.root));
        } else {
            return false;
        }
        self.run.lines = *self.run.lines.start()..=scan.line;
        true
    }

    fn end_failure(&mut self) {
        let declared_at = self.declared_at.take();
        let Some(Thrown { mut failure, .. }) = self.thrown.take() else { return };
        failure.settle_at(declared_at);
        let same =
            |it: &Failed| it.name.strip_suffix(&failure.name).is_some_and(|it| it.is_empty() || it.ends_with(" > "));
        if let Some(shown) = self.shown.iter().position(same).map(|at| self.shown.remove(at)) {
            if failure.message == "'test failed'" && !shown.message.is_empty() {
                (failure.message, failure.kind) = (shown.message, Kind::Suite);
                failure.move_to(shown.place);
            }
            failure.name = shown.name;
        }
        self.run.results.fail(failure);
    }
}

/// The mark, the test's name, and whether it counts as run: it is neither skipped nor to do.
fn result(text: &str) -> Option<(&str, &str, bool)> {
    if !text.starts_with(['✔', '✖', '﹣', '⚠']) {
        return None;
    }
    let found = pattern!(r"^(.) (.*?)(?: \([0-9.]+ms\)( # .*)?)?$").captures(text)?;
    Some((found.get(1)?.as_str(), found.get(2)?.as_str(), found.get(3).is_none()))
}
