//! ctest. Its log is read in place of its JUnit file, which shows a test whose program is missing as skipped.

use std::collections::VecDeque;

use crate::text::pattern;
use crate::verdict::runner_parser::{ParseContext, RunnerParser};
use crate::verdict::runs::Evidence;
use crate::verdict::test_results::{RunnerKind, TestFailure, TestResults};

/// Of what a failed test printed, so many lines are kept from the start, and as many from the end.
const OUTPUT_LINES: usize = 20;

#[derive(Default)]
pub struct Ctest {
    session: Option<CtestSession>,
    /// The lines being read are the lists that follow a summary.
    after_summary: bool,
}

#[derive(Default)]
struct CtestSession {
    first_line: usize,
    /// The number of the last failure, which `--repeat` may run again.
    last_failed: String,
    /// The failure whose output follows, how many lines it has taken, and the last of the others.
    failing: Option<(TestFailure, usize, VecDeque<String>)>,
    results: TestResults,
}

impl RunnerParser for Ctest {
    fn read(&mut self, line: &str, context: &mut ParseContext) -> bool {
        if line.starts_with("Test project ") && self.session.is_none() {
            self.session = Some(CtestSession { first_line: context.line, ..CtestSession::default() });
            return true;
        }
        let Some(session) = &mut self.session else {
            let is_list =
                |line| pattern!(r"^(?:$|\t|Total Test time|The following tests|Errors while running)").is_match(line);
            self.after_summary = self.after_summary && is_list(line);
            return self.after_summary || is_build_step(line);
        };
        let counts = session.results.counts;
        let is_summary =
            match pattern!(r"^[0-9]+% tests passed(?:, ([0-9]+) tests? failed)? out of [0-9]+$").captures(line) {
                Some(found) => found.get(1).map_or(Ok(0), |failed| failed.as_str().parse()) == Ok(counts.failed),
                None => line == "No tests were found!!!" && counts.passed + counts.failed == 0,
            };
        if !is_summary {
            return session.read(line, context);
        }
        session.end_failure();
        if let Some(CtestSession { first_line, results, .. }) = self.session.take() {
            context.report(RunnerKind::Ctest, first_line, Evidence::Corroborated, results);
        }
        self.after_summary = true;
        true
    }

    fn finish(&mut self, context: &mut ParseContext) {
        let Some(mut session) = self.session.take().filter(|session| session.results.counts.total() > 0) else {
            return;
        };
        session.end_failure();
        session.results.stopped = true;
        session.results.count_failure(TestFailure::unfinished("ctest"));
        context.report(RunnerKind::Ctest, session.first_line, Evidence::Corroborated, session.results);
    }
}

/// What `--build-and-test` says of its own progress.
fn is_build_step(line: &str) -> bool {
    let starts = [
        "Internal cmake",
        "======== CMake",
        "======== End CMake",
        "Configuring done",
        "Generating done",
        "Build files have",
        "Change Dir: ",
        "Run Build Command",
        "Running test command: ",
        "Test command failed: ",
    ];
    starts.iter().any(|start| line.starts_with(start))
}

impl CtestSession {
    fn read(&mut self, line: &str, context: &ParseContext) -> bool {
        let result = pattern!(r"^ *(?:[0-9]+/[0-9]+)? +Test +#([0-9]+): (.*?) \.*(?:   |\*\*\*)(\S.*?) +[0-9.]+ sec$");
        if let Some(found) = line.ends_with(" sec").then(|| result.captures(line)).flatten() {
            let (_, [number, name, status]) = found.extract();
            self.end_failure();
            if std::mem::take(&mut self.last_failed) == number {
                self.results.failures.pop();
                self.results.counts.failed -= 1;
            }
            match status {
                "Passed" => self.results.count_pass("", name),
                "Skipped" | "Not Run (Disabled)" => self.results.count_skip("", name),
                _ => {
                    let mut failure = TestFailure { is_error: status == "Not Run", ..TestFailure::new(name) };
                    failure.add_message(if status == "Failed" { "" } else { status });
                    self.results.counts.failed += 1;
                    (self.last_failed, self.failing) = (number.to_owned(), Some((failure, 0, VecDeque::new())));
                }
            }
        } else if pattern!(r"^ +Start +[0-9]+: ").is_match(line) {
            self.end_failure();
        } else if let Some((failure, taken, last)) = &mut self.failing {
            // One program often holds many cases. These are the passes of Unity, GoogleTest and cmocka.
            if line.ends_with(":PASS") || line.starts_with("[       OK ]") || line.starts_with("[ RUN      ]") {
                return true;
            }
            let position = pattern!(r"(?:^|[ :])([^\s:]+\.(?:c|cc|cpp|cxx|h|hpp)):([0-9]+)").captures(line);
            // A test runs in the build folder, so only an absolute path says where its file is.
            let position = position.filter(|found| found[1].starts_with('/'));
            let location = position.and_then(|found| context.root.location(&found[1], &found[2]));
            // Sanitizers number their frames. Other positions are separate cases.
            if pattern!(r"^ *#[0-9]+ ").is_match(line) {
                failure.add_outer_frame(location);
            } else {
                failure.fill_location(location);
            }
            if *taken < OUTPUT_LINES {
                *taken += 1;
                failure.add_message(line);
            } else {
                last.drain(..last.len().saturating_sub(OUTPUT_LINES - 1));
                last.push_back(line.to_owned());
            }
        } else {
            // Where it looked for a missing program.
            return pattern!(
                r"^(?:Looked in the following|(?:\S*/)?(?:Release|Debug|MinSizeRel|RelWithDebInfo|De\w+ment)/)"
            )
            .is_match(line);
        }
        true
    }

    fn end_failure(&mut self) {
        if let Some((mut failure, _, last)) = self.failing.take() {
            failure.add_message(if last.len() == OUTPUT_LINES { "…" } else { "" });
            last.iter().for_each(|line| failure.add_message(line));
            self.results.fail(failure);
        }
    }
}
