//! Notices when the file rules did not hold during a command.

use std::collections::BTreeMap;

use super::survey::Survey;
use crate::capture::CapturedChanges;
use crate::jail::{FileKind, Jail, Stat};
use crate::policy::{Access, FileRules};
use crate::sandbox::EffectiveMode;
use crate::types::caches::is_cache;
use crate::types::change::Node;
use crate::types::path::{RelPath, listed};

/// The state of the rules' paths before a run.
pub struct RuleWatch {
    pub mode: EffectiveMode,
    pub survey: Survey,
    hidden: Vec<(RelPath, Option<Stat>)>,
}

impl RuleWatch {
    pub fn new(mode: EffectiveMode, survey: Survey, jail: &Jail) -> Self {
        let hidden = survey.hidden().map(|path| (path.clone(), jail.stat(path).ok().flatten())).collect();
        Self { mode, survey, hidden }
    }

    /// What cannot be prevented must at least not pass in silence.
    pub fn notes(&self, captured: &CapturedChanges, jail: &Jail, rules: &FileRules) -> Vec<String> {
        let is_guarded = |path: &RelPath, is_folder| {
            let is_protected = rules.is_read_only() || matches!(rules.access(path, is_folder), Access::Protected(_));
            (is_protected || self.survey.guards(path)) && !is_cache(path)
        };
        let mut files: Vec<_> = captured.files().filter(|path| is_guarded(path, false)).collect();
        let mut reserved: BTreeMap<&str, Vec<&RelPath>> = BTreeMap::new();
        files.retain(|path| {
            let reservation = rules.reservation(path, false);
            reservation.map(|it| reserved.entry(&it.rule).or_default().push(path)).is_none()
        });
        let old_folders = captured.steps.iter().filter(|step| matches!(step.before, Node::Folder { .. }));
        let folders: Vec<_> = old_folders.map(|step| &step.path).filter(|path| is_guarded(path, true)).collect();
        let hidden: Vec<_> = self.hidden.iter().filter(|(path, old)| self.lost_hiding(jail, path, old)).collect();
        let hidden = Vec::from_iter(hidden.into_iter().map(|(path, _)| path));

        let mode = self.mode;
        let (on_files, on_hidden) = if mode == EffectiveMode::Namespaces {
            let lifted = "Saving a file from outside lifts the sandbox's guard on it until the command ends";
            (
                format!(
                    "is protected, yet changed during the command. {lifted}, so the command may have had a hand in it"
                ),
                format!("is hidden, and was replaced during the command. {lifted}, so the command may have read it"),
            )
        } else {
            (
                format!("is protected, yet changed during the command, which sandbox `{mode}` allows"),
                format!("is hidden, yet changed during the command, which sandbox `{mode}` allows"),
            )
        };
        let on_folders = "is a folder that the rules guard, yet the command removed it or changed its mode".to_owned();
        let findings = [(files, on_files), (hidden, on_hidden), (folders, on_folders)];
        let reserved =
            reserved.into_iter().map(|(rule, paths)| (paths, format!("is {rule}, yet changed during the command")));
        let findings = findings.into_iter().chain(reserved).filter(|(paths, _)| !paths.is_empty());
        findings.map(|(paths, what)| format!("{} {what}. Tell the user.", listed(paths))).collect()
    }

    fn lost_hiding(&self, jail: &Jail, path: &RelPath, before: &Option<Stat>) -> bool {
        let now = jail.stat(path).ok().flatten();
        if self.mode == EffectiveMode::Namespaces || before.is_some_and(|stat| stat.kind == FileKind::Folder) {
            // A mount stays on its inode, whatever is written there.
            now.map(|stat| stat.inode) != before.map(|stat| stat.inode)
        } else {
            now != *before
        }
    }
}
