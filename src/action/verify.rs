//! `verify`: the host asks whether the session's work passes the tests that it started with.

use schemars::JsonSchema;
use serde::Deserialize;

use super::context::Context;
use super::plan::Plan;
use super::tool::Action;
use crate::command::Sequence;
use crate::types::failure::Result;

#[derive(Deserialize, JsonSchema)]
pub struct Verify {}

impl Action for Verify {
    fn plan(self, context: &Context) -> Result<Plan> {
        Ok(match context.commands.for_verify()? {
            Sequence::Ready(invocations) => Plan::Verify(invocations),
            Sequence::NeedsProbe(probe) => Plan::Probe(probe),
        })
    }
}
