//! What policy needs to know of each tool.

use crate::settings::features::Feature;
use crate::types::change::Operation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolKind {
    Reads,
    Changes,
    Runs,
    /// About the session itself; not offered to models.
    Meta,
}

/// Who can call a tool. To anyone else, it does not exist.
#[derive(Clone, Copy, Debug, Default)]
pub struct Audience {
    /// Nobody can while this is off.
    pub feature: Option<Feature>,
    pub is_host_only: bool,
    /// It changes things, but some of its calls only read, so a read-only session has it too.
    pub also_reads: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct ToolProfile {
    pub name: &'static str,
    pub kind: ToolKind,
    /// Any change that does this needs the tool's permission, whichever tool makes it.
    pub governs: Option<Operation>,
    pub audience: Audience,
}
