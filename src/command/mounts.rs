//! From a survey to the mounts that the sandbox lays over the workspace.

use std::collections::HashSet;

use super::survey::{ANY_NAME, Protection, Survey};
use crate::jail::FileKind;
use crate::policy::{Access, FileRules};
use crate::sandbox::MountRule;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;

/// Each file outside the write scope takes a mount. Past this many, whole folders are locked instead.
const SINGLE_FILES: usize = 2000;
/// Half of what the kernel allows a namespace by default, which leaves room for the folders above them.
const MAX_MOUNTS: usize = 50_000;

impl Survey {
    pub fn mount_rules(&self, rules: &FileRules) -> Result<Vec<(RelPath, MountRule)>> {
        let sealed = self.folders_to_seal(rules);
        let mut mount_rules: Vec<(RelPath, MountRule)> = Vec::new();
        // The rules on the folders above the current path.
        let mut above: Vec<(&RelPath, MountRule)> = Vec::new();
        for (path, &(protection, kind)) in &self.protections {
            above.retain(|(folder, _)| path.is_within(folder));
            let in_force = above.last().map_or(MountRule::Writable, |(_, rule)| *rule);
            let in_sealed = above.last().is_some_and(|(folder, _)| sealed.contains(folder));
            let rule = match protection {
                _ if in_force == MountRule::Hidden => continue,
                Protection::Hidden => MountRule::Hidden,
                Protection::Locked => MountRule::ReadOnly,
                Protection::OutOfScope if kind != FileKind::Folder || in_sealed || sealed.contains(path) => {
                    MountRule::ReadOnly
                }
                Protection::OutOfScope | Protection::Scratch | Protection::Open => MountRule::Writable,
            };
            if rule != in_force {
                mount_rules.push((path.clone(), rule));
                above.push((path, rule));
            }
            if kind == FileKind::Special && rule != MountRule::Hidden {
                mount_rules.push((path.clone(), MountRule::HiddenIfSocket));
            }
        }
        if mount_rules.len() > MAX_MOUNTS {
            let advice = "Ask the user to write rules that name whole folders";
            let message = format!(
                "the file rules single out {} paths, and the sandbox takes {MAX_MOUNTS}. {advice}.",
                mount_rules.len()
            );
            return Err(Failure::new(Code::ResourceLimit, message));
        }
        Ok(mount_rules)
    }

    /// The fullest folders that lie wholly outside the scope, until few enough single files are left.
    fn folders_to_seal(&self, rules: &FileRules) -> HashSet<&RelPath> {
        let mut left = self.out_of_scope().filter(|(_, kind)| *kind != FileKind::Folder).count();
        if left <= SINGLE_FILES {
            return HashSet::new();
        }
        let open = self.protections.iter().filter(|(_, (protection, _))| *protection == Protection::Open);
        let mixed: HashSet<RelPath> = open.flat_map(|(path, _)| path.folders_above()).collect();
        let mut whole: Vec<(usize, &RelPath)> = Vec::new();
        for (path, kind) in self.out_of_scope() {
            match whole.last_mut().filter(|(_, folder)| path.is_within(folder)) {
                Some((files, _)) => *files += usize::from(kind != FileKind::Folder),
                None if kind != FileKind::Folder || mixed.contains(path) => {}
                None if rules.access(&path.join(ANY_NAME), false) == Access::OutOfScope => whole.push((0, path)),
                None => {}
            }
        }
        whole.sort_unstable_by(|a, b| b.cmp(a));
        let is_needed = |(files, _): &(usize, &RelPath)| {
            let too_many = left > SINGLE_FILES;
            left -= files;
            too_many
        };
        whole.into_iter().take_while(is_needed).map(|(_, folder)| folder).collect()
    }
}
