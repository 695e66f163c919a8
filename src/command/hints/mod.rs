//! When a failure may be the shell's doing, says so, and names the setting or the command that would help.

mod evidence;
mod refusals;
mod withheld;

use super::commands::Commands;
use super::invocation::Invocation;
use crate::sandbox::EffectiveMode;
use crate::search::Tree;
use crate::settings::commands::NamedCommand;
use crate::types::limits::NOTE_BYTES;
use crate::types::path::RelPath;

const MAX_HINTS: usize = 3;
/// Leaves room for the note that names the log.
const HINTS_BYTES: usize = NOTE_BYTES - 200;

pub struct FailedRun<'a> {
    pub invocation: &'a Invocation,
    pub mode: EffectiveMode,
    pub hidden: &'a [RelPath],
    pub tree: &'a Tree,
    /// The reply, and the ends of the log.
    pub log: &'a str,
}

struct HintContext<'a> {
    commands: &'a Commands,
    run: FailedRun<'a>,
    lower_log: String,
}

impl Commands {
    pub(super) fn hints(&self, run: FailedRun) -> Vec<String> {
        let context = HintContext { commands: self, lower_log: run.log.to_ascii_lowercase(), run };
        let mut hints = Vec::new();
        if context.run.mode != EffectiveMode::None {
            hints.extend(context.monorepo());
            hints.extend(context.refusals());
            hints.extend(context.hidden_file());
        }
        hints.extend(context.variables());
        hints.extend(context.snapshot());
        hints.extend(context.dependencies().filter(|_| hints.is_empty()));
        let mut bytes = 0;
        let fits = |hint: &String| {
            let is_first = bytes == 0;
            bytes += hint.len();
            is_first || bytes <= HINTS_BYTES
        };
        hints.into_iter().take(MAX_HINTS).take_while(fits).collect()
    }
}

impl HintContext<'_> {
    fn command(&self) -> &NamedCommand {
        &self.run.invocation.command
    }

    /// The config's table for this command. `exec` has none of its own.
    fn table(&self) -> Option<String> {
        let invocation = self.run.invocation;
        invocation.stdin.is_none().then(|| format!("[commands.{}]", invocation.name))
    }

    fn variables_table(&self) -> String {
        self.table().unwrap_or_else(|| "[sandbox]".to_owned())
    }

    fn shows(&self, signs: &[&str]) -> bool {
        signs.iter().any(|sign| self.lower_log.contains(sign))
    }

    /// The names of the other commands that a model may run and that `helps` picks, ready for a sentence.
    fn other_commands(&self, helps: impl Fn(&NamedCommand) -> bool) -> Option<String> {
        let others = self.commands.settings.runnable().filter(|(name, _)| *name != self.run.invocation.name);
        let names: Vec<_> = others.filter(|(_, command)| helps(command)).map(|(name, _)| format!("`{name}`")).collect();
        (!names.is_empty()).then(|| names[..names.len().min(3)].join(" or "))
    }
}
