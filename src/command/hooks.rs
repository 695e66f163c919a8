//! Which commands follow an edit, and with which words.

use super::commands::{Commands, Prepared};
use super::invocation::Invocation;
use crate::settings::commands::TEST;
use crate::settings::globs::Globs;
use crate::types::failure::Result;
use crate::types::path::RelPath;

/// With more, a command line could pass the system's limit, so the hook runs several times.
const PATHS_PER_RUN: usize = 400;

/// One run of a command that has `after_edit`.
pub struct Hook {
    pub name: String,
    pub paths: Vec<RelPath>,
}

impl Commands {
    /// By name, but those that edit come first, so that a linter sees the formatter's work.
    pub fn hooks_for<'a>(&self, files: impl Iterator<Item = &'a RelPath> + Clone) -> Vec<Hook> {
        let mut commands: Vec<_> = self.settings.commands.iter().filter(|(_, it)| !it.after_edit.is_empty()).collect();
        commands.sort_by_key(|(_, command)| !command.edits);
        let mut hooks = Vec::new();
        for (name, command) in commands {
            let Ok(globs) = Globs::new(&command.after_edit) else { continue };
            let paths: Vec<RelPath> = files.clone().filter(|path| globs.grants(path, false)).cloned().collect();
            hooks.extend(paths.chunks(PATHS_PER_RUN).map(|paths| Hook { name: name.clone(), paths: paths.to_vec() }));
        }
        hooks
    }

    /// Changes nothing, and starts no process.
    pub fn prepare_hook(&self, Hook { name, paths }: &Hook) -> Result<Prepared> {
        if name == TEST {
            return self.prepare(TEST, &Vec::from_iter(paths.iter().map(|path| word(path, &RelPath::root()))));
        }
        let command = Box::new(self.command(name)?.clone());
        let cwd = self.jail.resolve(command.cwd.as_str(), crate::jail::FinalLink::Follow)?.path;
        let select: Vec<String> = paths.iter().map(|path| word(path, &cwd)).collect();
        let (name, argv, test) = (name.clone(), [&command.argv[..], &select].concat(), Box::default());
        Ok(Prepared::Ready(Invocation { name, argv, command, stdin: None, select, detected: None, test }))
    }
}

/// `path` as seen from `cwd`, spelled so that it cannot pass for an option.
fn word(path: &RelPath, cwd: &RelPath) -> String {
    let shared = path.names().zip(cwd.names()).take_while(|(a, b)| a == b).count();
    let way: Vec<&str> = cwd.names().skip(shared).map(|_| "..").chain(path.names().skip(shared)).collect();
    let word = way.join("/");
    if word.trim_start().starts_with(['-', '@']) { format!("./{word}") } else { word }
}
