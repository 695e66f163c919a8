use schemars::JsonSchema;
use serde::Deserialize;

use super::context::Context;
use super::draft::Draft;
use super::plan::Plan;
use super::reverse::{finish_reversal, reverse, summary};
use super::tool::Action;
use crate::types::change::Reversal;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;

/// Put back what the last undo took away.
#[derive(Deserialize, JsonSchema)]
pub struct Redo {}

impl Action for Redo {
    fn plan(self, context: &Context) -> Result<Plan> {
        let no_undo = || Failure::new(Code::NothingToUndo, "nothing to redo: no undo of this session is in effect.");
        let undone = context.changes.last_undone().ok_or_else(no_undo)?;
        let stale = |path: &RelPath| {
            Failure::new(Code::Stale, format!("{path} has changed since the undo. Nothing was changed."))
        };
        let mut draft = Draft::new(context);
        reverse(&mut draft, &undone.steps, context, stale)?;
        let mut proposal = finish_reversal(draft, Reversal::Redo, context)?;
        proposal.reply.output = format!("put back what the last undo took away: {}.", summary(&proposal.change.steps));
        Ok(Plan::Change(proposal))
    }
}
