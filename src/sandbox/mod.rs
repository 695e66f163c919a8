//! Child processes and their confinement.
//!
//! The shell (`launch`) starts its own binary again as a single-threaded `helper` process and sends it a `RunSpec`. The
//! helper sets up the sandbox (`linux`), starts the command (`spawn`), and watches it (`supervise`). When the command
//! or the shell ends, the helper kills every process that is left.

#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod files;
mod grants;
mod helper;
mod helper_handle;
mod job;
mod launch;
#[cfg(target_os = "linux")]
mod linux;
mod log;
mod private_folder;
mod probe;
mod probe_targets;
#[cfg(target_os = "linux")]
mod process_usage;
mod protocol;
mod proxy;
mod setup_step;
mod snapshot;
mod spawn;
mod stand_in;
mod supervise;
#[allow(unsafe_code)]
mod sys;
mod toolchain_hints;
mod toolchains;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

pub use self::grants::{Grant, GrantTable};
pub use self::helper_handle::JobResult;
pub use self::job::{EffectiveMode, Ending, Job, MountRule, ResourceLimits, Work};
use self::launch::SpareHelper;
pub use self::log::CappedLog;
pub use self::private_folder::PrivateFolder;
pub use self::probe::Probe;
pub use self::probe_targets::ProbeTargets;
use self::protocol::RunSpec;
pub use self::proxy::{Contact, Obstacle, Traffic, is_public};
#[cfg(fuzzing)]
pub use self::proxy::{closing_response, parse_request, read_head};
pub use self::snapshot::{Restored, TrustedFileSnapshot};
pub use self::stand_in::StandInMount;
pub use self::sys::{close_together, landlock_abi, release_free_memory, start_writeback};
pub use self::toolchain_hints::ToolchainHints;
use crate::host::stdio;
use crate::jail::Jail;
use crate::settings::commands::{CommandSettings, SandboxMode};
use crate::types::cancel::{Cancel, Never};
use crate::types::limits::MIB;
use crate::types::path::RelPath;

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
    /// Its device and inode.
    workspace_identity: (u64, u64),
    state_folder: Utf8PathBuf,
    settings: CommandSettings,
    /// From the session's start. To count, they must be set before the first command.
    pub hints: ToolchainHints,
    grants: OnceCell<GrantTable>,
    offline_grants: OnceCell<BTreeMap<Utf8PathBuf, Grant>>,
    choice: OnceCell<ModeChoice>,
    cache: OnceCell<Option<PrivateFolder>>,
    /// For a stand-in: what is shown in the workspace's place, or else where the real workspace is.
    stand_in: Option<StandInMount>,
    original: Option<Utf8PathBuf>,
    spare: Option<SpareHelper>,
}

/// The mode in force, if any, and why each stronger one that was tried is not.
pub struct ModeChoice {
    pub mode: Option<EffectiveMode>,
    pub refused: Vec<(EffectiveMode, String)>,
}

impl Sandbox {
    /// Reads what the workspace says of its toolchains now, before a model can edit it. The rest waits for a command.
    pub fn new(jail: &Jail, settings: CommandSettings, state_folder: &Utf8Path) -> Self {
        let root = jail.stat(&RelPath::root()).ok().flatten();
        Self {
            workspace: jail.location().to_owned(),
            // If it cannot be told, no folder will match.
            workspace_identity: root.map(|root| (root.device, root.inode)).unwrap_or_default(),
            state_folder: state_folder.to_owned(),
            hints: ToolchainHints::read(jail, &settings),
            settings,
            grants: OnceCell::new(),
            offline_grants: OnceCell::new(),
            choice: OnceCell::new(),
            cache: OnceCell::new(),
            stand_in: None,
            original: None,
            spare: None,
        }
    }

    /// From now on, each run starts the helper of the next.
    pub fn keep_spare_helper(&mut self) {
        self.spare.get_or_insert_default();
    }

    /// Makes this the sandbox of a tree that stands in for the workspace of `real`. Call it before any command.
    pub fn stand_in_for(&mut self, real: &Self, mount: Option<StandInMount>) {
        self.hints = real.hints.clone();
        self.choice = OnceCell::from(ModeChoice { mode: real.choice().mode, refused: Vec::new() });
        self.original = mount.is_none().then(|| real.workspace.clone());
        self.stand_in = mount;
    }

    pub fn grants(&self) -> &GrantTable {
        self.grants.get_or_init(|| {
            let mut grants = GrantTable::new(&self.workspace, &self.state_folder, &self.settings);
            toolchains::add(&mut grants, &self.settings, &self.hints);
            grants.finish()
        })
    }

    pub fn limits(&self) -> ResourceLimits {
        let (settings, installed) = (&self.settings.sandbox, sys::installed_memory());
        let memory = settings.memory_mb.map_or(installed / 4 * 3, |mb| mb.get().saturating_mul(MIB as u64));
        let processes = settings.processes.map_or(DEFAULT_PROCESSES, Into::into);
        ResourceLimits { memory, processes, private_folder_bytes: memory.min(installed / 2) }
    }

    /// Chooses once, by trying a mode's whole set-up: some systems allow the first steps and refuse a later one.
    /// No later failure changes the choice, so nothing in the workspace can bring about a weaker mode.
    pub fn choice(&self) -> &ModeChoice {
        self.choice.get_or_init(|| {
            let candidates: &[EffectiveMode] = match self.settings.sandbox.mode {
                SandboxMode::Auto => &[EffectiveMode::Namespaces, EffectiveMode::Landlock],
                SandboxMode::Namespaces => &[EffectiveMode::Namespaces],
                SandboxMode::Landlock => &[EffectiveMode::Landlock],
                SandboxMode::None => return ModeChoice { mode: Some(EffectiveMode::None), refused: Vec::new() },
            };
            let mut refused = Vec::new();
            let mut mode = None;
            for &candidate in candidates {
                match self.try_mode(candidate) {
                    Ok(()) => {
                        mode = Some(candidate);
                        break;
                    }
                    Err(why) => refused.push((candidate, why)),
                }
            }
            if let (Some(mode), [(_, why)]) = (mode, &refused[..]) {
                let advice = "`action-shell doctor` says what that leaves out, and the remedy";
                stdio::tell(format_args!("no namespaces here ({why}); using the weaker {mode} sandbox. {advice}."));
            }
            ModeChoice { mode, refused }
        })
    }

    fn try_mode(&self, mode: EffectiveMode) -> Result<(), String> {
        let spec = self.spec(&self.workspace, mode, Job::new(Work::Probe(Vec::new())));
        match launch::run(spec, None, PROBE_TIME, &Never, &mut |_| ()).ending {
            Ending::Exited(0) => Ok(()),
            Ending::SetupFailed(why) => Err(why),
            other => Err(format!("a trial run ended as {other:?}")),
        }
    }

    /// Runs `job` and passes on all that it prints. When this returns, none of its processes is left.
    pub fn run(
        &self,
        mode: EffectiveMode,
        job: Job,
        time: Duration,
        cancel: &dyn Cancel,
        output: &mut dyn FnMut(&[u8]),
    ) -> JobResult {
        launch::run(self.spec(&self.workspace, mode, job), self.spare.as_ref(), time, cancel, output)
    }

    /// Runs `job` with the workspace of `targets` in place of the real one, and returns what it printed.
    pub fn run_probes(&self, targets: &ProbeTargets, mode: EffectiveMode, job: Job) -> String {
        let mut printed = Vec::new();
        let spec = self.spec(&targets.workspace(), mode, job);
        launch::run(spec, None, PROBE_TIME, &Never, &mut |bytes| printed.extend(bytes));
        String::from_utf8_lossy(&printed).into_owned()
    }

    fn spec(&self, workspace: &Utf8Path, mode: EffectiveMode, mut job: Job) -> RunSpec {
        if let Some(original) = &self.original {
            stand_in::relocate(&mut job, original, workspace);
        }
        let mut grants = match mode {
            EffectiveMode::None => BTreeMap::new(),
            // The resolver's files may lead somewhere else each time.
            _ if job.network => self.grants().for_command(true),
            _ => self.offline_grants.get_or_init(|| self.grants().for_command(false)).clone(),
        };
        if let Some(Some(cache)) = self.cache.get() {
            grants.insert(cache.path().to_owned(), Grant::Write);
        }
        RunSpec {
            mode,
            workspace_identity: matches!(job.work, Work::Run(_)).then_some(self.workspace_identity),
            stand_in: self.stand_in.clone(),
            listen_at: Vec::new(),
            job,
            workspace: workspace.to_owned(),
            grants,
            temp: PrivateFolder::parent(),
            limits: self.limits(),
        }
    }

    /// A private folder that commands may write, and that lasts as long as this process.
    pub fn cache_folder(&self) -> Option<&Utf8Path> {
        let make = || {
            let parent = PrivateFolder::parent();
            PrivateFolder::remove_abandoned(&parent);
            PrivateFolder::new(&parent).ok()
        };
        self.cache.get_or_init(make).as_ref().map(PrivateFolder::path)
    }
}
