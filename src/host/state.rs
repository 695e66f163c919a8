//! The state folder: a private place for each session's journal, undo data and logs.

use std::fmt::Display;
use std::fs::{self, DirBuilder, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::time::{Duration, Instant, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use cap_std::fs::File;
use rustix::fs::Access;

use super::stdio;
use crate::types::digest::Digest;
use crate::types::session_name::SessionName;
use crate::types::token::random_token;

pub(super) const JOURNAL: &str = "journal.jsonl";
pub(super) const REMOVED_PREFIX: &str = ".removed-";
/// Enough for a session's folders and files.
const SESSION_INODES: u64 = 16;
const CONTENTS: &str = "contents.pack";
/// With a number after it, names a command's log.
pub const LOG_SCHEME: &str = "log://";
pub const KEPT_LOGS: u64 = 50;
/// A shell whose harness has just died needs a moment to notice and let go.
const HANDOVER: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct StateFolder {
    location: Utf8PathBuf,
    named: Utf8PathBuf,
}

impl StateFolder {
    /// Without a `chosen` folder, the usual one; failing that, one among the temporary files.
    pub fn open(chosen: Option<&Utf8Path>) -> io::Result<Self> {
        if let Some(folder) = chosen {
            return Self::at(folder);
        }
        let variable = |name| std::env::var(name).ok().map(Utf8PathBuf::from).filter(|path| path.is_absolute());
        let usual = variable("XDG_STATE_HOME").or_else(|| Some(variable("HOME")?.join(".local/state")));
        let cause = match usual.map(|base| base.join("action-shell")).map(|usual| (Self::at(&usual), usual)) {
            Some((Ok(state), _)) => return Ok(state),
            Some((Err(error), usual)) => format!("{usual} cannot be used: {error}"),
            None => "there is no home folder".to_owned(),
        };
        let state = variable("TMPDIR").and_then(|base| Self::temporary(&base).ok());
        let state = state.map_or_else(|| Self::temporary("/tmp".into()), Ok)?;
        stdio::tell(format_args!("{cause}; state is kept in {} (choose with --state-dir)", state.location));
        Ok(state)
    }

    /// Anyone can plant a name among the temporary files, so a folder there must be ours alone.
    fn temporary(base: &Utf8Path) -> io::Result<Self> {
        let user = rustix::process::geteuid().as_raw();
        let folder = base.join(format!("action-shell-{user}"));
        let _ = make_private(&folder);
        match folder.symlink_metadata() {
            Ok(found) if found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0 => Self::at(&folder),
            _ => Self::at(&base.join(format!("action-shell-{user}-{}", random_token::<8>()))),
        }
    }

    fn at(named: &Utf8Path) -> io::Result<Self> {
        for part in ["sessions", "workspaces"] {
            make_private(&named.join(part))?;
            rustix::fs::access(named.join(part).as_str(), Access::WRITE_OK)?;
        }
        Ok(Self { location: named.canonicalize_utf8()?, named: named.to_owned() })
    }

    pub fn location(&self) -> &Utf8Path {
        &self.location
    }

    /// The room on its disk: none if inodes have run out, and endless if that cannot be told.
    pub fn free_bytes(&self) -> u64 {
        match rustix::fs::statvfs(self.location.as_str()) {
            Ok(disk) if disk.f_files > 0 && disk.f_favail < SESSION_INODES => 0,
            Ok(disk) if disk.f_blocks > 0 => disk.f_bavail.saturating_mul(disk.f_frsize),
            _ => u64::MAX,
        }
    }

    pub fn as_named(&self) -> &Utf8Path {
        &self.named
    }

    pub fn session(&self, name: &SessionName) -> SessionFolder {
        SessionFolder { location: self.location.join("sessions").join(name.as_str()) }
    }

    pub(super) fn intent_path(&self, workspace_key: &str) -> Utf8PathBuf {
        self.location.join(format!("workspaces/{workspace_key}.intent"))
    }

    pub fn session_names(&self) -> io::Result<Vec<SessionName>> {
        let entries = self.location.join("sessions").read_dir_utf8()?;
        Ok(entries.flatten().filter_map(|entry| entry.file_name().parse().ok()).collect())
    }
}

#[derive(Clone)]
pub struct SessionFolder {
    pub(super) location: Utf8PathBuf,
}

impl SessionFolder {
    /// Opens the journal for appending, and keeps the session live until that handle is dropped.
    pub fn lock(&self) -> io::Result<File> {
        let deadline = Instant::now() + HANDOVER;
        loop {
            make_private(&self.location)?;
            match self.try_lock(true)? {
                Some(journal) => return Ok(journal),
                None if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(10)),
                None => {
                    return Err(io::Error::other("another shell is using it; end that one, or choose another name"));
                }
            }
        }
    }

    /// `None` if the session is live.
    pub fn try_lock(&self, create: bool) -> io::Result<Option<File>> {
        let path = self.location.join(JOURNAL);
        let journal = private_file().append(true).create(create).open(&path)?;
        Ok(try_lock_file(&journal, &path)?.then(|| File::from_std(journal)))
    }

    pub fn is_live(&self) -> bool {
        let journal = fs::File::open(self.location.join(JOURNAL));
        journal.is_ok_and(|journal| matches!(journal.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn read_journal(&self) -> io::Result<File> {
        fs::File::open(self.location.join(JOURNAL)).map(File::from_std)
    }

    /// Overwrites the start of the journal, which a handle that appends cannot do.
    pub fn replace_journal_start(&self, bytes: &[u8]) -> io::Result<()> {
        private_file().write(true).open(self.location.join(JOURNAL))?.write_all_at(bytes, 0)
    }

    pub fn contents(&self) -> io::Result<File> {
        private_file().append(true).create(true).open(self.location.join(CONTENTS)).map(File::from_std)
    }

    pub fn contents_bytes(&self) -> u64 {
        self.location.join(CONTENTS).metadata().map_or(0, |found| found.len())
    }

    /// Makes the names of the folder and its files durable.
    pub fn sync(&self) -> io::Result<()> {
        self.location.ancestors().take(3).try_for_each(|folder| fs::File::open(folder)?.sync_all())
    }

    pub fn create_log(&self, number: u64) -> io::Result<File> {
        make_private(&self.location.join("logs"))?;
        let _ = fs::remove_file(self.log_path(number.saturating_sub(KEPT_LOGS)));
        private_file().write(true).create(true).truncate(true).open(self.log_path(number)).map(File::from_std)
    }

    pub fn log(&self, number: u64) -> io::Result<File> {
        fs::File::open(self.log_path(number)).map(File::from_std)
    }

    /// Dates a running command's log, so that after a crash it shows how long the shell lived.
    pub fn touch_log(&self, number: u64) {
        let _ = fs::File::open(self.log_path(number)).and_then(|log| log.set_modified(SystemTime::now()));
    }

    pub fn log_time(&self, number: u64) -> io::Result<SystemTime> {
        self.log_path(number).metadata()?.modified()
    }

    /// The list of the files that the session began with.
    pub fn census(&self) -> Utf8PathBuf {
        self.location.join("census")
    }

    /// For what a command changed or made, and was not allowed to leave.
    pub fn keep_folder(&self, name: impl Display) -> Utf8PathBuf {
        self.location.join(format!("kept/{name}"))
    }

    /// The folder first loses its name, so that no shell can resume half of a session.
    pub fn remove(&self) -> io::Result<()> {
        let doomed = self.location.with_file_name(format!("{REMOVED_PREFIX}{}", random_token::<8>()));
        fs::rename(&self.location, &doomed)?;
        fs::remove_dir_all(doomed)
    }

    fn log_path(&self, number: u64) -> Utf8PathBuf {
        self.location.join(format!("logs/{number}.log"))
    }
}

/// False if someone else holds the lock, or pruned the file before we got it.
pub(super) fn try_lock_file(file: &fs::File, path: &Utf8Path) -> io::Result<bool> {
    is_locked(file.try_lock(), file, path)
}

pub(super) fn is_locked(attempt: Result<(), TryLockError>, file: &fs::File, path: &Utf8Path) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(path.metadata().ok().map(|named| named.ino()) == Some(file.metadata()?.ino())),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

pub(super) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).mode(0o600);
    options
}

/// Names a workspace among the files of the state folder.
pub(super) fn workspace_key(workspace: &Utf8Path) -> String {
    Digest::of(workspace.as_str().as_bytes()).to_string()
}

pub(super) fn make_private(folder: &Utf8Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}
