//! Running the operator's commands: which words, under which rules, and what to say of the result.

mod covers;
mod detect;
mod doctor;
mod environment;
mod hints;
mod junit;
mod run;
mod wording;

use std::cell::OnceCell;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use camino::Utf8Path;

use self::covers::Planner;
use self::detect::{Markers, Runner};
pub use self::doctor::doctor;
use crate::jail::Jail;
use crate::policy::{FileRules, Permission};
use crate::sandbox::{Ending, Job, Mode, Sandbox, Work};
use crate::search::Tree;
use crate::settings::commands::{CommandSettings, NamedCommand, TEST};
use crate::types::cancel::{Cancel, Never};
use crate::types::failure::{Code, Failure, Result};
use crate::types::reply::clipped;
use crate::verdict::Memory;

const SELECT_WORDS: usize = 500;
const SELECT_WORD_BYTES: usize = 1024;
const IMPORT_TIME: Duration = Duration::from_secs(10);

pub struct Commands {
    jail: Arc<Jail>,
    rules: Arc<FileRules>,
    settings: CommandSettings,
    sandbox: Sandbox,
    markers: Markers,
    runner: OnceCell<Runner>,
    planner: Planner,
    memory: Memory,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    pub name: String,
    pub argv: Vec<String>,
    pub permission: Permission,
    select: Vec<String>,
}

pub struct RunContext<'a> {
    pub tree: &'a Tree,
    pub cancel: &'a dyn Cancel,
    /// What is left of the session's wall-clock budget, which bounds the timeout.
    pub time_left: Option<Duration>,
    pub max_output: usize,
    /// Empty, and open to read and write.
    pub log: cap_std::fs::File,
    /// Such as `log://3`.
    pub log_name: String,
    /// For copies of files that the command tampered with. It need not exist yet.
    pub keep_folder: &'a Utf8Path,
}

impl Commands {
    /// Looks at a few names in the workspace, and starts no process.
    pub fn new(jail: Arc<Jail>, rules: Arc<FileRules>, settings: CommandSettings, state_folder: &Utf8Path) -> Self {
        Self {
            sandbox: Sandbox::new(&jail, settings.clone(), state_folder),
            markers: Markers::read(&jail),
            runner: OnceCell::new(),
            planner: Planner::default(),
            memory: Memory::default(),
            jail,
            rules,
            settings,
        }
    }

    /// Changes nothing in the workspace.
    pub fn prepare(&self, name: &str, select: &[String]) -> Result<Invocation> {
        let command = self.command(name)?;
        check_select(select)?;
        let argv = if command.argv.is_empty() {
            self.runner(command).ok_or_else(no_test_command)?.argv(select, &self.jail)
        } else {
            [&command.argv, select].concat()
        };
        Ok(Invocation { name: name.to_owned(), argv, permission: command.permission, select: select.to_vec() })
    }

    fn command(&self, name: &str) -> Result<&NamedCommand> {
        self.settings.commands.get(name).ok_or_else(|| {
            let allowed = self.settings.commands.iter().filter(|(_, command)| command.permission != Permission::Deny);
            let names: Vec<&str> = allowed.map(|(name, _)| name.as_str()).collect();
            let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            let advice = "`command` takes one of those names, not a command line; only the user can add to them";
            let message = format!("no command is named {:?}. The commands are: {names}. {advice}.", clipped(name, 100));
            Failure::new(Code::NoCommand, message)
        })
    }

    fn runner(&self, test: &NamedCommand) -> Option<&Runner> {
        self.runner.get().or_else(|| {
            let runner = self.markers.runner(&self.jail, |python| self.imports_pytest(python, test))?;
            Some(self.runner.get_or_init(|| runner))
        })
    }

    /// Nobody has approved a command yet, so this may write nothing, and runs no file of the workspace unconfined.
    fn imports_pytest(&self, python: &str, test: &NamedCommand) -> bool {
        let Ok(mode) = self.mode() else { return false };
        if mode == Mode::None && python.contains('/') {
            return false;
        }
        let script = "import sys; sys.path[:] = filter(None, sys.path); import importlib.util as u; \
            sys.exit(not u.find_spec('pytest'))";
        let mut env = environment::of(test);
        if mode == Mode::None {
            environment::keep_out_of(self.jail.location(), &mut env);
        }
        let job = Job { env, read_only: true, ..Job::new(Work::Run([python, "-c", script].map(String::from).into())) };
        self.sandbox.run(mode, job, IMPORT_TIME, &Never, &mut |_| ()).ending == Ending::Exited(0)
    }

    fn mode(&self) -> Result<Mode> {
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

/// The test command that a shell started here would take.
pub fn detected_test(jail: &Jail) -> Option<Vec<String>> {
    let jail = Arc::new(Jail::open(jail.location()).ok()?);
    let rules = Arc::new(FileRules::new(&Default::default()).ok()?);
    let commands = [(TEST.to_owned(), NamedCommand::default())].into();
    // No state folder is in use, so a name stands in that nothing can lie below.
    let commands =
        Commands::new(jail, rules, CommandSettings { commands, ..Default::default() }, "/dev/null/state".into());
    Some(commands.prepare(TEST, &[]).ok()?.argv)
}

fn no_test_command() -> Failure {
    let message = "no test command is set, and none was detected: at the start the workspace had no Cargo.toml, \
        package.json or go.mod, and it has no Python files. Ask the user to pass --test 'COMMAND', \
        or to set `argv` under [commands.test] in the config.";
    Failure::new(Code::NoCommand, message)
}

fn check_select(select: &[String]) -> Result<()> {
    if select.len() > SELECT_WORDS {
        return Err(Failure::arguments(format!(
            "`select` may hold {SELECT_WORDS} strings. Name files, or send fewer."
        )));
    }
    for word in select {
        let fault = match word.trim_start().chars().next() {
            None => "is blank".to_owned(),
            Some('-') => "starts with `-`, so it would be an option".to_owned(),
            Some('@') => "starts with `@`, so it would name a file of options".to_owned(),
            _ if word.contains('\0') => "holds a NUL character".to_owned(),
            _ if word.len() > SELECT_WORD_BYTES => format!("is longer than {SELECT_WORD_BYTES} bytes"),
            _ => continue,
        };
        let advice = "Give only the names of tests or test files, or leave `select` out to run them all";
        return Err(Failure::arguments(format!("{:?} in `select` {fault}. {advice}.", clipped(word, 100))));
    }
    Ok(())
}

impl fmt::Display for Invocation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.argv.iter().map(String::as_str);
        out.write_str(&shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default())
    }
}
