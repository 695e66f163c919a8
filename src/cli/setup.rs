//! Opens what the options name: the workspace, the config file and the state folder.

use camino::{Utf8Path, Utf8PathBuf};
use clap::Args;

use super::also_read::readable_folder;
use super::exit::EarlyExit;
use crate::action::{TOOLS, Tool};
use crate::host::state::StateFolder;
use crate::host::{links_on_the_way, read_start, spellings};
use crate::jail::Jail;
use crate::policy::Policy;
use crate::session::Setup;
use crate::settings::rules::Rules;
use crate::settings::{CONFIG_BYTES, Config, Front, Locations, Options, Settings, StateOption};
use crate::types::path::RelPath;

#[derive(Args)]
pub struct WorkspaceOptions {
    /// The repository's folder
    #[arg(default_value = ".")]
    pub workspace: Utf8PathBuf,
    #[command(flatten)]
    pub options: Options,
}

impl WorkspaceOptions {
    pub fn setup(&self, front: Front) -> Result<Setup, EarlyExit> {
        let options = &self.options;
        let jail = open_workspace(&self.workspace)?;
        let config = options.config.as_deref().map(load_config).transpose()?.unwrap_or_default();
        let state = open_state(&options.state)?;
        let mut locations = locations(&jail, options.config.as_deref(), &state)?;
        for named in if options.also_read.is_empty() { &config.files.also_read } else { &options.also_read } {
            locations.also_read.extend(readable_folder(named, &jail, &state)?);
        }
        let Settings { rules, commands, index, state_cap_bytes } = Settings::new(options, config, front, locations)?;
        let (name, ids_may_repeat) = (options.session.clone(), front == Front::Jsonl);
        Ok(Setup { jail, policy: policy(rules)?, commands, index, state, state_cap_bytes, name, ids_may_repeat })
    }
}

pub fn policy(rules: Rules) -> Result<Policy, EarlyExit> {
    Policy::new(rules, TOOLS.iter().map(Tool::profile)).map_err(|error| EarlyExit::Usage(error.to_string()))
}

pub fn open_workspace(workspace: &Utf8Path) -> Result<Jail, EarlyExit> {
    Jail::open(workspace).map_err(|error| {
        EarlyExit::Usage(format!("cannot open the workspace {workspace}: {error}. Name a folder that exists."))
    })
}

pub fn open_state(option: &StateOption) -> Result<StateFolder, EarlyExit> {
    StateFolder::open(option.state_dir.as_deref()).map_err(|error| match &option.state_dir {
        Some(folder) => EarlyExit::Usage(format!("cannot keep state in {folder}: {error}")),
        None => EarlyExit::Failed(format!("found no folder to keep state in ({error}); name one with --state-dir")),
    })
}

fn load_config(path: &Utf8Path) -> Result<Config, EarlyExit> {
    let has_key = |tool: &&Tool| !tool.is_outside_budget && !tool.audience.is_host_only;
    let tools: Vec<_> = TOOLS.iter().filter(has_key).map(|tool| tool.name).collect();
    let bytes = read_start(path, CONFIG_BYTES + 1).map_err(|error| error.to_string());
    // Paths in it count from its real folder. Spelled with `..`, they would seem to lead through the workspace.
    let real_path = if path.iter().any(|name| name == "..") { spellings(path).into_iter().nth(1) } else { None };
    let real_path = real_path.unwrap_or_else(|| path.to_owned());
    let config = bytes.and_then(|bytes| Config::parse(&bytes, &real_path, &tools));
    config.map_err(|fault| EarlyExit::Usage(format!("config file {path}: {fault}")))
}

fn locations<'a>(jail: &'a Jail, config: Option<&Utf8Path>, state: &StateFolder) -> Result<Locations<'a>, EarlyExit> {
    let state_folder = inside(jail, spellings(state.as_named()));
    if state_folder.iter().any(RelPath::is_root) || jail.location().starts_with(state.location().join("sessions")) {
        let message = format!("the workspace is the state folder, {}; name another with --state-dir", state.location());
        return Err(EarlyExit::Usage(message));
    }
    let mut config_file = inside(jail, config.map(spellings).unwrap_or_default());
    let links = config.into_iter().chain([state.as_named()]).flat_map(links_on_the_way).collect();
    config_file.extend(inside(jail, links).into_iter().filter(|link| !link.is_root()));
    Ok(Locations { site: jail, config_file, state_folder, also_read: Vec::new() })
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
