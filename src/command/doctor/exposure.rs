//! The commands that can both read secrets and reach the network, and so could send them away.

use serde::Serialize;

use crate::command::environment;
use crate::sandbox::EffectiveMode;
use crate::settings::commands::{CommandSettings, EXEC, NamedCommand, TEST};
use crate::text::pattern;
use crate::types::reply::counted;

/// The name of a variable that holds a credential has one of these among its words.
const SECRET_WORDS: &str = "TOKEN SECRET PASSWORD PASSWD PASS KEY APIKEY CREDENTIAL CREDENTIALS AUTH DSN PAT";
/// These also count at the end of a longer word, as in `PGPASSWORD`.
const SECRET_ENDINGS: [&str; 4] = ["TOKEN", "SECRET", "PASSWORD", "PASSWD"];
const SECRETS_NAMED: usize = 3;

#[derive(Serialize)]
pub struct Exposure {
    pub command: String,
    /// The names of files and variables, never their contents.
    pub secrets: Vec<String>,
}

impl Exposure {
    pub fn summary(&self) -> String {
        let more = self.secrets.len().checked_sub(SECRETS_NAMED).filter(|&more| more > 0);
        let more = more.map(|more| format!(", and {}", counted(more, "other")));
        let first = &self.secrets[..self.secrets.len().min(SECRETS_NAMED)];
        format!("{}: {}{}", self.command, first.join(", "), more.unwrap_or_default())
    }
}

/// `files` are the secrets that every command can read under `mode`.
pub fn find(settings: &CommandSettings, mode: EffectiveMode, files: &[String]) -> Vec<Exposure> {
    let exposure = |(name, command): (&str, &NamedCommand)| {
        let is_unconfined = mode == EffectiveMode::None;
        let has_destinations = command.network_list.as_ref().is_some_and(|list| !list.is_empty());
        if !(is_unconfined || command.network || has_destinations) {
            return None;
        }
        let variables = environment::of(command).into_iter().filter(|(name, value)| holds_secret(name, value));
        let home = is_unconfined.then(|| "all of your files".to_owned());
        let secrets: Vec<String> =
            home.into_iter().chain(variables.map(|(name, _)| format!("${name}"))).chain(files.to_vec()).collect();
        (!secrets.is_empty()).then(|| Exposure { command: name.to_owned(), secrets })
    };
    let test = settings.commands.get_key_value(TEST).map(|(name, command)| (name.as_str(), command));
    let others = settings.runnable().filter(|(name, _)| *name != TEST);
    let exec = settings.exec.is_on().then_some((EXEC, &settings.exec.command));
    test.into_iter().chain(others).chain(exec).filter_map(exposure).collect()
}

fn holds_secret(name: &str, value: &str) -> bool {
    let is_secret = |word: &str| {
        SECRET_WORDS.split(' ').any(|known| known == word) || SECRET_ENDINGS.iter().any(|end| word.ends_with(end))
    };
    let is_named_so = name.to_uppercase().split('_').any(is_secret);
    let has_password = pattern!(r"://[^/@\s]*:[^/@\s]+@").is_match(value);
    (is_named_so && !value.is_empty()) || has_password
}
