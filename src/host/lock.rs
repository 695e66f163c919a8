//! One file for each workspace. A shell locks it to change that workspace. Unless it is blank, it holds the intent of
//! a change that has not ended. It is overwritten in place, since a sync costs less when no size or block has changed.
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
const BLANK: u8 = b' ';
const BLOCK_BYTES: usize = 4096;
/// A line with the intent's checksum, and room for `SWAPPING`.
const TRAILER_BYTES: usize = 1 + 2 * blake3::OUT_LEN + SWAPPING.len();
const PATIENCE: Duration = Duration::from_secs(120);

pub struct WorkspaceLock {
    file: File,
    path: Utf8PathBuf,
    _above: Vec<File>,
}

impl StateFolder {
    pub fn has_intent(&self, workspace: &Utf8Path) -> bool {
        File::open(self.lock_path(workspace)).is_ok_and(|file| holds_intent(&file).unwrap_or(true))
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

    /// The intent's text, and whether its commit had begun to swap. The text is empty if there is no intent.
    pub fn intent(&self) -> io::Result<(Vec<u8>, bool)> {
        let (mut file, mut stored) = (&self.file, Vec::new());
        if holds_intent(file)? {
            file.rewind()?;
            file.read_to_end(&mut stored)?;
        }
        let mut lines = stored.split(|&byte| byte == b'\n');
        let intent = lines.next().unwrap_or_default();
        // A power cut can leave parts of two intents, and then neither was under way. Format 1 has no padding.
        if intent.ends_with(&[BLANK]) && lines.next() != Some(checksum(intent).as_bytes()) {
            return self.clear().map(|()| (Vec::new(), false));
        }
        Ok((intent.to_vec(), stored.ends_with(SWAPPING)))
    }

    pub fn declare(&self, intent: &[u8]) -> io::Result<()> {
        // Only this fills a file to a block, so the name of such a file is durable already.
        if self.length()? != BLOCK_BYTES {
            self.file.set_len(0)?;
            File::open(self.path.parent().unwrap_or(&self.path))?.sync_all()?;
        }
        let mut stored = intent.to_vec();
        stored.resize((intent.len() + 1 + TRAILER_BYTES).next_multiple_of(BLOCK_BYTES) - TRAILER_BYTES, BLANK);
        let trailer = format!("\n{}\n", checksum(&stored));
        stored.extend(format!("{trailer:TRAILER_BYTES$}").bytes());
        self.file.write_all_at(&stored, 0)?;
        self.file.sync_data()
    }

    /// Until this is durable, whatever differs in the workspace is someone else's doing.
    pub fn mark_swapping(&self) -> io::Result<()> {
        self.file.write_all_at(SWAPPING, self.length()?.saturating_sub(SWAPPING.len()) as u64)?;
        self.file.sync_data()
    }

    /// Needs no sync: recovering a change that has ended does nothing.
    pub fn clear(&self) -> io::Result<()> {
        let is_blanked = self.length()? == BLOCK_BYTES && self.file.write_all_at(&[BLANK; BLOCK_BYTES], 0).is_ok();
        if is_blanked { Ok(()) } else { self.file.set_len(0) }
    }

    fn length(&self) -> io::Result<usize> {
        Ok(self.file.metadata()?.len() as usize)
    }
}

pub(super) fn holds_intent(file: &File) -> io::Result<bool> {
    let mut first = [BLANK];
    file.read_at(&mut first, 0)?;
    Ok(first != [BLANK])
}

fn checksum(line: &[u8]) -> String {
    blake3::hash(line).to_string()
}
