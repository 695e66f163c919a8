use schemars::JsonSchema;
use serde::Deserialize;

use super::context::Context;
use super::draft::Draft;
use super::plan::Plan;
use super::tool::Action;
use crate::history::seen::Knowledge;
use crate::jail::FinalLink;
use crate::policy::check_change;
use crate::text::Document;
use crate::types::change::{FileNode, Node};
use crate::types::digest::Digest;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::counted;

/// Create a file and its folders, or replace one that you have read whole. To change part of a file, use patch.
#[derive(Deserialize, JsonSchema)]
pub struct Write {
    /// File
    path: String,
    /// Its whole text
    content: String,
    /// Even if you have not read it
    #[serde(default)]
    overwrite: bool,
    /// Make it executable
    #[serde(default)]
    executable: bool,
}

impl Action for Write {
    fn plan(self, context: &Context) -> Result<Plan> {
        let mut draft = Draft::new(context);
        let path = draft.locate(&self.path, FinalLink::Follow)?;
        if draft.kind(&path)?.is_none() {
            check_change(context.view.rules, &path, false, false)?;
            if self.path.ends_with('/') {
                return Err(Failure::arguments(format!(
                    "`path` ends in a slash. Name a file, such as {path}/a.txt; its folders are made for it."
                )));
            }
            let summary = format!("created {path} ({})", counted(self.content.len(), "byte"));
            draft.put_file(&path, self.content.into_bytes(), None)?;
            if self.executable {
                make_executable(&mut draft, &path)?;
            }
            return Ok(Plan::Change(draft.finish(summary)));
        }

        let (old, bytes) = draft.read(&path)?;
        let advice = "Use `patch` to change a part, or `read` all of it first; `overwrite`: true discards it unseen.";
        match context.seen.knowledge(&path, &bytes) {
            Knowledge::Partial if !self.overwrite => {
                return Err(Failure::new(
                    Code::Exists,
                    format!("{path} exists, and you have not read all of it. {advice}"),
                ));
            }
            Knowledge::Outdated if !self.overwrite => {
                return Err(Failure::new(Code::Stale, format!("{path} has changed since you saw it. {advice}")));
            }
            _ => {}
        }
        let bytes = match Document::new(bytes) {
            Some(mut document) => {
                draft.notes = document.replace_all(&self.content).map_err(|failure| failure.within(&path))?;
                document.into_bytes()
            }
            None => self.content.into_bytes(),
        };
        let summary = format!("replaced {path} ({}, was {})", counted(bytes.len(), "byte"), old.size);
        draft.mark_known(Digest::of(&bytes));
        draft.put_file(&path, bytes, Some(old))?;
        if self.executable {
            make_executable(&mut draft, &path)?;
        }
        Ok(Plan::Change(draft.finish(summary)))
    }
}

/// Whoever may read the file may then run it.
fn make_executable(draft: &mut Draft, path: &RelPath) -> Result<()> {
    let Node::File(file) = draft.node(path)? else { return Ok(()) };
    draft.put(path, Node::File(FileNode { mode: file.mode | (file.mode & 0o444) >> 2, ..file }))
}
