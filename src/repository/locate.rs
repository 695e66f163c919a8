//! From a working tree to the folders in which git keeps its data.

use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};

use crate::jail::{FileKind, Folder, Jail};
use crate::types::limits::MIB;
use crate::types::path::RelPath;

pub struct Repository {
    /// The top of the working tree.
    pub top: Utf8PathBuf,
    /// Holds `HEAD` and the index.
    pub git_folder: Utf8PathBuf,
    /// Holds the objects, refs and config. It differs from `git_folder` only for a linked worktree.
    pub common_folder: Utf8PathBuf,
    /// A command can write a `.git` file that points anywhere. So a folder that one points to counts as this working
    /// tree's only if it points back, as those of worktrees and submodules do.
    pub is_confirmed: bool,
}

impl Repository {
    /// The repository whose working tree starts at `folder`, which is at `top`.
    pub fn at(folder: &Folder, top: &Utf8Path) -> Option<Self> {
        let target = match folder.stat(".git").ok()?.kind {
            FileKind::Folder => {
                folder.folder(".git").ok()?.stat("HEAD").ok()?;
                let (top, git_folder) = (top.to_owned(), top.join(".git"));
                return Some(Self { top, common_folder: git_folder.clone(), git_folder, is_confirmed: true });
            }
            FileKind::File => text(folder, ".git")?.strip_prefix("gitdir:")?.trim().to_owned(),
            FileKind::Symlink => folder.link_target(".git").ok()?,
            FileKind::Special => return None,
        };
        let git_folder = real(&top.join(target))?;
        let git = open(&git_folder)?;
        git.stat("HEAD").ok()?;
        let is_top = |path: &Utf8Path| real(&git_folder.join(path)).is_some_and(|real| real == top);
        let (common_folder, is_confirmed) = match text(&git, "commondir") {
            Some(common) => {
                let common = real(&git_folder.join(common))?;
                let points_back =
                    text(&git, "gitdir").is_some_and(|it| Utf8Path::new(&it).parent().is_some_and(is_top));
                let is_listed = git_folder.parent() == Some(&common.join("worktrees"));
                (common, points_back && is_listed)
            }
            None => {
                let configs = ["config", "config.worktree"].map(|name| text(&git, name).unwrap_or_default());
                (git_folder.clone(), configs.iter().filter_map(|config| worktree_in(config)).any(is_top))
            }
        };
        Some(Self { top: top.to_owned(), git_folder, common_folder, is_confirmed })
    }

    /// The nearest repository above the workspace. Like git, this stays on one file system, and trusts no stranger's.
    pub fn above(workspace: &Jail) -> Option<Self> {
        let root = workspace.stat(&RelPath::root()).ok()??;
        for top in workspace.location().ancestors().skip(1) {
            let Some(folder) = open(top) else { continue };
            if folder.stat(".").ok()?.device != root.device {
                return None;
            }
            if let Some(repository) = Self::at(&folder, top) {
                let (owner, _) = folder.stat(".git").ok()?.owner;
                return [root.owner.0, rustix::process::geteuid().as_raw()].contains(&owner).then_some(repository);
            }
        }
        None
    }

    /// `git_folder` and `common_folder`, if they are this working tree's. `top` is open as `folder`.
    pub fn open_folders(&self, folder: &Folder) -> Option<[Folder; 2]> {
        let is_in_place = self.git_folder == self.top.join(".git");
        let open = |path| if is_in_place { folder.folder(".git").ok() } else { open(path) };
        self.is_confirmed.then(|| Some([open(&self.git_folder)?, open(&self.common_folder)?]))?
    }
}

/// `None` if `path` now leads through a symlink.
pub(super) fn open(path: &Utf8Path) -> Option<Folder> {
    Jail::open(path).ok().filter(|jail| jail.location() == path)?.folder(&RelPath::root()).ok()
}

fn real(folder: &Utf8Path) -> Option<Utf8PathBuf> {
    Some(Jail::open(folder).ok()?.location().to_owned())
}

fn text(folder: &Folder, name: &str) -> Option<String> {
    let mut bytes = Vec::new();
    folder.file(name).ok()?.0.take(MIB as u64).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim().to_owned())
}

/// `core.worktree`, as git writes it for a submodule.
fn worktree_in(config: &str) -> Option<&Utf8Path> {
    let value = config.lines().find_map(|line| line.trim().strip_prefix("worktree")?.trim_start().strip_prefix('='))?;
    Some(value.trim().trim_matches('"').into())
}
