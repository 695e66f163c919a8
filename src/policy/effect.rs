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
        Digest::of_json(&(&self.steps, self.undo_to()))
    }
}

/// An effect whose subject is always a command.
pub trait CommandEffect: Effect {}

/// Several commands are judged, and approved, as one.
impl<E: CommandEffect> Effect for Vec<E> {
    fn subject(&self) -> Subject<'_> {
        let permission = |subject: &Subject| match subject {
            Subject::Command { permission, .. } => *permission,
            Subject::Read | Subject::Change(_) => Permission::Allow,
        };
        self.iter().map(E::subject).max_by_key(permission).unwrap_or(Subject::Read)
    }

    fn fingerprint(&self) -> Digest {
        match &self[..] {
            [only] => only.fingerprint(),
            several => Digest::of_json(&several.iter().map(E::fingerprint).collect::<Vec<_>>()),
        }
    }
}
