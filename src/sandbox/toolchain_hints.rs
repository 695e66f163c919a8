//! Where files in the workspace say that their toolchains are.
//!
//! A model can write those files, so `toolchains` checks each hint before it grants anything.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::files::head;
use crate::jail::{FileKind, Jail};
use crate::settings::commands::CommandSettings;
use crate::types::path::RelPath;

/// How many folders of the root are searched for a virtual environment.
const SUBFOLDERS: usize = 200;
/// Where a project keeps programs of its own.
const PROGRAM_FOLDERS: [&str; 2] = [".venv/bin", "node_modules/.bin"];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolchainHints {
    /// Each place where a virtual environment was looked for, and its `home`: the folder of its base interpreter.
    venvs: BTreeMap<Utf8PathBuf, Option<Utf8PathBuf>>,
    /// The `home` of each virtual environment in a project one folder down.
    #[serde(default)]
    homes_below: Vec<Utf8PathBuf>,
    /// Where the `.git` file of a worktree or submodule points.
    pub git_folder: Option<Utf8PathBuf>,
    /// Each folder where the project's own programs were looked for, and their names.
    #[serde(default)]
    programs: BTreeMap<RelPath, BTreeSet<String>>,
}

impl ToolchainHints {
    pub fn python_homes(&self) -> impl Iterator<Item = &Utf8PathBuf> {
        self.venvs.values().flatten().chain(&self.homes_below)
    }

    /// What was read earlier in the session wins. Only places that the operator has named since are taken as they are now.
    pub fn keep_earlier(&mut self, earlier: Self) {
        self.venvs.extend(earlier.venvs);
        self.homes_below = earlier.homes_below;
        self.git_folder = earlier.git_folder;
        if earlier.programs.is_empty() {
            // The release that began this session kept no list, so any of them may be a model's.
            self.programs.values_mut().for_each(BTreeSet::clear);
        }
        self.programs.extend(earlier.programs);
    }

    /// The project's own program of this name that is nearest to `cwd`.
    pub fn own_program(&self, cwd: &RelPath, name: &str) -> Option<RelPath> {
        let has_it = |folder: &RelPath| self.programs.get(folder).is_some_and(|names| names.contains(name));
        program_folders(cwd).find(has_it).map(|folder| folder.join(name))
    }

    pub fn read(jail: &Jail, settings: &CommandSettings) -> Self {
        let active_venv = std::env::var("VIRTUAL_ENV").ok();
        let usual_venvs = [".venv", "venv"].into_iter().chain(active_venv.as_deref()).map(Utf8Path::new);
        // A program such as `env/bin/python` may lie in a venv of any name.
        let programs = settings.commands.values().filter_map(|command| command.argv.first());
        let named_venvs = programs.filter_map(|program| Utf8Path::new(program).ancestors().nth(2));
        let venvs = usual_venvs.chain(named_venvs);
        let root = RelPath::root();
        let starts: BTreeSet<&RelPath> =
            settings.commands.values().map(|command| &command.cwd).chain([&root]).collect();
        let venvs_below = starts.iter().filter(|cwd| !cwd.is_root()).map(|cwd| cwd.join(".venv").as_str().into());
        let venvs = venvs.map(Utf8Path::to_owned).chain(venvs_below);
        let folders: BTreeSet<RelPath> = starts.iter().flat_map(|cwd| program_folders(cwd)).collect();
        let home_of = |venv: &Utf8Path| python_home(&head_in_workspace(jail, &venv.join("pyvenv.cfg"))?);
        let top = jail.folder(&root).and_then(|folder| folder.list()).unwrap_or_default().entries;
        let subfolders = top.iter().filter(|(_, kind)| *kind == FileKind::Folder).take(SUBFOLDERS);
        Self {
            homes_below: subfolders.filter_map(|(name, _)| home_of(&Utf8Path::new(name).join(".venv"))).collect(),
            venvs: venvs.map(|venv| (venv.clone(), home_of(&venv))).collect(),
            programs: folders.into_iter().map(|folder| (folder.clone(), names_in(jail, &folder))).collect(),
            git_folder: head_in_workspace(jail, ".git".into()).and_then(|text| git_folder(&text)),
        }
    }
}

/// Nearest first.
fn program_folders(cwd: &RelPath) -> impl Iterator<Item = RelPath> + use<> {
    let upwards = std::iter::successors(Some(cwd.clone()), RelPath::parent);
    upwards
        .flat_map(|above| PROGRAM_FOLDERS.map(|folder| folder.split('/').fold(above.clone(), |at, name| at.join(name))))
}

fn names_in(jail: &Jail, folder: &RelPath) -> BTreeSet<String> {
    let entries = jail.folder(folder).and_then(|folder| folder.list()).unwrap_or_default().entries;
    entries.into_iter().filter(|(_, kind)| *kind != FileKind::Folder).map(|(name, _)| name).collect()
}

fn head_in_workspace(jail: &Jail, path: &Utf8Path) -> Option<String> {
    let relative = path.strip_prefix(jail.location()).or_else(|_| path.strip_prefix(".")).unwrap_or(path);
    let (file, _) = jail.file(&relative.as_str().parse().ok()?).ok()?;
    Some(head(file))
}

fn git_folder(git_file: &str) -> Option<Utf8PathBuf> {
    Some(git_file.strip_prefix("gitdir:")?.trim().into())
}

pub fn python_home(pyvenv: &str) -> Option<Utf8PathBuf> {
    setting(pyvenv, "home").map(Into::into)
}

/// The value on the first `name = value` line.
pub fn setting<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines()
        .filter_map(|line| line.split_once('='))
        .find(|(key, _)| key.trim() == name)
        .map(|(_, value)| value.trim())
}
