//! What a plan would do, in the form that policy judges.

use crate::settings::rules::Permission;
use crate::types::change::ChangeSet;
use crate::types::digest::Digest;

pub trait Effect {
    fn subject(&self) -> Subject<'_>;

    /// Tells this effect from any other, so that an approval covers only what was shown. Journals store it.
    fn fingerprint(&self) -> Digest;
}

pub enum Subject<'a> {
    /// Nothing changes, so only the tool's own permission applies.
    Read,
    Change(&'a ChangeSet),
    Command {
        name: &'a str,
        permission: Permission,
    },
}

impl Effect for ChangeSet {
    fn subject(&self) -> Subject<'_> {
        Subject::Change(self)
    }

    fn fingerprint(&self) -> Digest {
        Digest::of_json(&(&self.steps, self.undo_to))
    }
}
