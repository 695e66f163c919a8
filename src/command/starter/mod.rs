//! What `init` finds out about a project.

mod checks;

use std::sync::Arc;

use camino::Utf8PathBuf;

use super::commands::Commands;
use super::detect::{Project, TestTool};
use super::project_files::ProjectFiles;
use super::secrets;
use crate::jail::Jail;
use crate::policy::FileRules;
use crate::search::Tree;
use crate::settings::commands::{CommandSettings, NamedCommand, TEST};
use crate::types::path::RelPath;

#[derive(Default)]
pub struct Starter {
    /// The detected test command's words and folder.
    pub test: Option<(Vec<String>, RelPath)>,
    /// Whether the command may be written down. While it is detected, a reply says which tests it misses.
    pub runs_every_test: bool,
    pub checks: Vec<CheckCommand>,
    /// Outside the workspace.
    pub dependency_folders: Vec<Utf8PathBuf>,
    /// What commands need of a monorepo above the workspace.
    pub enclosing: Vec<Utf8PathBuf>,
    pub secrets: Vec<RelPath>,
}

pub struct CheckCommand {
    /// `lint`, `format` or `types`.
    pub name: &'static str,
    pub argv: Vec<String>,
    /// Why it cannot start here.
    pub problem: Option<String>,
}

pub fn starter(jail: &Jail) -> Option<Starter> {
    let jail = Arc::new(Jail::open(jail.location()).ok()?);
    let rules = Arc::new(FileRules::new(&Default::default()).ok()?);
    let files = ProjectFiles::new(&jail, RelPath::root());
    let candidates = checks::candidates(&files);
    let command = |argv: &[String]| NamedCommand { argv: argv.to_vec(), ..NamedCommand::default() };
    // The sandbox shows a program only if some command names it.
    let named = candidates.iter().enumerate().map(|(number, (_, argv))| (number.to_string(), command(argv)));
    let settings =
        CommandSettings { commands: named.chain([(TEST.to_owned(), command(&[]))]).collect(), ..Default::default() };
    // No state folder is in use. Nothing can lie below /dev/null, so this one hides nothing.
    let mut commands = Commands::new(jail.clone(), rules.clone(), settings, "/dev/null/state".into());
    let test = commands.test_command().ok().and_then(|test| test.detected);

    let best = |name: &'static str| {
        let tried = candidates.iter().filter(|(kind, _)| *kind == name).map(|(_, argv)| {
            let startup = commands.sandbox.choice().mode.map(|mode| commands.check_startup(name, &command(argv), mode));
            CheckCommand { name, argv: argv.clone(), problem: startup.and_then(|startup| startup.problem) }
        });
        tried.min_by_key(|check| check.problem.is_some())
    };
    let above = commands.sandbox.enclosing();
    let modules = if files.exists("package.json") { above.modules } else { Vec::new() };
    let cargo = if files.exists("Cargo.toml") { above.cargo } else { Vec::new() };
    let mut dependency_folders = commands.sandbox.dependency_folders(|name| files.exists(name));
    dependency_folders.extend(modules.iter().filter(|path| path.ends_with("node_modules")).cloned());
    Some(Starter {
        runs_every_test: commands.markers.left_out.is_empty()
            && commands.markers.passed_over.is_none()
            && !matches!(test, Some(Project { tool: TestTool::Unittest { .. }, .. })),
        test: test.map(|project| (project.tool.argv(true), project.folder)),
        checks: checks::kinds().filter_map(best).collect(),
        dependency_folders,
        enclosing: [modules, cargo].concat(),
        secrets: secrets::find(&jail, &rules, &Tree::new(jail.clone(), rules.clone(), false)),
    })
}
