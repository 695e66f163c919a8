//! Mocha. All of its reporters for people end alike: the counts, then each failure.

use super::dots::ProgressDots;
use super::js_error::JsError;
use crate::text::pattern;
use crate::types::status::Counts;
use crate::verdict::location::stack_frame;
use crate::verdict::runner_parser::{ParseContext, RunnerParser};
use crate::verdict::runs::{Evidence, TestRun};
use crate::verdict::test_results::{FailureKind, RunnerKind, TestFailure, TestResults};

/// Suites nested deeper are left out of a test's name.
const DEPTH: usize = 32;

#[derive(Default)]
pub struct Mocha {
    ticks: ProgressDots,
    epilogue: Option<Epilogue>,
}

struct Epilogue {
    run: TestRun,
    /// How many failures have begun.
    listed: usize,
    /// The lines of the title that is being read.
    titles: Vec<String>,
    js_error: Option<JsError>,
    in_stack: bool,
}

impl RunnerParser for Mocha {
    fn read(&mut self, line: &str, context: &mut ParseContext) -> bool {
        if let Some(epilogue) = &mut self.epilogue {
            if epilogue.read(line, context) {
                return true;
            }
            self.finish(context);
        }
        if !line.starts_with("  ") {
            return false;
        }
        if line.trim_start().starts_with(['✔', '✓']) {
            self.ticks.add(context.line, 1);
            return true;
        }
        let Some(passed) = line.ends_with(')').then(|| count(line, "passing")).flatten() else { return false };
        let counts = Counts { passed, ..Counts::default() };
        let first = self.ticks.account_for(passed, context.line).filter(|_| passed > 0);
        // pnpm drops blank lines, so their absence proves nothing.
        let unticked = if context.after_blank { Evidence::Framed } else { Evidence::SummaryOnly };
        let evidence = if first.is_some() { Evidence::Corroborated } else { unticked };
        let (lines, results) =
            (first.unwrap_or(context.line)..=context.line, TestResults { counts, ..Default::default() });
        let run = TestRun { runner: RunnerKind::Mocha, lines, evidence, results };
        self.epilogue = Some(Epilogue { run, listed: 0, titles: Vec::new(), js_error: None, in_stack: false });
        true
    }

    fn finish(&mut self, context: &mut ParseContext) {
        let Some(mut epilogue) = self.epilogue.take() else { return };
        epilogue.end_failure();
        if epilogue.listed > 0 && epilogue.listed == epilogue.run.results.counts.failed {
            epilogue.run.evidence = Evidence::Corroborated;
        }
        context.runs.add(epilogue.run);
    }
}

impl Epilogue {
    /// False once the line is no part of it.
    fn read(&mut self, line: &str, context: &ParseContext) -> bool {
        let counts = &mut self.run.results.counts;
        let numbered = || line.strip_prefix("  ")?.strip_prefix(&format!("{}) ", self.listed + 1));
        if line.is_empty() {
            self.end_title();
            return true;
        } else if let Some(skipped) = count(line, "pending").filter(|_| self.listed == 0) {
            counts.skipped = skipped;
        } else if let Some(failed) = count(line, "failing").filter(|_| self.listed == 0) {
            counts.failed = failed;
        } else if let Some(title) = numbered().filter(|_| self.listed < counts.failed) {
            self.end_failure();
            self.listed += 1;
            self.titles.push(title.to_owned());
        } else if !self.titles.is_empty() && line.len() - line.trim_start().len() == 5 + 2 * self.titles.len() {
            self.titles.extend((self.titles.len() < DEPTH).then(|| line.trim_start().to_owned()));
        } else {
            self.end_title();
            let is_over = self.in_stack && !line.starts_with("     ");
            let Some(js_error) = self.js_error.as_mut().filter(|_| !is_over) else { return false };
            self.in_stack = stack_frame(line.trim_start()).is_some();
            js_error.read(line.strip_prefix("      ").or(line.strip_prefix("     ")).unwrap_or(line), &context.root);
        }
        self.run.lines = *self.run.lines.start()..=context.line;
        true
    }

    fn end_title(&mut self) {
        if !self.titles.is_empty() {
            let title = std::mem::take(&mut self.titles).join(" ");
            self.js_error = Some(JsError::new(failure(title.strip_suffix(':').unwrap_or(&title))));
        }
    }

    fn end_failure(&mut self) {
        self.end_title();
        self.in_stack = false;
        if let Some(js_error) = self.js_error.take() {
            self.run.results.fail(js_error.failure);
        }
    }
}

/// A test is named by its full title, which is what `--grep` is matched against.
pub fn failure(title: &str) -> TestFailure {
    let is_hook = pattern!(r#""(?:before|after) (?:all|each)" hook"#).is_match(title);
    let is_outside = title.starts_with("Uncaught error outside test suite");
    let kind = if is_hook || is_outside { FailureKind::Suite } else { FailureKind::Test };
    TestFailure { kind, ..TestFailure::new(title) }
}

fn count(line: &str, word: &str) -> Option<usize> {
    let found = pattern!(r"^  ([0-9]+) (?:(passing) \([0-9]+[a-z]+\)|(pending|failing))$").captures(line)?;
    let (_, [number, said]) = found.extract();
    number.parse().ok().filter(|_| said == word)
}
