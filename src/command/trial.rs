//! Running the commands on a tree that stands in for the workspace, for `verify`.

use std::sync::Arc;

use camino::Utf8Path;

use super::commands::{Commands, Prepared};
use super::invocation::Invocation;
use super::needs::Sequence;
use super::project_files::ProjectFiles;
use super::recognise::{Route, recognise};
use super::select::add_words;
use crate::jail::Jail;
use crate::sandbox::{EffectiveMode, StandInMount};
use crate::settings::commands::{NamedCommand, TEST};
use crate::types::failure::Result;
use crate::verdict::RunnerKind;

impl Commands {
    /// The gates and the test command, each once and after all that it needs. Changes nothing, and starts no process.
    pub fn for_verify(&self) -> Result<Sequence> {
        let wanted: Vec<String> = self.settings.gates().chain([TEST]).map(str::to_owned).collect();
        let mut order = Vec::new();
        for name in self.settings.needed_before(&wanted) {
            match self.prepare(name, &[])? {
                Prepared::Ready(invocation) if name == TEST => order.push(invocation.naming_tests()),
                Prepared::Ready(invocation) => order.push(invocation),
                Prepared::NeedsProbe(probe) => return Ok(Sequence::NeedsProbe(probe)),
            }
        }
        Ok(Sequence::Ready(order))
    }

    /// Whether the sandbox can show another tree at the workspace's path.
    pub fn can_mount(&self) -> Result<bool> {
        Ok(self.mode()? == EffectiveMode::Namespaces)
    }

    /// The same commands for a stand-in, with none of the caches that the session's own runs could write.
    pub fn on_stand_in(&self, jail: Arc<Jail>, mount: Option<StandInMount>, state_folder: &Utf8Path) -> Self {
        let mut commands = Self::new(jail, self.rules.clone(), self.settings.clone(), state_folder);
        commands.sandbox.stand_in_for(&self.sandbox, mount);
        commands.workspace = Some(self.jail.clone());
        (commands.markers, commands.scope) = (self.markers.clone(), self.scope.clone());
        commands
    }

    /// A stand-in has its own package scripts, and as many tests as can be loaded must be named there.
    pub(super) fn fit_to_stand_in(&self, invocation: &mut Invocation) {
        if self.workspace.is_none() || invocation.name != TEST {
            return;
        }
        let files = ProjectFiles::new(&self.jail, invocation.command.cwd.clone());
        invocation.test.recognised = recognise(&invocation.argv, &files);
        if let Some(command) = invocation.test.recognised.as_ref().filter(|it| it.runner == RunnerKind::Pytest) {
            let words = ["--continue-on-collection-errors", "--maxfail=0"].map(str::to_owned).to_vec();
            invocation.argv = add_words(std::mem::take(&mut invocation.argv), command, words);
        }
    }

    /// The tree whose files the rules are worked out from.
    pub(super) fn surveyed(&self) -> Arc<Jail> {
        self.workspace.clone().unwrap_or_else(|| self.jail.clone())
    }
}

impl Invocation {
    pub fn argv(&self) -> &[String] {
        &self.argv
    }

    pub fn settings(&self) -> &NamedCommand {
        &self.command
    }

    pub fn runner(&self) -> Option<RunnerKind> {
        self.test.recognised.as_ref().map(|command| command.runner)
    }

    /// Whether it runs all that its command does.
    pub fn is_whole(&self) -> bool {
        self.select.is_empty() && !self.is_exec()
    }

    /// Whether a run that names no tests has gone wrong.
    pub fn is_sure_to_name_tests(&self) -> bool {
        self.test.recognised.as_ref().is_some_and(|command| match command.runner {
            RunnerKind::Pytest | RunnerKind::Unittest | RunnerKind::Go => true,
            RunnerKind::Cargo | RunnerKind::Node => command.route == Route::Direct,
            RunnerKind::Jest | RunnerKind::Vitest | RunnerKind::Mocha => command.route != Route::EachPackage,
            _ => false,
        })
    }
}
