//! Runs a program of our own choosing to learn something. It can change nothing, and has no network.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

use super::commands::Commands;
use crate::jail::Jail;
use crate::sandbox::{EffectiveMode, Ending, Job, Sandbox, ToolchainHints, Work};
use crate::settings::commands::CommandSettings;
use crate::types::cancel::Cancel;
use crate::types::failure::{Failure, Result};

/// What it takes to make a `ReadOnlySandbox`. Planning cannot get one, since that needs `&mut Commands`.
pub struct ReadOnlyAccess {
    jail: Arc<Jail>,
    settings: CommandSettings,
    state_folder: Utf8PathBuf,
    hints: ToolchainHints,
    mode: EffectiveMode,
}

/// Hidden paths are not masked in it, so the caller must keep them out of what it shows.
pub struct ReadOnlySandbox {
    sandbox: Sandbox,
    mode: EffectiveMode,
}

pub struct Captured {
    pub ending: Ending,
    /// Both stdout and stderr. `None` if there was too much, and the program was stopped.
    pub printed: Option<Vec<u8>>,
}

impl Commands {
    pub fn read_only_access(&mut self, state_folder: &Utf8Path) -> Result<ReadOnlyAccess> {
        let mut settings = CommandSettings::default();
        settings.sandbox = self.settings.sandbox.clone();
        let writable = std::mem::take(&mut settings.sandbox.write);
        settings.sandbox.read.extend(writable);
        let (jail, hints, mode) = (self.jail.clone(), self.sandbox.hints.clone(), self.mode()?);
        Ok(ReadOnlyAccess { jail, settings, state_folder: state_folder.to_owned(), hints, mode })
    }
}

impl ReadOnlyAccess {
    pub fn jail(&self) -> &Jail {
        &self.jail
    }

    /// A sandbox that shows what a command would see, and `also_readable`.
    pub fn sandbox(&self, also_readable: impl IntoIterator<Item = Utf8PathBuf>) -> ReadOnlySandbox {
        let mut settings = self.settings.clone();
        settings.sandbox.read.extend(also_readable);
        let mut sandbox = Sandbox::new(&self.jail, settings, &self.state_folder);
        sandbox.hints = self.hints.clone();
        ReadOnlySandbox { sandbox, mode: self.mode }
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
        let job = Job { env, read_only: true, ..Job::new(Work::Run(argv)) };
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
