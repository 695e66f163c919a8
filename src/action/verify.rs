//! `verify` and `grade`: the host asks whether the session's work passes the tests that it started with.

use schemars::JsonSchema;
use serde::Deserialize;

use super::context::Context;
use super::plan::Plan;
use super::tool::Action;
use crate::command::{Prepared, Sequence};
use crate::settings::commands::TEST;
use crate::types::failure::{Failure, Result};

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

#[derive(Deserialize, JsonSchema)]
pub struct Grade {
    names: Vec<String>,
}

impl Action for Grade {
    fn plan(self, context: &Context) -> Result<Plan> {
        if self.names.is_empty() {
            return Err(Failure::arguments("`names` must name a test. To judge by all of them, use `verify`."));
        }
        let sequence = match context.commands.prepare(TEST, &[])? {
            Prepared::Ready(test) => context.commands.with_needs(test.naming_tests())?,
            Prepared::NeedsProbe(probe) => Sequence::NeedsProbe(probe),
        };
        Ok(match sequence {
            Sequence::Ready(invocations) => Plan::Grade(invocations, self.names),
            Sequence::NeedsProbe(probe) => Plan::Probe(probe),
        })
    }
}
