//! Answers calls that change nothing while a command runs, from the loop that waits for that command.
//!
//! A call that cannot be answered there leaves no trace, and is served in its turn.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use super::admit::{Admission, admit};
use super::decide::{Conclusion, Decision};
use super::planner::{ExecutorView, Planner, check_workspace};
use super::recorder::Recorder;
use crate::action::{definitions, tool_named};
use crate::history::record::Entry;
use crate::host::state::LOG_SCHEME;
use crate::policy::Spent;
use crate::syntax::Deadline;
use crate::types::cancel::Cancel;
use crate::types::event::Event;
use crate::types::failure::Code;
use crate::types::request::{Body, Call, Request};

/// Calls keep their order behind a command that ends sooner than this.
const HEAD_START: Duration = Duration::from_millis(200);
/// While a call is answered, nobody takes the command's output or watches its timeout.
const CALL_TIME: Duration = Duration::from_secs(2);
/// No further call is begun after this long.
const ROUND_TIME: Duration = Duration::from_millis(10);

/// Gives a request's event, or `None` if it must wait for its turn.
pub type EarlyAnswer<'a> = &'a mut dyn FnMut(Request, &dyn Cancel) -> Option<Event>;

/// A front's requests that wait behind the one in hand.
pub trait CallBacklog {
    /// Offers the first call that may overtake, has only such calls before it, and was not offered before. False if
    /// there is none. `stop` must cancel the call too.
    fn offer_next(&self, stop: &dyn Cancel, answer: EarlyAnswer) -> bool;
}

pub fn may_overtake(tool: &str) -> bool {
    tool_named(tool).is_some_and(|tool| tool.may_overtake)
}

pub struct Overtaking<'a> {
    planner: Planner<'a>,
    backlog: &'a dyn CallBacklog,
    next_round: Cell<Option<Instant>>,
}

impl<'a> Overtaking<'a> {
    pub fn new(planner: Planner<'a>, backlog: &'a dyn CallBacklog) -> Self {
        Self { planner, backlog, next_round: Cell::new(None) }
    }

    /// `cancel` is the running command's.
    pub fn answer_some(&self, executor: &ExecutorView, recorder: &mut Recorder, cancel: &dyn Cancel) {
        let started = Instant::now();
        let due = self.next_round.get().unwrap_or(started + HEAD_START);
        if started < due {
            return self.next_round.set(Some(due));
        }
        let mut answer = |request: Request, stop: &dyn Cancel| {
            if matches!(&request.body, Body::Call(call) if needs_its_end(call, recorder.ledger.last_log())) {
                return None;
            }
            let entry = early_entry(request, self.planner, executor, recorder, stop)?;
            Some(recorder.record_overtaking(entry))
        };
        while started.elapsed() < ROUND_TIME
            && self.backlog.offer_next(&Deadline::after(CALL_TIME, cancel), &mut answer)
        {}
        // The command gets at least half of the time, so that calls cannot stall it on a full pipe.
        self.next_round.set(Some(Instant::now() + started.elapsed()));
    }
}

/// A later log counts too, since the request may have more commands to run.
fn needs_its_end(call: &Call, running_log: u64) -> bool {
    let log = || {
        let arguments = tool_named(&call.tool)?.normalise(&call.arguments).ok()?;
        arguments["path"].as_str()?.strip_prefix(LOG_SCHEME)?.parse::<u64>().ok()
    };
    let order = &call.arguments["wait_for_previous"];
    *order == true || *order == "true" || log().is_some_and(|log| log >= running_log)
}

/// Records nothing. `None` if the request must wait.
pub fn early_entry(
    request: Request,
    planner: Planner,
    executor: &ExecutorView,
    recorder: &Recorder,
    stop: &dyn Cancel,
) -> Option<Entry> {
    let (began, policy, spent) = (Instant::now(), planner.policy, recorder.ledger.spent());
    // The command was admitted first, but the ledger counts it only when it ends.
    let output_bytes = spent.output_bytes.saturating_add(recorder.max_output as u64);
    policy.check_budget(Spent { actions: spent.actions + 1, output_bytes, ..spent }).ok()?;
    let request = request.check_depth().ok()?;
    let decide = || match admit(&request, policy, recorder, || definitions(policy, executor.commands.settings()), stop)?
    {
        Admission::New(call) if call.tool.may_overtake => {
            check_workspace(executor.jail)?;
            planner.decide(&call, executor, &recorder.ledger, stop).map(Some)
        }
        _ => Ok(None),
    };
    // A panic must not end the command. It comes again in the request's turn, and is reported then.
    let (result, seen) = match catch_unwind(AssertUnwindSafe(decide)).ok()? {
        _ if stop.requested() => return None,
        Ok(Some(Decision::Conclude(Conclusion::Answer(reply, seen)))) => (Ok(reply), seen),
        // Whether a call is a loop depends on what the command turns out to have changed.
        Err(failure) if !matches!(failure.code, Code::LoopDetected | Code::BudgetExhausted) => (Err(failure), None),
        _ => return None,
    };
    let (seen, duration_us) = (Vec::from_iter(seen), Some(began.elapsed().as_micros() as u64));
    Some(Entry { seen, duration_us, during_command: true, ..recorder.entry_for(request, result) })
}
