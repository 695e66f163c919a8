//! The files that a glob chooses, for an action that works on all of them.

use super::walk::{FolderSource, Scope, Walk};
use crate::types::cancel::Cancel;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;

pub struct ChosenFiles {
    pub paths: Vec<RelPath>,
    /// On the folders that could not be listed.
    pub notes: Vec<String>,
}

/// Fails if there are none.
pub fn chosen(source: &dyn FolderSource, scope: &Scope, cancel: &dyn Cancel) -> Result<ChosenFiles> {
    let mut walk = Walk::new(source, scope, None, cancel);
    let mut paths = Vec::new();
    while let Some(file) = walk.next_file()? {
        paths.push(RelPath::clone(&file.path));
    }
    match &scope.glob {
        Some(glob) if paths.is_empty() => {
            let message = format!("{} Ignored files are left out.", glob.note_on_matching_nothing());
            Err(Failure::new(Code::NotFound, message))
        }
        _ => Ok(ChosenFiles { paths, notes: walk.skipped.notes(None, false) }),
    }
}
