//! What policy needs to know of each tool.

use crate::types::change::Operation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolKind {
    Reads,
    Changes,
    Runs,
    /// About the session itself; not offered to models.
    Meta,
}

#[derive(Clone, Copy, Debug)]
pub struct ToolProfile {
    pub name: &'static str,
    pub kind: ToolKind,
    /// Any change that does this needs the tool's permission, whichever tool makes it.
    pub governs: Option<Operation>,
}
