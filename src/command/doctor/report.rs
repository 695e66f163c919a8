//! What `doctor` found, as JSON and as text.

use std::fmt;

use camino::Utf8PathBuf;
use serde::Serialize;

use super::exposure::Exposure;
use super::promises::Promise;
use super::startup::Startup;
use crate::sandbox::EffectiveMode;

#[derive(Serialize)]
pub struct Doctor {
    pub(super) workspace: Utf8PathBuf,
    /// `None` if commands are refused.
    pub(super) sandbox: Option<EffectiveMode>,
    pub(super) landlock_abi: i32,
    pub(super) promises: Vec<Promise>,
    pub(super) test_command: Option<Vec<String>>,
    pub(super) test_detected: bool,
    pub(super) commands: Vec<Startup>,
    pub(super) memory_mb: u64,
    pub(super) processes: u64,
    /// Outside the workspace. All are empty when commands are unconfined.
    pub(super) readable: Vec<Utf8PathBuf>,
    pub(super) writable: Vec<Utf8PathBuf>,
    /// In the workspace.
    pub(super) hidden: Vec<String>,
    pub(super) read_only: Vec<String>,
    /// Files that a model can read, and that look like secrets.
    pub(super) secrets: Vec<String>,
    pub(super) exposures: Vec<Exposure>,
    pub(super) remedies: Vec<String>,
    #[serde(skip)]
    pub(super) test_line: String,
}

impl fmt::Display for Doctor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = self.sandbox.map_or("unavailable".to_owned(), |mode| mode.to_string());
        let landlock = if self.landlock_abi > 0 {
            format!("Landlock ABI {}", self.landlock_abi)
        } else {
            "no Landlock".to_owned()
        };
        writeln!(out, "workspace  {}", self.workspace)?;
        writeln!(out, "sandbox    {mode} (this kernel has {landlock})")?;
        writeln!(out, "test       {}{}", self.test_line, if self.test_detected { " (detected)" } else { "" })?;
        if cfg!(target_os = "linux") {
            writeln!(out, "limits     {} MiB of memory, {} processes", self.memory_mb, self.processes)?;
        }
        let promises = self.promises.iter().map(|it| format!("{}  {}", if it.kept { "yes" } else { "NO " }, it.text));
        section(out, "As probed here, a command", promises)?;
        let commands = self.commands.iter().map(|command| match &command.problem {
            None => format!("yes  {}", command.name),
            Some(problem) => format!("NO   {}: {problem}", command.name),
        });
        section(out, "These commands can start", commands)?;
        let (in_etc, others): (Vec<_>, Vec<_>) = self.readable.iter().partition(|path| path.starts_with("/etc"));
        let in_etc = (!in_etc.is_empty()).then(|| format!("and {} entries of /etc, which --json lists", in_etc.len()));
        section(out, "Outside the workspace it can read", others.iter().map(ToString::to_string).chain(in_etc))?;
        section(out, "Outside the workspace it can write", self.writable.iter())?;
        section(out, "Inside, these are hidden", first_lines(&self.hidden))?;
        section(out, "Inside, these are read-only", first_lines(&self.read_only))?;
        section(out, "These are readable, and look like secrets", first_lines(&self.secrets))?;
        let exposures = self.exposures.iter().map(Exposure::summary);
        section(out, "These commands can both read secrets and reach the network", exposures)?;
        section(out, "What to do", self.remedies.iter())
    }
}

fn first_lines(paths: &[String]) -> impl Iterator<Item = String> {
    const SHOWN: usize = 10;
    let more = (paths.len() > SHOWN).then(|| format!("and {} more, which --json lists", paths.len() - SHOWN));
    paths.iter().take(SHOWN).cloned().chain(more)
}

fn section(out: &mut fmt::Formatter<'_>, title: &str, lines: impl Iterator<Item = impl fmt::Display>) -> fmt::Result {
    for (number, line) in lines.enumerate() {
        if number == 0 {
            writeln!(out, "\n{title}:")?;
        }
        writeln!(out, "  {line}")?;
    }
    Ok(())
}
