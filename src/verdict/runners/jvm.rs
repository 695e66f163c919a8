//! The logs of Maven and Gradle, for when their JUnit files are out of reach: behind a wrapper, or in a read-only run.

use std::mem;

use crate::text::pattern;
use crate::types::status::Counts;
use crate::verdict::runner_parser::{ParseContext, RunnerParser, counts_in};
use crate::verdict::runs::Evidence;
use crate::verdict::test_results::{RunnerKind, TestFailure, TestResults, bounded_name};

#[derive(Default)]
pub struct Maven {
    /// The line of `T E S T S`, which begins a module's run.
    first_line: Option<usize>,
    class: String,
    /// The lines being read are the message of the last failure.
    in_message: bool,
    /// They are its message or its stack.
    in_failure: bool,
    results: TestResults,
}

impl RunnerParser for Maven {
    fn read(&mut self, line: &str, context: &mut ParseContext) -> bool {
        let tagged = ["[INFO]", "[ERROR]", "[WARNING]"].iter().find_map(|tag| line.strip_prefix(tag));
        let text = tagged.unwrap_or(line).trim_start_matches(' ');
        if text == "T E S T S" {
            *self = Self { first_line: Some(context.line), ..Self::default() };
        } else if tagged.is_some() && matches!(text, "No tests to run." | "Tests are skipped.") {
            context.report(RunnerKind::Maven, context.line, Evidence::Framed, TestResults::default());
        }
        // Under `--quiet`, a run has no heading.
        let Some(first_line) =
            self.first_line.or((tagged.is_some() && text.starts_with("Tests run: ")).then_some(context.line))
        else {
            return line.starts_with("[INFO]");
        };
        self.first_line = Some(first_line);
        let total = pattern!(
            r"^Tests run: ([0-9]+), Failures: ([0-9]+), Errors: ([0-9]+), Skipped: ([0-9]+)(?:, Flakes: [0-9]+)?$"
        );
        if let Some(found) = total.captures(text) {
            let [ran, failures, errors, skipped] = found.extract().1.map(|number| number.parse().unwrap_or(0usize));
            let failed = failures.saturating_add(errors);
            let counts = Counts { passed: ran.saturating_sub(failed).saturating_sub(skipped), failed, skipped };
            let mut results = TestResults { counts, ..mem::take(self).results };
            results.failures.truncate(failed);
            context.report(RunnerKind::Maven, first_line, Evidence::Corroborated, results);
        } else if let Some(found) = pattern!(r"^(?:Running|Tests run: .* -+ in) (\S+)$").captures(text) {
            (self.class, self.in_message, self.in_failure) = (bounded_name(&found[1]), false, false);
        } else if let Some(found) = pattern!(r"^(.+?)(?: --| ) Time elapsed: .*<<< (FAILURE|ERROR)!$").captures(text) {
            let name = found[1].strip_suffix(&format!("({})", self.class)).unwrap_or(&found[1]);
            let name = if name.starts_with(&self.class) { name.to_owned() } else { format!("{}.{name}", self.class) };
            self.results.fail(TestFailure { is_error: &found[2] == "ERROR", ..TestFailure::new(&name) });
            (self.in_message, self.in_failure) = (true, true);
        } else if line.starts_with("\tat ") {
            self.in_message = false;
            if let Some(failure) = self.results.failures.last_mut().filter(|_| self.in_failure) {
                failure.frames.add_jvm(line, "");
            }
        } else if tagged.is_some() {
            self.in_failure = false;
            self.in_message = false;
        } else {
            let failure = self.results.failures.last_mut().filter(|_| self.in_message);
            return failure.map(|failure| failure.add_message(line)).is_some();
        }
        true
    }
}

/// Gradle prints counts only when a test has failed.
#[derive(Default)]
pub struct Gradle {
    first_line: Option<usize>,
    in_failure: bool,
    results: TestResults,
}

impl RunnerParser for Gradle {
    fn read(&mut self, line: &str, context: &mut ParseContext) -> bool {
        if let Some(test) =
            line.strip_suffix(" FAILED").filter(|test| test.contains(" > ") && !test.starts_with(['>', ' ']))
        {
            self.first_line.get_or_insert(context.line);
            self.results.fail(TestFailure::new(&test.replacen(" > ", ".", 1)));
            self.in_failure = true;
        } else if let Some(failure) =
            self.results.failures.last_mut().filter(|_| self.in_failure && line.starts_with("    "))
        {
            failure.add_message(line.trim_start());
        } else if let Some(first_line) = self.first_line
            && let Some(found) = pattern!(r"^([0-9]+) tests? completed, (.*)$").captures(line)
        {
            let mut counts = counts_in(&found[2]);
            counts.passed = found[1].parse().unwrap_or(0usize).saturating_sub(counts.total());
            let results = TestResults { counts, ..mem::take(self).results };
            context.report(RunnerKind::Gradle, first_line, Evidence::Corroborated, results);
        } else {
            self.in_failure = false;
            let is_task = line.starts_with("> Task :")
                || (line.starts_with(':') && pattern!(r"^:[\w:-]+(?: [A-Z-]+)?$").is_match(line));
            if is_task && (line.ends_with(":test NO-SOURCE") || line.ends_with(":test SKIPPED")) {
                context.report(RunnerKind::Gradle, context.line, Evidence::Framed, TestResults::default());
            }
            return is_task;
        }
        true
    }
}
