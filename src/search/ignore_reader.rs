//! Gathers a folder's ignore rules: from its own files, from its repository, and from above the workspace.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use camino::Utf8PathBuf;

use super::ignore_file::{IgnoreCache, read};
use super::ignores::{Anchor, Ignores};
use crate::jail::{Folder, Jail, Listing, Stat};
use crate::repository::{Repository, TrackedFiles};
use crate::types::path::RelPath;
use crate::types::sync::locked;

pub struct IgnoreReader {
    jail: Arc<Jail>,
    /// `None` takes no notice of repositories.
    repositories: Option<KnownRepositories>,
    cache: IgnoreCache,
}

#[derive(Default)]
struct KnownRepositories {
    /// Looked for once: its top, and the way from there to the workspace.
    above: OnceLock<Option<(Jail, RelPath)>>,
    /// By git folder, for as long as the index file stays the same.
    tracked: Mutex<HashMap<Utf8PathBuf, (Stat, Arc<TrackedFiles>)>>,
}

impl IgnoreReader {
    pub fn like_git(jail: Arc<Jail>) -> Self {
        Self { repositories: Some(KnownRepositories::default()), ..Self::of_workspace_files(jail) }
    }

    /// Only the ignore files in the workspace count, whatever is tracked.
    pub fn of_workspace_files(jail: Arc<Jail>) -> Self {
        Self { jail, repositories: None, cache: IgnoreCache::default() }
    }

    /// The rules in `folder`, which is at `path`, given those `above` it. `may_hold` saves looking for absent files.
    pub fn within(&self, above: &Ignores, folder: &Folder, path: &RelPath, may_hold: impl Fn(&str) -> bool) -> Ignores {
        let is_wanted = self.repositories.is_some() && may_hold(".git");
        let location = || self.jail.location().iter().chain(path.names()).collect::<Utf8PathBuf>();
        let repository = is_wanted.then(|| Repository::at(folder, &location())).flatten();
        let mut ignores = match repository {
            None if path.is_root() => self.above_the_workspace().unwrap_or_default(),
            None => above.inherited_by(path),
            Some(_) => above.clone(),
        };
        self.add(&mut ignores, Anchor::at(path), folder, repository.as_ref(), may_hold);
        ignores
    }

    pub fn within_listed(&self, above: &Ignores, folder: &Folder, path: &RelPath, listing: &Listing) -> Ignores {
        let holds = |name: &str| listing.entries.binary_search_by(|entry| entry.0.as_str().cmp(name)).is_ok();
        self.within(above, folder, path, holds)
    }

    /// The rules in force in `path`. `visit` sees each folder below the root, with the rules that apply to it.
    pub fn down_to(&self, path: &RelPath, mut visit: impl FnMut(&RelPath, &Ignores)) -> Ignores {
        let (mut here, mut ignores) = (RelPath::root(), Ignores::default());
        let mut folder = self.jail.folder(&here);
        let mut names = path.names();
        loop {
            ignores = match &folder {
                Ok(folder) => self.within(&ignores, folder, &here, |_| true),
                Err(_) => ignores.inherited_by(&here),
            };
            let Some(name) = names.next() else { return ignores };
            here = here.join(name);
            visit(&here, &ignores);
            folder = folder.and_then(|folder| folder.folder(name));
        }
    }

    /// Whether the rules match `path`, which need not exist, or a folder above it.
    pub fn is_ignored(&self, path: &RelPath, is_folder: bool) -> bool {
        let Some(parent) = path.parent() else { return false };
        let mut ignored = false;
        let ignores = self.down_to(&parent, |folder, above| ignored |= above.matches(folder, true));
        ignored || ignores.matches(path, is_folder)
    }

    fn add(
        &self,
        ignores: &mut Ignores,
        anchor: Anchor,
        folder: &Folder,
        repository: Option<&Repository>,
        may_hold: impl Fn(&str) -> bool,
    ) {
        let excluded_in = |git: &Folder| read(git.folder("info").and_then(|info| info.file("exclude")));
        let excluded = match repository {
            Some(repository) => {
                let folders = repository.open_folders(folder);
                let tracked = folders.as_ref().and_then(|[git, _]| self.tracked(repository, git));
                ignores.enter_repository(anchor.clone(), tracked);
                folders.map(|[_, common]| excluded_in(&common))
            }
            None if may_hold(".git") => folder.folder(".git").ok().map(|git| excluded_in(&git)),
            None => None,
        };
        let own = |name| if may_hold(name) { read(folder.file(name)) } else { String::new() };
        let compiled = |text: String| (!text.is_empty()).then(|| self.cache.rules(text));
        if let Some(file) = compiled(excluded.unwrap_or_default() + &own(".gitignore")) {
            ignores.add_gitignore(anchor.clone(), file);
        }
        if let Some(file) = compiled(own(".ignore")) {
            ignores.add_ignore(anchor, file);
        }
    }

    fn tracked(&self, repository: &Repository, git: &Folder) -> Option<Arc<TrackedFiles>> {
        let stat = git.stat("index").ok()?;
        let mut known = locked(&self.repositories.as_ref()?.tracked);
        if let Some((_, tracked)) = known.get(&repository.git_folder).filter(|(then, _)| *then == stat) {
            return Some(Arc::clone(tracked));
        }
        let tracked = Arc::new(TrackedFiles::new(&repository.git_folder));
        known.insert(repository.git_folder.clone(), (stat, Arc::clone(&tracked)));
        Some(tracked)
    }

    /// The rules of the repository that the workspace is a subfolder of. `None` too if they ignore the workspace
    /// itself, as those of a home folder may: it is then no part of that repository.
    fn above_the_workspace(&self) -> Option<Ignores> {
        let locate = || {
            let top = Jail::open(&Repository::above(&self.jail)?.top).ok()?;
            let way = self.jail.location().strip_prefix(top.location()).ok()?.as_str().parse().ok()?;
            Some((top, way))
        };
        let (top, way) = self.repositories.as_ref()?.above.get_or_init(locate).as_ref()?;
        // The same rules twice: for paths from the workspace, and for the folders on the way to it.
        let (mut from_workspace, mut from_top) = (Ignores::default(), Ignores::default());
        let mut here = RelPath::root();
        for name in way.names() {
            let folder = top.folder(&here).ok()?;
            let repository = here.is_root().then(|| Repository::at(&folder, top.location())).flatten();
            let rest = format!("{}/", way.moved(&here, &RelPath::root()).as_str());
            self.add(&mut from_workspace, Anchor::Above(rest.into()), &folder, repository.as_ref(), |_| true);
            self.add(&mut from_top, Anchor::at(&here), &folder, repository.as_ref(), |_| true);
            here = here.join(name);
            if from_top.matches(&here, true) {
                return None;
            }
            from_top = from_top.inherited_by(&here);
        }
        Some(from_workspace)
    }
}
