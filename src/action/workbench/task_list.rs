//! `plan`: a task list, beside the tests' real verdict.

use schemars::JsonSchema;
use serde::Deserialize;

use super::wording::check_plain;
use crate::action::context::Context;
use crate::action::plan::Plan;
use crate::action::tool::Action;
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::DATA_ITEMS;
use crate::types::reply::{Reply, counted};
use crate::types::workbench::PlanStep;
use crate::workbench::{checklist, files_state};

const STEP_BYTES: usize = 1000;

/// Keep your task list, which a later session can take over. Also says whether the tests have passed since the last
/// change.
#[derive(Deserialize, JsonSchema)]
pub struct TaskList {
    /// Replaces the list; omit to show it
    steps: Option<Vec<PlanStep>>,
}

impl Action for TaskList {
    fn plan(self, context: &Context) -> Result<Plan> {
        let (progress, rules) = (context.workbench.progress, &context.policy.rules);
        let steps = match self.steps {
            Some(steps) => tidied(steps)?,
            None => progress.steps.clone(),
        };
        let (is_verified, verdict) =
            progress.verdict(rules, context.commands.settings(), || files_state(context.view.tree, rules));
        let completed = steps.iter().filter(|step| !step.is_open()).count();
        let lead = match steps.len() {
            0 => "There is no plan; `steps` sets one.".to_owned(),
            count => format!("{completed} of {} completed.", counted(count, "step")),
        };
        let mut reply = Reply::new(format!("{lead} {verdict}\n{}", checklist(&steps))).data("verified", is_verified);
        let (size, limit) = (reply.output.len(), context.max_output());
        if size > limit && steps != progress.steps {
            let message = format!("the plan takes {size} bytes, and may take {limit}. Use fewer or shorter steps.");
            return Err(Failure::new(Code::TooLarge, message));
        }
        if !is_verified && completed > 0 && completed == steps.len() {
            reply = reply.note("Every step is completed, but nothing shows that the work holds: run `test`.");
        }
        let dropped = progress.steps.iter().filter(|old| old.is_open()).count();
        if steps.is_empty() && dropped > 0 {
            let advice = "To see a plan without changing it, leave `steps` out";
            reply.output += &format!("These steps were dropped:\n{}", checklist(&progress.steps));
            reply = reply.note(format!("The plan is cleared, with {} open. {advice}.", counted(dropped, "step")));
        }
        reply.data.workbench.steps = Some(steps);
        Ok(reply.into())
    }
}

/// Each step on one line.
fn tidied(mut steps: Vec<PlanStep>) -> Result<Vec<PlanStep>> {
    if steps.len() > DATA_ITEMS {
        let message = format!("a plan may have {DATA_ITEMS} steps, not {}. Use larger ones.", steps.len());
        return Err(Failure::new(Code::TooLarge, message));
    }
    for (PlanStep { step, .. }, number) in steps.iter_mut().zip(1..) {
        *step = step.split_whitespace().collect::<Vec<_>>().join(" ");
        if step.is_empty() || step.len() > STEP_BYTES {
            let length = step.len();
            return Err(Failure::arguments(format!("step {number} must have 1 to {STEP_BYTES} bytes, not {length}.")));
        }
        check_plain(&format!("step {number}"), step)?;
    }
    Ok(steps)
}
