//! What recording a command's changes works with.

use crate::claims::Claims;
use crate::host::lock::WorkspaceLock;
use crate::host::state::StateFolder;
use crate::jail::Jail;
use crate::policy::FileRules;
use crate::search::Tree;
use crate::types::session_name::SessionName;

/// Where a session works. The lock keeps other shells' changes apart from each look at the tree.
pub struct Workplace<'a> {
    pub jail: &'a Jail,
    pub rules: &'a FileRules,
    pub tree: &'a Tree,
    pub claims: &'a Claims,
    pub state: &'a StateFolder,
    pub session: &'a SessionName,
    pub _lock: &'a WorkspaceLock,
}
