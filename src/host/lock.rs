//! One file for each workspace. A shell locks it to change that workspace. Its content, if any, is the intent of a
//! change that has not ended.
//!
//! A shell also takes a shared lock on the file of each folder above, so that it takes turns with shells there.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek};
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};

use super::state::{StateFolder, is_locked, private_file, workspace_key};
use crate::types::cancel::Cancel;
use crate::types::failure::{Code, Failure, Result};

const SWAPPING: &[u8] = b"\nswapping";
const PATIENCE: Duration = Duration::from_secs(120);

pub struct WorkspaceLock {
    file: File,
    path: Utf8PathBuf,
    _above: Vec<File>,
}

impl StateFolder {
    pub fn has_intent(&self, workspace: &Utf8Path) -> bool {
        self.lock_path(workspace).metadata().is_ok_and(|found| found.len() > 0)
    }

    pub fn lock_workspace(&self, workspace: &Utf8Path, cancel: &dyn Cancel) -> Result<WorkspaceLock> {
        let deadline = Instant::now() + PATIENCE;
        let wait_for = |folder: &Utf8Path, try_lock: fn(&File) -> Result<(), TryLockError>| {
            let path = self.lock_path(folder);
            let unusable = |error| Failure::io("lock the workspace in the state folder", error);
            while Instant::now() < deadline {
                let file = private_file().write(true).create(true).open(&path).map_err(unusable)?;
                if is_locked(try_lock(&file), &file, &path).map_err(unusable)? {
                    return Ok(file);
                }
                cancel.check()?;
                std::thread::sleep(Duration::from_millis(1));
            }
            let message = format!("another shell has been changing this workspace for {PATIENCE:?}. Try again later.");
            Err(Failure::new(Code::Io, message))
        };
        // From the top down, so that no two shells can wait for each other.
        let above: Vec<&Utf8Path> = workspace.ancestors().skip(1).collect();
        let above = above.into_iter().rev().map(|folder| wait_for(folder, File::try_lock_shared));
        let _above = above.collect::<Result<_>>()?;
        Ok(WorkspaceLock { file: wait_for(workspace, File::try_lock)?, path: self.lock_path(workspace), _above })
    }

    fn lock_path(&self, workspace: &Utf8Path) -> Utf8PathBuf {
        self.intent_path(&workspace_key(workspace))
    }
}

impl WorkspaceLock {
    pub fn location(&self) -> &Utf8Path {
        &self.path
    }

    /// The intent's text, and whether its commit had begun to swap.
    pub fn intent(&self) -> io::Result<(Vec<u8>, bool)> {
        let (mut file, mut intent) = (&self.file, Vec::new());
        file.rewind()?;
        file.read_to_end(&mut intent)?;
        let is_swapping = intent.ends_with(SWAPPING);
        intent.truncate(memchr::memchr(b'\n', &intent).unwrap_or(intent.len()));
        Ok((intent, is_swapping))
    }

    pub fn declare(&self, intent: &[u8]) -> io::Result<()> {
        self.file.write_all_at(intent, 0)?;
        self.file.sync_data()?;
        File::open(self.path.parent().unwrap_or(&self.path))?.sync_all()
    }

    /// Until this is durable, whatever differs in the workspace is someone else's doing.
    pub fn mark_swapping(&self) -> io::Result<()> {
        self.file.write_all_at(SWAPPING, self.file.metadata()?.len())?;
        self.file.sync_data()
    }

    /// Needs no sync: recovering a change that has ended does nothing.
    pub fn clear(&self) -> io::Result<()> {
        self.file.set_len(0)
    }
}
