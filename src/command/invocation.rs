//! A command with all of its words, ready to be judged and run.

use std::fmt;

use super::detect::Runner;
use crate::policy::{Effect, Subject};
use crate::settings::commands::NamedCommand;
use crate::types::digest::Digest;
use crate::types::failure::{Failure, Result};
use crate::types::reply::clipped;

const SELECT_WORDS: usize = 500;
const SELECT_WORD_BYTES: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    pub(super) name: String,
    pub(super) argv: Vec<String>,
    /// The settings that it runs under.
    pub(super) command: Box<NamedCommand>,
    /// Set for `exec` alone, though it may be empty.
    pub(super) stdin: Option<String>,
    pub(super) select: Vec<String>,
    /// Set if the operator gave no words, so that they were detected.
    pub(super) detected: Option<Runner>,
}

impl Invocation {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether what it changes is a numbered change.
    pub fn edits(&self) -> bool {
        self.command.edits
    }

    /// The names of the commands to run first.
    pub fn needs(&self) -> &[String] {
        &self.command.needs
    }
}

impl Effect for Invocation {
    fn subject(&self) -> Subject<'_> {
        Subject::Command { name: &self.name, permission: self.command.permission }
    }

    fn fingerprint(&self) -> Digest {
        Digest::of_json(&(&self.name, &self.argv))
    }
}

pub fn check_select(select: &[String]) -> Result<()> {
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
