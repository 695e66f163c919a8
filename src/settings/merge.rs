//! Joins the three sources of a setting: an option beats the config file, which beats the default.

use std::collections::BTreeMap;

use super::command_table::CommandTable;
use super::commands::{CommandSettings, EXEC, ExecSettings, NamedCommand, SandboxSettings, TEST};
use super::config::{Config, ExecTable, FilesTable, LimitsTable};
use super::defaults;
use super::features::Feature;
use super::globs::{BadGlob, RuleKind, Site, read_rules};
use super::network::NetworkSetting;
use super::options::Options;
use super::rules::Permission;
use super::rules::{FileSettings, Limits, ReadableFolder, Rules};
use crate::types::limits::{DEFAULT_OUTPUT_BYTES, MIB};
use crate::types::path::RelPath;

#[derive(Clone, Copy, PartialEq)]
pub enum Front {
    Jsonl,
    /// Serves a person's whole conversation, so it has no action or repeat limit unless one is set.
    Mcp,
}

/// Where the workspace is, and which of the operator's own files lie in it.
pub struct Locations<'a> {
    pub site: &'a dyn Site,
    pub config_file: Vec<RelPath>,
    pub state_folder: Vec<RelPath>,
    /// Where the folders are that the option and the config file name.
    pub also_read: Vec<ReadableFolder>,
}

pub struct Settings {
    pub rules: Rules,
    pub commands: CommandSettings,
    pub index: bool,
    /// `None` leaves other sessions alone.
    pub state_cap_bytes: Option<u64>,
}

/// The command that `--setup` gives.
const SETUP: &str = "setup";

impl Settings {
    pub fn new(options: &Options, config: Config, front: Front, locations: Locations) -> Result<Self, BadGlob> {
        let tools: BTreeMap<_, _> =
            config.tools.into_iter().map(|(name, permission)| (name.into_inner(), permission)).collect();
        let mut tables = BTreeMap::new();
        for (name, table) in config.commands {
            let after_edit = read_rules(&table.after_edit, RuleKind::Grants, locations.site)?;
            tables.insert(name.into_inner(), CommandTable { after_edit, ..table });
        }
        let mut owners = BTreeMap::new();
        for (agent, globs) in config.owners {
            owners.insert(agent.0, read_rules(&globs, RuleKind::Forbids, locations.site)?);
        }
        let state_mb = config.state.max_mb.map_or(defaults::STATE_MB, u64::from);
        let show = read_rules(&config.sandbox.show, RuleKind::Grants, locations.site)?;
        let mut commands = commands(options, tables, config.exec, SandboxSettings { show, ..config.sandbox });
        commands.verify = config.verify;
        commands.verify.tests = read_rules(&commands.verify.tests, RuleKind::Forbids, locations.site)?;
        commands.verify.source = read_rules(&commands.verify.source, RuleKind::Grants, locations.site)?;
        // A person sees each such run, so like an approved command it may change what needs approval.
        if tools.get(EXEC) == Some(&Permission::Ask) {
            commands.exec.command.permission = Permission::Ask;
        }
        let enabled = if options.enable.is_empty() { &config.enable } else { &options.enable };
        let exec = (!commands.exec.programs.is_empty()).then_some(Feature::Exec);
        let features = enabled.iter().flat_map(|word| word.0.clone()).chain(exec);
        Ok(Self {
            rules: Rules {
                limits: limits(options, &config.limits, front),
                files: FileSettings { owners, ..files(options, config.files, locations)? },
                tools,
                features: features.collect(),
                memory: config.memory,
                context: config.context,
                syntax: config.edits.syntax,
            },
            commands,
            index: !options.no_index && config.search.index.unwrap_or(true),
            state_cap_bytes: Some(state_mb.saturating_mul(MIB as u64)),
        })
    }
}

fn limits(options: &Options, table: &LimitsTable, front: Front) -> Limits {
    let default = |count| (front == Front::Jsonl).then_some(count);
    Limits {
        actions: options.limit.or(table.actions).map_or(default(defaults::ACTIONS), |limit| limit.0),
        repeats: options.repeats.or(table.repeats).map_or(default(defaults::REPEATS), |limit| limit.0),
        output_bytes: options.max_output.or(table.output_bytes).map_or(DEFAULT_OUTPUT_BYTES, |cap| cap.0),
        total_output_bytes: table.total_output_bytes.and_then(|limit| limit.0),
        milliseconds: table.seconds.map(|seconds| seconds.0.as_millis() as u64),
    }
}

fn files(options: &Options, table: FilesTable, locations: Locations) -> Result<FileSettings, BadGlob> {
    let forbidding = |globs: &[String]| read_rules(globs, RuleKind::Forbids, locations.site);
    let write = if options.write.is_empty() { table.write } else { Some(options.write.clone()) };
    Ok(FileSettings {
        write: write.map(|scope| read_rules(&scope, RuleKind::Grants, locations.site)).transpose()?,
        protect: forbidding(&table.protect)?,
        hide: forbidding(&table.hide)?,
        ask: forbidding(&table.ask)?,
        read_only: options.read_only,
        config_file: locations.config_file,
        state_folder: locations.state_folder,
        also_read: locations.also_read,
        owners: BTreeMap::new(),
        agent: options.agent.clone().map(|agent| agent.0),
    })
}

fn commands(
    options: &Options,
    mut tables: BTreeMap<String, CommandTable>,
    exec: ExecTable,
    mut sandbox: SandboxSettings,
) -> CommandSettings {
    let test = tables.entry(TEST.to_owned()).or_default();
    test.argv = options.test.clone().or(test.argv.take());
    if let Some(argv) = &options.setup {
        tables.entry(SETUP.to_owned()).or_insert_with(downloading).argv = Some(argv.clone());
    }
    sandbox.mode = options.sandbox.unwrap_or(sandbox.mode);
    let commands = tables.into_iter().map(|(name, table)| {
        let command = command(options, &name, table, &sandbox);
        (name, command)
    });
    let programs = if options.exec.is_empty() { &exec.programs } else { &options.exec };
    let exec = ExecSettings {
        programs: programs.iter().map(|program| program.0.clone()).collect(),
        command: command(options, EXEC, CommandTable { edits: true, ..Default::default() }, &sandbox),
    };
    CommandSettings { commands: commands.collect(), exec, verify: Default::default(), sandbox }
}

/// The settings of a command that installs packages.
fn downloading() -> CommandTable {
    let pass_env = defaults::DOWNLOAD_VARIABLES.split_whitespace().map(str::to_owned).collect();
    CommandTable { network: NetworkSetting { is_open: true, list: None }, pass_env, quiet: true, ..Default::default() }
}

fn command(options: &Options, name: &str, table: CommandTable, sandbox: &SandboxSettings) -> NamedCommand {
    // What a command says of a variable beats what is said for all, also when it only passes ours on.
    let is_passed = |name: &String| table.pass_env.contains(name) && std::env::var_os(name).is_some();
    let common = sandbox.env.clone().into_iter().filter(|(name, _)| !is_passed(name));
    NamedCommand {
        argv: table.argv.map(|argv| argv.0).unwrap_or_default(),
        timeout: options.timeout.or(table.timeout_seconds).map_or(defaults::TIMEOUT, |seconds| seconds.0),
        description: table.description,
        edits: table.edits,
        args: table.args,
        flags: table.flags,
        cwd: table.cwd.0,
        quiet: table.quiet,
        needs: table.needs,
        after_edit: table.after_edit,
        env: common.chain(table.env).collect(),
        pass_env: [&sandbox.pass_env[..], &table.pass_env].concat(),
        inherits_env: false,
        network: table.network.is_open,
        network_list: table.network.list,
        permission: table.permission,
        gate: table.gate.unwrap_or(name == TEST),
        junit: table.junit,
        coverage: table.coverage,
    }
}
