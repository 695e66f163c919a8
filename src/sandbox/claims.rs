//! Where files in the workspace say that their toolchains are. A model can write these, so none is taken on trust.

use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};

use crate::jail::Jail;
use crate::settings::commands::CommandSettings;

const HEAD_BYTES: u64 = 4096;

pub struct Claims {
    pub python_homes: Vec<Utf8PathBuf>,
    pub git_folder: Option<Utf8PathBuf>,
}

impl Claims {
    pub fn read(jail: &Jail, settings: &CommandSettings) -> Self {
        let text = |path: &Utf8Path| {
            let inside = path.strip_prefix(jail.location()).or_else(|_| path.strip_prefix(".")).unwrap_or(path);
            Some(head(jail.file(&inside.as_str().parse().ok()?).ok()?.0))
        };
        let active = std::env::var("VIRTUAL_ENV").ok();
        let programs = settings.commands.values().filter_map(|command| command.argv.first());
        let named = programs.filter_map(|program| Utf8Path::new(program).ancestors().nth(2));
        let venvs = [".venv", "venv"].into_iter().chain(active.as_deref()).map(Utf8Path::new).chain(named);
        Self {
            python_homes: venvs.filter_map(|venv| python_home(&text(&venv.join("pyvenv.cfg"))?)).collect(),
            git_folder: text(".git".into()).and_then(|text| Some(text.strip_prefix("gitdir:")?.trim().into())),
        }
    }
}

pub fn head(file: impl Read) -> String {
    let mut bytes = Vec::new();
    let _ = file.take(HEAD_BYTES).read_to_end(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

pub fn python_home(pyvenv: &str) -> Option<Utf8PathBuf> {
    setting(pyvenv, "home").map(Into::into)
}

pub fn setting<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines()
        .filter_map(|line| line.split_once('='))
        .find(|(key, _)| key.trim() == name)
        .map(|(_, value)| value.trim())
}
