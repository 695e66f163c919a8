//! The last step of a run, once it is known what the command changed.

use super::breaches::RuleWatch;
use super::commands::Commands;
use super::invocation::Invocation;
use super::junit::ReportFile;
use super::memo::Memo;
use super::survey::{Survey, SurveyInput};
use crate::capture::CapturedChanges;
use crate::sandbox::EffectiveMode;
use crate::sandbox::MountRule;
use crate::search::Tree;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::Reply;

/// A command that has ended, or was stopped.
pub struct Finished {
    /// Empty outside the `namespaces` mode.
    pub mount_rules: Vec<(RelPath, MountRule)>,
    /// Set if it did not run to its end.
    pub(super) code: Option<Code>,
    pub(super) reply: Reply,
    pub(super) watch: RuleWatch,
}

impl Commands {
    /// Whether a command's writes can reach the workspace.
    pub fn can_write(&self) -> Result<bool> {
        Ok(self.mode()? == EffectiveMode::None || !self.rules.is_read_only())
    }

    /// The files in which the command reports on itself.
    pub fn report_files(&self, invocation: &Invocation) -> Vec<RelPath> {
        let spelled = invocation.command.junit.iter().chain(&invocation.command.coverage);
        spelled.filter_map(|spelled| ReportFile::before_run(&self.jail, &self.rules, spelled).path).collect()
    }

    pub fn conclude(&mut self, finished: Finished, captured: &CapturedChanges, tree: &Tree) -> Result<Reply> {
        let Finished { code, mut reply, watch, .. } = finished;
        reply.notes.splice(0..0, watch.notes(captured, &self.jail, &self.rules));
        if watch.mode == EffectiveMode::Namespaces && !self.rules.is_read_only() {
            self.note_made(tree, |path| !watch.survey.singles_out(path) && !captured.by_others.contains(path));
        }
        match code {
            None => Ok(reply),
            Some(code) => Err(Failure::with_reply(code, reply)),
        }
    }

    /// Call before an ignore file changes, or its new lines could pass existing folders off as build output.
    pub fn note_scope(&mut self, tree: &Tree) {
        self.note_made(tree, |_| false);
    }

    /// Surveys the workspace, and learns from what it finds.
    pub(super) fn survey(&mut self, input: &SurveyInput, is_made: impl Fn(&RelPath) -> bool) -> Result<Survey> {
        let survey = self.scope.survey(input, &mut self.marks)?;
        if let Some(news) = self.scope.news(&survey, is_made) {
            self.learn(Memo::Scope(news));
        }
        Ok(survey)
    }

    fn note_made(&mut self, tree: &Tree, is_made: impl Fn(&RelPath) -> bool) {
        if self.rules.write_scope().is_some() {
            let (jail, rules) = (self.jail.clone(), self.rules.clone());
            let _ = self.survey(&SurveyInput::plain(&jail, &rules, tree), is_made);
        }
    }
}
