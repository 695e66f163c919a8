//! What the workbench's actions may look at, beyond the workspace.

use super::fact::FactOrigin;
use super::progress::Progress;
use crate::host::notebook::NotebookFolder;
use crate::host::state::StateFolder;

pub struct WorkbenchContext<'a> {
    pub state: &'a StateFolder,
    pub notebook: &'a NotebookFolder,
    pub progress: &'a Progress,
    /// In a replay, who made the request and when, so that a fact's file comes out the same.
    pub replayed: Option<&'a FactOrigin>,
}
