//! A change to the memory that lives in the state folder.

use super::index::INDEX_FILE;
use crate::host::notebook::NotebookFolder;
use crate::policy::{Effect, Permit, Subject};
use crate::types::digest::Digest;
use crate::types::failure::{Failure, Result};
use crate::types::reply::Reply;

pub struct NotebookChange {
    pub notebook: NotebookFolder,
    pub file_name: String,
    /// `None` removes the file.
    pub content: Option<String>,
    pub index: String,
    /// What to say once it is done.
    pub reply: Reply,
}

impl Effect for NotebookChange {
    /// No file of the workspace changes.
    fn subject(&self) -> Subject<'_> {
        Subject::Read
    }

    fn fingerprint(&self) -> Digest {
        Digest::of_json(&(&self.file_name, &self.content, &self.reply.output))
    }
}

impl NotebookChange {
    /// The caller has held the workspace's lock since before the change was planned.
    pub fn apply(permit: Permit<Self>) -> Result<Reply> {
        let Self { notebook, file_name, content, index, reply } = permit.into_effect();
        let unwritable = |error| Failure::io(format_args!("change {file_name} in the state folder"), error);
        notebook.put(&file_name, content.as_deref()).map_err(unwritable)?;
        let fault = notebook.put(INDEX_FILE, Some(&index)).err();
        Ok(reply.notes(fault.map(|error| format!("{INDEX_FILE} could not be updated ({error}); `list` is right."))))
    }
}
