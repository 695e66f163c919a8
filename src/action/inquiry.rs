//! An answer that only a program can give. Planning starts no process, so it leaves that work to the executor.

use super::answer::Answer;
use crate::command::ReadOnlyAccess;
use crate::policy::{Effect, Permit, Subject};
use crate::types::cancel::Cancel;
use crate::types::digest::Digest;
use crate::types::failure::Result;

type Asking = Box<dyn FnOnce(&ReadOnlyAccess, &dyn Cancel) -> Result<Answer>>;

pub struct Inquiry(Asking);

impl Inquiry {
    pub(super) fn new(ask: impl FnOnce(&ReadOnlyAccess, &dyn Cancel) -> Result<Answer> + 'static) -> Self {
        Self(Box::new(ask))
    }

    pub fn answer(permit: Permit<Self>, access: &ReadOnlyAccess, cancel: &dyn Cancel) -> Result<Answer> {
        permit.into_effect().0(access, cancel)
    }
}

impl Effect for Inquiry {
    fn subject(&self) -> Subject<'_> {
        Subject::Read
    }

    /// Never compared: a read is approved by its arguments, before it is planned.
    fn fingerprint(&self) -> Digest {
        Digest::of(b"inquiry")
    }
}
