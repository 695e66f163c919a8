//! The workspace's root folder, and the reads that start from it.

use std::io;
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use cap_std::fs::{Dir, File};
use rustix::fs::Mode;

use super::folder::{Folder, Stat, is_absent};
use super::watch::Watcher;
use crate::types::path::RelPath;

static UMASK: OnceLock<u32> = OnceLock::new();

pub struct Jail {
    root: Folder,
    /// The real location first, then the path as the operator named it if that differs.
    spellings: Vec<Utf8PathBuf>,
    umask: u32,
    is_local: OnceLock<bool>,
}

impl Jail {
    pub fn open(workspace: &Utf8Path) -> io::Result<Self> {
        let real = workspace.canonicalize_utf8()?;
        let root = Folder::new(Dir::open_ambient_dir(&real, cap_std::ambient_authority())?);
        let mut spellings = vec![real];
        // PWD keeps the symlinks that the operator's terminal went through.
        let from_terminal = std::env::var("PWD").ok().map(|folder| Utf8Path::new(&folder).join(workspace));
        for named in [camino::absolute_utf8(workspace).ok(), from_terminal].into_iter().flatten().map(without_dots) {
            let is_new = named.is_absolute() && !spellings.contains(&named);
            if is_new && named.canonicalize_utf8().is_ok_and(|real| real == spellings[0]) {
                spellings.push(named);
            }
        }
        Ok(Self { root, spellings, umask: *UMASK.get_or_init(read_umask), is_local: OnceLock::new() })
    }

    pub fn spellings(&self) -> &[Utf8PathBuf] {
        &self.spellings
    }

    /// Lets absolute paths from a session that ran elsewhere mean the same files here.
    pub fn also_known_as(mut self, spellings: &[Utf8PathBuf]) -> Self {
        self.spellings.extend(spellings.iter().filter(|spelling| spelling.is_absolute()).cloned());
        self
    }

    /// For a stand-in, which commands are shown at the path of `workspace`.
    pub fn seen_at(self, workspace: &Self) -> Self {
        Self { spellings: workspace.spellings.clone(), ..self }
    }

    pub fn new_file_mode(&self) -> u32 {
        0o666 & !self.umask
    }

    /// The workspace's absolute path, free of symlinks.
    pub fn location(&self) -> &Utf8Path {
        &self.spellings[0]
    }

    pub fn folder(&self, path: &RelPath) -> io::Result<Folder> {
        self.root.folder_at(path)
    }

    /// Opens a regular file for reading. Anything else is an error, and never blocks.
    pub fn file(&self, path: &RelPath) -> io::Result<(File, Stat)> {
        self.root.file_at(path)
    }

    /// What stands at `path`, itself if it is a symlink. `None` if nothing does.
    pub fn stat(&self, path: &RelPath) -> io::Result<Option<Stat>> {
        let name = if path.is_root() { "." } else { path.name() };
        match self.in_parent(path, |folder| folder.stat(name)) {
            Err(error) if is_absent(&error) => Ok(None),
            stat => stat.map(Some),
        }
    }

    pub fn link_target(&self, path: &RelPath) -> io::Result<String> {
        self.in_parent(path, |folder| folder.link_target(path.name()))
    }

    /// `None` on a network or FUSE file system, where a read may stop short of a file's end for no reason.
    pub(super) fn local_root(&self) -> Option<&Folder> {
        self.is_local.get_or_init(|| Watcher::can_rely_on(&self.root)).then_some(&self.root)
    }

    pub(super) fn in_parent<T>(&self, path: &RelPath, act: impl FnOnce(&Folder) -> io::Result<T>) -> io::Result<T> {
        match path.parent() {
            Some(parent) if !parent.is_root() => act(&self.folder(&parent)?),
            _ => act(&self.root),
        }
    }
}

/// Where a path that the operator named leads, if something is there.
pub fn real_location(path: &Utf8Path) -> Option<Utf8PathBuf> {
    path.canonicalize_utf8().ok()
}

fn without_dots(path: Utf8PathBuf) -> Utf8PathBuf {
    path.iter().fold(Utf8PathBuf::new(), |plain, name| match name {
        ".." => plain.parent().map_or(plain.clone(), Utf8Path::to_owned),
        name => plain.join(name),
    })
}

/// Reading the mask means setting it, so this is called at start, before any thread.
fn read_umask() -> u32 {
    let mask = rustix::process::umask(Mode::empty());
    rustix::process::umask(mask);
    mask.bits() as _
}
