//! `running/` in the state folder: a file for each session that is running a command, or was when its shell died.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};

use camino::Utf8PathBuf;
use serde::Deserialize;

use super::state::{StateFolder, make_private, private_file};
use crate::types::session_name::SessionName;

pub struct MarkerFile {
    file: File,
    path: Utf8PathBuf,
}

/// What pruning needs of a marker's first line.
#[derive(Deserialize)]
pub(super) struct MarkerOwner {
    pub session: SessionName,
    pub baseline: String,
}

impl StateFolder {
    /// It counts as live until the handle is dropped.
    pub fn create_marker(&self, session: &SessionName, first_line: &[u8]) -> io::Result<MarkerFile> {
        let folder = self.location().join("running");
        make_private(&folder)?;
        let path = folder.join(session.as_str());
        let _ = fs::remove_file(&path);
        let marker = MarkerFile { file: private_file().append(true).create(true).open(&path)?, path };
        marker.file.lock()?;
        marker.append_line(first_line).inspect_err(|_| marker.remove())?;
        Ok(marker)
    }

    pub fn marker(&self, session: &SessionName) -> Option<MarkerFile> {
        MarkerFile::open(self.location().join("running").join(session.as_str()))
    }

    pub fn markers(&self) -> Vec<MarkerFile> {
        let entries = self.location().join("running").read_dir_utf8().into_iter().flatten().flatten();
        entries.filter_map(|entry| MarkerFile::open(entry.into_path())).collect()
    }
}

impl MarkerFile {
    fn open(path: Utf8PathBuf) -> Option<Self> {
        Some(Self { file: private_file().append(true).open(&path).ok()?, path })
    }

    /// For another process's marker.
    pub fn is_live(&self) -> bool {
        matches!(self.file.try_lock_shared(), Err(TryLockError::WouldBlock))
    }

    pub fn first_line(&self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        (&self.file).rewind()?;
        BufReader::new(&self.file).read_until(b'\n', &mut line)?;
        Ok(line)
    }

    pub fn text(&self) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        (&self.file).rewind()?;
        (&self.file).read_to_end(&mut text)?;
        Ok(text)
    }

    pub fn append_line(&self, line: &[u8]) -> io::Result<()> {
        (&self.file).write_all(&[line, b"\n"].concat())
    }

    pub fn remove(&self) {
        let _ = fs::remove_file(&self.path);
    }

    pub(super) fn owner(&self) -> Option<MarkerOwner> {
        serde_json::from_slice(&self.first_line().ok()?).ok()
    }
}
