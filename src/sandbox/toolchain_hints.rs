//! Where files in the workspace say that their toolchains are.
//!
//! A model can write those files, so `toolchains` checks each hint before it grants anything.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::files::head;
use crate::jail::Jail;
use crate::settings::commands::CommandSettings;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolchainHints {
    /// Each place where a virtual environment was looked for, and its `home`: the folder of its base interpreter.
    venvs: BTreeMap<Utf8PathBuf, Option<Utf8PathBuf>>,
    /// Where the `.git` file of a worktree or submodule points.
    pub git_folder: Option<Utf8PathBuf>,
}

impl ToolchainHints {
    pub fn python_homes(&self) -> impl Iterator<Item = &Utf8PathBuf> {
        self.venvs.values().flatten()
    }

    /// What was read earlier in the session wins. Only places that the operator has named since are taken as they are now.
    pub fn keep_earlier(&mut self, earlier: Self) {
        self.venvs.extend(earlier.venvs);
        self.git_folder = earlier.git_folder;
    }

    pub fn read(jail: &Jail, settings: &CommandSettings) -> Self {
        let active_venv = std::env::var("VIRTUAL_ENV").ok();
        let usual_venvs = [".venv", "venv"].into_iter().chain(active_venv.as_deref()).map(Utf8Path::new);
        // A program such as `env/bin/python` may lie in a venv of any name.
        let programs = settings.commands.values().filter_map(|command| command.argv.first());
        let named_venvs = programs.filter_map(|program| Utf8Path::new(program).ancestors().nth(2));
        let venvs = usual_venvs.chain(named_venvs);
        let home_of = |venv: &Utf8Path| python_home(&head_in_workspace(jail, &venv.join("pyvenv.cfg"))?);
        Self {
            venvs: venvs.map(|venv| (venv.to_owned(), home_of(venv))).collect(),
            git_folder: head_in_workspace(jail, ".git".into()).and_then(|text| git_folder(&text)),
        }
    }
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
