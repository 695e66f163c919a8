//! `scan`: the host asks whether text of its own, such as a task, holds invisible characters.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::action::context::Context;
use crate::action::plan::Plan;
use crate::action::tool::Action;
use crate::text::{count_invisible, invisible_note};
use crate::types::failure::Result;
use crate::types::reply::Reply;

#[derive(Deserialize, JsonSchema)]
pub struct ScanText {
    text: String,
}

impl Action for ScanText {
    fn plan(self, _: &Context) -> Result<Plan> {
        let note = invisible_note(&self.text).unwrap_or_default();
        Ok(Reply::new(note).data("invisible", count_invisible(&self.text)).into())
    }
}
