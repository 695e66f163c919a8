//! `claims/` in the state folder: the log, and in `live/` a locked file for each shell that holds something.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;

use camino::Utf8PathBuf;

use super::state::{StateFolder, make_private, private_file};
use crate::types::token::random_token;

/// This shell's file. The kernel drops its lock when the process ends, however that happens.
pub struct OwnClaimFile {
    file: File,
    path: Utf8PathBuf,
}

/// A shell's file, as it was a moment ago.
pub struct FoundClaimFile {
    pub text: Vec<u8>,
    pub is_live: bool,
    path: Utf8PathBuf,
}

impl StateFolder {
    pub fn create_claim_file(&self) -> io::Result<OwnClaimFile> {
        make_private(&self.live_claims_folder())?;
        let path = self.live_claims_folder().join(random_token::<8>());
        let file = private_file().append(true).create_new(true).open(&path)?;
        file.lock()?;
        Ok(OwnClaimFile { file, path })
    }

    /// One system call where nothing was ever claimed.
    pub fn claim_files(&self) -> io::Result<Vec<FoundClaimFile>> {
        let mut found = Vec::new();
        for entry in unless_missing(self.live_claims_folder().read_dir_utf8())?.into_iter().flatten() {
            let path = entry?.into_path();
            // No shell made it, and it must not stop every change.
            if path.is_dir() {
                continue;
            }
            let Some(mut file) = unless_missing(File::open(&path))? else { continue };
            let is_live = match file.try_lock_shared() {
                Ok(()) => false,
                Err(TryLockError::WouldBlock) => true,
                Err(TryLockError::Error(error)) => return Err(error),
            };
            let mut text = Vec::new();
            file.read_to_end(&mut text)?;
            // An empty one may be about to be locked.
            if !text.is_empty() {
                found.push(FoundClaimFile { text, is_live, path });
            }
        }
        Ok(found)
    }

    pub fn append_to_claim_log(&self, line: &[u8]) -> io::Result<()> {
        append_line(&private_file().append(true).create(true).open(self.claim_log_path())?, line)
    }

    pub fn claim_log(&self) -> io::Result<Vec<u8>> {
        Ok(unless_missing(fs::read(self.claim_log_path()))?.unwrap_or_default())
    }

    fn claim_log_path(&self) -> Utf8PathBuf {
        self.location().join("claims/log.jsonl")
    }

    fn live_claims_folder(&self) -> Utf8PathBuf {
        self.location().join("claims/live")
    }
}

impl OwnClaimFile {
    pub fn append_line(&self, line: &[u8]) -> io::Result<()> {
        append_line(&self.file, line)
    }
}

impl Drop for OwnClaimFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl FoundClaimFile {
    /// True for just one of the shells that try.
    pub fn remove(&self) -> bool {
        fs::remove_file(&self.path).is_ok()
    }
}

/// One write, so that lines never mix. A line that a full disk tore is ended first.
fn append_line(mut file: &File, line: &[u8]) -> io::Result<()> {
    let mut last = *b"\n";
    if let Some(offset) = file.metadata()?.len().checked_sub(1) {
        file.read_exact_at(&mut last, offset)?;
    }
    let lead: &[u8] = if last == *b"\n" { b"" } else { b"\n" };
    file.write_all(&[lead, line, b"\n"].concat())
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
