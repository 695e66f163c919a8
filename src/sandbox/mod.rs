//! Child processes and their confinement.
//!
//! The shell (`launch`) starts its own binary again as a single-threaded `helper` and sends it a `plan`. The helper
//! confines the command, watches it, and ends all that is left when the command or the shell does.

#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod attempt;
mod claims;
mod decoys;
mod helper;
mod launch;
#[cfg(target_os = "linux")]
mod linux;
mod log;
mod plan;
mod scratch;
mod supervise;
#[allow(unsafe_code)]
mod sys;
mod tamper;
mod toolchains;
mod view;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

pub use self::attempt::Attempt;
pub use self::decoys::Decoys;
pub use self::launch::Outcome;
pub use self::log::Log;
pub use self::plan::{Cover, Ending, Grant, Job, Limits, Mode, Work};
pub use self::sys::landlock_abi;
pub use self::tamper::{Restored, Snapshot};
pub use self::view::View;
use self::{claims::Claims, plan::Plan, scratch::Scratch};
use crate::host::stdio;
use crate::jail::Jail;
use crate::settings::commands::{CommandSettings, SandboxMode};
use crate::types::cancel::{Cancel, Never};
use crate::types::limits::MIB;

const DEFAULT_PROCESSES: u64 = 2048;
const PROBE_TIME: Duration = Duration::from_secs(20);

/// The first thing that the process does. Returns an exit status if it was started as a sandbox helper.
pub fn enter() -> Option<u8> {
    if std::env::args_os().next().is_some_and(|name| name == helper::NAME) {
        return Some(helper::main());
    }
    sys::prepare_shell_signals();
    None
}

pub struct Sandbox {
    workspace: Utf8PathBuf,
    state_folder: Utf8PathBuf,
    settings: CommandSettings,
    claims: Claims,
    view: OnceCell<View>,
    choice: OnceCell<Choice>,
    cache: OnceCell<Option<Scratch>>,
}

/// The mode in force, if any, and why each stronger one that was tried is not.
pub struct Choice {
    pub mode: Option<Mode>,
    pub refused: Vec<(Mode, String)>,
}

impl Sandbox {
    /// Reads what the workspace says of its toolchains now, before a model can edit it. The rest waits for a command.
    pub fn new(jail: &Jail, settings: CommandSettings, state_folder: &Utf8Path) -> Self {
        Self {
            workspace: jail.location().to_owned(),
            state_folder: state_folder.to_owned(),
            claims: Claims::read(jail, &settings),
            settings,
            view: OnceCell::new(),
            choice: OnceCell::new(),
            cache: OnceCell::new(),
        }
    }

    pub fn view(&self) -> &View {
        self.view.get_or_init(|| View::new(&self.workspace, &self.state_folder, &self.settings, &self.claims))
    }

    pub fn limits(&self) -> Limits {
        let (settings, installed) = (&self.settings.sandbox, sys::installed_memory());
        let memory = settings.memory_mb.map_or(installed / 4 * 3, |mb| mb.get().saturating_mul(MIB as u64));
        let processes = settings.processes.map_or(DEFAULT_PROCESSES, Into::into);
        Limits { memory, processes, scratch: memory.min(installed / 2) }
    }

    /// Probes once, by doing a mode's whole set-up: some systems allow the first steps and refuse a later one.
    /// No later failure changes the choice, so nothing in the workspace can bring about a weaker mode.
    pub fn choice(&self) -> &Choice {
        self.choice.get_or_init(|| {
            let candidates: &[Mode] = match self.settings.sandbox.mode {
                SandboxMode::Auto => &[Mode::Namespaces, Mode::Landlock],
                SandboxMode::Namespaces => &[Mode::Namespaces],
                SandboxMode::Landlock => &[Mode::Landlock],
                SandboxMode::None => return Choice { mode: Some(Mode::None), refused: Vec::new() },
            };
            let mut refused = Vec::new();
            let mode = candidates
                .iter()
                .copied()
                .find(|&mode| self.probe(mode).map_err(|why| refused.push((mode, why))).is_ok());
            if let (Some(mode), [(_, why)]) = (mode, &refused[..]) {
                let advice = "`action-shell doctor` says what that leaves out, and the remedy";
                stdio::tell(format_args!("no namespaces here ({why}); using the weaker {mode} sandbox. {advice}."));
            }
            Choice { mode, refused }
        })
    }

    fn probe(&self, mode: Mode) -> Result<(), String> {
        match self.run(mode, Job::new(Work::Try(Vec::new())), PROBE_TIME, &Never, &mut |_| ()).ending {
            Ending::Exited(0) => Ok(()),
            Ending::Broken(why) => Err(why),
            other => Err(format!("a trial run ended as {other:?}")),
        }
    }

    /// Runs `job` and passes on all that it prints. When this returns, none of its processes is left.
    pub fn run(
        &self,
        mode: Mode,
        job: Job,
        time: Duration,
        cancel: &dyn Cancel,
        output: &mut dyn FnMut(&[u8]),
    ) -> Outcome {
        self.run_in(&self.workspace, mode, job, time, cancel, output)
    }

    /// Runs `job` with the decoys' workspace in place of the real one, and returns what it printed.
    pub fn run_among(&self, decoys: &Decoys, mode: Mode, job: Job) -> String {
        let mut printed = Vec::new();
        self.run_in(&decoys.workspace(), mode, job, PROBE_TIME, &Never, &mut |bytes| printed.extend(bytes));
        String::from_utf8_lossy(&printed).into_owned()
    }

    fn run_in(
        &self,
        workspace: &Utf8Path,
        mode: Mode,
        job: Job,
        time: Duration,
        cancel: &dyn Cancel,
        output: &mut dyn FnMut(&[u8]),
    ) -> Outcome {
        let plan = || {
            let mut places = if mode == Mode::None { BTreeMap::new() } else { self.view().places(job.network) };
            if let Some(Some(cache)) = self.cache.get() {
                places.insert(cache.path().to_owned(), Grant::Write);
            }
            let temp = Scratch::parent();
            Plan { mode, job, workspace: workspace.to_owned(), places, temp, limits: self.limits() }
        };
        launch::run(plan, time, cancel, output)
    }

    /// A private folder that commands may write, and that lasts as long as this process.
    pub fn cache_folder(&self) -> Option<&Utf8Path> {
        let make = || {
            let parent = Scratch::parent();
            Scratch::sweep(&parent);
            Scratch::new(&parent).ok()
        };
        self.cache.get_or_init(make).as_ref().map(Scratch::path)
    }
}
