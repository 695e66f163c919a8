//! The walk before a command, which finds the paths that the sandbox must hide or protect.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::folder_marks::FolderMarks;
use crate::jail::{FileKind, Jail};
use crate::policy::{Access, CONFIG_FILE_RULE, FileRules, is_git};
use crate::search::{SurveyEntry, Tree};
use crate::settings::globs::Globs;
use crate::types::caches::is_cache_name;
use crate::types::cancel::{Cancel, Never};
use crate::types::failure::{Failure, Result};
use crate::types::path::RelPath;

/// A name that only a rule for everything in a folder would match.
pub(super) const ANY_NAME: &str = "\u{1}";
/// What git runs or obeys, in a git folder.
const GIT_TRUSTS: [&str; 4] = ["config", "config.worktree", "commondir", "hooks"];
const CONFIG_FILE: Access = Access::Protected(CONFIG_FILE_RULE);

/// What earlier runs have shown of the write scope, so that a command cannot widen the scope of the next.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ScopeFacts {
    /// Made by commands outside the write scope, and so theirs to change.
    made: BTreeSet<RelPath>,
    /// Folders seen outside the scope. Ignoring one later does not turn it into build output, which commands may write.
    held_folders: BTreeSet<RelPath>,
}

pub struct SurveyInput<'a> {
    pub jail: &'a Jail,
    pub rules: &'a FileRules,
    pub tree: &'a Tree,
    pub cancel: &'a dyn Cancel,
    /// A person approved this run, so it may change what needs approval.
    pub approved: bool,
    /// The command's reports, which it may write even outside the scope.
    pub reports: &'a [RelPath],
    pub state_folder: Option<RelPath>,
    /// Hidden from actions, but readable by commands.
    pub shown: Option<&'a Globs>,
}

impl<'a> SurveyInput<'a> {
    fn shows(&self, path: &RelPath, is_folder: bool) -> bool {
        self.shown.is_some_and(|globs| globs.grants(path, is_folder))
    }

    /// For a survey that no command follows.
    pub fn plain(jail: &'a Jail, rules: &'a FileRules, tree: &'a Tree) -> Self {
        Self { jail, rules, tree, cancel: &Never, approved: false, reports: &[], state_folder: None, shown: None }
    }
}

/// A survey passes over a folder in which an earlier one singled out nothing, for as long as its names stay the same.
pub type SurveyMarks = FolderMarks<Uniform>;

/// All that lies in a folder has this protection, in a run that is or is not approved. Nothing else about a run
/// matters there: ignore files, reports and `ScopeFacts` bear only on paths that are singled out either way.
#[derive(Clone, Copy, PartialEq)]
pub struct Uniform(Protection, bool);

#[derive(Debug, Default, PartialEq)]
pub struct Survey {
    /// Everything that is not simply open, and the exceptions inside those.
    pub(super) protections: BTreeMap<RelPath, (Protection, FileKind)>,
    /// What a command could change to get code run outside the sandbox.
    pub trusted: Vec<RelPath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protection {
    Hidden,
    Locked,
    /// It cannot change, but if it is a folder, it can take new entries.
    OutOfScope,
    /// Outside the scope, but the command's own.
    Scratch,
    Open,
}

impl ScopeFacts {
    /// The `marks` must be from the same tree and rules.
    pub fn survey(&self, input: &SurveyInput, marks: &mut SurveyMarks) -> Result<Survey> {
        let mut survey = Survey::default();
        let mut round = marks.begin(input.jail);
        // The folders that lead to the entry in hand, and whether each has shown an entry yet.
        let mut ancestors = vec![(RelPath::root(), Protection::Open, false)];
        let mut seemed_empty = Vec::new();
        let mut leave = |left: std::vec::Drain<(RelPath, Protection, bool)>| {
            seemed_empty.extend(left.filter(|(_, _, has_entries)| !has_entries).map(|(folder, ..)| folder));
        };
        input.tree.survey(&mut |entry| {
            leave(ancestors.drain(entry.path.names().count().min(ancestors.len())..));
            let Some((_, above, has_entries)) = ancestors.last_mut() else { return false };
            *has_entries = true;
            if !round.count_entry() {
                return false;
            }
            let access = input.rules.access(&entry.path, entry.kind == FileKind::Folder);
            let protection = self.protection(entry, access, *above, input);
            let is_singled_out =
                protection != *above || protection == Protection::OutOfScope || entry.kind == FileKind::Special;
            if is_singled_out {
                survey.protections.insert(entry.path.clone(), (protection, entry.kind));
            }
            let is_trusted = survey.note_trusted(entry, protection, input.rules);
            // What is shown to this run may be hidden from the next.
            if is_singled_out || is_trusted || matches!(access, Access::Hidden(_)) {
                round.exclude_above(&entry.path);
            }
            let holds_state = || input.state_folder.as_ref().is_some_and(|state| state.is_within(&entry.path));
            let mark = Uniform(protection, input.approved);
            let enter = entry.kind == FileKind::Folder
                && protection != Protection::Hidden
                && !is_git_data(&entry.path)
                && (!round.is_marked(&entry.path, &mark) || holds_state())
                && !input.cancel.requested();
            if enter {
                round.enter(&entry.path, mark);
            }
            ancestors.extend(enter.then(|| (entry.path.clone(), protection, false)));
            enter
        });
        leave(ancestors.drain(..));
        input.cancel.check()?;
        if round.must_start_again() {
            return self.survey(input, marks);
        }
        // A command could make a folder unreadable for one survey, and readable again to get at what it hides.
        for folder in seemed_empty {
            match input.jail.folder(&folder).and_then(|folder| folder.list()) {
                Ok(listing) if listing.entries.is_empty() => {}
                Err(error) if folder.is_root() => return Err(Failure::io("list the workspace", error)),
                Ok(_) if folder.is_root() => return self.survey(input, marks),
                _ => {
                    round.exclude(&folder);
                    survey.protections.insert(folder, (Protection::Hidden, FileKind::Folder));
                }
            }
        }
        round.finish();
        survey.hide_whole_folders(input);
        Ok(survey)
    }

    /// What `survey` adds to these facts. `is_made` tells which paths a command has just made.
    pub fn news(&self, survey: &Survey, is_made: impl Fn(&RelPath) -> bool) -> Option<Self> {
        let mut news = Self::default();
        for (path, kind) in survey.out_of_scope() {
            if kind == FileKind::Folder && !self.held_folders.contains(path) {
                news.held_folders.insert(path.clone());
            }
            if is_made(path) {
                news.made.insert(path.clone());
            }
        }
        (news != Self::default()).then_some(news)
    }

    pub fn extend(&mut self, news: Self) {
        self.made.extend(news.made);
        self.held_folders.extend(news.held_folders);
    }

    fn protection(&self, entry: &SurveyEntry, access: Access, above: Protection, input: &SurveyInput) -> Protection {
        let (path, is_folder, is_link) = (&entry.path, entry.kind == FileKind::Folder, entry.kind == FileKind::Symlink);
        let is_locked =
            |access| matches!(access, Access::Protected(_)) || (matches!(access, Access::Ask(_)) && !input.approved);
        match access {
            _ if input.state_folder.as_ref() == Some(path) => Protection::Hidden,
            Access::Hidden(_) if input.shows(path, is_folder) => Protection::Locked,
            Access::Hidden(_) => Protection::Hidden,
            access if is_locked(access) => Protection::Locked,
            // A symlink may stand for the folder that a rule such as `secrets/` or `tests/**` means.
            _ if is_link && input.rules.hides_entry(path, true) => Protection::Hidden,
            // `tests/**` does not match `tests`, but no new file may appear there either.
            _ if (is_folder || is_link) && is_locked(input.rules.access(&path.join(ANY_NAME), false)) => {
                Protection::Locked
            }
            Access::OutOfScope if above == Protection::Scratch || self.is_scratch(entry, input) => Protection::Scratch,
            Access::OutOfScope => Protection::OutOfScope,
            _ => Protection::Open,
        }
    }

    fn is_scratch(&self, SurveyEntry { path, kind, ignored }: &SurveyEntry, input: &SurveyInput) -> bool {
        let is_cargo_output =
            || path.name() == "target" && matches!(input.jail.stat(&path.join("CACHEDIR.TAG")), Ok(Some(_)));
        let is_build_folder =
            *kind == FileKind::Folder && (*ignored || is_cargo_output()) && !self.held_folders.contains(path);
        is_build_folder || is_cache_name(path.name()) || self.made.contains(path) || input.reports.contains(path)
    }
}

impl Survey {
    /// Whether the rules wanted this existing file left as it was.
    pub fn guards(&self, path: &RelPath) -> bool {
        let nearest = [path.clone()]
            .into_iter()
            .chain(path.folders_above())
            .find_map(|at| Some((self.protections.get(&at)?.0, at)));
        nearest.is_some_and(|(protection, at)| {
            protection == Protection::Locked || (protection == Protection::OutOfScope && at == *path)
        })
    }

    pub fn singles_out(&self, path: &RelPath) -> bool {
        self.protections.contains_key(path)
    }

    pub fn hidden(&self) -> impl Iterator<Item = &RelPath> {
        self.protections.iter().filter(|(_, (protection, _))| *protection == Protection::Hidden).map(|(path, _)| path)
    }

    pub(super) fn out_of_scope(&self) -> impl Iterator<Item = (&RelPath, FileKind)> {
        self.protections
            .iter()
            .filter(|(_, (protection, _))| *protection == Protection::OutOfScope)
            .map(|(path, (_, kind))| (path, *kind))
    }

    /// `secrets/**` hides each entry of a folder. Hiding the folder hides their names too.
    fn hide_whole_folders(&mut self, input: &SurveyInput) {
        let hidden = self.protections.iter().filter(|(_, (protection, _))| *protection == Protection::Hidden);
        let folders: HashSet<RelPath> = hidden.filter_map(|(path, _)| path.folders_above().next()).collect();
        for folder in folders.into_iter().filter(|folder| input.rules.hides_entry(&folder.join(ANY_NAME), false)) {
            let is_hidden = |(name, kind): &(String, FileKind)| {
                let (path, is_folder) = (folder.join(name), *kind == FileKind::Folder);
                input.rules.hides_entry(&path, is_folder) && !input.shows(&path, is_folder)
            };
            if input.jail.folder(&folder).and_then(|it| it.list()).is_ok_and(|it| it.entries.iter().all(is_hidden)) {
                self.protections.insert(folder, (Protection::Hidden, FileKind::Folder));
            }
        }
    }

    /// Returns whether it added any path.
    fn note_trusted(
        &mut self,
        SurveyEntry { path, kind, .. }: &SurveyEntry,
        protection: Protection,
        rules: &FileRules,
    ) -> bool {
        if !matches!(protection, Protection::Locked | Protection::Hidden) {
            return false;
        }
        let is_submodule =
            || path.name() == "HEAD" && path.names().any(is_git) && path.names().any(|name| name == "modules");
        match path.parent() {
            _ if is_git(path.name()) && *kind == FileKind::Folder => {
                self.trusted.extend(GIT_TRUSTS.map(|name| path.join(name)))
            }
            _ if is_git(path.name()) || rules.access(path, false) == CONFIG_FILE => self.trusted.push(path.clone()),
            Some(folder) if is_submodule() => self.trusted.extend(GIT_TRUSTS.map(|name| folder.join(name))),
            _ => return false,
        }
        true
    }
}

/// Large, locked with the rest of `.git`, and holding no name that a rule would single out.
fn is_git_data(folder: &RelPath) -> bool {
    matches!(folder.name(), "objects" | "refs" | "logs") && folder.names().any(is_git)
}
