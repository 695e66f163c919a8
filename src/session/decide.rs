//! From a request to what becomes of it: through the gates, into a plan, and through the gates again.

use serde_json::Value;

use super::ledger::{MAX_HELD, costs_budget, is_same_call};
use super::{Done, Outcome, Session};
use crate::action::{Context, Plan, Proposal, Tool, View};
use crate::command::{Invocation, RunContext};
use crate::history::record::{Launch, Record};
use crate::host::turn::Turn;
use crate::policy::{Effect, Nature, Permit, Ruling};
use crate::types::cancel::Cancel;
use crate::types::digest::Digest;
use crate::types::failure::{Code, Failure, Result};
use crate::types::reply::{Reply, clipped};
use crate::types::request::{Body, Id, Request};

/// One pass of a call through the pipeline.
#[derive(Clone, Copy)]
struct Attempt<'a> {
    request: &'a Request,
    tool: &'static Tool,
    by_host: bool,
    /// The plan that the host has approved.
    approved: Option<Digest>,
    cancel: &'a dyn Cancel,
}

impl Session {
    pub(super) fn decide(&mut self, request: &Request, cancel: &dyn Cancel) -> Result<Outcome> {
        let earlier = self.ledger.earlier(request, &self.journal)?;
        if let Some((_, event)) = earlier.as_ref().filter(|(body, _)| is_same(body, &request.body)) {
            return Ok(Outcome::Done(Done::Repeat(Box::new(event.clone()))));
        }
        if costs_budget(&request.body) {
            self.policy.check_budget(self.ledger.spent())?;
        }
        if earlier.is_some() {
            let message = format!("the id {} already names another request. Send this one with a new id.", request.id);
            return Err(Failure::new(Code::DuplicateId, message));
        }
        cancel.check()?;

        let (body, approved) = match &request.body {
            Body::Approve(held) => self.held(held).map(|(body, plan)| (Some(body), Some(plan)))?,
            Body::Decline(held) => return Err(self.held(held).err().unwrap_or_else(declined)),
            _ => (None, None),
        };
        let (call, by_host) = match body.as_ref().unwrap_or(&request.body) {
            Body::Call(call) => (call, false),
            Body::Host(call) => (call, true),
            _ => return Err(Failure::new(Code::Internal, "an approval was itself held")),
        };
        let tool = Tool::named(&call.tool).ok_or_else(|| self.unknown_tool(&call.tool))?;
        if !by_host {
            let identical_before = if approved.is_some() { 0 } else { self.ledger.identical_before(call) };
            self.policy.check_call(tool.name, identical_before)?;
        }
        self.attempt(Attempt { request, tool, by_host, approved, cancel }, tool.normalise(&call.arguments)?)
    }

    fn attempt(&mut self, attempt: Attempt, mut arguments: Value) -> Result<Outcome> {
        let Attempt { tool, cancel, .. } = attempt;
        // Looking is the effect itself, so it is judged before it is done.
        if matches!(tool.nature, Nature::Looks | Nature::Meta) {
            let ruling = self.policy.judge(attempt.bound_tool(), Effect::Look)?;
            if let (Ruling::Ask(reason), None) = (ruling, attempt.approved) {
                return Ok(self.hold(&reason, |_| format!("{} {arguments}", tool.name), Digest::of_json(&arguments)));
            }
        }
        // Planned within the turn, or another shell's change could be lost.
        let turn = (tool.nature == Nature::Changes).then(|| self.take_turn(cancel)).transpose()?;
        let plan = tool.plan(&arguments, &self.context(cancel)).map_err(|failure| match failure.code {
            Code::Cancelled | Code::PolicyDenied | Code::Io => failure,
            _ if attempt.approved.is_some() && turn.is_some() => no_longer_true(),
            _ => failure,
        })?;
        match (plan, turn) {
            (Plan::Answer { mut reply, next, seen }, _) => {
                if let Some(cursor) = next {
                    let hint = format!(
                        "Cut here. To continue, send the same call with \"cursor\": {}.",
                        Value::from(&*cursor)
                    );
                    reply.notes.insert(0, hint);
                    arguments["cursor"] = cursor.into();
                    reply.data.insert("next".into(), arguments);
                }
                Ok(Outcome::Done(Done::Answer(reply, seen)))
            }
            (Plan::Change(proposal), Some(turn)) => self.judge_change(attempt, proposal, turn),
            (Plan::Change(_), None) => {
                Err(Failure::new(Code::Internal, format!("`{}` may not change files", tool.name)))
            }
            (Plan::Command(invocation), _) => self.judge_command(attempt, invocation),
            (Plan::Quit, _) => Ok(Outcome::Done(Done::Quit)),
        }
    }

    fn judge_change(&mut self, attempt: Attempt, proposal: Proposal, turn: Turn) -> Result<Outcome> {
        let ruling = self.policy.judge(attempt.bound_tool(), Effect::Change(&proposal.change))?;
        let plan = || Digest::of_json(&(&proposal.change.steps, proposal.undo_to));
        let answer = |reply| Ok(Outcome::Done(Done::Answer(reply, None)));
        match attempt.confirm(ruling, plan)? {
            _ if proposal.change.steps.is_empty() && proposal.undo_to.is_none() => {
                answer(proposal.reply.note("Nothing changed: the result is the same as what was there."))
            }
            Ruling::Go(_) if proposal.dry_run => answer(proposal.reply.note("Dry run: nothing was changed.")),
            Ruling::Ask(reason) if proposal.dry_run => {
                answer(proposal.reply.note(format!("Dry run: nothing was changed. It would need approval: {reason}.")))
            }
            Ruling::Ask(reason) => Ok(self.hold(
                &reason,
                |room| self.context(attempt.cancel).preview_for_approval(&proposal.change, room),
                plan(),
            )),
            Ruling::Go(permit) => {
                attempt.cancel.check()?;
                if proposal.change.steps.iter().any(|step| matches!(step.path.name(), ".gitignore" | ".ignore")) {
                    self.commands.note_scope(&self.tree);
                }
                Ok(Outcome::Commit(permit, turn, Box::new(proposal)))
            }
        }
    }

    fn judge_command(&mut self, attempt: Attempt, invocation: Invocation) -> Result<Outcome> {
        let effect = Effect::Command { name: &invocation.name, permission: invocation.permission };
        let plan = || Digest::of_json(&(&invocation.name, &invocation.argv));
        match attempt.confirm(self.policy.judge(attempt.bound_tool(), effect)?, plan)? {
            Ruling::Ask(reason) => Ok(self.hold(&reason, |_| invocation.to_string(), plan())),
            Ruling::Go(permit) => {
                self.run(permit, attempt, invocation).map(|reply| Outcome::Done(Done::Answer(reply, None)))
            }
        }
    }

    fn run(&mut self, _: Permit, attempt: Attempt, invocation: Invocation) -> Result<Reply> {
        let time_left = if attempt.by_host { None } else { self.policy.time_left(self.ledger.spent())? };
        self.ledger.logs += 1;
        let number = self.ledger.logs;
        let unrecorded = |error| Failure::io("record the command in the state folder", error);
        let log = self.folder.create_log(number).map_err(unrecorded)?;
        let launch = Launch { request: attempt.request.clone(), command: invocation.to_string(), log: number };
        self.journal.append(&Record::Launch(Box::new(launch))).map_err(unrecorded)?;
        let context = RunContext {
            tree: &self.tree,
            cancel: attempt.cancel,
            time_left,
            max_output: self.policy.rules.limits.output_bytes,
            log,
            log_name: format!("log://{number}"),
            keep_folder: &self.folder.keep_folder(number),
        };
        self.commands.run(invocation, context)
    }

    fn context<'a>(&'a self, cancel: &'a dyn Cancel) -> Context<'a> {
        Context {
            view: View::new(&self.jail, &self.policy.files, &self.tree, &self.folder),
            policy: &self.policy,
            session: &self.name,
            seen: &self.ledger.seen,
            changes: &self.ledger.changes,
            store: &self.committer.store,
            commands: &self.commands,
            command_settings: &self.command_settings,
            cancel,
        }
    }

    fn hold(&self, reason: &str, preview: impl FnOnce(usize) -> String, plan: Digest) -> Outcome {
        let lead = format!("approval required: {}. Nothing has been done yet. The request is:\n", clipped(reason, 400));
        let room = self.policy.rules.limits.output_bytes.saturating_sub(lead.len());
        let preview = preview(room);
        let is_whole = preview.len() <= room;
        let advice = "Only the user can approve it, and then it runs by itself: do not send it again.";
        let reply = Reply::new(lead + &preview).note(advice).data("preview_is_whole", is_whole);
        Outcome::Done(Done::Held(Failure::with_reply(Code::ApprovalRequired, reply), plan))
    }

    fn held(&self, id: &Id) -> Result<(Body, Digest)> {
        self.ledger.held(id).ok_or_else(|| {
            let causes =
                format!("It was never held, has been answered, or gave way to newer ones ({MAX_HELD} can wait)");
            Failure::new(Code::InvalidRequest, format!("{id} is not awaiting approval. {causes}."))
        })
    }

    fn unknown_tool(&self, name: &str) -> Failure {
        let tools = self.tools().iter().map(|tool| tool.name).collect::<Vec<_>>().join(", ");
        let message = format!("there is no tool {:?}, and no OS shell. Use one of: {tools}.", clipped(name, 60));
        Failure::new(Code::UnknownTool, message)
    }
}

impl Attempt<'_> {
    /// The tool whose permission applies.
    fn bound_tool(&self) -> Option<&'static str> {
        (!self.by_host).then_some(self.tool.name)
    }

    /// An approval holds only for the very plan that was shown.
    fn confirm(&self, ruling: Ruling, plan: impl Fn() -> Digest) -> Result<Ruling> {
        match self.approved {
            None => Ok(ruling),
            Some(shown) if shown == plan() => Ok(ruling.approved()),
            Some(_) => Err(no_longer_true()),
        }
    }
}

fn is_same(a: &Body, b: &Body) -> bool {
    match (a, b) {
        (Body::Call(a), Body::Call(b)) | (Body::Host(a), Body::Host(b)) => is_same_call(a, b),
        _ => a == b,
    }
}

fn no_longer_true() -> Failure {
    let advice = "Nothing was done. Look at the files again, and send a new request.";
    Failure::new(Code::Stale, format!("things have changed since the request was shown for approval. {advice}"))
}

fn declined() -> Failure {
    Failure::new(
        Code::PolicyDenied,
        "the user did not approve this, so nothing was done. Find another way, or ask them.",
    )
}
