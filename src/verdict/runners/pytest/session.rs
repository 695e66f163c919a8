//! Where a pytest session begins and ends, and its counts.

use super::banner::banner_title;
use super::failures::PytestFailures;
use crate::text::pattern;
use crate::types::status::Counts;
use crate::verdict::runner_parser::{ParseContext, RunnerParser, counts_in};
use crate::verdict::runners::dots::ProgressDots;
use crate::verdict::runs::{Evidence, TestRun};
use crate::verdict::test_results::{RunnerKind, TestFailure, TestResults};

const MARKS: &[u8] = b".sxXEFuy-,R";

#[derive(Default)]
pub struct Pytest {
    /// Under `-q -s` these are the only sign of a session.
    dots: ProgressDots,
    session: Option<PytestSession>,
}

#[derive(Default)]
struct PytestSession {
    first_line: usize,
    last_line: usize,
    collected: Option<usize>,
    /// What the progress lines add up to.
    tally: Counts,
    reached_end: bool,
    /// Under `-v -s`, the test that has been named and has no result yet.
    running: Option<String>,
    /// Past the progress lines.
    reporting: bool,
    /// Sessions that a test started and whose output is being passed over.
    nested: usize,
    /// The innermost of those is itself quoting what a test printed.
    nested_quoting: bool,
    /// The likeliest summary so far, if none was certain.
    candidate: Option<SummaryCandidate>,
    failures: PytestFailures,
    results: TestResults,
}

#[derive(Clone, Copy)]
struct SummaryCandidate {
    line: usize,
    counts: Counts,
    /// Its counts agree with the progress lines.
    agrees: bool,
}

impl RunnerParser for Pytest {
    fn read(&mut self, line: &str, context: &mut ParseContext) -> bool {
        let banner = banner_title(line, '=');
        if let Some(counts) = summary(banner.unwrap_or(line)) {
            self.summary(counts, banner.is_some(), context);
            return true;
        }
        let progress = progress(line);
        let heading = banner == Some("test session starts");
        let section = matches!(banner, Some("FAILURES" | "ERRORS" | "short test summary info"));
        if let Some(session) = &mut self.session {
            let captured = session.failures.in_captured_output();
            let begins = heading || (progress.is_some() && session.reporting && session.nested == 0);
            let summarised =
                session.candidate.is_some_and(|candidate| candidate.agrees) || session.failures.in_short_summary();
            let over = summarised || session.reached_end || session.collected.is_none();
            if begins && !captured && session.nested == 0 && over {
                self.finish(context);
            } else if begins || session.nested > 0 {
                session.nested += usize::from(begins);
                session.nested_quoting =
                    line.contains("- Captured ") || (session.nested_quoting && !section && !begins);
            }
        }
        if self.session.is_none() {
            if !(heading || section || progress.is_some()) {
                self.dots.add_leading(context.line, line, MARKS);
                return false;
            }
            self.session =
                Some(PytestSession { first_line: context.line, last_line: context.line, ..PytestSession::default() });
        }
        let Some(session) = &mut self.session else { return false };
        session.nested > 0 || session.read(line, banner, progress, context)
    }

    fn finish(&mut self, context: &mut ParseContext) {
        let Some(mut session) = self.session.take() else { return };
        if let Some(SummaryCandidate { line, counts, .. }) = session.candidate {
            session.last_line = line;
            // A summary that a test printed just before it ended the process.
            if session.reporting || session.agrees(counts) || session.reached_end {
                return self.close(session, counts, context);
            }
        }
        let mut counts = session.tally;
        if session.collected.is_none() && (counts.total() == 0 || !(session.reached_end || session.reporting)) {
            return;
        }
        // `-qq` prints no summary, and `--collect-only` runs nothing.
        if !session.reached_end && !session.reporting && session.collected != Some(0) {
            counts.failed += 1;
            session.results.stopped = true;
            session.results.fail(TestFailure::unfinished("pytest"));
        }
        self.close(session, counts, context);
    }
}

impl Pytest {
    fn summary(&mut self, counts: Counts, has_banner: bool, context: &mut ParseContext) {
        let Some(session) = &mut self.session else {
            // With a banner comes a heading, which this summary lacks.
            let marked =
                (!has_banner && counts.failed == 0).then(|| self.dots.account_for(counts.passed, context.line));
            return match marked.flatten() {
                Some(first) => {
                    let evidence = if counts.passed > 0 { Evidence::Corroborated } else { Evidence::Framed };
                    context.report(
                        RunnerKind::Pytest,
                        first,
                        evidence,
                        TestResults { counts, ..TestResults::default() },
                    );
                }
                None => context.report_summary_only(RunnerKind::Pytest, counts),
            };
        };
        let agrees = session.agrees(counts);
        let quoted = session.nested > 0 || session.failures.in_captured_output();
        let certain = session.failures.in_short_summary() || (agrees && (session.reached_end || counts.total() == 0));
        session.nested = session.nested.saturating_sub(usize::from(!session.nested_quoting));
        if certain && !quoted {
            session.last_line = context.line;
            if let Some(session) = self.session.take() {
                self.close(session, counts, context);
            }
        } else if session.candidate.is_none_or(|earlier| agrees || !earlier.agrees) {
            session.candidate = Some(SummaryCandidate { line: context.line, counts, agrees });
        }
    }

    fn close(&mut self, session: PytestSession, counts: Counts, context: &mut ParseContext) {
        let PytestSession { first_line, last_line, collected, tally, failures, mut results, .. } = session;
        results.counts = counts;
        failures.finish(&mut results);
        let corroborated = collected.is_some() || tally.total() > 0 || !results.failures.is_empty();
        let evidence = if corroborated { Evidence::Corroborated } else { Evidence::Framed };
        let unmarked = if collected.is_some() { 0 } else { counts.passed.saturating_sub(tally.passed) };
        let first_line = self.dots.account_for(unmarked, first_line).unwrap_or(first_line);
        context.runs.add(TestRun { runner: RunnerKind::Pytest, lines: first_line..=last_line, evidence, results });
    }
}

impl PytestSession {
    fn agrees(&self, counts: Counts) -> bool {
        let tallied = (counts.passed, counts.failed) == (self.tally.passed, self.tally.failed);
        // Modules that are skipped whole are not collected, and a test may fail again in its teardown.
        let collected = |tests| (counts.passed..=counts.total()).contains(&tests);
        if self.reached_end { tallied } else { self.collected.map_or(tallied, collected) || counts.total() == 0 }
    }

    fn read(&mut self, line: &str, banner: Option<&str>, progress: Option<&str>, context: &ParseContext) -> bool {
        if let Some(title) = banner.filter(|title| self.failures.section(title)) {
            self.reporting |= title != "test session starts";
        } else if let Some(notice) = banner_title(line, '!').filter(|_| !self.failures.in_captured_output()) {
            (self.reporting, self.results.stopped) = (true, true);
            self.last_line = context.line;
            return notice.contains("stopping after") || notice.contains("during collection");
        } else if self.reporting {
            if !self.failures.read(line, &context.root) {
                return false;
            }
        } else if let Some(progress) = progress {
            self.reached_end = line.contains("[100%]")
                || pattern!(r"\[ *([0-9]+)/([0-9]+)\]$").captures(line).is_some_and(|it| it[1] == it[2]);
            self.tally(progress);
        } else if let Some(found) = pattern!(
            r"(?:^|\.\.\. )collected ([0-9]+) items?(?:.* ([0-9]+) selected)?|^[0-9]+ workers? \[([0-9]+) item"
        )
        .captures(line)
        {
            self.collected = found.iter().flatten().last().and_then(|number| number.as_str().parse().ok());
        } else {
            self.uncaptured_result(line);
            return pattern!(r"^(?:platform|rootdir:|plugins:|cachedir:|configfile:|testpaths:|asyncio:|created:|scheduling|bringing up|hypothesis) |^\S+\.py(?:::.*| [.sxXEF]*)?$").is_match(line);
        }
        self.last_line = context.line;
        true
    }

    /// Under `-v -s` there is no percentage, and what a test prints stands between its name and its result.
    fn uncaptured_result(&mut self, line: &str) {
        if line.contains("::")
            && let Some(found) = pattern!(r"^(\S+::[^\s\[]+(?:\[.*?\])?)(?: |$)").captures(line)
        {
            self.running = Some(found[1].to_owned());
        }
        let Some(name) = &self.running else { return };
        match pattern!(r"(PASSED|XPASS|SKIPPED|XFAIL|FAILED|ERROR)(?: \(.*\))?$")
            .captures(line)
            .map(|it| it.extract().1)
        {
            Some(["PASSED" | "XPASS"]) if !line.contains("SUBPASS") => self.results.pass("", name),
            Some(["SKIPPED" | "XFAIL"]) => self.results.skip("", name),
            Some(["FAILED" | "ERROR"]) => {}
            _ => return,
        }
        self.running = None;
    }

    fn tally(&mut self, progress: &str) {
        let verbose = pattern!(
            r"^(?:(\S+::.*?) (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)(?: \(.*)?|(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS) (.*))$"
        );
        if let Some(found) = verbose.captures(progress) {
            let (_, [left, right]) = found.extract();
            let (name, word) = if found.get(1).is_some() { (left, right) } else { (right, left) };
            match word {
                "PASSED" | "XPASS" => {
                    self.tally.passed += 1;
                    self.results.pass("", name);
                }
                "FAILED" | "ERROR" => self.tally.failed += 1,
                _ => {
                    self.tally.skipped += 1;
                    self.results.skip("", name);
                }
            }
        } else if let Some(marks) =
            progress.rsplit(' ').next().filter(|marks| marks.bytes().all(|it| MARKS.contains(&it)))
        {
            self.tally.passed += marks.matches(['.', 'X']).count();
            self.tally.failed += marks.matches(['F', 'E']).count();
            self.tally.skipped += marks.matches(['s', 'x']).count();
        }
    }
}

fn summary(text: &str) -> Option<Counts> {
    if !text.ends_with(['s', ')']) || !text.starts_with(|first: char| first.is_ascii_digit() || first == 'n') {
        return None;
    }
    let found = pattern!(r"^(no tests (?:ran|collected)|[0-9/]+ [a-z ]+(?:, [0-9]+ [a-z ]+)*)(?: \(.*\))? in [0-9.]+(?:s| seconds)(?: \([0-9:]+\))?$").captures(text)?;
    let known =
        pattern!(r"tests? (?:ran|collected)|[0-9] (?:x?passed|x?failed|skipped|deselected|errors?|warnings?)(?:,|$)");
    known.is_match(&found[1]).then(|| counts_in(&found[1]))
}

/// What a progress line says beside its percentage.
fn progress(line: &str) -> Option<&str> {
    if line.starts_with("[gw") {
        return line.split_once("%] ").map(|(_, outcome)| outcome);
    }
    let (marks, share) = line.strip_suffix(']')?.rsplit_once(" [")?;
    let marks = marks.trim_end();
    let shaped =
        !marks.starts_with("E  ") && pattern!(r"^[^\s>].*::|^(?:[^\s>].*\.\w+ )?[.sxXEFuy,R-]*$").is_match(marks);
    (shaped && pattern!(r"^ *[0-9]+(?:%|/[0-9]+)$").is_match(share)).then_some(marks)
}
