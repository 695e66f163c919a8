//! From an admitted call to what becomes of it. Deciding changes nothing and starts no process but the parser's.

use serde_json::Value;

use super::admit::Admitted;
use crate::action::{
    Answer, Context, Inquiry, Plan, Proposal, Tool, add_reminders, check_decisions_stay, inspect_code,
};
use crate::claims::ClaimRequest;
use crate::command::{ImportProbe, Invocation, Sequence};
use crate::history::seen::SeenPart;
use crate::policy::{Effect, Permit, Policy, Ruling, Subject, ToolKind, stale_approval};
use crate::types::change::ChangeSet;
use crate::types::digest::Digest;
use crate::types::failure::{Code, Failure, Result};
use crate::types::reply::{Reply, clipped};
use crate::workbench::NotebookChange;

pub enum Decision {
    Conclude(Conclusion),
    Execute(Permitted),
}

/// How a request ends when it commits nothing.
pub enum Conclusion {
    Answer(Reply, Option<SeenPart>),
    /// It waits for approval of the effect with this fingerprint.
    Held(Failure, Digest),
    Quit,
}

pub enum Permitted {
    /// With what to say once it is done, and the new contents that the session then knows whole.
    Change(Permit<ChangeSet>, Reply, Vec<SeenPart>),
    /// In the order in which they run.
    Commands(Permit<Vec<Invocation>>),
    Verify(Permit<Vec<Invocation>>),
    Grade(Permit<Vec<Invocation>>, Vec<String>),
    Claim(Permit<ClaimRequest>),
    Notebook(Permit<NotebookChange>),
    Probe(Permit<ImportProbe>),
    Inquiry(Permit<Inquiry>),
}

/// A call that only reads, by its arguments.
struct Reading<'a>(&'a Value);

impl Effect for Reading<'_> {
    fn subject(&self) -> Subject<'_> {
        Subject::Read
    }

    fn fingerprint(&self) -> Digest {
        Digest::of_json(self.0)
    }
}

pub fn decide(call: &Admitted, context: &Context) -> Result<Decision> {
    let Admitted { tool, arguments, .. } = call;
    // Reading is the effect itself, so it is judged before it is done.
    if matches!(tool.kind, ToolKind::Reads | ToolKind::Meta)
        && let Ruling::Ask { reason, effect } = judge(call, Reading(arguments), context)?
    {
        return Ok(hold(&reason, &effect, |_| format!("{} {arguments}", tool.name), context));
    }
    let mut plan = tool.plan(arguments, context).map_err(|failure| match failure.code {
        Code::Cancelled | Code::PolicyDenied | Code::Io => failure,
        _ if call.approval.is_some() && tool.kind == ToolKind::Changes => stale_approval(),
        _ => failure,
    })?;
    // Only its plan tells whether a call to such a tool reads.
    if tool.audience.also_reads
        && matches!(plan, Plan::Answer(_))
        && let Ruling::Ask { reason, effect } = judge(call, Reading(arguments), context)?
    {
        return Ok(hold(&reason, &effect, |_| format!("{} {arguments}", tool.name), context));
    }
    add_reminders(&mut plan, tool.name, arguments, context);
    match plan {
        Plan::Answer(answer) => Ok(Decision::Conclude(with_next_page(answer, arguments))),
        Plan::Change(proposal) => decide_change(call, inspect_code(proposal, context)?, context),
        Plan::Command(invocation) => decide_commands(call, invocation, context),
        Plan::Verify(invocations) => judge_commands(call, invocations, Permitted::Verify, context),
        Plan::Grade(tests, names) => judge_commands(call, tests, |permit| Permitted::Grade(permit, names), context),
        Plan::Claim(request) => Ok(match judge(call, request, context)? {
            Ruling::Go(permit) => Decision::Execute(Permitted::Claim(permit)),
            Ruling::Ask { reason, effect } => hold(&reason, &effect, |_| format!("{} {arguments}", tool.name), context),
        }),
        Plan::Notebook(change) => Ok(match judge(call, change, context)? {
            Ruling::Go(permit) => Decision::Execute(Permitted::Notebook(permit)),
            Ruling::Ask { reason, effect } => hold(&reason, &effect, |_| format!("{} {arguments}", tool.name), context),
        }),
        Plan::Probe(probe) => Ok(Decision::Execute(Permitted::Probe(permit_to_read(probe, context.policy)?))),
        Plan::Inquiry(inquiry) => Ok(Decision::Execute(Permitted::Inquiry(permit_to_read(inquiry, context.policy)?))),
        Plan::Quit => Ok(Decision::Conclude(Conclusion::Quit)),
    }
}

fn decide_commands(call: &Admitted, wanted: Invocation, context: &Context) -> Result<Decision> {
    let invocations = match context.commands.with_needs(wanted)? {
        Sequence::Ready(invocations) => invocations,
        Sequence::NeedsProbe(probe) => {
            return Ok(Decision::Execute(Permitted::Probe(permit_to_read(probe, context.policy)?)));
        }
    };
    judge_commands(call, invocations, Permitted::Commands, context)
}

fn judge_commands(
    call: &Admitted,
    invocations: Vec<Invocation>,
    permitted: impl FnOnce(Permit<Vec<Invocation>>) -> Permitted,
    context: &Context,
) -> Result<Decision> {
    Ok(match judge(call, invocations, context)? {
        Ruling::Go(permit) => Decision::Execute(permitted(permit)),
        Ruling::Ask { reason, effect } => {
            let lines = |_| effect.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");
            hold(&reason, &effect, lines, context)
        }
    })
}

fn decide_change(call: &Admitted, proposal: Proposal, context: &Context) -> Result<Decision> {
    let Proposal { change, reply, seen, dry_run } = proposal;
    context.claims.of_others()?.check_change(&change)?;
    check_decisions_stay(&change, context)?;
    let is_empty = change.steps.is_empty() && change.reversal.is_none();
    let answer = |reply| Decision::Conclude(Conclusion::Answer(reply, None));
    Ok(match judge(call, change, context)? {
        _ if is_empty => answer(reply.note("Nothing changed: the result is the same as what was there.")),
        Ruling::Go(_) if dry_run => answer(reply.note("Dry run: nothing was changed.")),
        Ruling::Ask { reason, .. } if dry_run => {
            answer(reply.note(format!("Dry run: nothing was changed. It would need approval: {reason}.")))
        }
        Ruling::Ask { reason, effect } => {
            hold(&reason, &effect, |room| context.preview_for_approval(&effect, room), context)
        }
        Ruling::Go(permit) => Decision::Execute(Permitted::Change(permit, reply, seen)),
    })
}

fn judge<E: Effect>(call: &Admitted, effect: E, context: &Context) -> Result<Ruling<E>> {
    context.policy.judge(call.bound_tool(), effect, call.approval)
}

pub fn permit_to_read<E: Effect>(effect: E, policy: &Policy) -> Result<Permit<E>> {
    match policy.judge(None, effect, None)? {
        Ruling::Go(permit) => Ok(permit),
        Ruling::Ask { .. } => Err(Failure::new(Code::Internal, "an effect that only reads was held")),
    }
}

pub fn with_next_page(Answer { mut reply, next, seen }: Answer, arguments: &Value) -> Conclusion {
    if let Some(cursor) = next {
        let hint = format!("Cut here. To continue, send the same call with \"cursor\": {}.", Value::from(&*cursor));
        reply.notes.insert(0, hint);
        reply.data.next = Some(Tool::with_cursor(arguments.clone(), &cursor));
    }
    Conclusion::Answer(reply, seen)
}

/// `preview` is given the room that it has.
fn hold(reason: &str, effect: &impl Effect, preview: impl FnOnce(usize) -> String, context: &Context) -> Decision {
    let lead = format!("approval required: {}. Nothing has been done yet. The request is:\n", clipped(reason, 400));
    let room = context.max_output().saturating_sub(lead.len());
    let preview = preview(room);
    let advice = "Only the user can approve it, and then it runs by itself: do not send it again.";
    let mut reply = Reply::new(lead + &preview).note(advice);
    reply.data.preview_is_whole = Some(preview.len() <= room);
    Decision::Conclude(Conclusion::Held(Failure::with_reply(Code::ApprovalRequired, reply), effect.fingerprint()))
}
