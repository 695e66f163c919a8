//! The part of a repository that a request is about, and which of its paths may be shown.

use std::sync::Arc;

use camino::Utf8PathBuf;

use crate::jail::Jail;
use crate::policy::FileRules;
use crate::repository::Repository;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;

pub struct RepositoryView {
    pub repository: Repository,
    /// What the request names, from the workspace root.
    pub path: RelPath,
    /// Where git runs: the workspace root, or the top of a repository nested in it.
    pub folder: RelPath,
    /// `folder`, as an absolute path.
    pub location: Utf8PathBuf,
    /// The way from the repository's top to `folder`.
    prefix: RelPath,
    rules: Arc<FileRules>,
}

impl RepositoryView {
    /// Finds the repository that holds `path`.
    pub fn of(path: RelPath, jail: &Jail, rules: Arc<FileRules>) -> Result<Self> {
        let location = |folder: &RelPath| jail.location().iter().chain(folder.names()).collect::<Utf8PathBuf>();
        let inside = std::iter::successors(Some(path.clone()), RelPath::parent)
            .find_map(|folder| Some((Repository::at(&jail.folder(&folder).ok()?, &location(&folder))?, folder)));
        let found = inside.or_else(|| Some((Repository::above(jail)?, RelPath::root())));
        let (repository, folder) = found.ok_or_else(|| {
            let place = if path.is_root() { "the workspace".to_owned() } else { path.to_string() };
            let advice = "`diff` shows your own changes. For a repository in a subfolder, name that as `path`";
            Failure::new(Code::NotFound, format!("{place} is not in a git repository. {advice}."))
        })?;
        let location = location(&folder);
        let prefix = location.iter().skip(repository.top.iter().count()).fold(RelPath::root(), |way, it| way.join(it));
        Ok(Self { repository, path, folder, location, prefix, rules })
    }

    /// `path` as git takes it in `folder`.
    pub(super) fn pathspec(&self) -> String {
        format!("./{}", self.path.moved(&self.folder, &RelPath::root()).as_str())
    }

    /// What ends a command line, to keep git to `path`.
    pub(super) fn limit(&self) -> Option<String> {
        (!self.is_whole_repository()).then(|| self.pathspec())
    }

    pub(super) fn is_whole_repository(&self) -> bool {
        self.prefix.is_root() && self.path == self.folder
    }

    /// The workspace's name for a path that git gave from its top. `None` if it is outside, or hidden.
    pub(super) fn shown_from_top(&self, path: &str) -> Option<RelPath> {
        let path: RelPath = path.trim_end_matches('/').parse().ok()?;
        path.is_within(&self.prefix).then(|| self.unless_hidden(path.moved(&self.prefix, &self.folder)))?
    }

    /// The same, for a path that git gave from `folder`.
    pub(super) fn shown(&self, path: &str) -> Option<RelPath> {
        self.unless_hidden(path.parse::<RelPath>().ok()?.moved(&RelPath::root(), &self.folder))
    }

    pub(super) fn hides_folder(&self, path: &RelPath) -> bool {
        self.rules.hiding_rule(path, true).is_some()
    }

    fn unless_hidden(&self, path: RelPath) -> Option<RelPath> {
        self.rules.hiding_rule(&path, false).is_none().then_some(path)
    }
}

/// Undoes git's quoting of a path, which is JSON's but for rare control characters. Those give `None`.
pub(super) fn unquoted(path: &str) -> Option<String> {
    if path.starts_with('"') { serde_json::from_str(path).ok() } else { Some(path.to_owned()) }
}
