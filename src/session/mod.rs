//! The one pipeline behind every front: gate, plan, gate the effect, commit or run, record.

mod decide;
mod ledger;
mod open;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::JoinHandle;

use self::ledger::Ledger;
pub use self::ledger::MAX_HELD;
pub use self::open::{OpenError, Setup};
use crate::action::{Definition, Proposal, definitions};
use crate::command::Commands;
use crate::history::journal::Journal;
use crate::history::record::{Commit, Entry, Purpose};
use crate::history::seen::Sight;
use crate::history::{Committer, recover};
use crate::host::state::{SessionFolder, SessionName, StateFolder};
use crate::host::turn::Turn;
use crate::host::{random_token, stdio, unix_milliseconds};
use crate::jail::Jail;
use crate::policy::{Permit, Policy};
use crate::search::Tree;
use crate::settings::commands::CommandSettings;
use crate::types::cancel::{Cancel, Never};
use crate::types::digest::Digest;
use crate::types::event::Event;
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::DATA_ITEMS;
use crate::types::reply::Reply;
use crate::types::request::{Id, Incoming, Request};

pub struct Session {
    name: SessionName,
    jail: Arc<Jail>,
    policy: Policy,
    tree: Tree,
    commands: Commands,
    command_settings: CommandSettings,
    state: StateFolder,
    folder: SessionFolder,
    journal: Journal,
    committer: Committer,
    ledger: Ledger,
    seq: u64,
    /// Where no id can be resent, a read need not wait for its journal entry.
    records_reads_late: bool,
    late: Option<Entry>,
    /// Whether the session was resumed under other file rules than it last had.
    pub has_new_rules: bool,
    /// Nobody could resume it, so it is not kept unless something happens.
    is_unnamed: bool,
    pruning: Option<JoinHandle<()>>,
}

/// Where the pipeline has got to, short of recording.
enum Outcome {
    Commit(Permit, Turn, Box<Proposal>),
    Done(Done),
}

enum Done {
    Answer(Reply, Option<Sight>),
    Held(Failure, Digest),
    Repeat(Box<Event>),
    Quit,
}

pub struct Served {
    pub event: Event,
    pub commit: Option<Commit>,
}

impl Session {
    pub fn tools(&self) -> Vec<Definition> {
        definitions(&self.policy, &self.command_settings)
    }

    pub fn serve(&mut self, incoming: Incoming, cancel: &dyn Cancel) -> Served {
        self.catch_up();
        self.seq += 1;
        let entry = match incoming.and_then(Request::check_depth) {
            Ok(request) => match self.guarded(|session| session.decide(&request, cancel)) {
                Ok(Outcome::Commit(permit, turn, proposal)) => match self.commit(request, permit, turn, *proposal) {
                    Ok(served) => return served,
                    Err(failed) => *failed,
                },
                Ok(Outcome::Done(done)) => self.entry_for(request, Ok(done)),
                Err(failure) => self.entry_for(request, Err(failure)),
            },
            Err(bad) => {
                let failure = self.policy.check_budget(self.ledger.spent()).err().unwrap_or(bad.failure);
                Entry { bad_line: Some(bad.excerpt), ..self.entry(bad.id, Err(failure)) }
            }
        };
        let is_read = !entry.seen.is_empty();
        if is_read && self.records_reads_late {
            let event = entry.event.clone();
            self.late = Some(entry);
            return Served { event, commit: None };
        }
        self.record(entry)
    }

    /// Records a read that was answered first. A front calls it once the answer is on its way.
    pub fn catch_up(&mut self) {
        if let Some(entry) = self.late.take() {
            self.record(entry);
        }
    }

    fn record(&mut self, mut entry: Entry) -> Served {
        let offset = self.journal.length();
        let recorded = self.journal.append_entry(&entry);
        if let Err(error) = &recorded {
            stdio::tell(format_args!("event {} is not in the journal: {error}", self.seq));
            entry.event.data.insert("journaled".into(), false.into());
        }
        self.ledger.absorb(entry, recorded.ok().map(|()| offset))
    }

    /// On failure, gives the entry that says so.
    fn commit(
        &mut self,
        request: Request,
        permit: Permit,
        turn: Turn,
        proposal: Proposal,
    ) -> Result<Served, Box<Entry>> {
        let Proposal { change, reply, seen, undo_to, .. } = proposal;
        let files: Vec<_> =
            change.steps.iter().filter(|step| step.has_content()).map(|step| &step.path).take(DATA_ITEMS).collect();
        let mut reply = reply.data("files", files);
        let number = self.ledger.changes.next_number();
        if undo_to.is_none() {
            reply.notes.insert(0, format!("This is change {number}."));
            reply = reply.data("change", number);
        }
        let purpose = undo_to.map_or(Purpose::Change(number), Purpose::UndoTo);
        let commit = Some(Commit { token: random_token::<8>(), purpose, steps: change.steps });
        let id = Some(request.id.clone());
        let mut entry = Entry { request: Some(request), commit, seen, ..self.entry(id.clone(), Ok(reply)) };

        let offset = self.journal.length();
        let committed = self.guarded(|session| {
            // Moved in, so that a panic gives up the turn and the recovery can take it.
            let turn = turn;
            session.committer.commit(permit, &turn, &mut session.journal, &mut entry, &change.contents)
        });
        match committed {
            Ok(()) => Ok(self.ledger.absorb(entry, Some(offset))),
            Err(failure) => Err(Box::new(Entry { request: entry.request, ..self.entry(id, Err(failure)) })),
        }
    }

    fn entry_for(&self, request: Request, done: Result<Done>) -> Entry {
        let entry = |result| self.entry(Some(request.id.clone()), result);
        let entry = match done {
            Ok(Done::Answer(reply, sight)) => Entry { seen: sight.into_iter().collect(), ..entry(Ok(reply)) },
            Ok(Done::Held(failure, plan)) => Entry { held: Some(plan), ..entry(Err(failure)) },
            Ok(Done::Repeat(event)) => {
                Entry { event: Event { seq: self.seq, repeat: true, ..*event }, ..entry(Ok(Reply::default())) }
            }
            Ok(Done::Quit) => {
                let entry = entry(Ok(Reply::new("bye")));
                Entry { event: Event { terminal: true, ..entry.event }, ..entry }
            }
            Err(failure) => entry(Err(failure)),
        };
        Entry { request: Some(request), ..entry }
    }

    fn entry(&self, id: Option<Id>, result: Result<Reply>) -> Entry {
        Entry {
            time_ms: unix_milliseconds(),
            elapsed_ms: self.ledger.spent().time.as_millis() as u64,
            request: None,
            bad_line: None,
            event: Event::new(self.seq, id, result, self.policy.rules.limits.output_bytes),
            commit: None,
            seen: Vec::new(),
            held: None,
        }
    }

    /// Waits for this shell's turn to change the workspace, and first settles what a crashed one left.
    fn take_turn(&self, cancel: &dyn Cancel) -> Result<Turn> {
        let turn = self.state.take_turn(self.jail.location(), cancel)?;
        recover(&self.jail, &self.state, &turn)?;
        Ok(turn)
    }

    /// A panic ends the request, not the session.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|panic| {
            if self.state.has_intent(self.jail.location()) {
                let _ = self.take_turn(&Never);
            }
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            // The rest of a panic's message may quote a file.
            let cause = crate::types::reply::clipped(
                cause.and_then(|cause| cause.split(['`', '"']).next()).unwrap_or_default(),
                100,
            );
            Err(Failure::new(
                Code::Internal,
                format!("action-shell met a bug of its own ({cause}). Try another way, and tell the user."),
            ))
        })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.catch_up();
        if self.is_unnamed && self.seq == 0 {
            let _ = self.folder.remove();
        }
        if let Some(pruning) = self.pruning.take() {
            let _ = pruning.join();
        }
    }
}
