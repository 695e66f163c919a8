//! A workspace's place in the state folder for its memory, and for the names of the sessions that made plans.
//! Pruning never touches it.

use std::fs;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};

use super::state::{SessionFolder, StateFolder, make_private, private_file, workspace_key};
use super::{read_start, save_copy};
use crate::types::session_name::SessionName;

#[derive(Clone)]
pub struct NotebookFolder {
    memory: Utf8PathBuf,
    planners: Utf8PathBuf,
}

impl StateFolder {
    pub fn notebook(&self, workspace: &Utf8Path) -> NotebookFolder {
        NotebookFolder::at(&self.location().join("workbench").join(workspace_key(workspace)))
    }
}

impl SessionFolder {
    /// For a replay, which must leave the workspace's own notebook alone.
    pub fn scratch_notebook(&self) -> NotebookFolder {
        NotebookFolder::at(&self.location.join("workbench"))
    }
}

impl NotebookFolder {
    fn at(folder: &Utf8Path) -> Self {
        Self { memory: folder.join("memory"), planners: folder.join("plans") }
    }

    pub fn memory_folder(&self) -> &Utf8Path {
        &self.memory
    }

    pub fn file_names(&self) -> io::Result<Vec<String>> {
        files_in(&self.memory)
    }

    pub fn read(&self, name: &str, limit: usize) -> io::Result<Vec<u8>> {
        read_start(&self.memory.join(name), limit)
    }

    /// Replaces a file whole or not at all; `None` removes it. The caller holds the workspace's lock.
    pub fn put(&self, name: &str, content: Option<&str>) -> io::Result<()> {
        let (path, staged) = (self.memory.join(name), self.memory.join(".staged"));
        match content {
            Some(content) => save_copy(content.as_bytes(), &staged).and_then(|()| fs::rename(&staged, path))?,
            None => fs::remove_file(path)?,
        }
        fs::File::open(&self.memory)?.sync_all()
    }

    pub fn planners(&self) -> io::Result<Vec<SessionName>> {
        Ok(files_in(&self.planners)?.iter().filter_map(|name| name.parse().ok()).collect())
    }

    pub fn add_planner(&self, session: &SessionName) -> io::Result<()> {
        make_private(&self.planners)?;
        private_file().append(true).create(true).open(self.planners.join(session.as_str())).map(drop)
    }
}

fn files_in(folder: &Utf8Path) -> io::Result<Vec<String>> {
    match folder.read_dir_utf8() {
        Ok(entries) => {
            Ok(entries.flatten().filter(|it| it.path().is_file()).map(|it| it.file_name().to_owned()).collect())
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}
