//! The repositories that cannot simply be copied: those kept outside the workspace, and those that lose their history.
//!
//! git runs unconfined here, so on the original it is only asked for names, which starts no program that a config
//! could name. All other work is done in the new repository, with hooks off.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};

use super::error::{At, ForkError, ForkResult};
use super::git_check::{first_link_or_fifo, require_self_contained};
use super::handle::FolderHandle;
use super::mirror::{Mirror, MirrorTally};
use super::relocate::Relocation;
use super::stamp::CopyStamps;
use crate::jail::Jail;
use crate::repository::Repository;
use crate::types::cancel::Cancel;
use crate::types::path::RelPath;

/// What the worktrees of a repository share, and a `HEAD` to make it a repository.
const SHARED: [&str; 10] =
    ["HEAD", "config", "hooks", "info", "lfs", "logs", "objects", "packed-refs", "refs", "reftable"];
/// Without these, the same files would look changed, or a commit could not be made.
const KEPT_SETTINGS: [&str; 5] = ["core.autocrlf", "core.eol", "core.filemode", "user.name", "user.email"];
const ENV: [(&str, &str); 6] = [
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", ""),
    ("LC_ALL", "C"),
];

fn repository_at(top: &Path) -> Option<Repository> {
    let jail = Jail::open(Utf8Path::from_path(top)?).ok()?;
    Repository::at(&jail.folder(&RelPath::root()).ok()?, jail.location())
}

/// Where the history of the repository at `top` is kept, unless that is simply `.git`.
pub fn folders_of(top: &Utf8Path) -> Vec<Utf8PathBuf> {
    let folders = repository_at(top.as_std_path()).into_iter().flat_map(|it| [it.git_folder, it.common_folder]);
    folders.filter(|folder| *folder != top.join(".git")).collect()
}

/// A copy of a pointer to a repository outside would share the original's branch and index.
pub fn is_rebuilt(top: &Path, workspace: &Utf8Path, no_history: bool) -> bool {
    repository_at(top).is_some_and(|it| no_history || !it.common_folder.starts_with(workspace))
}

/// Gives the copy of the folder `top`, which is relative to the workspace, a repository of its own.
pub fn rebuild(
    top: &Path,
    relocation: &Relocation,
    known: &CopyStamps,
    no_history: bool,
    cancel: &dyn Cancel,
) -> ForkResult<MirrorTally> {
    let (name, shown) = (".git".as_ref(), top.join(".git"));
    let root = FolderHandle::open(relocation.copy.as_std_path());
    let folder = top.iter().fold(root, |folder, name| folder?.own_folder(name)).at(top)?;
    let mut tally = MirrorTally::default();

    let found = repository_at(&relocation.source.as_std_path().join(top));
    let is_own = |it: &Repository| it.is_confirmed || it.common_folder.starts_with(&relocation.source);
    let Some(repository) = found.filter(is_own) else {
        folder.remove(name).at(&shown)?;
        let why = "the repository that it points to does not point back. `git worktree repair` mends that for a \
                   worktree, and setting `core.worktree` for any other";
        tally.summary.notes.push(format!("{} was left out, since {why}.", shown.display()));
        return Ok(tally);
    };
    require_self_contained(&repository, &relocation.source).at(&shown)?;
    if no_history || folder.folder(name).is_err() {
        folder.remove(name).and_then(|()| folder.make_folder(name)).at(&shown)?;
    }
    let new = relocation.copy.join(&*shown.to_string_lossy());
    let (old_git, new_git) =
        (GitFolder { path: &repository.git_folder, relocation }, GitFolder { path: &new, relocation });
    let head = HeadState::read(&old_git).at(&shown)?;
    if no_history {
        keep_one_commit(&repository, &head, &old_git, &new_git).at(&shown)?;
    } else {
        let relocation = Relocation::new(repository.common_folder.clone(), new.clone(), Vec::new());
        let only = [&SHARED[..], &["shallow"]].concat();
        let mirror =
            Mirror { relocation: &relocation, known, left_out: &[], is_rebuilt: &|_| false, only: Some(&only) };
        tally = mirror.run(folder.own_folder(name).at(&shown)?, cancel)?;
        // git would write through such a link, into the original.
        if let Some(link) = first_link_or_fifo(&new).at(&shown)? {
            folder.remove(name).at(&shown)?;
            let link = repository.common_folder.as_std_path().join(link.strip_prefix(&new).unwrap_or(&link));
            return Err(ForkError::Failed(format!("{} is a symlink; use --no-history", link.display())));
        }
        stand_alone(&repository, &head, &new_git).at(&shown)?;
    }
    Ok(tally)
}

struct HeadState {
    branch: Option<String>,
    /// `None` before the first commit.
    commit: Option<String>,
}

impl HeadState {
    fn read(git: &GitFolder) -> io::Result<Self> {
        let branch = git.ask(&["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(Self { branch, commit: git.ask(&["rev-parse", "--quiet", "--verify", "HEAD"])? })
    }

    fn write(&self, git: &GitFolder) -> io::Result<()> {
        if let Some(branch) = &self.branch {
            git.run(&["symbolic-ref", "HEAD", branch])?;
        }
        if let Some(commit) = &self.commit {
            git.run(&["update-ref", "--no-deref", self.branch.as_deref().unwrap_or("HEAD"), commit])?;
        }
        Ok(())
    }
}

/// Turns a copy of a worktree's or a submodule's shared folder into an ordinary repository.
fn stand_alone(repository: &Repository, head: &HeadState, git: &GitFolder) -> io::Result<()> {
    let config = git.path.join("config");
    git.run(&["config", "--file", config.as_str(), "core.bare", "false"])?;
    head.write(git)?;
    for entry in repository.git_folder.read_dir_utf8()?.flatten() {
        let name = entry.file_name();
        if (name == "index" || name.starts_with("sharedindex.")) && entry.file_type()?.is_file() {
            std::fs::copy(entry.path(), git.path.join(name))?;
        }
    }
    if git.ask(&["config", "--file", config.as_str(), "core.worktree"])?.is_some() {
        git.run(&["config", "--file", config.as_str(), "--unset-all", "core.worktree"])?;
    }
    Ok(())
}

/// Makes a shallow repository, so that the commit keeps its name.
fn keep_one_commit(repository: &Repository, head: &HeadState, old: &GitFolder, new: &GitFolder) -> io::Result<()> {
    let format = old.run(&["rev-parse", "--show-object-format"])?;
    new.run(&["init", "--quiet", "--template=", &format!("--object-format={format}")])?;
    for key in KEPT_SETTINGS {
        if let Some(value) = old.ask(&["config", "--local", key])? {
            new.run(&["config", "--", key, &value])?;
        }
    }
    let excluded = repository.common_folder.join("info/exclude");
    if excluded.is_file() && excluded.canonicalize_utf8().is_ok_and(|real| real == excluded) {
        std::fs::create_dir_all(new.path.join("info"))?;
        std::fs::copy(excluded, new.path.join("info/exclude"))?;
    }
    let Some(commit) = &head.commit else { return head.write(new) };
    std::fs::write(new.path.join("shallow"), format!("{commit}\n"))?;
    let mut pack = new.command(&["pack-objects", "--quiet", "--revs", new.path.join("objects/pack/pack").as_str()]);
    pack.env("GIT_OBJECT_DIRECTORY", new.path.join("objects"));
    // Quoted, since a colon would otherwise split it.
    let objects = repository.common_folder.join("objects").as_str().replace('\\', "\\\\").replace('"', "\\\"");
    pack.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", format!("\"{objects}\""));
    answer(pack, &format!("{commit}\n"))?.ok_or_else(|| io::Error::other("git could not pack the commit"))?;
    head.write(new)?;
    new.run(&["read-tree", "HEAD"]).map(drop)
}

struct GitFolder<'a> {
    path: &'a Utf8Path,
    relocation: &'a Relocation,
}

impl GitFolder<'_> {
    fn run(&self, arguments: &[&str]) -> io::Result<String> {
        self.ask(arguments)?.ok_or_else(|| io::Error::other(format!("git {} failed", arguments[0])))
    }

    /// `None` if git's answer is that there is no such thing.
    fn ask(&self, arguments: &[&str]) -> io::Result<Option<String>> {
        answer(self.command(arguments), "")
    }

    fn command(&self, arguments: &[&str]) -> Command {
        // A model could have put a `git` of its own in either tree.
        let is_trusted = |folder: &std::path::PathBuf| {
            let trees = [&self.relocation.source, &self.relocation.copy];
            folder.is_absolute() && folder.canonicalize().is_ok_and(|it| !trees.iter().any(|tree| it.starts_with(tree)))
        };
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = std::env::split_paths(&path).filter(is_trusted).chain(["/usr/bin".into()]);
        let mut command = Command::new("git");
        command.env_clear().envs(ENV).env("PATH", std::env::join_paths(folders).unwrap_or_default());
        let top = self.path.parent().unwrap_or(self.path);
        command.current_dir(top).env("GIT_DIR", self.path).env("GIT_WORK_TREE", top);
        command.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]).args(arguments);
        command
    }
}

fn answer(mut command: Command, input: &str) -> io::Result<Option<String>> {
    let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = started.map_err(|error| io::Error::other(format!("git is needed, and cannot start: {error}")))?;
    // If git has already ended, its status says why.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
    let output = child.wait_with_output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())),
        Some(1) if said.is_empty() => Ok(None),
        _ => Err(io::Error::other(format!("git failed: {}", said.trim_end()))),
    }
}
