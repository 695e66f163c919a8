use schemars::JsonSchema;
use serde::Deserialize;

use super::context::Context;
use super::draft::Draft;
use super::plan::Plan;
use super::tool::Action;
use crate::jail::{FileKind, FinalLink};
use crate::policy::check_change;
use crate::types::change::Node;
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::EDIT_FILE_BYTES;

/// Move or rename a file or folder. Never replaces anything.
#[derive(Deserialize, JsonSchema)]
pub struct Move {
    /// What to move
    path: String,
    /// Its whole new path; missing folders are made
    to: String,
}

impl Action for Move {
    fn plan(self, context: &Context) -> Result<Plan> {
        let mut draft = Draft::new(context);
        let from = draft.locate(&self.path, FinalLink::Keep)?;
        let to = draft.locate(&self.to, FinalLink::Keep)?;
        if from.is_root() {
            return Err(Failure::arguments("the workspace itself cannot be moved. Name a file or folder inside it."));
        }
        let kind = draft.kind(&from)?.ok_or_else(|| context.view.not_found(&from))?;
        let inside = to.join(from.name());
        match draft.kind(&to)? {
            Some(FileKind::Folder) => {
                return Err(Failure::new(
                    Code::Exists,
                    format!("{to} exists. `to` is the whole new path, such as {inside}."),
                ));
            }
            Some(_) => {
                return Err(Failure::new(
                    Code::Exists,
                    format!("{to} exists. Choose another name, or `delete` it first."),
                ));
            }
            None if self.to.ends_with('/') && kind != FileKind::Folder => {
                return Err(Failure::arguments(format!(
                    "`to` ends in a slash. Give the whole new path, such as {inside}."
                )));
            }
            None if to.is_within(&from) => {
                return Err(Failure::arguments(format!(
                    "{from} cannot move into itself. Move it to another name first."
                )));
            }
            None => {}
        }

        for source in draft.subtree(&from)? {
            let target = source.moved(&from, &to);
            let is_editable = context
                .view
                .stat(&source)?
                .is_some_and(|stat| stat.kind == FileKind::File && stat.size <= EDIT_FILE_BYTES);
            // Reading carries what the session knows of a file over to its new name.
            if is_editable && context.seen.has_any(&source) {
                draft.read(&source)?;
            }
            let node = draft.node(&source)?;
            check_change(context.view.rules, &target, node.is_folder(), node.is_folder())?;
            draft.put(&source, Node::Absent)?;
            draft.put(&target, node)?;
            draft.mark_moved(&source, &target)?;
        }
        Ok(Plan::Change(draft.finish(format!("moved {from} to {to}"))))
    }
}
