//! Python's unittest.

use std::collections::HashSet;
use std::mem;

use super::dots::ProgressDots;
use super::traceback::Traceback;
use crate::text::pattern;
use crate::types::status::Counts;
use crate::verdict::runner_parser::{ParseContext, RunnerParser};
use crate::verdict::runs::Evidence;
use crate::verdict::test_results::{FailureKind, NAMED_PASSES, RunnerKind, TestFailure, TestId, TestResults};

const MARKS: &[u8] = b".sxuEF";

#[derive(Default)]
pub struct Unittest {
    dots: ProgressDots,
    /// Passes on lines that hold nothing but progress.
    plain_passes: usize,
    last_progress: Option<usize>,
    /// Under `-v`, the test that has been named and has no result yet.
    running: Option<String>,
    /// The line of the last rule of `=`, and of `-`.
    heavy_rule: Option<usize>,
    light_rule: Option<usize>,
    first_block: Option<usize>,
    block: Option<FailureBlock>,
    blocks: usize,
    failed_tests: HashSet<TestId>,
    results: TestResults,
    ran: Option<RanLine>,
}

struct FailureBlock {
    failure: TestFailure,
    traceback: Traceback,
    stage: BlockStage,
}

#[derive(PartialEq)]
enum BlockStage {
    Title,
    Traceback,
    /// What the test printed, under `--buffer`.
    Printed,
}

/// `Ran 3 tests in 0.1s`.
struct RanLine {
    tests: usize,
    line: usize,
    /// A rule of `-` came just before it.
    framed: bool,
}

impl RunnerParser for Unittest {
    fn read(&mut self, line: &str, context: &mut ParseContext) -> bool {
        if line.is_empty() {
            return false;
        }
        if let Some(ran) = self.ran.take()
            && let Some(found) = pattern!(r"^(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$").captures(line)
        {
            self.summary(&ran, found.get(1).map_or("", |details| details.as_str()), context);
            return true;
        }
        let is_rule = |mark| line.len() == 70 && line.bytes().all(|byte| byte == mark);
        if is_rule(b'=') {
            self.heavy_rule = Some(context.line);
        } else if is_rule(b'-') {
            self.light_rule = Some(context.line);
            if let Some(block) = self.block.as_mut().filter(|block| block.stage == BlockStage::Title) {
                block.stage = BlockStage::Traceback;
            }
        } else if line.starts_with("Ran ")
            && let Some(found) = pattern!(r"^Ran ([0-9]+) tests? in [0-9.]+s$").captures(line)
        {
            let framed = self.light_rule == Some(context.line - 1);
            self.ran = found[1].parse().ok().map(|tests| RanLine { tests, line: context.line, framed });
        } else if let Some(title) = self.title(line, context) {
            self.begin(title, line, context);
        } else if let Some(block) = &mut self.block {
            if matches!(line, "Stdout:" | "Stderr:") {
                block.stage = BlockStage::Printed;
            } else if block.stage == BlockStage::Traceback {
                block.traceback.read(line, &mut block.failure, &context.root);
            } else {
                return block.stage == BlockStage::Title;
            }
        } else {
            self.name_result(line);
            let progress = self.progress(line, context);
            self.last_progress = progress.then_some(context.line);
            return progress;
        }
        true
    }
}

impl Unittest {
    /// A docstring, or what the test prints, may stand between its name and its result.
    fn name_result(&mut self, line: &str) {
        if line.contains(" (")
            && let Some(found) = pattern!(r"^(\w+ \([\w.]+\))(?: \.\.\.|$)").captures(line)
        {
            self.running = Some(failure_titled(&found[1]).name);
        }
        let Some(name) = &self.running else { return };
        let is_skip = pattern!(r#"(?:^|\.\.\. )(?:skipped ['"].*|expected failure)$"#).is_match(line);
        if line.ends_with("ok") {
            // The test's own last word may be that one, so a later result replaces this.
            self.results.unname(name);
            self.results.pass("", name);
        } else if line.ends_with("FAIL") || line.ends_with("ERROR") || line.ends_with("unexpected success") {
            self.results.unname(name);
        } else if is_skip && !line.starts_with(' ') {
            self.results.unname(name);
            self.results.skip("", name);
        }
    }

    fn progress(&mut self, line: &str, context: &ParseContext) -> bool {
        if line == "ok" || line.ends_with(" ... ok") {
            // Rust's tests end the same way.
            if !line.starts_with("test ") {
                self.dots.add(context.line, 1);
                self.plain_passes += usize::from(line != "ok");
            }
            return true;
        }
        self.dots.add_leading(context.line, line, MARKS);
        if line.bytes().all(|byte| MARKS.contains(&byte)) {
            self.plain_passes = line.matches('.').count();
            return true;
        }
        (line.starts_with("test") || line.ends_with("FAIL") || line.ends_with("ERROR"))
            && pattern!(
                r"^\S+ \(\S+\)(?: \.\.\.)?$| \.\.\. (?:FAIL|ERROR|skipped .*|expected failure|unexpected success)$"
            )
            .is_match(line)
    }

    fn title<'a>(&self, line: &'a str, context: &ParseContext) -> Option<&'a str> {
        if self.heavy_rule == Some(context.line - 1)
            || self.block.as_ref().is_some_and(|it| it.stage == BlockStage::Title)
        {
            ["FAIL: ", "ERROR: ", "UNEXPECTED SUCCESS: "].iter().find_map(|lead| line.strip_prefix(lead))
        } else {
            None
        }
    }

    fn begin(&mut self, title: &str, line: &str, context: &ParseContext) {
        self.end_block();
        self.running = None;
        let mut failure = TestFailure { is_error: line.starts_with('E'), ..failure_titled(title) };
        self.results.unname(&failure.name);
        if line.starts_with('U') {
            failure.add_message("passed, but is marked as an expected failure");
        }
        // A class or module that cannot be set up is not among the tests that ran.
        if self.failed_tests.len() < NAMED_PASSES && !title.starts_with("setUp") && !title.starts_with("tearDown") {
            self.failed_tests.insert(if let FailureKind::CaseOf(test) = failure.kind { test } else { failure.id() });
        }
        self.blocks += 1;
        self.first_block.get_or_insert(context.line);
        self.block = Some(FailureBlock { failure, traceback: Traceback::default(), stage: BlockStage::Title });
    }

    fn end_block(&mut self) {
        if let Some(block) = self.block.take() {
            self.results.fail(block.failure);
        }
    }

    fn summary(&mut self, ran: &RanLine, details: &str, context: &mut ParseContext) {
        let mut counts = Counts::default();
        let mut unexpected = 0;
        for (key, number) in details.split(", ").filter_map(|detail| detail.split_once('=')) {
            let number = number.parse().unwrap_or(0);
            match key {
                "failures" | "errors" => counts.failed = counts.failed.saturating_add(number),
                "skipped" | "expected failures" => counts.skipped = counts.skipped.saturating_add(number),
                "unexpected successes" => unexpected = number,
                _ => {}
            }
        }
        // Before Python 3.11, an unexpected success has no block.
        let listed = (counts.failed..=counts.failed.saturating_add(unexpected)).contains(&self.blocks);
        let quoted = self.block.as_ref().is_some_and(|block| block.stage == BlockStage::Printed) && !listed;
        counts.failed = counts.failed.saturating_add(unexpected);
        let unlisted = counts.failed.saturating_sub(self.blocks);
        let not_failed = ran.tests.saturating_sub(self.failed_tests.len()).saturating_sub(unlisted);
        counts.passed = not_failed.saturating_sub(counts.skipped);
        if !ran.framed || quoted || (counts.failed == 0 && self.blocks > 0) {
            return context.report_summary_only(RunnerKind::Unittest, counts);
        }
        // Skips of a whole class, or of a subtest, are counted as skips but not as tests that ran.
        counts.passed = mem::take(&mut self.plain_passes).clamp(counts.passed, not_failed);
        self.end_block();
        let start = self.first_block.take().unwrap_or(ran.line);
        let after_progress = self.last_progress.is_some_and(|line| ran.line - line <= 3);
        let marked = self.dots.account_for(counts.passed, start);
        let has_progress = marked.is_some() && (counts.passed > 0 || after_progress);
        let corroborated = listed && (self.blocks > 0 || has_progress);
        let results = TestResults { counts, ..mem::take(&mut self.results) };
        let evidence = if corroborated { Evidence::Corroborated } else { Evidence::Framed };
        context.report(RunnerKind::Unittest, marked.unwrap_or(start), evidence, results);
        (self.blocks, self.running) = (0, None);
        self.failed_tests.clear();
    }
}

/// Names the test as `select` takes it. `title` is like `test_a (module.Class.test_a) (n=1)`.
fn failure_titled(title: &str) -> TestFailure {
    let Some(found) = pattern!(r"^(\S+) \(([^\s()]+)\)(.*)$").captures(title) else { return TestFailure::new(title) };
    let (_, [method, owner, case]) = found.extract();
    if owner.starts_with("unittest.loader.") {
        return TestFailure::suite(method, "");
    }
    // Before Python 3.11, the brackets hold only the class.
    let whole = owner == method || owner.strip_suffix(method).is_some_and(|class| class.ends_with('.'));
    let test = if whole { owner.to_owned() } else { format!("{owner}.{method}") };
    let kind = match method {
        "setUpClass" | "setUpModule" | "tearDownClass" | "tearDownModule" => FailureKind::Suite,
        _ if case.is_empty() => FailureKind::Test,
        _ => FailureKind::CaseOf(TestId::new("", &test)),
    };
    TestFailure { kind, ..TestFailure::new(&format!("{test}{case}")) }
}
