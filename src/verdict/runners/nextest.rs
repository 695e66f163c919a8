//! cargo-nextest.

use super::panic::Panic;
use crate::text::pattern;
use crate::types::status::Counts;
use crate::verdict::runner_parser::{ParseContext, RunnerParser, counts_in};
use crate::verdict::runs::{Evidence, TestRun};
use crate::verdict::test_results::{RunnerKind, TestResults, bounded_name};

/// Nextest right-aligns its statuses in so many columns, and indents what tests print.
const STATUS_COLUMNS: usize = 12;

#[derive(Default)]
pub struct Nextest {
    session: Option<NextestSession>,
}

#[derive(Default)]
struct NextestSession {
    first_line: usize,
    last_line: usize,
    tests: usize,
    summary: Option<Counts>,
    /// The test whose output follows, and the status that it ended with.
    failing: Option<(Panic, String)>,
    results: TestResults,
}

impl RunnerParser for Nextest {
    fn read(&mut self, line: &str, context: &mut ParseContext) -> bool {
        if let Some(rest) = line.strip_prefix("    Starting ")
            && let Some(found) = pattern!(r"^([0-9]+) tests? across [0-9]+ binar").captures(rest)
        {
            if self.session.as_ref().is_none_or(|session| session.summary.is_some()) {
                self.finish(context);
                let tests = found[1].parse().unwrap_or(0);
                self.session = Some(NextestSession {
                    first_line: context.line,
                    last_line: context.line,
                    tests,
                    ..NextestSession::default()
                });
            }
            return true;
        }
        if line.starts_with("────") || line.starts_with(" Nextest run ID") {
            return true;
        }
        self.session.as_mut().is_some_and(|session| session.read(line, context))
    }

    fn finish(&mut self, context: &mut ParseContext) {
        let Some(mut session) = self.session.take() else { return };
        session.end_failure();
        let NextestSession { first_line, last_line, summary, mut results, .. } = session;
        let Some(counts) = summary else { return };
        results.counts = counts;
        results.failures.truncate(counts.failed);
        let lines = first_line..=last_line;
        context.runs.add(TestRun { runner: RunnerKind::Nextest, lines, evidence: Evidence::Corroborated, results });
    }
}

impl NextestSession {
    fn read(&mut self, line: &str, context: &ParseContext) -> bool {
        let Some((status, rest)) = status_line(line) else { return self.output(line, context) };
        self.end_failure();
        if status == "Summary" {
            let found = pattern!(r"^(?:([0-9]+)/)?([0-9]+) tests? run: (.*)").captures(rest);
            if let Some(found) = found.filter(|found| found[2].parse() == Ok(self.tests)) {
                // The brackets say how many of the passes were slow, flaky or leaky.
                self.summary = Some(counts_in(&pattern!(r" \(.*?\)").replace_all(&found[3], "")));
                self.results.stopped = found.get(1).is_some();
                self.last_line = context.line;
            }
            return true;
        }
        let test = rest.strip_prefix('(').and_then(|rest| rest.split_once(") ")).map_or(rest, |(_, test)| test);
        let (binary, test) = test.split_once(' ').unwrap_or(("", test));
        let mut reason = Panic::new(test);
        reason.failure.scope = bounded_name(binary);
        let id = reason.failure.id();
        let earlier = self.results.failures.iter().rposition(|failure| failure.id() == id);
        let outcome = status.rsplit(' ').next().unwrap_or(status);
        let passed = matches!(outcome, "PASS" | "LEAK");
        let failed =
            ["FAIL", "TIMEOUT", "TMT", "SIG", "ABORT", "ABRT", "SEGV"].iter().any(|word| status.contains(word));
        // After the summary, failures are only listed again. Before it, a retry replaces the try before.
        if self.summary.is_none()
            && (passed || failed)
            && let Some(at) = earlier
        {
            self.results.failures.remove(at);
        }
        if passed {
            self.results.pass(binary, test);
        } else if outcome == "SKIP" {
            self.results.skip(binary, test);
        } else if failed && (self.summary.is_none() || earlier.is_none()) {
            self.failing = Some((reason, status.to_owned()));
        }
        true
    }

    fn output(&mut self, line: &str, context: &ParseContext) -> bool {
        let Some((reason, _)) = &mut self.failing else { return line.starts_with("  Cancelling due to") };
        let line = line.strip_prefix("    ").unwrap_or(line);
        let wrapping = pattern!(
            r"^(?: *(?:std(?:out|err)|output) ─|--- STD|running 1 test$|test result: |test \S+ .*\.\.\.|failures:$|---- |\(test |  Cancelling)"
        );
        if wrapping.is_match(line) || line.trim_start() == reason.failure.name {
            reason.end_message();
            return true;
        }
        reason.read(line, &context.root)
    }

    fn end_failure(&mut self) {
        if let Some((Panic { mut failure, .. }, status)) = self.failing.take() {
            if !status.ends_with("FAIL") {
                failure.add_message(&format!("ended with {status}"));
            }
            self.results.fail(failure);
        }
    }
}

/// Splits `        PASS [   0.01s] rest`.
fn status_line(line: &str) -> Option<(&str, &str)> {
    let (status, rest) = line.split_at_checked(STATUS_COLUMNS)?;
    Some((status.trim_start(), rest.strip_prefix(" [")?.split_once("s] ")?.1))
}
