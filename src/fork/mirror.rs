//! Makes one tree match another. A first copy is the case in which the second tree is empty.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use camino::Utf8PathBuf;
use rustix::fs::{FileType, Stat, fstat};

use super::content::{copy_bytes, copy_mode, copy_time, reflink};
use super::error::{At, ForkError, ForkResult};
use super::handle::{DEEPEST, FolderHandle, kind, too_deep};
use super::links::retarget;
use super::place::FolderRole;
use super::relocate::Relocation;
use super::stamp::{CopyStamp, CopyStamps, is_settled, stamp};
use super::workers;
use crate::types::cancel::Cancel;
use crate::types::limits::MIB;

/// A larger file is copied without a look for the workspace's path.
const REWRITTEN_BYTES: u64 = 64 * MIB as u64;
/// A NUL this early shows a program, which need not be read further.
const SNIFFED_BYTES: u64 = 1024;

#[derive(Debug, Default)]
pub struct ForkSummary {
    pub copied: usize,
    /// Of those copied, the files that share their blocks with the original.
    pub reflinked: usize,
    /// Of those copied, the files and links that were changed to lead to the right place.
    pub relocated: usize,
    pub unchanged: usize,
    /// A folder counts as one.
    pub removed: usize,
    pub notes: Vec<String>,
}

#[derive(Default)]
pub struct MirrorTally {
    pub summary: ForkSummary,
    pub stamps: Vec<CopyStamp>,
    /// The folders whose `.git` was passed over, from the root.
    pub repositories: Vec<PathBuf>,
}

impl MirrorTally {
    pub fn absorb(&mut self, other: Self) {
        self.summary.copied += other.summary.copied;
        self.summary.reflinked += other.summary.reflinked;
        self.summary.relocated += other.summary.relocated;
        self.summary.unchanged += other.summary.unchanged;
        self.summary.removed += other.summary.removed;
        self.summary.notes.extend(other.summary.notes);
        self.stamps.extend(other.stamps);
        self.repositories.extend(other.repositories);
    }
}

pub struct Mirror<'a> {
    pub relocation: &'a Relocation,
    pub known: &'a CopyStamps,
    pub left_out: &'a [Utf8PathBuf],
    /// Whether the `.git` in this folder of the original is made afresh, and so is not to be touched here.
    pub is_rebuilt: &'a (dyn Fn(&Path) -> bool + Sync),
    /// If given, the only names that are taken from the root.
    pub only: Option<&'a [&'a str]>,
}

struct FolderPair {
    original: FolderHandle,
    copy: FolderHandle,
    /// From the root.
    path: PathBuf,
    role: FolderRole,
}

/// A folder is opened only when its turn comes, so few are open at once.
enum PendingFolder {
    Root(FolderPair),
    Child(Arc<FolderPair>, OsString),
}

impl Mirror<'_> {
    pub fn run(&self, copy: FolderHandle, cancel: &dyn Cancel) -> ForkResult<MirrorTally> {
        let source = &self.relocation.source;
        let original = FolderHandle::open(source.as_std_path()).at(source)?;
        let root = FolderPair { original, copy, path: PathBuf::new(), role: FolderRole::Plain };
        let (can_reflink, started) = (AtomicBool::new(true), SystemTime::now());
        let visit = |pending, tally: &mut MirrorTally| {
            MirrorVisit { mirror: self, can_reflink: &can_reflink, started, tally }.folder(pending)
        };
        let check = || cancel.check().map_err(|failure| ForkError::Failed(failure.reply.output));
        let mut total = MirrorTally::default();
        workers::drain(PendingFolder::Root(root), visit, check)?.into_iter().for_each(|tally| total.absorb(tally));
        Ok(total)
    }

    fn open(&self, pending: PendingFolder) -> ForkResult<Option<FolderPair>> {
        let (parent, name) = match pending {
            PendingFolder::Root(root) => return Ok(Some(root)),
            PendingFolder::Child(parent, name) => (parent, name),
        };
        let path = parent.path.join(&name);
        let original = match parent.original.folder(&name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            _ if path.components().count() > DEEPEST => Err(too_deep()).at(&path)?,
            opened => opened.at(self.relocation.source.as_std_path().join(&path))?,
        };
        let copy = parent.copy.own_folder(&name).at(self.relocation.copy.as_std_path().join(&path))?;
        Ok(Some(FolderPair { original, copy, path, role: parent.role }))
    }

    /// Takes from `names` those that the copy must not have. `folder` is the original's.
    fn leave_out(&self, names: &mut Vec<OsString>, pair: &FolderPair, folder: &Path) {
        if let Some(only) = self.only.filter(|_| pair.path.as_os_str().is_empty()) {
            names.retain(|name| only.iter().any(|wanted| name == wanted));
        }
        for path in self.left_out.iter().map(|path| path.as_std_path()).filter(|path| path.parent() == Some(folder)) {
            names.retain(|name| Some(name.as_os_str()) != path.file_name());
        }
        names.retain(|name| !name.to_str().is_some_and(|name| pair.role.is_stale_in_copy(name)));
        // With its record of a worktree elsewhere, the copy's git could move or remove that worktree.
        if pair.role == FolderRole::Git && folder.ends_with("worktrees") {
            names.retain(|name| !self.is_worktree_elsewhere(&folder.join(name)));
        }
    }

    fn is_worktree_elsewhere(&self, record: &Path) -> bool {
        let pointer = record.join("gitdir");
        let Some(Ok(target)) = pointer.is_file().then(|| std::fs::read_to_string(pointer)) else { return false };
        !record.join(target.trim_end()).canonicalize().is_ok_and(|real| real.starts_with(&self.relocation.source))
    }
}

struct MirrorVisit<'a> {
    mirror: &'a Mirror<'a>,
    can_reflink: &'a AtomicBool,
    started: SystemTime,
    tally: &'a mut MirrorTally,
}

impl MirrorVisit<'_> {
    /// Brings one folder's own entries in line, and returns its subfolders.
    fn folder(&mut self, pending: PendingFolder) -> ForkResult<Vec<PendingFolder>> {
        let Some(mut pair) = self.mirror.open(pending)? else { return Ok(Vec::new()) };
        let folder = self.mirror.relocation.source.as_std_path().join(&pair.path);
        let copy = self.mirror.relocation.copy.as_std_path().join(&pair.path);
        pair.copy.make_writable().at(&copy)?;
        let (mut wanted, mut present) = (pair.original.names().at(&folder)?, pair.copy.names().at(&copy)?);

        let name = pair.path.file_name().unwrap_or_default().to_string_lossy();
        pair.role = pair.role.of_child(&name, |entry| holds(&wanted, entry.as_ref()));
        self.mirror.leave_out(&mut wanted, &pair, &folder);
        if holds(&wanted, ".git".as_ref()) && (self.mirror.is_rebuilt)(&folder) {
            wanted.retain(|name| name != ".git");
            present.retain(|name| name != ".git");
            self.tally.repositories.push(pair.path.clone());
        }

        for name in present.iter().filter(|name| !holds(&wanted, name)) {
            pair.copy.remove(name).at(copy.join(name))?;
            self.tally.summary.removed += 1;
        }
        let (pair, mut subfolders) = (Arc::new(pair), Vec::new());
        for name in wanted {
            match self.entry(&pair, &name, holds(&present, &name)) {
                Ok(Some(FileType::Directory)) => subfolders.push(PendingFolder::Child(pair.clone(), name)),
                Ok(_) => {}
                Err(error) => return Err(error).at(pair.path.join(name)),
            }
        }
        match_folder(&pair).at(&copy)?;
        Ok(subfolders)
    }

    /// Returns what kind of entry it is, unless it has just been removed from the original.
    fn entry(&mut self, pair: &FolderPair, name: &OsStr, is_present: bool) -> io::Result<Option<FileType>> {
        let Some(original) = pair.original.stat(name)? else { return pair.copy.remove(name).map(|()| None) };
        let wanted = kind(&original);
        if is_present && let Some(copy) = pair.copy.stat(name)? {
            if wanted == FileType::Directory && kind(&copy) == wanted {
                return Ok(Some(wanted));
            }
            let stamp = stamp(&pair.path, &original, &copy);
            if self.mirror.known.contains(&stamp) {
                self.tally.stamps.push(stamp);
                self.tally.summary.unchanged += 1;
                return Ok(Some(wanted));
            }
            pair.copy.remove(name)?;
        }
        let made = match wanted {
            FileType::Directory => return pair.copy.make_folder(name).map(|()| Some(wanted)),
            FileType::RegularFile => self.file(pair, name, &original).map(Some),
            FileType::Symlink => self.link(pair, name),
            // FIFOs, sockets and devices have no content to copy.
            _ => return Ok(Some(wanted)),
        };
        match made {
            Ok(copy) => {
                let copy = copy.filter(|_| is_settled(&original, self.started));
                self.tally.stamps.extend(copy.map(|copy| stamp(&pair.path, &original, &copy)));
                self.tally.summary.copied += 1;
                Ok(Some(wanted))
            }
            Err(_) if matches!(pair.original.stat(name), Ok(None)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn file(&mut self, pair: &FolderPair, name: &OsStr, original: &Stat) -> io::Result<Stat> {
        let from = pair.original.file(name)?;
        let mut to = pair.copy.create(name)?;
        let is_candidate = original.st_size as u64 <= REWRITTEN_BYTES
            && name.to_str().is_some_and(|name| pair.role.may_name_workspace(name));
        let rewritten = if is_candidate { self.rewritten(&from)? } else { None };
        if let Some(text) = rewritten {
            // It keeps its new time, so that what was built from the old text is built again.
            to.write_all(&text)?;
            self.tally.summary.relocated += 1;
        } else {
            if self.can_reflink.load(Ordering::Relaxed) && reflink(&from, &to) {
                self.tally.summary.reflinked += 1;
            } else {
                // One odd file must not end the reflinks of a file system that has shown that it has them.
                self.can_reflink.store(self.tally.summary.reflinked > 0, Ordering::Relaxed);
                copy_bytes(&from, &to, original)?;
            }
            copy_time(&to, original)?;
        }
        copy_mode(&to, original)?;
        Ok(fstat(&to)?)
    }

    fn rewritten(&self, mut file: &std::fs::File) -> io::Result<Option<Vec<u8>>> {
        let mut text = Vec::new();
        file.take(SNIFFED_BYTES).read_to_end(&mut text)?;
        if !text.contains(&0) {
            file.read_to_end(&mut text)?;
        }
        file.rewind()?;
        Ok(self.mirror.relocation.rewrite(&text))
    }

    fn link(&mut self, pair: &FolderPair, name: &OsStr) -> io::Result<Option<Stat>> {
        let old = pair.original.link_target(name)?;
        let new = retarget(old.clone(), &pair.path, self.mirror.relocation.source.as_std_path());
        pair.copy.make_link(name, &new)?;
        self.tally.summary.relocated += usize::from(new != old);
        pair.copy.stat(name)
    }
}

fn holds(sorted: &[OsString], name: &OsStr) -> bool {
    sorted.binary_search_by(|it| it.as_os_str().cmp(name)).is_ok()
}

fn match_folder(pair: &FolderPair) -> io::Result<()> {
    let (original, copy) = (fstat(&pair.original.0)?, fstat(&pair.copy.0)?);
    if original.st_mode != copy.st_mode {
        copy_mode(&pair.copy.0, &original)?;
    }
    if (original.st_mtime, original.st_mtime_nsec) != (copy.st_mtime, copy.st_mtime_nsec) {
        copy_time(&pair.copy.0, &original)?;
    }
    Ok(())
}
