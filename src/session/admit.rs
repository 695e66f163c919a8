//! The checks that a request must pass before it is planned.

use serde_json::Value;

use super::ledger::{costs_budget, is_same_body};
use super::recorder::Recorder;
use crate::action::{Definition, Tool, tool_named};
use crate::policy::{Approval, Policy};
use crate::types::cancel::Cancel;
use crate::types::event::Event;
use crate::types::failure::{Code, Failure, Result};
use crate::types::reply::clipped;
use crate::types::request::{Body, Request};

pub enum Admission {
    /// The same request was answered before, with this event.
    Repeat(Box<Event>),
    New(Admitted),
}

pub struct Admitted {
    pub tool: &'static Tool,
    /// Normalised.
    pub arguments: Value,
    pub by_host: bool,
    pub approval: Option<Approval>,
}

impl Admitted {
    /// The tool whose permission applies. `None` for the host's calls, which no tool permission binds.
    pub fn bound_tool(&self) -> Option<&'static str> {
        (!self.by_host).then_some(self.tool.name)
    }
}

pub fn admit(
    request: &Request,
    policy: &Policy,
    recorder: &Recorder,
    offered: impl FnOnce() -> Vec<Definition>,
    cancel: &dyn Cancel,
) -> Result<Admission> {
    let ledger = &recorder.ledger;
    let id_is_taken = match ledger.earlier(request, &recorder.journal)? {
        Some((body, event)) if is_same_body(&body, &request.body) => return Ok(Admission::Repeat(Box::new(event))),
        earlier => earlier.is_some(),
    };
    if costs_budget(&request.body) {
        policy.check_budget(ledger.spent())?;
    }
    if id_is_taken {
        let message = format!("the id {} already names another request. Send this one with a new id.", request.id);
        return Err(Failure::new(Code::DuplicateId, message));
    }
    cancel.check()?;

    let (body, approval) = ledger.approvals.resolve(&request.body)?;
    let (call, by_host) = match body {
        Body::Call(call) => (call, false),
        Body::Host(call) => (call, true),
        Body::Approve(_) | Body::Decline(_) => return Err(Failure::new(Code::Internal, "an approval was itself held")),
    };
    let Some(tool) = tool_named(&call.tool).filter(|tool| by_host || !tool.audience.is_host_only) else {
        let fault = format!("there is no tool {:?}, and no OS shell", clipped(&call.tool, 60));
        return Err(unknown_tool(&fault, &offered()));
    };
    if let Some(feature) = tool.audience.feature.filter(|&feature| !policy.is_on(feature)) {
        let fault = format!("the tool `{}` is off; only the user can turn it on, with {}", tool.name, feature.option());
        return Err(unknown_tool(&fault, &offered()));
    }
    if !by_host {
        let is_guarded = approval.is_none() && policy.rules.limits.repeats.is_some();
        let identical_before = if is_guarded { ledger.identical_before(call) } else { 0 };
        policy.check_call(tool.name, identical_before)?;
    }
    Ok(Admission::New(Admitted { tool, arguments: tool.normalise(&call.arguments)?, by_host, approval }))
}

fn unknown_tool(fault: &str, offered: &[Definition]) -> Failure {
    let tools = offered.iter().map(|tool| tool.name).collect::<Vec<_>>().join(", ");
    Failure::new(Code::UnknownTool, format!("{fault}. Use one of: {tools}."))
}
