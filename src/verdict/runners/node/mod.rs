//! Node's own runner: what its TAP and spec reporters share.

mod spec;
mod tap;

pub use spec::Spec;
pub use tap::Tap;

use crate::verdict::findings::{Counts, Failed, Kind};
use crate::verdict::pattern;
use crate::verdict::place::Root;
use crate::verdict::runners::stack::Thrown;

/// Suites nested deeper are left out of a test's name.
const DEPTH: usize = 16;

/// The closing lines, such as `tests 8`, which come in a fixed order.
#[derive(Default)]
struct Summary {
    counts: Counts,
    suites: usize,
    /// The line that must come next.
    next_line: usize,
}

enum Entry {
    None,
    Partial,
    Last,
}

impl Summary {
    fn read(&mut self, text: &str, line: usize) -> Entry {
        let Some((key, value)) = text.split_once(' ') else { return Entry::None };
        if key == "tests" {
            *self = Self::default();
        } else if line != self.next_line {
            return Entry::None;
        }
        let count = match key {
            "pass" => &mut self.counts.passed,
            "fail" | "cancelled" => &mut self.counts.failed,
            "skipped" | "todo" => &mut self.counts.skipped,
            "suites" => &mut self.suites,
            "tests" => &mut 0,
            "duration_ms" => return Entry::Last,
            _ => return Entry::None,
        };
        *count = count.saturating_add(value.parse().unwrap_or(0));
        self.next_line = line + 1;
        Entry::Partial
    }
}

/// The suites that are open, outermost first.
#[derive(Default)]
struct Nesting(Vec<String>);

impl Nesting {
    fn open(&mut self, depth: usize, name: &str) {
        self.0.truncate(depth);
        self.0.extend((depth < DEPTH).then(|| Failed::new(name).name));
    }

    fn name(&self, depth: usize, test: &str, root: &Root) -> String {
        root.relative(&self.0.iter().take(depth).map(String::as_str).chain([test]).collect::<Vec<_>>().join(" > "))
    }
}

/// A file that does not load is reported only as "test failed"; its error is among what it printed before.
#[derive(Default)]
struct Uncaught(Option<Thrown>);

impl Uncaught {
    /// True if the line is part of such an error's stack.
    fn read(&mut self, line: &str, root: &Root) -> bool {
        if line.contains("Error") && pattern!(r"^\w*Error(?: \[\w+\])?: ").is_match(line) {
            self.0 = Some(Thrown::new(Failed::default()));
        }
        self.0.iter_mut().for_each(|thrown| thrown.read(line, root));
        self.0.is_some() && line.starts_with("    at ")
    }

    fn explain(&mut self, failure: &mut Failed) {
        if let Some(Thrown { failure: error, .. }) = self.0.take() {
            failure.message = error.message;
            failure.move_to(error.place);
        }
        failure.kind = Kind::Suite;
    }
}
