//! From the file rules to what the sandbox lays over the workspace.

use std::collections::{BTreeMap, HashSet};

use crate::jail::{FileKind, Jail};
use crate::policy::{Access, CONFIG_FILE_RULE, FileRules, is_git};
use crate::sandbox::Cover;
use crate::search::{Seen, Tree};
use crate::types::cancel::Cancel;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;

/// Each file outside the write scope takes a mount. Past this many, whole folders are locked instead.
const SINGLE_FILES: usize = 2000;
/// Half of what the kernel allows a namespace by default, which leaves room for the folders above them.
const MAX_COVERS: usize = 50_000;
/// Tools rewrite these on every run, whether or not an ignore file says so.
const CACHES: [&str; 6] = ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".coverage"];
/// A name that only a rule for everything in a folder would match.
const ANY_NAME: &str = "\u{1}";
/// What git runs or obeys, in a git folder.
const GIT_TRUSTS: [&str; 4] = ["config", "config.worktree", "commondir", "hooks"];
const CONFIG_FILE: Access = Access::Protected(CONFIG_FILE_RULE);

/// Remembers enough of earlier runs that a command cannot widen the scope of the next.
#[derive(Default)]
pub struct Planner {
    /// Made by commands outside the write scope, and so theirs to change.
    made: HashSet<RelPath>,
    /// Once seen outside the scope. An ignore file that appears later does not make a build folder of one.
    held_folders: HashSet<RelPath>,
}

pub struct Ground<'a> {
    pub jail: &'a Jail,
    pub rules: &'a FileRules,
    pub tree: &'a Tree,
    pub cancel: &'a dyn Cancel,
    /// A person approved this run, so it may change what needs approval.
    pub approved: bool,
    /// The command's report, which it may write even outside the scope.
    pub report: Option<&'a RelPath>,
    pub state_folder: Option<RelPath>,
}

#[derive(Default)]
pub struct Survey {
    /// Everything that is not simply open, and the exceptions inside those.
    wants: BTreeMap<RelPath, (Want, FileKind)>,
    /// What a command could change to get code run outside the sandbox.
    pub trusted: Vec<RelPath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Want {
    Hidden,
    Locked,
    /// It cannot change, but if it is a folder, it can take new entries.
    OutOfScope,
    /// Outside the scope, but the command's own.
    Scratch,
    Open,
}

impl Planner {
    pub fn survey(&mut self, ground: &Ground) -> Result<Survey> {
        let mut survey = Survey::default();
        // The folders that lead to the entry in hand, and whether each has shown an entry yet.
        let mut trail = vec![(RelPath::root(), Want::Open, false)];
        let mut seemed_empty = Vec::new();
        let mut leave = |left: std::vec::Drain<(RelPath, Want, bool)>| {
            seemed_empty.extend(left.filter(|(_, _, has_entries)| !has_entries).map(|(folder, ..)| folder));
        };
        ground.tree.survey(&mut |seen| {
            leave(trail.drain(seen.path.names().count().min(trail.len())..));
            let Some((_, above, has_entries)) = trail.last_mut() else { return false };
            *has_entries = true;
            let want = self.want(seen, *above, ground);
            if want != *above || want == Want::OutOfScope || seen.kind == FileKind::Special {
                survey.wants.insert(seen.path.clone(), (want, seen.kind));
            }
            survey.note_trusted(seen, want, ground.rules);
            let enter = seen.kind == FileKind::Folder
                && want != Want::Hidden
                && !is_git_data(&seen.path)
                && !ground.cancel.requested();
            trail.extend(enter.then(|| (seen.path.clone(), want, false)));
            enter
        });
        leave(trail.drain(..));
        ground.cancel.check()?;
        // A command could make a folder unreadable for one survey, and readable again to get at what it hides.
        for folder in seemed_empty {
            match ground.jail.folder(&folder).and_then(|folder| folder.list()) {
                Ok(listing) if listing.entries.is_empty() => {}
                Err(error) if folder.is_root() => return Err(Failure::io("list the workspace", error)),
                Ok(_) if folder.is_root() => return self.survey(ground),
                _ => drop(survey.wants.insert(folder, (Want::Hidden, FileKind::Folder))),
            }
        }
        survey.hide_whole_folders(ground);
        let held = survey.wants.iter().filter(|(_, wanted)| **wanted == (Want::OutOfScope, FileKind::Folder));
        self.held_folders.extend(held.map(|(folder, _)| folder.clone()));
        Ok(survey)
    }

    /// Call after a run, with the survey from before it.
    pub fn note_made(&mut self, before: &Survey, ground: &Ground) {
        if ground.rules.write_scope().is_some()
            && let Ok(after) = self.survey(ground)
        {
            let is_new = |path: &&RelPath| !before.wants.contains_key(path);
            self.made.extend(after.out_of_scope().map(|(path, _)| path).filter(is_new).cloned());
        }
    }

    fn want(&self, seen: &Seen, above: Want, ground: &Ground) -> Want {
        let (path, is_folder, is_link) = (&seen.path, seen.kind == FileKind::Folder, seen.kind == FileKind::Symlink);
        let is_locked =
            |access| matches!(access, Access::Protected(_)) || (matches!(access, Access::Ask(_)) && !ground.approved);
        match ground.rules.access(path, is_folder) {
            Access::Hidden(_) => Want::Hidden,
            _ if ground.state_folder.as_ref() == Some(path) => Want::Hidden,
            access if is_locked(access) => Want::Locked,
            // A symlink may stand for the folder that a rule such as `secrets/` or `tests/**` means.
            _ if is_link && ground.rules.hides_entry(path, true) => Want::Hidden,
            // `tests/**` does not match `tests`, but no new file may appear there either.
            _ if (is_folder || is_link) && is_locked(ground.rules.access(&path.join(ANY_NAME), false)) => Want::Locked,
            Access::OutOfScope if above == Want::Scratch || self.is_scratch(seen, ground) => Want::Scratch,
            Access::OutOfScope => Want::OutOfScope,
            _ => Want::Open,
        }
    }

    fn is_scratch(&self, Seen { path, kind, ignored }: &Seen, ground: &Ground) -> bool {
        let is_cargo_output =
            || path.name() == "target" && matches!(ground.jail.stat(&path.join("CACHEDIR.TAG")), Ok(Some(_)));
        let is_build_folder =
            *kind == FileKind::Folder && (*ignored || is_cargo_output()) && !self.held_folders.contains(path);
        is_build_folder || is_cache(path.name()) || self.made.contains(path) || ground.report == Some(path)
    }
}

impl Survey {
    /// Whether the rules wanted this existing file left as it was.
    pub fn guards(&self, path: &RelPath) -> bool {
        let nearest =
            [path.clone()].into_iter().chain(path.folders_above()).find_map(|at| Some((self.wants.get(&at)?.0, at)));
        nearest.is_some_and(|(want, at)| want == Want::Locked || (want == Want::OutOfScope && at == *path))
    }

    pub fn covers(&self, rules: &FileRules) -> Result<Vec<(RelPath, Cover)>> {
        let sealed = self.folders_to_seal(rules);
        let mut covers: Vec<(RelPath, Cover)> = Vec::new();
        // The covers above the path in hand.
        let mut above: Vec<(&RelPath, Cover)> = Vec::new();
        for (path, &(want, kind)) in &self.wants {
            above.retain(|(folder, _)| path.is_within(folder));
            let in_force = above.last().map_or(Cover::Open, |(_, cover)| *cover);
            let in_sealed = above.last().is_some_and(|(folder, _)| sealed.contains(folder));
            let cover = match want {
                _ if in_force == Cover::Hidden => continue,
                Want::Hidden => Cover::Hidden,
                Want::Locked => Cover::Locked,
                Want::OutOfScope if kind != FileKind::Folder || in_sealed || sealed.contains(path) => Cover::Locked,
                Want::OutOfScope | Want::Scratch | Want::Open => Cover::Open,
            };
            if cover != in_force {
                covers.push((path.clone(), cover));
                above.push((path, cover));
            }
            if kind == FileKind::Special && cover != Cover::Hidden {
                covers.push((path.clone(), Cover::Special));
            }
        }
        if covers.len() > MAX_COVERS {
            let advice = "Ask the user to write rules that name whole folders";
            let message = format!(
                "the file rules single out {} paths, and the sandbox takes {MAX_COVERS}. {advice}.",
                covers.len()
            );
            return Err(Failure::new(Code::ResourceLimit, message));
        }
        Ok(covers)
    }

    /// The fullest folders that lie wholly outside the scope, until few enough single files are left.
    fn folders_to_seal(&self, rules: &FileRules) -> HashSet<&RelPath> {
        let mut left = self.out_of_scope().filter(|(_, kind)| *kind != FileKind::Folder).count();
        if left <= SINGLE_FILES {
            return HashSet::new();
        }
        let open = self.wants.iter().filter(|(_, (want, _))| *want == Want::Open);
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

    fn out_of_scope(&self) -> impl Iterator<Item = (&RelPath, FileKind)> {
        self.wants.iter().filter(|(_, (want, _))| *want == Want::OutOfScope).map(|(path, (_, kind))| (path, *kind))
    }

    /// `secrets/**` hides each entry of a folder. Hiding the folder hides their names too.
    fn hide_whole_folders(&mut self, ground: &Ground) {
        let hidden = self.wants.iter().filter(|(_, (want, _))| *want == Want::Hidden);
        let folders: HashSet<RelPath> = hidden.filter_map(|(path, _)| path.folders_above().next()).collect();
        for folder in folders.into_iter().filter(|folder| ground.rules.hides_entry(&folder.join(ANY_NAME), false)) {
            let is_hidden = |(name, kind): &(String, FileKind)| {
                ground.rules.hides_entry(&folder.join(name), *kind == FileKind::Folder)
            };
            if ground.jail.folder(&folder).and_then(|it| it.list()).is_ok_and(|it| it.entries.iter().all(is_hidden)) {
                self.wants.insert(folder, (Want::Hidden, FileKind::Folder));
            }
        }
    }

    fn note_trusted(&mut self, Seen { path, kind, .. }: &Seen, want: Want, rules: &FileRules) {
        if !matches!(want, Want::Locked | Want::Hidden) {
            return;
        }
        let is_submodule =
            || path.name() == "HEAD" && path.names().any(is_git) && path.names().any(|name| name == "modules");
        match path.parent() {
            _ if is_git(path.name()) && *kind == FileKind::Folder => {
                self.trusted.extend(GIT_TRUSTS.map(|name| path.join(name)))
            }
            _ if is_git(path.name()) || rules.access(path, false) == CONFIG_FILE => self.trusted.push(path.clone()),
            Some(folder) if is_submodule() => self.trusted.extend(GIT_TRUSTS.map(|name| folder.join(name))),
            _ => {}
        }
    }
}

pub fn is_cache(name: &str) -> bool {
    CACHES.contains(&name)
}

/// Large, locked with the rest of `.git`, and holding no name that a rule would single out.
fn is_git_data(folder: &RelPath) -> bool {
    matches!(folder.name(), "objects" | "refs" | "logs") && folder.names().any(is_git)
}
