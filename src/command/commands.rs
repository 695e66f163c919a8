//! The operator's commands, and what the session has learned for running them.

use std::sync::Arc;

use camino::Utf8Path;

use super::detect::{Markers, Project, settle_python};
use super::folder::words_for_command;
use super::invocation::Invocation;
use super::memo::Memo;
use super::probe::ImportProbe;
use super::project_files::ProjectFiles;
use super::seen::SeenTests;
use super::survey::{ScopeFacts, SurveyMarks};
use super::test_plan::TestPlanner;
use super::words::check_words;
use crate::jail::Jail;
use crate::policy::{FileRules, Permit};
use crate::sandbox::{EffectiveMode, Sandbox};
use crate::settings::commands::{CommandSettings, NamedCommand, TEST};
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::clipped;
use crate::verdict::{RunnerKind, TestHistory, TestList};

pub struct Commands {
    pub(super) jail: Arc<Jail>,
    /// Set if `jail` holds only a stand-in for this.
    pub(super) workspace: Option<Arc<Jail>>,
    pub(super) rules: Arc<FileRules>,
    pub(super) settings: CommandSettings,
    pub(super) sandbox: Sandbox,
    // These follow from the memos.
    pub(super) markers: Markers,
    pub(super) settled: Vec<Project>,
    pub(super) seen: SeenTests,
    pub(super) scope: ScopeFacts,
    pub(super) history: TestHistory,
    pub(super) marks: SurveyMarks,
    /// Of the last run, if it was asked for.
    pub(super) test_list: Option<TestList>,
    pub(super) quotes_source: bool,
    /// Applied, but not yet journaled.
    new_memos: Vec<Memo>,
}

pub enum Prepared {
    Ready(Invocation),
    NeedsProbe(ImportProbe),
}

impl Commands {
    /// Looks at a few names in the workspace, and starts no process.
    pub fn new(jail: Arc<Jail>, rules: Arc<FileRules>, settings: CommandSettings, state_folder: &Utf8Path) -> Self {
        let markers =
            Markers::read(&jail, &settings.commands.get(TEST).map(|test| test.cwd.clone()).unwrap_or_default());
        let sandbox = Sandbox::new(&jail, settings.clone(), state_folder);
        Self {
            new_memos: Vec::new(),
            sandbox,
            markers,
            settled: Vec::new(),
            seen: SeenTests::default(),
            test_list: None,
            workspace: None,
            quotes_source: false,
            scope: ScopeFacts::default(),
            history: TestHistory::default(),
            marks: SurveyMarks::off(),
            jail,
            rules,
            settings,
        }
    }

    /// Lets verdicts show the code around failures.
    pub fn quoting_source(self, quotes_source: bool) -> Self {
        Self { quotes_source, ..self }
    }

    /// For a session, which runs many commands: each does work that spares the next. With `watches` false, every
    /// survey reads the whole tree.
    pub fn for_many_runs(mut self, watches: bool) -> Self {
        self.sandbox.keep_spare_helper();
        Self { marks: if watches { SurveyMarks::for_large_trees() } else { SurveyMarks::off() }, ..self }
    }

    /// For when other shells' claims have changed what is protected.
    pub fn follow_rules(&mut self, rules: Arc<FileRules>) {
        self.rules = rules;
        self.marks.clear();
    }

    pub fn settings(&self) -> &CommandSettings {
        &self.settings
    }

    /// Takes up what earlier processes of the session learned, in place of what was read just now. Call it
    /// at every start.
    pub fn recall(&mut self, memos: Vec<Memo>) {
        memos.into_iter().for_each(|memo| self.apply(memo));
        self.new_memos.push(Memo::Start { markers: self.markers.clone(), hints: self.sandbox.hints.clone() });
    }

    pub fn take_memos(&mut self) -> Vec<Memo> {
        std::mem::take(&mut self.new_memos)
    }

    pub(super) fn learn(&mut self, memo: Memo) {
        self.new_memos.push(memo.clone());
        self.apply(memo);
    }

    fn apply(&mut self, memo: Memo) {
        match memo {
            Memo::Start { markers, hints } => {
                // Unless the operator has moved the test command since.
                if markers.top == self.markers.top {
                    self.markers = markers;
                }
                self.sandbox.hints.keep_earlier(hints);
            }
            Memo::Tests(baseline) => self.history.store(baseline),
            Memo::Runner(project) => self.settled.push(project),
            Memo::Seen(news) => self.seen.extend(news),
            Memo::Scope(facts) => self.scope.extend(facts),
        }
    }

    /// Changes nothing, and starts no process.
    pub fn prepare(&self, name: &str, select: &[String]) -> Result<Prepared> {
        let command = self.command(name)?;
        if name == TEST {
            return self.prepare_test(command, select);
        }
        check_words(name, command, select)?;
        let select = words_for_command(&self.jail, &self.rules, name, command, select);
        let (name, argv) = (name.to_owned(), [&command.argv[..], &select].concat());
        let (command, test) = (Box::new(command.clone()), Box::default());
        Ok(Prepared::Ready(Invocation { name, argv, command, stdin: None, select, detected: None, test }))
    }

    fn prepare_test(&self, command: &NamedCommand, select: &[String]) -> Result<Prepared> {
        let is_offline = !command.has_network() && !self.settings.is_unconfined();
        let planner = TestPlanner { jail: &self.jail, command, seen: &self.seen, select, is_offline };
        let detected = command.argv.is_empty().then(|| planner.choose(self.projects())).transpose()?;
        if let Some(probe) = detected.as_ref().and_then(TestPlanner::probe) {
            return Ok(Prepared::NeedsProbe(probe));
        }
        let (argv, mut test) = planner.plan(detected.as_ref())?;
        // Cargo would stop at the first binary with an ignored failure.
        test.names_tests = !self.settings.verify.ignore.is_empty()
            && test.recognised.as_ref().is_some_and(|command| command.runner == RunnerKind::Cargo);
        let cwd = detected.as_ref().map_or(&command.cwd, |project| &project.folder).clone();
        let (command, test) = (Box::new(NamedCommand { cwd, ..command.clone() }), Box::new(test));
        let (name, select) = (TEST.to_owned(), select.to_vec());
        Ok(Prepared::Ready(Invocation { name, argv, command, stdin: None, select, detected, test }))
    }

    /// Each project that was detected, with its settled command if it has one.
    pub(super) fn projects(&self) -> Vec<Project> {
        let settled = |folder: &RelPath| self.settled.iter().rfind(|project| project.folder == *folder).cloned();
        match settled(&self.markers.top) {
            Some(project) => vec![project],
            None => self.markers.projects(&self.jail).into_iter().map(|it| settled(&it.folder).unwrap_or(it)).collect(),
        }
    }

    pub fn probe(&mut self, permit: Permit<ImportProbe>) {
        self.run_probe(permit.into_effect());
    }

    fn run_probe(&mut self, probe: ImportProbe) {
        let (python, has_pytest) = probe.choose(&self.sandbox, self.jail.location(), &self.settings.commands[TEST]);
        let files = ProjectFiles::new(&self.jail, probe.project.folder.clone());
        self.learn(Memo::Runner(settle_python(probe.project, python, has_pytest, &files)));
    }

    /// For the operator's own subcommands, which need no permit to probe.
    pub(super) fn test_command(&mut self) -> Result<Invocation> {
        loop {
            match self.prepare(TEST, &[])? {
                Prepared::Ready(invocation) => return Ok(invocation),
                Prepared::NeedsProbe(probe) => self.run_probe(probe),
            }
        }
    }

    pub(super) fn command(&self, name: &str) -> Result<&NamedCommand> {
        self.settings.commands.get(name).ok_or_else(|| {
            let names: Vec<&str> = self.settings.runnable().map(|(name, _)| name).collect();
            let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            let advice = "`command` takes one of those names, not a command line; only the user can add to them";
            let message = format!("no command is named {:?}. The commands are: {names}. {advice}.", clipped(name, 100));
            Failure::new(Code::NoCommand, message)
        })
    }

    pub(super) fn mode(&self) -> Result<EffectiveMode> {
        let choice = self.sandbox.choice();
        choice.mode.ok_or_else(|| {
            let causes: Vec<String> = choice.refused.iter().map(|(mode, why)| format!("{mode}: {why}")).collect();
            let remedy = "Tell the user: `action-shell doctor` shows how to get one, \
                and `--sandbox none` runs commands unconfined";
            let message = format!("no sandbox is available, so nothing was run ({}). {remedy}.", causes.join("; "));
            Failure::new(Code::SandboxUnavailable, message)
        })
    }
}
