//! Hints for what a command lacked without any refusal in its log: a variable, a hidden file, the monorepo around it.

use camino::Utf8Path;

use super::HintContext;
use super::evidence::{find_in_source, mentioned_files, words};
use crate::command::environment;
use crate::sandbox::{EffectiveMode, Job, Work};
use crate::settings::commands::NamedCommand;
use crate::settings::toml_list;
use crate::text::pattern;
use crate::types::path::RelPath;
use crate::types::reply::clipped;

const MAX_NAMES: usize = 4;
/// Set by shells, or named by runners in every failure.
const NEVER_THE_CAUSE: [&str; 7] = ["_", "PWD", "OLDPWD", "SHLVL", "RUST_BACKTRACE", "NO_COLOR", "FORCE_COLOR"];
const NO_MODULE: [&str; 8] = [
    "cannot find module",
    "cannot find package",
    "failed to resolve import",
    "failed to load url",
    "no module named",
    ": not found",
    "command not found",
    "node_modules missing",
];
const NO_WORKSPACE: [&str; 5] =
    ["workspace root", "failed to load manifest", "failed to get `", "failed to load source", "workspace.package"];
const NO_SNAPSHOT: [&str; 4] =
    ["new snapshot was not written", "snapshot was not written", "` mismatched", "snapshot does not exist"];
const UPDATES_SNAPSHOTS: [&str; 5] = ["-u", "--update", "--updateSnapshot", "--ci=false", "--snapshot-update"];
const LOADS_DOTENV: [&str; 4] = ["load_dotenv", "dotenv/config", "dotenv()", "godotenv.Load"];

impl HintContext<'_> {
    pub(super) fn monorepo(&self) -> Option<String> {
        let lacks = [self.shows(&NO_MODULE), self.shows(&NO_WORKSPACE), self.shows(&["not a git repository"])];
        let above = lacks.contains(&true).then(|| self.commands.sandbox.enclosing())?;
        let is_node = self.shows(&["node_modules", "npm", "node:", "yarn", "cannot find", "failed to", ": not found"]);
        let parts = [
            (lacks[0] && is_node, "hoisted modules", above.modules),
            (lacks[1], "Cargo workspace", above.cargo),
            (lacks[2], "git folder", above.git),
        ];
        let lacked = parts.iter().filter(|(is_lacked, _, paths)| *is_lacked && !paths.is_empty());
        let what = lacked.clone().map(|(_, what, _)| *what).collect::<Vec<_>>().join(" and ");
        let paths: Vec<_> = lacked.flat_map(|(_, _, paths)| paths).collect();
        let top = paths.iter().filter_map(|path| path.parent()).min_by_key(|folder| folder.as_str().len())?;
        let list = Some(toml_list(&paths)).filter(|list| list.len() <= 550).unwrap_or_else(|| toml_list([top]));
        Some(format!(
            "The sandbox does not show this package's {what} above the workspace; the user can set \
            `read = {list}` under [sandbox], or start the shell in {top}."
        ))
    }

    pub(super) fn hidden_file(&self) -> Option<String> {
        let (commands, hidden) = (self.commands, self.run.hidden);
        let state = commands.sandbox.grants().state_in_workspace();
        let hidden: Vec<&RelPath> = hidden.iter().filter(|path| Some(*path) != state.as_ref()).collect();
        hidden.first()?;
        let in_log = hidden.iter().find(|path| words(self.run.log).any(|word| is_mention(word, path)));
        let (path, used_by) = match in_log {
            Some(path) => (*path, String::new()),
            // Reading an empty file is no error, so the log may show only what came of it.
            None => {
                let find = |source: &str| hidden.iter().copied().find(|path| is_opened_by(source, path));
                let (source, path) = find_in_source(&commands.jail, &commands.rules, self.run.tree, find)?;
                (path, format!(", and {} uses it", clipped(source.as_str(), 100)))
            }
        };
        let path = clipped(path.as_str(), 150);
        Some(format!(
            "{path} is hidden, so commands see it empty{used_by}; if that is the cause, the user can set \
            `show = {}` under [sandbox], or make an exception with `!` in `hide` under [files].",
            toml_list([&path])
        ))
    }

    /// Names only variables that the shell has, and never their values.
    pub(super) fn variables(&self) -> Option<String> {
        let commands = self.commands;
        let mut job = Job { env: environment::of(self.command()), ..Job::new(Work::Run(Vec::new())) };
        commands.sandbox.adapt(&mut job, self.run.mode);
        let sources = mentioned_files(&commands.jail, &commands.rules, self.run.log);
        let texts = sources.iter().map(String::as_str).chain([self.run.log]);
        // A variable's name, where code reads it: `environ["A"]`, `process.env.A`, `Getenv("A")`, `env::var("A")`.
        let reads = pattern!(r#"(?i-u)env(?:iron)?(?:\.get|::var(?:_os)?|!)?(?:\.|[\[(] *['"])(\w+)"#);
        let read: Vec<&str> =
            texts.flat_map(|text| reads.captures_iter(text)).filter_map(|it| Some(it.get(1)?.as_str())).collect();
        let mut names = environment::withheld(&job.env);
        names.retain(|name| !NEVER_THE_CAUSE.contains(&name.as_str()));
        names.retain(|name| read.contains(&name.as_str()) || is_named_in(self.run.log, name));
        names.sort();
        names.truncate(MAX_NAMES);
        names.first()?;
        Some(format!(
            "The user's environment has {}, which commands do not get; if that is the cause, the user can set \
            `pass_env = {}` under {}.",
            names.join(", "),
            toml_list(&names),
            self.variables_table()
        ))
    }

    pub(super) fn snapshot(&self) -> Option<String> {
        if !self.shows(&NO_SNAPSHOT) || self.command().env.contains_key("CI") || self.command().inherits_env {
            return None;
        }
        let updates = |command: &NamedCommand| command.argv.iter().any(|word| UPDATES_SNAPSHOTS.contains(&&**word));
        let remedy = match self.other_commands(updates) {
            Some(names) => format!("`run` the command {names} to write it"),
            None => format!(
                "the user can set `env = {{ CI = \"\" }}` under {}, or name a command that passes -u",
                self.variables_table()
            ),
        };
        Some(format!("Commands run with CI=1, so a snapshot that is new is not written; {remedy}."))
    }

    pub(super) fn dependencies(&self) -> Option<String> {
        if self.run.mode != EffectiveMode::None && self.shows(&["creating virtualenv"]) {
            return Some(String::from(
                "Poetry found no environment, and the sandbox does not show its config.toml; the user can run \
                `poetry install`, or set POETRY_VIRTUALENVS_PATH before starting the shell, if that file moves them.",
            ));
        }
        let names = self.other_commands(NamedCommand::has_network).filter(|_| self.shows(&NO_MODULE))?;
        Some(format!("If a dependency is missing, the command {names} may fetch it; `run` it first."))
    }
}

fn is_mention(word: &str, path: &RelPath) -> bool {
    Utf8Path::new(word).ancestors().any(|above| above.ends_with(path.as_str()))
}

fn is_opened_by(source: &str, path: &RelPath) -> bool {
    let name = path.name();
    let is_named = source.match_indices(name).any(|(at, _)| {
        let (before, after) = (&source[..at], &source[at + name.len()..]);
        // A folder's name is often a plain word, so it counts only as the start of a path.
        let ends: &[char] = if name.contains('.') { &['"', '\'', '`', ' ', '\n', '/'] } else { &['/'] };
        before.ends_with(['"', '\'', '`', '/', '=']) && after.starts_with(ends)
    });
    let loads_dotenv = || LOADS_DOTENV.iter().any(|call| source.contains(call)) || source.contains("dotenv').config");
    is_named || (name == ".env" && loads_dotenv())
}

/// A name such as `DEBUG` is also a plain word of many logs, so it needs quotes or a `$`.
fn is_named_in(log: &str, name: &str) -> bool {
    let is_part = |letter: char| letter.is_alphanumeric() || letter == '_';
    log.match_indices(name).any(|(at, _)| {
        let (before, after) = (&log[..at], &log[at + name.len()..]);
        let is_marked = name.contains('_') || before.ends_with(['\'', '"', '`', '$']);
        let is_shouted = !name.contains(|letter: char| letter.is_lowercase());
        is_marked && is_shouted && !before.ends_with(is_part) && !after.starts_with(is_part)
    })
}
