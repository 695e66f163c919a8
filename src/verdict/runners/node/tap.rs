//! Node's TAP reporter. It turns whatever a test prints into comments, so only it can write a plan or a result.

use std::mem;

use super::{Entry, Nesting, Summary, Uncaught};
use crate::verdict::findings::{Failed, Results, Runner};
use crate::verdict::pattern;
use crate::verdict::place::Place;
use crate::verdict::runners::{Reader, Scan};
use crate::verdict::runs::Evidence;

#[derive(Default)]
pub struct Tap {
    first_line: Option<usize>,
    /// The top level's `1..N` has come, and no result since.
    planned: bool,
    summary: Summary,
    nesting: Nesting,
    uncaught: Uncaught,
    result: Option<Details>,
    results: Results,
}

/// The YAML under a result.
#[derive(Default)]
struct Details {
    /// `None` for a test that did not fail.
    failure: Option<Failed>,
    indent: usize,
    key: String,
    declared_at: Option<Place>,
    whole_file: bool,
}

impl Reader for Tap {
    fn read(&mut self, line: &str, scan: &mut Scan) -> bool {
        if line.starts_with("TAP version ") {
            *self = Self { first_line: Some(scan.line), ..Self::default() };
            return true;
        }
        let Some(first_line) = self.first_line else { return false };
        let text = line.trim_start_matches(' ');
        let indent = line.len() - text.len();
        if let Some(details) = &mut self.result {
            if text.is_empty() || (indent >= details.indent && (text, indent) != ("...", details.indent)) {
                details.read(line.get(details.indent..).unwrap_or_default(), scan);
                return true;
            }
            self.end_result();
        }
        if let Some(name) = text.strip_prefix("# Subtest: ") {
            self.nesting.open(indent / 4, name);
        } else if let Some(comment) = text.strip_prefix("# ") {
            match self.summary.read(comment, scan.line) {
                Entry::Last if self.planned => {
                    let Self { summary, results, .. } = mem::take(self);
                    scan.report(
                        Runner::Node,
                        first_line,
                        Evidence::Backed,
                        Results { counts: summary.counts, ..results },
                    );
                }
                Entry::None => return self.uncaught.read(comment, &scan.root),
                _ => {}
            }
        } else if let Some(found) = pattern!(r"^(not )?ok [0-9]+ - (.*?)( # (?:SKIP|TODO).*)?$").captures(text) {
            let name = self.nesting.name(indent / 4, &found[2], &scan.root).replace("\\#", "#");
            let (failed, counted) = (found.get(1).is_some(), found.get(3).is_none());
            if counted && !failed {
                self.results.pass("", &name);
            }
            let failure = (counted && failed).then(|| Failed::new(&name));
            (self.result, self.planned) = (Some(Details { failure, indent: indent + 2, ..Details::default() }), false);
        } else {
            self.planned |= line.starts_with("1..");
            return text.starts_with("1..") || text == "...";
        }
        true
    }
}

impl Tap {
    fn end_result(&mut self) {
        if let Some(Details { failure: Some(mut failure), declared_at, whole_file, .. }) = self.result.take() {
            failure.settle_at(declared_at);
            if whole_file {
                self.uncaught.explain(&mut failure);
            }
            self.results.fail(failure);
        }
        self.uncaught = Uncaught::default();
    }
}

impl Details {
    fn read(&mut self, line: &str, scan: &Scan) {
        let Some(failure) = &mut self.failure else { return };
        let value = match line.strip_prefix("  ") {
            Some(continued) => continued,
            None => {
                let Some((key, value)) = line.split_once(':') else { return };
                key.clone_into(&mut self.key);
                let value = value.trim_start();
                let quoted = ['\'', '"', '`'].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
                quoted.unwrap_or(value.trim_start_matches("|-"))
            }
        };
        match &*self.key {
            "error" => failure.say(value),
            "name" if value != "Error" && !failure.message.starts_with(value) && value.len() < 100 => {
                failure.message.insert_str(0, &format!("{value}: "));
                self.key.clear();
            }
            "stack" => failure.settle_at(scan.root.script_frame(value)),
            "location" => self.declared_at = scan.root.position(value),
            "exitCode" => self.whole_file = true,
            "failureType" if value == "subtestsFailed" => self.failure = None,
            _ => {}
        }
    }
}
