//! Turns results into journal entries, and keeps the ledger in step with the journal.

use std::io;
use std::time::Instant;

use super::ledger::Ledger;
use crate::command::Memo;
use crate::history::journal::Journal;
use crate::history::record::{Commit, Entry, Ran, Record};
use crate::host::{stdio, unix_milliseconds};
use crate::text::invisible_note;
use crate::types::event::Event;
use crate::types::failure::Result;
use crate::types::reply::Reply;
use crate::types::request::{Id, Request};

pub struct Recorder {
    pub journal: Journal,
    pub ledger: Ledger,
    pub max_output: usize,
    /// The number of the request in hand, counted from this process's start.
    pub seq: u64,
    /// When its turn came.
    pub began: Instant,
    /// Where no id can be resent, a read need not wait for its journal entry.
    defers_reads: bool,
    deferred: Option<Entry>,
    /// What commands have changed for the request in hand.
    pub by_commands: Vec<Commit>,
}

pub struct Served {
    pub event: Event,
    /// What the request changed, itself or through commands.
    pub commits: Vec<Commit>,
}

impl Recorder {
    pub fn new(journal: Journal, ledger: Ledger, max_output: usize, defers_reads: bool) -> Self {
        Self {
            journal,
            ledger,
            max_output,
            seq: 0,
            began: Instant::now(),
            defers_reads,
            deferred: None,
            by_commands: Vec::new(),
        }
    }

    pub fn record(&mut self, entry: Entry) -> Served {
        let is_read = !entry.seen.is_empty() && self.by_commands.is_empty();
        if is_read && self.defers_reads {
            let event = entry.event.clone();
            self.deferred = Some(entry);
            return Served { event, commits: Vec::new() };
        }
        self.append(entry)
    }

    /// It takes the number of the request in hand, which moves on to the next.
    pub fn record_overtaking(&mut self, entry: Entry) -> Event {
        let event = self.append(entry).event;
        self.seq += 1;
        event
    }

    pub fn record_deferred(&mut self) {
        if let Some(entry) = self.deferred.take() {
            self.append(entry);
        }
    }

    pub fn record_memos(&mut self, memos: Vec<Memo>) {
        for memo in memos {
            let record = serde_json::to_value(memo).map(Record::Memo).map_err(Into::into);
            if let Err(error) = record.and_then(|record| self.journal.append(&record)) {
                stdio::tell(format_args!("what was learned of the project is not in the journal: {error}"));
            }
        }
    }

    /// The ledger takes it in even if the journal does not.
    pub fn record_ran(&mut self, ran: Ran) -> io::Result<()> {
        self.ledger.absorb_ran(&ran);
        self.by_commands.extend(ran.commits.iter().cloned());
        self.journal.append(&Record::Ran(Box::new(ran)))?;
        self.journal.sync()
    }

    /// For a committed change whose hooks run next.
    pub fn absorb_edit(&mut self, entry: Entry) {
        let ran = Ran::of_edit(Box::new(entry));
        self.ledger.absorb_ran(&ran);
        self.by_commands.extend(ran.commits);
    }

    /// `offset` is where the journal has the entry, if it does.
    pub fn absorb(&mut self, entry: Entry, offset: Option<u64>) -> Served {
        self.ledger.absorb(&entry, offset);
        let mut commits = if entry.during_command { Vec::new() } else { std::mem::take(&mut self.by_commands) };
        commits.extend(entry.commit);
        Served { event: entry.event, commits }
    }

    pub fn repeating(&self, request: Request, earlier: Event) -> Entry {
        let mut event = Event { seq: self.seq, repeat: true, ..earlier };
        if event.data.image.take_if(|image| image.base64.is_empty()).is_some() {
            event.note = "The image itself was not kept. To see it, send the request with a new id.".to_owned();
        }
        Entry { event, ..self.entry_for(request, Ok(Reply::default())) }
    }

    pub fn entry_for(&self, request: Request, result: Result<Reply>) -> Entry {
        let entry = self.entry(Some(request.id.clone()), result);
        Entry { request: Some(request), ..entry }
    }

    /// Every event is made here, so this is where all that a model reads is checked for invisible characters.
    pub fn entry(&self, id: Option<Id>, mut result: Result<Reply>) -> Entry {
        let reply = result.as_mut().unwrap_or_else(|failure| &mut *failure.reply);
        let warning = invisible_note(&reply.output).or_else(|| invisible_note(&reply.notes.join(" ")));
        reply.notes.splice(..0, warning);
        Entry {
            time_ms: unix_milliseconds(),
            elapsed_ms: self.ledger.spent().time.as_millis() as u64,
            duration_us: Some(self.began.elapsed().as_micros() as u64),
            request: None,
            bad_line: None,
            event: Event::new(self.seq, id, result, self.max_output),
            commit: None,
            seen: Vec::new(),
            held: None,
            awaits_hooks: false,
            during_command: false,
        }
    }

    fn append(&mut self, mut entry: Entry) -> Served {
        let offset = self.journal.length();
        let pixels = entry.event.data.image.as_mut().map(|image| std::mem::take(&mut image.base64));
        let appended = self.journal.append_entry(&entry);
        if let Some((image, pixels)) = entry.event.data.image.as_mut().zip(pixels) {
            image.base64 = pixels;
        }
        if let Err(error) = &appended {
            stdio::tell(format_args!("event {} is not in the journal: {error}", self.seq));
            entry.event.data.add_detail("journaled", false);
        }
        self.absorb(entry, appended.ok().map(|()| offset))
    }
}
