//! A command with those that must run before it.

use super::commands::{Commands, Prepared};
use super::invocation::Invocation;
use super::probe::ImportProbe;
use crate::policy::CommandEffect;
use crate::types::failure::Result;

impl CommandEffect for Invocation {}

pub enum Sequence {
    /// Each after all that it needs, and each once.
    Ready(Vec<Invocation>),
    NeedsProbe(ImportProbe),
}

impl Commands {
    /// Changes nothing, and starts no process.
    pub fn with_needs(&self, wanted: Invocation) -> Result<Sequence> {
        let mut order = Vec::new();
        for name in self.settings.needed_before(wanted.needs()) {
            match self.prepare(name, &[])? {
                Prepared::Ready(invocation) => order.push(invocation),
                Prepared::NeedsProbe(probe) => return Ok(Sequence::NeedsProbe(probe)),
            }
        }
        order.push(wanted);
        Ok(Sequence::Ready(order))
    }
}
