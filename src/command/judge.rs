//! The verdict on a command that ran to its end.

use super::commands::Commands;
use super::invocation::Invocation;
use super::junit::ReportFile;
use super::memo::Memo;
use super::project_files::ProjectFiles;
use super::reports::ExpectedReports;
use super::seen::{SeenFailure, SeenTests};
use super::sources::VisibleSources;
use crate::settings::commands::TEST;
use crate::types::limits::DATA_ITEMS;
use crate::types::reply::{Reply, clipped};
use crate::types::status::Status;
use crate::verdict::{self, Exit, Findings, RunnerKind, TestList};

/// How much of a command a note shows. `data.command` has it all.
const COMMAND_BYTES: usize = 300;
/// How many projects that were not tested a note names.
const FOLDERS_NAMED: usize = 5;
/// pytest exits with this when it has found no test.
const PYTEST_NO_TESTS: Exit = Exit::Code(5);

/// What such a command left to judge it by.
pub struct Ended<'a> {
    pub exit: Exit,
    pub findings: &'a mut Findings,
    /// The JUnit file's text, if the sandbox handed it back.
    pub collected: Option<String>,
    pub expected: ExpectedReports,
    pub sources: VisibleSources<'a>,
}

impl Commands {
    /// The tests of the last run, if that was of an [`Invocation::naming_tests`] and came to a verdict.
    pub fn take_test_list(&mut self) -> Option<TestList> {
        self.test_list.take()
    }

    pub(super) fn verdict(
        &mut self,
        invocation: &Invocation,
        ended: Ended,
        report: Option<&ReportFile>,
        max_output: usize,
    ) -> Reply {
        let Ended { exit, findings, collected, expected, sources } = ended;
        let cwd = &invocation.command.cwd;
        if invocation.name != TEST {
            return verdict::run_reply(findings, exit, max_output).data("command", &invocation.argv);
        }
        let files = ProjectFiles::new(&self.jail, cwd.clone());
        let unread = self.read_reports(expected, &files, findings).err();
        findings.locate(|path| files.exists(path));
        let unused = report.and_then(|report| {
            let xml = collected.map_or_else(|| report.read(), |text| Ok(text.into_bytes()));
            xml.and_then(|xml| verdict::junit(&xml, self.jail.location().join(cwd).as_str(), findings)).err()
        });
        findings.move_below(cwd.as_str());
        self.question(invocation, exit, findings);
        let excused = findings.excuse(|name| self.settings.verify.ignores(name));
        let real_code = if let Exit::Code(code) = exit { Some(code) } else { None };
        let real_code = real_code.filter(|_| !excused.is_empty() && findings.has_no_other_fault());
        let exit = if real_code.is_some() { Exit::Code(0) } else { exit };

        let before = self.history.latest().cloned();
        let reply = verdict::test_reply(findings, exit, &invocation.select, &mut self.history, &sources, max_output);
        if let Some(baseline) = self.history.latest().filter(|&now| Some(now) != before.as_ref()) {
            self.learn(Memo::Tests(baseline.clone()));
        }
        self.remember(invocation, findings);
        let notes = self.notes(invocation, reply.data.status == Some(Status::Passed), findings);
        let names = clipped(&excused.join(", "), COMMAND_BYTES);
        let excuse = format!("These failed, but `[verify] ignore` names them, so they count as skipped: {names}.");
        (real_code.into_iter().fold(reply, |reply, code| reply.data("exit_code", code)))
            .data("command", &invocation.argv)
            .notes((!excused.is_empty()).then_some(excuse))
            .notes(notes)
            .notes(unused.map(|why| format!("The JUnit file was not used: {why}.")))
            .notes(unread.map(|why| format!("The runner's report was not used: {why}.")))
    }

    /// Weighs the log against what is known of the command, since an exit status of 0 is easy to come by.
    fn question(&self, invocation: &Invocation, exit: Exit, findings: &mut Findings) {
        let plan = &invocation.test;
        let runner = plan.recognised.as_ref().map(|command| command.runner);
        if runner == Some(RunnerKind::Pytest) && exit == PYTEST_NO_TESTS {
            findings.assume(RunnerKind::Pytest);
        }
        if let Some(wanted) = plan.narrowing.wanted.as_deref().and_then(|wanted| regex::Regex::new(wanted).ok()) {
            findings.keep_passes(|name| wanted.is_match(name));
        }
        if exit != Exit::Code(0) {
            return;
        }
        findings.require_report(&invocation.argv);
        // A green Gradle has only its files to show, and a read-only run discards those.
        let is_unseen = runner == Some(RunnerKind::Gradle) && self.rules.is_read_only();
        if findings.has_runner() || findings.counts().total() > 0 || is_unseen {
            return;
        }
        if self.seen.counted.contains(&plan.identity) {
            findings.doubt(
                "the command exited with 0 but showed no test counts, though it has shown them before in this \
                session. Something now keeps the tests from running or reporting; look at what has changed",
            );
        } else if plan.narrowing.is_translated {
            findings.doubt(
                "no test counts were found in the output, so `select` may have matched nothing. Change or drop it",
            );
        }
    }

    fn remember(&mut self, invocation: &Invocation, findings: &Findings) {
        let counted = (findings.counts().total() > 0).then(|| invocation.test.identity.clone());
        let failures = findings.failures().enumerate();
        // A test's later cases are listed last, so what a reply shows is not simply the first so many.
        let failures = failures.filter(|(nth, (test, _))| *nth < DATA_ITEMS || test.case_of.is_none());
        let failures = failures.take(2 * DATA_ITEMS).map(|(_, (test, path))| {
            let (folder, path) = (invocation.command.cwd.clone(), path.map(str::to_owned));
            (test.name, SeenFailure { folder, scope: test.scope, path, is_suite: test.is_suite })
        });
        if let Some(news) =
            self.seen.news(SeenTests { counted: counted.into_iter().collect(), failures: failures.collect() })
        {
            self.learn(Memo::Seen(news));
        }
        self.test_list = invocation.test.names_tests.then(|| findings.test_list());
    }

    fn notes(&self, invocation: &Invocation, passed: bool, findings: &Findings) -> Vec<String> {
        let (plan, mut notes) = (&invocation.test, Vec::new());
        if plan.narrowing.runs_all {
            notes.push("This command cannot run that failure alone, so every test ran.".to_owned());
        }
        let Some(project) = &invocation.detected else { return notes };
        if !passed {
            let command = clipped(&invocation.to_string(), COMMAND_BYTES);
            notes.push(format!("It ran `{command}`, detected from {}.", project.evidence));
        } else if project.folder != self.markers.top {
            notes.push(format!("Only the tests in {} ran.", project.folder));
        }
        if let Some(reason) = plan.pytest_reason.as_ref().filter(|_| !passed && !findings.has_runner()) {
            notes.push(format!(
                "That Python has no pytest, and unittest cannot stand in: {reason}. Ask the user to install pytest, \
                or to pass --test 'COMMAND'."
            ));
        }
        if passed && let Some(command) = &self.markers.passed_over {
            notes.push(format!("The project's `{command}` did not run. The user can add it as a command of its own."));
        }
        if passed && !self.markers.left_out.is_empty() {
            let folders: Vec<String> =
                self.markers.left_out.iter().take(FOLDERS_NAMED).map(ToString::to_string).collect();
            notes.push(format!(
                "The tests in {} did not run. The user can add a command for them, with `cwd`.",
                folders.join(", ")
            ));
        }
        notes
    }
}
