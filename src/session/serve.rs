//! A session, and the way of one request through it.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::admit::{Admission, Admitted, admit};
use super::decide::{Conclusion, Decision, with_next_page};
use super::execute::{Edited, Executed, Executor, RequestScope};
use super::overtake::{CallBacklog, Overtaking, early_entry};
use super::planner::{ExecutorView, Planner, check_workspace, executor_view};
use super::recorder::{Recorder, Served};
use super::workbench::{mark_tested, register_plan};
use crate::action::{Definition, DiffPages, definitions, tool_named};
use crate::history::record::Entry;
use crate::host::pruner::Pruner;
use crate::policy::{Policy, ToolKind};
use crate::syntax::SourceParser;
use crate::types::cancel::{Cancel, Never};
use crate::types::event::Event;
use crate::types::failure::{Code, Failure, Result};
use crate::types::reply::{Reply, clipped};
use crate::types::request::{BadLine, Incoming, Request};
use crate::types::session_name::SessionName;
use crate::workbench::FactOrigin;

pub struct Session {
    pub(super) name: SessionName,
    pub(super) policy: Policy,
    pub(super) executor: Executor,
    pub(super) recorder: Recorder,
    /// Whether the session was resumed under other file rules than it last had.
    pub has_new_rules: bool,
    /// Nobody could resume it, so it is not kept unless something happens.
    pub(super) is_unnamed: bool,
    /// In a replay, who first made the request in hand, and when.
    pub replayed: Option<FactOrigin>,
    pub(super) diff_pages: Cell<Option<DiffPages>>,
    pub(super) parser: SourceParser,
    pub(super) _pruner: Option<Pruner>,
}

enum Handled {
    Recorded(Box<Served>),
    Repeat(Box<Event>),
    Concluded(Conclusion),
}

/// A `Planner` that borrows only the session's fields that it needs.
macro_rules! planner {
    ($session:ident) => {
        Planner {
            policy: &$session.policy,
            diff_pages: &$session.diff_pages,
            parser: &$session.parser,
            replayed: $session.replayed.as_ref(),
        }
    };
}

impl Session {
    pub fn tools(&self) -> Vec<Definition> {
        definitions(&self.policy, self.executor.commands.settings())
    }

    pub fn serve(&mut self, incoming: Incoming, cancel: &dyn Cancel) -> Served {
        self.serve_ahead_of(None, incoming, cancel)
    }

    /// If the request runs a command, calls in `backlog` that change nothing are answered meanwhile.
    pub fn serve_ahead_of(
        &mut self,
        backlog: Option<&dyn CallBacklog>,
        incoming: Incoming,
        cancel: &dyn Cancel,
    ) -> Served {
        self.record_deferred();
        self.recorder.seq += 1;
        self.recorder.began = std::time::Instant::now();
        let request = match incoming.and_then(Request::check_depth) {
            Ok(request) => request,
            Err(bad) => return self.refuse(bad),
        };
        // A panic ends the request, not the session.
        let handled =
            catch_unwind(AssertUnwindSafe(|| self.handle(&request, backlog, cancel))).unwrap_or_else(|panic| {
                let _ = self.executor.settle_unfinished_change();
                Err(internal(&*panic))
            });
        let mut entry = match handled {
            Ok(Handled::Recorded(served)) => return *served,
            Ok(Handled::Repeat(event)) => self.recorder.repeating(request, *event),
            Ok(Handled::Concluded(conclusion)) => concluding(&self.recorder, request, conclusion),
            Err(failure) => self.recorder.entry_for(request, Err(failure)),
        };
        register_plan(&mut entry, &self.name, &planner!(self).notebook(&self.executor_view()));
        self.recorder.record(entry)
    }

    /// For a replay, where no command can be brought to the same point again. The session takes in the `recorded`
    /// entry, so that later requests meet the same budgets and the same knowledge of files. Gives the event that
    /// `request` would get now.
    pub fn replay_overtaking(&mut self, request: Request, recorded: Entry) -> Option<Event> {
        let now = early_entry(request, planner!(self), &self.executor_view(), &self.recorder, &Never);
        self.recorder.seq += 1;
        let event = Event { seq: self.recorder.seq, ..recorded.event };
        let Entry { time_ms, elapsed_ms, .. } = self.recorder.entry(None, Ok(Reply::default()));
        self.recorder.record(Entry { time_ms, elapsed_ms, event, commit: None, held: None, ..recorded });
        now.map(|entry| entry.event)
    }

    /// What the `brief` action gives, whether or not it is on. Nothing is recorded.
    pub fn brief(&self) -> Result<Reply> {
        let fault = || Failure::new(Code::Internal, "`brief` gave no answer");
        let tool = tool_named("brief").ok_or_else(fault)?;
        match self
            .decide(&Admitted { tool, arguments: serde_json::json!({}), by_host: true, approval: None }, &Never)?
        {
            Decision::Conclude(Conclusion::Answer(reply, _)) => Ok(reply),
            _ => Err(fault()),
        }
    }

    /// Records a read that was answered first. A front calls it once the answer is on its way.
    pub fn record_deferred(&mut self) {
        self.recorder.record_deferred();
    }

    fn handle(&mut self, request: &Request, backlog: Option<&dyn CallBacklog>, cancel: &dyn Cancel) -> Result<Handled> {
        let call = match admit(request, &self.policy, &self.recorder, || self.tools(), cancel)? {
            Admission::Repeat(event) => return Ok(Handled::Repeat(event)),
            Admission::New(call) => call,
        };
        if call.tool.kind != ToolKind::Meta {
            check_workspace(&self.executor.jail)?;
        }
        loop {
            // A change is planned under the lock, or another shell's change could be lost.
            let lock =
                (call.tool.kind == ToolKind::Changes).then(|| self.executor.lock_workspace(cancel)).transpose()?;
            let permitted = match self.decide(&call, cancel)? {
                Decision::Conclude(conclusion) => return Ok(Handled::Concluded(conclusion)),
                Decision::Execute(permitted) => permitted,
            };
            let is_timed = !call.by_host && call.tool.kind == ToolKind::Runs;
            let time_left = if is_timed { self.policy.time_left(self.recorder.ledger.spent())? } else { None };
            let overtaking = backlog.map(|backlog| Overtaking::new(planner!(self), backlog));
            let scope = RequestScope { request, recorder: &mut self.recorder, lock, time_left, cancel, overtaking };
            match self.executor.execute(permitted, scope)? {
                Executed::Committed(served) => return Ok(Handled::Recorded(served)),
                Executed::Edited(edited) => return Ok(self.follow_edit(edited, request, cancel)),
                Executed::Ran(reply) => {
                    let reply = mark_tested(reply, &call, &self.policy, &self.executor);
                    return Ok(Handled::Concluded(Conclusion::Answer(reply, None)));
                }
                Executed::Answered(answer) => return Ok(Handled::Concluded(with_next_page(answer, &call.arguments))),
                Executed::DecideAgain => {}
            }
        }
    }

    fn follow_edit(&mut self, edited: Edited, request: &Request, cancel: &dyn Cancel) -> Handled {
        // Hooks are part of a change, so nothing overtakes them.
        let recorder = &mut self.recorder;
        let mut scope = RequestScope { request, recorder, lock: None, time_left: None, cancel, overtaking: None };
        let (reply, seen) = self.executor.run_hooks(edited, &self.policy, &mut scope);
        self.recorder.record_memos(self.executor.commands.take_memos());
        let entry = Entry { seen, ..self.recorder.entry_for(request.clone(), Ok(reply)) };
        Handled::Recorded(Box::new(self.recorder.record(entry)))
    }

    fn decide(&self, call: &Admitted, cancel: &dyn Cancel) -> Result<Decision> {
        planner!(self).decide(call, &self.executor_view(), &self.recorder.ledger, cancel)
    }

    fn executor_view(&self) -> ExecutorView<'_> {
        executor_view!(self.executor, &self.executor.commands)
    }

    fn refuse(&mut self, bad: BadLine) -> Served {
        let failure = self.policy.check_budget(self.recorder.ledger.spent()).err().unwrap_or(bad.failure);
        let entry = Entry { bad_line: Some(bad.excerpt), ..self.recorder.entry(bad.id, Err(failure)) };
        self.recorder.record(entry)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.record_deferred();
        if self.is_unnamed && self.recorder.seq == 0 {
            let _ = self.executor.folder.remove();
        }
    }
}

fn concluding(recorder: &Recorder, request: Request, conclusion: Conclusion) -> Entry {
    match conclusion {
        Conclusion::Answer(reply, seen) => {
            Entry { seen: Vec::from_iter(seen), ..recorder.entry_for(request, Ok(reply)) }
        }
        Conclusion::Held(failure, held) => Entry { held: Some(held), ..recorder.entry_for(request, Err(failure)) },
        Conclusion::Quit => {
            let mut entry = recorder.entry_for(request, Ok(Reply::new("bye")));
            entry.event.terminal = true;
            entry
        }
    }
}

fn internal(panic: &(dyn Any + Send)) -> Failure {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    // The rest of a panic's message may quote a file.
    let cause = clipped(message.and_then(|message| message.split(['`', '"']).next()).unwrap_or_default(), 100);
    let advice = "Try another way, and tell the user.";
    Failure::new(Code::Internal, format!("action-shell met a bug of its own ({cause}). {advice}"))
}
