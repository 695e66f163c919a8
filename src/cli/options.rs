//! A session's options, and how they join the config file: an option beats the file, which beats the default.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use clap::Args;

use super::Stop;
use crate::action::{TOOLS, Tool};
use crate::host::state::{SessionName, StateFolder};
use crate::host::{links_on_the_way, spellings};
use crate::jail::Jail;
use crate::policy::{FileSettings, Limits, Policy, Rules};
use crate::session::Setup;
use crate::settings::commands::{CommandSettings, NamedCommand, SandboxMode, TEST};
use crate::settings::config::{Argv, Config, Limit, OutputCap, Seconds};
use crate::types::limits::{DEFAULT_OUTPUT_BYTES, MIB};
use crate::types::path::RelPath;

const DEFAULT_ACTIONS: u64 = 50;
const DEFAULT_REPEATS: u64 = 3;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
const DEFAULT_STATE_MB: u64 = 2048;

#[derive(Clone, Copy, PartialEq)]
pub enum Front {
    Jsonl,
    /// Serves a person's whole conversation, so it has no action or repeat limit unless one is set.
    Mcp,
}

#[derive(Args)]
pub struct WorkspaceOptions {
    /// The repository's folder
    #[arg(default_value = ".")]
    pub workspace: Utf8PathBuf,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Args, Default)]
pub struct Options {
    /// Requests that a session may make, rejected ones included [default: 50; under mcp, none]
    #[arg(long, value_name = "N|none")]
    limit: Option<Limit<0>>,
    /// Refuse a call identical to the N before it, if none of them changed a file [default: 3; under mcp, none]
    #[arg(long, value_name = "N|none")]
    repeats: Option<Limit<1>>,
    /// Cap on each event's output, at least 1024 [default: 16384]
    #[arg(long, value_name = "BYTES")]
    max_output: Option<OutputCap>,
    /// The test command, split into words by POSIX quoting and never given to a shell [default: detected]
    #[arg(long, value_name = "ARGV")]
    test: Option<Argv>,
    /// Time limit for each command [default: 120]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<Seconds>,
    /// Let only matching paths change; repeatable [default: all]
    #[arg(long, value_name = "GLOB")]
    write: Vec<String>,
    /// Let no action or command change the workspace
    #[arg(long)]
    pub read_only: bool,
    /// How commands are confined [default: auto]
    #[arg(long, value_name = "MODE")]
    sandbox: Option<SandboxMode>,
    /// A TOML file of limits, file rules and commands; never picked up unasked
    #[arg(long, value_name = "FILE")]
    config: Option<Utf8PathBuf>,
    /// Name the session, or resume it: ids, budget and undo history carry on [default: generated]
    #[arg(long, value_name = "NAME")]
    pub session: Option<SessionName>,
    /// Scan the tree for every search, instead of indexing a large one in memory
    #[arg(long)]
    no_index: bool,
    #[command(flatten)]
    pub state: StateOption,
}

#[derive(Args, Default)]
pub struct StateOption {
    /// Where journals, undo data and logs go [default: $XDG_STATE_HOME/action-shell]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<Utf8PathBuf>,
}

impl StateOption {
    pub fn at(state: &StateFolder) -> Self {
        Self { state_dir: Some(state.location().to_owned()) }
    }

    pub fn open(&self) -> Result<StateFolder, Stop> {
        StateFolder::open(self.state_dir.as_deref()).map_err(|error| match &self.state_dir {
            Some(folder) => Stop::Usage(format!("cannot keep state in {folder}: {error}")),
            None => Stop::Failed(format!("found no folder to keep state in ({error}); name one with --state-dir")),
        })
    }
}

impl WorkspaceOptions {
    pub fn setup(&self, front: Front) -> Result<Setup, Stop> {
        let options = &self.options;
        let jail = open_workspace(&self.workspace)?;
        let mut config = options.load_config()?;
        let state = options.state.open()?;
        let mut files = options.file_settings(&mut config, &jail);
        files.state_folder = inside(&jail, spellings(state.as_named()));
        let links = options.config.as_deref().into_iter().chain([state.as_named()]).flat_map(links_on_the_way);
        files.config_file.extend(inside(&jail, links.collect()).into_iter().filter(|link| !link.is_root()));
        if files.state_folder.iter().any(RelPath::is_root)
            || jail.location().starts_with(state.location().join("sessions"))
        {
            return Err(Stop::Usage(format!(
                "the workspace is the state folder, {}; name another with --state-dir",
                state.location()
            )));
        }
        let tools =
            std::mem::take(&mut config.tools).into_iter().map(|(name, permission)| (name.into_inner(), permission));
        let rules = Rules { tools: tools.collect(), limits: options.limits(&config, front), files };
        Ok(Setup {
            jail,
            policy: policy(rules)?,
            index: !options.no_index && config.search.index.unwrap_or(true),
            state,
            state_cap_bytes: Some(config.state.max_mb.map_or(DEFAULT_STATE_MB, u64::from).saturating_mul(MIB as u64)),
            name: options.session.clone(),
            ids_may_repeat: front == Front::Jsonl,
            commands: options.commands(config),
        })
    }
}

impl Options {
    fn load_config(&self) -> Result<Config, Stop> {
        let Some(path) = &self.config else { return Ok(Config::default()) };
        let tools: Vec<_> = TOOLS.iter().map(|tool| tool.name).filter(|name| *name != "quit").collect();
        Config::load(path, &tools).map_err(|fault| Stop::Usage(format!("config file {path}: {fault}")))
    }

    fn limits(&self, config: &Config, front: Front) -> Limits {
        let file = &config.limits;
        let default = |count| (front == Front::Jsonl).then_some(count);
        Limits {
            actions: self.limit.or(file.actions).map_or(default(DEFAULT_ACTIONS), |limit| limit.0),
            repeats: self.repeats.or(file.repeats).map_or(default(DEFAULT_REPEATS), |limit| limit.0),
            output_bytes: self.max_output.or(file.output_bytes).map_or(DEFAULT_OUTPUT_BYTES, |cap| cap.0),
            total_output_bytes: file.total_output_bytes.and_then(|limit| limit.0),
            milliseconds: file.seconds.map(|seconds| seconds.0.as_millis() as u64),
        }
    }

    fn file_settings(&self, config: &mut Config, jail: &Jail) -> FileSettings {
        let file = std::mem::take(&mut config.files);
        // In .gitignore syntax a leading slash means the workspace root, so an absolute glob would never match.
        let from_root = |glob: String| {
            let rest = jail
                .spellings()
                .iter()
                .find_map(|root| glob.strip_prefix(root.as_str()).filter(|rest| rest.starts_with('/')));
            rest.map_or_else(|| glob.clone(), str::to_owned)
        };
        let globs = |globs: Vec<String>| globs.into_iter().map(from_root).collect::<Vec<_>>();
        FileSettings {
            write: if self.write.is_empty() { file.write } else { Some(self.write.clone()) }.map(globs),
            protect: globs(file.protect),
            hide: globs(file.hide),
            ask: globs(file.ask),
            read_only: self.read_only,
            config_file: self.config.iter().flat_map(|path| inside(jail, spellings(path))).collect(),
            state_folder: Vec::new(),
        }
    }

    fn commands(&self, config: Config) -> CommandSettings {
        let mut tables: std::collections::BTreeMap<_, _> =
            config.commands.into_iter().map(|(name, table)| (name.into_inner(), table)).collect();
        let test = tables.entry(TEST.to_owned()).or_default();
        test.argv = self.test.clone().or(test.argv.take());
        let commands = tables.into_iter().map(|(name, table)| {
            let command = NamedCommand {
                argv: table.argv.map(|argv| argv.0).unwrap_or_default(),
                timeout: self.timeout.or(table.timeout_seconds).map_or(DEFAULT_TIMEOUT, |seconds| seconds.0),
                env: table.env,
                pass_env: table.pass_env,
                network: table.network,
                permission: table.permission,
                gate: table.gate.unwrap_or(name == TEST),
                junit: table.junit,
            };
            (name, command)
        });
        let mut sandbox = config.sandbox;
        sandbox.mode = self.sandbox.unwrap_or(sandbox.mode);
        CommandSettings { commands: commands.collect(), sandbox }
    }
}

pub fn policy(rules: Rules) -> Result<Policy, Stop> {
    Policy::new(rules, Tool::natures()).map_err(|error| Stop::Usage(error.to_string()))
}

pub fn open_workspace(workspace: &Utf8Path) -> Result<Jail, Stop> {
    Jail::open(workspace).map_err(|error| {
        Stop::Usage(format!("cannot open the workspace {workspace}: {error}. Name a folder that exists."))
    })
}

/// Those of the operator's absolute paths that lie in the workspace.
fn inside(jail: &Jail, paths: Vec<Utf8PathBuf>) -> Vec<RelPath> {
    let within = |spelling: &Utf8PathBuf| {
        let rest = jail.spellings().iter().find_map(|root| spelling.strip_prefix(root).ok())?;
        rest.iter().collect::<Vec<_>>().join("/").parse().ok()
    };
    let mut paths: Vec<RelPath> = paths.iter().filter_map(within).collect();
    paths.dedup();
    paths
}
