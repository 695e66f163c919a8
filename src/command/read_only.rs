//! Runs a program of our own choosing to learn something. It can change nothing, and has no network.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

use super::commands::Commands;
use super::survey::SurveyInput;
use crate::jail::{Jail, real_location};
use crate::policy::is_git;
use crate::sandbox::{EffectiveMode, Ending, Job, MountRule, Sandbox, ToolchainHints, Work};
use crate::search::Tree;
use crate::settings::commands::CommandSettings;
use crate::types::cancel::Cancel;
use crate::types::failure::{Failure, Result};
use crate::types::path::RelPath;

/// What it takes to make a `ReadOnlySandbox`. Planning cannot get one, since that needs `&mut Commands`.
pub struct ReadOnlyAccess {
    jail: Arc<Jail>,
    settings: CommandSettings,
    state_folder: Utf8PathBuf,
    hints: ToolchainHints,
    mode: EffectiveMode,
    masks: Vec<(RelPath, MountRule)>,
}

/// Only the `namespaces` mode masks hidden paths, so the caller must still keep them out of what it shows.
pub struct ReadOnlySandbox {
    sandbox: Sandbox,
    mode: EffectiveMode,
    masks: Vec<(RelPath, MountRule)>,
}

pub struct Captured {
    pub ending: Ending,
    /// Both stdout and stderr. `None` if there was too much, and the program was stopped.
    pub printed: Option<Vec<u8>>,
}

impl Commands {
    pub fn read_only_access(&mut self, state_folder: &Utf8Path, tree: &Tree) -> Result<ReadOnlyAccess> {
        let mut settings = CommandSettings::default();
        settings.sandbox = self.settings.sandbox.clone();
        let writable = std::mem::take(&mut settings.sandbox.write);
        settings.sandbox.read.extend(writable);
        let (jail, hints, mode) = (self.jail.clone(), self.sandbox.hints.clone(), self.mode()?);
        let mut masks = Vec::new();
        if mode == EffectiveMode::Namespaces {
            let survey = self.scope.survey(&SurveyInput::plain(&jail, &self.rules, tree), &mut self.marks)?;
            masks = survey.mount_rules(&self.rules)?;
            // A rule that keeps a model out of git's own files does not forbid asking git.
            let is_gits =
                |path: &RelPath| path.names().any(is_git) || matches!(path.name(), ".gitignore" | ".gitattributes");
            masks.retain(|(path, rule)| *rule == MountRule::Hidden && !is_gits(path));
        }
        Ok(ReadOnlyAccess { jail, settings, state_folder: state_folder.to_owned(), hints, mode, masks })
    }
}

impl ReadOnlyAccess {
    pub fn jail(&self) -> &Jail {
        &self.jail
    }

    /// Whether the operator named `folder`, or one above it, under `[sandbox]`. In the workspace, any git folder counts
    /// but another working tree's own.
    pub fn is_granted(&self, folder: &Utf8Path) -> bool {
        if let Ok(inside) = folder.strip_prefix(self.jail.location()) {
            return !inside.iter().any(is_git);
        }
        let mut granted = self.settings.sandbox.read.iter().filter_map(|path| real_location(path));
        granted.any(|path| folder.starts_with(path))
    }

    /// A sandbox that shows what a command would see, and `also_readable`.
    pub fn sandbox(&self, also_readable: impl IntoIterator<Item = Utf8PathBuf>) -> ReadOnlySandbox {
        let mut settings = self.settings.clone();
        settings.sandbox.read.extend(also_readable);
        let mut sandbox = Sandbox::new(&self.jail, settings, &self.state_folder);
        sandbox.hints = self.hints.clone();
        ReadOnlySandbox { sandbox, mode: self.mode, masks: self.masks.clone() }
    }
}

impl ReadOnlySandbox {
    /// The one folder that its programs can write. No command sees it, and it is removed with this sandbox.
    pub fn scratch(&self) -> Result<Jail> {
        let folder = self.sandbox.cache_folder().ok_or_else(|| std::io::Error::other("is TMPDIR full or missing?"));
        folder.and_then(Jail::open).map_err(|error| Failure::io("make a temporary folder", error))
    }

    pub fn run(
        &self,
        argv: Vec<String>,
        env: BTreeMap<String, String>,
        time: Duration,
        max_bytes: usize,
        cancel: &dyn Cancel,
    ) -> Captured {
        let job = Job { env, read_only: true, mount_rules: self.masks.clone(), ..Job::new(Work::Run(argv)) };
        let stop = CancelOrFull { cancel, is_full: AtomicBool::new(false) };
        let mut printed = Vec::new();
        let result = self.sandbox.run(self.mode, job, time, &stop, &mut |bytes| {
            if printed.len() + bytes.len() > max_bytes {
                stop.is_full.store(true, Relaxed);
            } else {
                printed.extend(bytes);
            }
        });
        Captured { ending: result.ending, printed: (!stop.is_full.load(Relaxed)).then_some(printed) }
    }
}

struct CancelOrFull<'a> {
    cancel: &'a dyn Cancel,
    is_full: AtomicBool,
}

impl Cancel for CancelOrFull<'_> {
    fn requested(&self) -> bool {
        self.is_full.load(Relaxed) || self.cancel.requested()
    }
}
