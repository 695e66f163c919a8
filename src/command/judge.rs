//! The verdict on a command that ran to its end.

use super::commands::Commands;
use super::invocation::Invocation;
use super::junit::ReportFile;
use super::memo::Memo;
use crate::settings::commands::TEST;
use crate::types::reply::Reply;
use crate::verdict::{self, Exit, Findings};

/// What such a command left to judge it by.
pub struct Ended<'a> {
    pub exit: Exit,
    pub findings: &'a mut Findings,
    /// The JUnit file's text, if the sandbox handed it back.
    pub collected: Option<String>,
}

impl Commands {
    pub(super) fn verdict(
        &mut self,
        invocation: &Invocation,
        ended: Ended,
        report: Option<&ReportFile>,
        max_output: usize,
    ) -> Reply {
        let Ended { exit, findings, collected } = ended;
        if invocation.name != TEST {
            return verdict::run_reply(findings, exit, max_output);
        }
        findings.locate(|path| path.parse().is_ok_and(|path| matches!(self.jail.stat(&path), Ok(Some(_)))));
        let unused = report.and_then(|report| {
            let xml = collected.map_or_else(|| report.read(), |text| Ok(text.into_bytes()));
            xml.and_then(|xml| verdict::junit(&xml, self.jail.location().as_str(), findings)).err()
        });
        if exit == Exit::Code(0) {
            findings.require_report(&invocation.argv);
        }
        let before = self.history.latest().cloned();
        let reply = verdict::test_reply(findings, exit, &invocation.select, &mut self.history, max_output);
        if let Some(baseline) = self.history.latest().filter(|&now| Some(now) != before.as_ref()) {
            self.learn(Memo::Tests(baseline.clone()));
        }
        reply.notes(unused.map(|why| format!("The JUnit file was not used: {why}.")))
    }
}
