//! pytest: where a session begins and ends, and its counts.

mod failures;

use super::dots::Dots;
use super::{Reader, Scan, counts_in};
use crate::verdict::findings::{Counts, Failed, Results, Runner};
use crate::verdict::pattern;
use crate::verdict::runs::{Evidence, Run};
use failures::Failures;

const MARKS: &[u8] = b".sxXEFuy-,R";

#[derive(Default)]
pub struct Pytest {
    /// Under `-q -s` these are the only sign of a session.
    dots: Dots,
    session: Option<Session>,
}

#[derive(Default)]
struct Session {
    first_line: usize,
    last_line: usize,
    collected: Option<usize>,
    /// What the progress lines add up to.
    tally: Counts,
    reached_end: bool,
    /// Past the progress lines.
    reporting: bool,
    /// Sessions that a test started and whose output is being passed over.
    nested: usize,
    /// The innermost of those is itself quoting what a test printed.
    nested_quoting: bool,
    /// The likeliest summary so far, if none was certain: whether it agrees with the progress, its line, its counts.
    candidate: Option<(bool, usize, Counts)>,
    failures: Failures,
    results: Results,
}

impl Reader for Pytest {
    fn read(&mut self, line: &str, scan: &mut Scan) -> bool {
        let banner = between(line, '=');
        if let Some(counts) = summary(banner.unwrap_or(line)) {
            self.summary(counts, banner.is_some(), scan);
            return true;
        }
        let progress = progress(line);
        let heading = banner == Some("test session starts");
        let section = matches!(banner, Some("FAILURES" | "ERRORS" | "short test summary info"));
        if let Some(session) = &mut self.session {
            let captured = session.failures.in_captured_output();
            let begins = heading || (progress.is_some() && session.reporting && session.nested == 0);
            let summarised =
                session.candidate.is_some_and(|(agrees, ..)| agrees) || session.failures.in_short_summary();
            let over = summarised || session.reached_end || session.collected.is_none();
            if begins && !captured && session.nested == 0 && over {
                self.finish(scan);
            } else if begins || session.nested > 0 {
                session.nested += usize::from(begins);
                session.nested_quoting =
                    line.contains("- Captured ") || (session.nested_quoting && !section && !begins);
            }
        }
        if self.session.is_none() {
            if !(heading || section || progress.is_some()) {
                self.dots.add_leading(scan.line, line, MARKS);
                return false;
            }
            self.session = Some(Session { first_line: scan.line, last_line: scan.line, ..Session::default() });
        }
        self.session.as_mut().is_some_and(|session| session.nested > 0 || session.read(line, banner, progress, scan))
    }

    fn finish(&mut self, scan: &mut Scan) {
        let Some(mut session) = self.session.take() else { return };
        if let Some((_, line, counts)) = session.candidate {
            session.last_line = line;
            // A summary that a test printed just before it ended the process.
            if session.reporting || session.agrees(counts) || session.reached_end {
                return self.close(session, counts, scan);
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
            session.results.fail(Failed::unfinished("pytest"));
        }
        self.close(session, counts, scan);
    }
}

impl Pytest {
    fn summary(&mut self, counts: Counts, has_banner: bool, scan: &mut Scan) {
        let Some(session) = &mut self.session else {
            // With a banner comes a heading, which this summary lacks.
            let marked = (!has_banner && counts.failed == 0).then(|| self.dots.claim(counts.passed, scan.line));
            return match marked.flatten() {
                Some(first) => {
                    let evidence = if counts.passed > 0 { Evidence::Backed } else { Evidence::Framed };
                    scan.report(Runner::Pytest, first, evidence, Results { counts, ..Results::default() });
                }
                None => scan.report_bare(Runner::Pytest, counts),
            };
        };
        let agrees = session.agrees(counts);
        let quoted = session.nested > 0 || session.failures.in_captured_output();
        let certain = session.failures.in_short_summary() || (agrees && (session.reached_end || counts.total() == 0));
        session.nested = session.nested.saturating_sub(usize::from(!session.nested_quoting));
        if certain && !quoted {
            session.last_line = scan.line;
            if let Some(session) = self.session.take() {
                self.close(session, counts, scan);
            }
        } else if session.candidate.is_none_or(|(agreed, ..)| agrees || !agreed) {
            session.candidate = Some((agrees, scan.line, counts));
        }
    }

    fn close(&mut self, session: Session, counts: Counts, scan: &mut Scan) {
        let Session { first_line, last_line, collected, tally, failures, mut results, .. } = session;
        results.counts = counts;
        failures.finish(&mut results);
        let backed = collected.is_some() || tally.total() > 0 || !results.failures.is_empty();
        let evidence = if backed { Evidence::Backed } else { Evidence::Framed };
        let unmarked = if collected.is_some() { 0 } else { counts.passed.saturating_sub(tally.passed) };
        let first_line = self.dots.claim(unmarked, first_line).unwrap_or(first_line);
        scan.runs.add(Run { runner: Runner::Pytest, lines: first_line..=last_line, evidence, results });
    }
}

impl Session {
    fn agrees(&self, counts: Counts) -> bool {
        let tallied = (counts.passed, counts.failed) == (self.tally.passed, self.tally.failed);
        // Modules that are skipped whole are not collected, and a test may fail again in its teardown.
        let collected = |tests| (counts.passed..=counts.total()).contains(&tests);
        if self.reached_end { tallied } else { self.collected.map_or(tallied, collected) || counts.total() == 0 }
    }

    fn read(&mut self, line: &str, banner: Option<&str>, progress: Option<&str>, scan: &Scan) -> bool {
        if let Some(title) = banner.filter(|title| self.failures.section(title)) {
            self.reporting |= title != "test session starts";
        } else if let Some(notice) = between(line, '!').filter(|_| !self.failures.in_captured_output()) {
            (self.reporting, self.results.stopped) = (true, true);
            self.last_line = scan.line;
            return notice.contains("stopping after") || notice.contains("during collection");
        } else if self.reporting {
            if !self.failures.read(line, &scan.root) {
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
            return pattern!(r"^(?:platform|rootdir:|plugins:|cachedir:|configfile:|testpaths:|asyncio:|created:|scheduling|bringing up|hypothesis) |^\S+\.py(?:::.*| [.sxXEF]*)?$").is_match(line);
        }
        self.last_line = scan.line;
        true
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
                _ => self.tally.skipped += 1,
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

/// The title in a line such as `=== title ===`.
fn between(line: &str, mark: char) -> Option<&str> {
    line.strip_prefix(mark)?.strip_suffix(mark)?.trim_matches(mark).strip_prefix(' ')?.strip_suffix(' ')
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
