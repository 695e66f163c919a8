//! The ignore rules in force in one folder.

use std::borrow::Cow;
use std::sync::Arc;

use super::ignore_file::IgnoreFile;
use crate::repository::TrackedFiles;
use crate::types::path::RelPath;

/// As in ripgrep, any `.ignore` beats any `.gitignore`, and within each kind the nearest folder wins. As in git, no
/// `.gitignore` applies to a tracked file, or inside a nested repository.
#[derive(Clone, Default, PartialEq)]
pub struct Ignores(Arc<IgnoreStack>);

#[derive(Clone, Default, PartialEq)]
struct IgnoreStack {
    own: Vec<(Anchor, Arc<IgnoreFile>)>,
    git: Vec<(Anchor, Arc<IgnoreFile>)>,
    tracked: Option<(Anchor, Arc<TrackedFiles>)>,
    /// git ignores this folder, which a walk enters only for the tracked files in it.
    is_only_for_tracked: bool,
}

/// The folder that a file's paths start from.
#[derive(Clone, PartialEq)]
pub enum Anchor {
    /// In the workspace: the length of its path and its slash.
    Inside(usize),
    /// Above the workspace: the way down from it, with a final slash.
    Above(Arc<str>),
}

impl Anchor {
    pub fn at(folder: &RelPath) -> Self {
        Self::Inside(if folder.is_root() { 0 } else { folder.as_str().len() + 1 })
    }

    fn way_to<'a>(&self, path: &'a RelPath) -> Cow<'a, str> {
        match self {
            Self::Inside(length) => path.as_str()[*length..].into(),
            Self::Above(way) => [way, path.as_str()].concat().into(),
        }
    }
}

impl Ignores {
    pub fn add_ignore(&mut self, anchor: Anchor, file: Arc<IgnoreFile>) {
        Arc::make_mut(&mut self.0).own.push((anchor, file));
    }

    pub fn add_gitignore(&mut self, anchor: Anchor, file: Arc<IgnoreFile>) {
        Arc::make_mut(&mut self.0).git.push((anchor, file));
    }

    /// Leaves the rules of the repository around it behind.
    pub fn enter_repository(&mut self, anchor: Anchor, tracked: Option<Arc<TrackedFiles>>) {
        let (own, tracked) = (self.0.own.clone(), tracked.map(|tracked| (anchor, tracked)));
        self.0 = Arc::new(IgnoreStack { own, tracked, ..IgnoreStack::default() });
    }

    /// What `folder`, an entry of this folder, inherits.
    pub fn inherited_by(&self, folder: &RelPath) -> Self {
        let is_only_for_tracked = self.0.tracked.is_some()
            && self.git_ignores(folder, true)
            && ruling(&self.0.own, folder, true).is_none()
            && self.tracks(folder, true);
        self.with_only_for_tracked(is_only_for_tracked)
    }

    pub fn is_only_for_tracked(&self) -> bool {
        self.0.is_only_for_tracked
    }

    pub fn with_only_for_tracked(&self, is_only_for_tracked: bool) -> Self {
        let mut ignores = self.clone();
        if is_only_for_tracked != self.0.is_only_for_tracked {
            Arc::make_mut(&mut ignores.0).is_only_for_tracked = is_only_for_tracked;
        }
        ignores
    }

    /// Whether an entry of the folder is ignored, even if a walk would not have entered the folder.
    pub fn matches(&self, path: &RelPath, is_folder: bool) -> bool {
        ruling(&self.0.own, path, is_folder)
            .unwrap_or_else(|| self.git_ignores(path, is_folder) && !self.tracks(path, is_folder))
    }

    pub fn matches_if_untracked(&self, path: &RelPath, is_folder: bool) -> bool {
        ruling(&self.0.own, path, is_folder).unwrap_or_else(|| self.git_ignores(path, is_folder))
    }

    fn git_ignores(&self, path: &RelPath, is_folder: bool) -> bool {
        self.0.is_only_for_tracked || ruling(&self.0.git, path, is_folder) == Some(true)
    }

    fn tracks(&self, path: &RelPath, is_folder: bool) -> bool {
        self.0.tracked.as_ref().is_some_and(|(anchor, tracked)| {
            let path = anchor.way_to(path);
            tracked.has(&path) || is_folder && tracked.has_any_in(&path)
        })
    }
}

/// Whether the nearest file that speaks of `path` ignores it.
fn ruling(files: &[(Anchor, Arc<IgnoreFile>)], path: &RelPath, is_folder: bool) -> Option<bool> {
    files.iter().rev().find_map(|(anchor, file)| file.ignores(&anchor.way_to(path), is_folder))
}
