//! A command with all of its words, ready to be judged and run.

use std::fmt;

use super::detect::Project;
use super::test_plan::TestPlan;
use crate::policy::{Effect, Subject};
use crate::settings::commands::NamedCommand;
use crate::types::digest::Digest;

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
    pub(super) detected: Option<Project>,
    /// Empty but for the test command.
    pub(super) test: Box<TestPlan>,
}

impl Invocation {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same test run, with whatever makes its runner name every test. See `Commands::take_test_list`.
    pub fn naming_tests(mut self) -> Self {
        self.test.names_tests = true;
        self
    }

    pub fn is_exec(&self) -> bool {
        self.stdin.is_some()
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
        // The short form is what sessions stored by the first release hold for their waiting approvals.
        if self.command.cwd.is_root() && !self.is_exec() {
            return Digest::of_json(&(&self.name, &self.argv));
        }
        Digest::of_json(&(&self.name, &self.argv, &self.command.cwd, &self.stdin))
    }
}

/// All that a person must see to approve it.
impl fmt::Display for Invocation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoter = shlex::Quoter::new().allow_nul(true);
        if !self.command.cwd.is_root() {
            write!(out, "cd {} && ", quoter.quote(self.command.cwd.as_str()).unwrap_or_default())?;
        }
        out.write_str(&quoter.join(self.argv.iter().map(String::as_str)).unwrap_or_default())?;
        match self.stdin.as_deref() {
            None | Some("") => Ok(()),
            Some(input) => write!(out, "\nwith this input:\n{input}"),
        }
    }
}
