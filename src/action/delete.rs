use schemars::JsonSchema;
use serde::Deserialize;

use super::context::Context;
use super::draft::Draft;
use super::plan::Plan;
use super::tool::Action;
use crate::jail::{FileKind, FinalLink};
use crate::types::change::Node;
use crate::types::failure::{Code, Failure, Result};
use crate::types::reply::counted;

/// Delete a file, symlink or folder. undo brings it back.
#[derive(Deserialize, JsonSchema)]
pub struct Delete {
    /// What to delete
    path: String,
    /// Needed for a folder that is not empty
    #[serde(default)]
    recursive: bool,
}

impl Action for Delete {
    fn plan(self, context: &Context) -> Result<Plan> {
        let mut draft = Draft::new(context);
        let path = draft.locate(&self.path, FinalLink::Keep)?;
        if path.is_root() {
            return Err(Failure::arguments("the workspace itself cannot be deleted. Name a file or folder inside it."));
        }
        let kind = draft.kind(&path)?;
        if kind == Some(FileKind::Folder) && !self.recursive && !draft.is_empty_folder(&path)? {
            let advice = "To delete it with all that it holds, add `recursive`: true.";
            return Err(Failure::new(Code::NotAFile, format!("{path} is a folder that is not empty. {advice}")));
        }
        let mut files = 0;
        for doomed in draft.subtree(&path)? {
            files += usize::from(draft.node(&doomed)?.has_content());
            draft.put(&doomed, Node::Absent)?;
        }
        Ok(Plan::Change(draft.finish(match kind {
            Some(FileKind::Folder) => format!("deleted {path}/ ({})", counted(files, "file")),
            Some(FileKind::Symlink) => format!("deleted the symlink {path}, not its target"),
            _ => format!("deleted {path}"),
        })))
    }
}
