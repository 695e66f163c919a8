//! What a session remembers. All of it follows from journal entries, so a resumed session rebuilds it the same way.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use crate::action::tool_named;
use crate::history::ChangeLog;
use crate::history::journal::Journal;
use crate::history::record::{Entry, Launch, Ran};
use crate::history::seen::SeenFiles;
use crate::policy::{Approvals, Spent};
use crate::types::event::Event;
use crate::types::failure::{Code, Failure, Result};
use crate::types::request::{Body, Call, Id, Request};
use crate::workbench::Progress;

/// While the journal cannot be written, this many entries stay in memory to answer repeats.
const MAX_UNRECORDED: usize = 64;

pub struct Ledger {
    pub changes: ChangeLog,
    pub seen: SeenFiles,
    pub approvals: Approvals,
    pub progress: Progress,
    last_log: u64,
    actions: u64,
    output_bytes: u64,
    earlier_time: Duration,
    started: Instant,
    /// From an id's hash to its entry's offset in the journal. `None` when the front makes ids that never repeat.
    offsets: Option<HashMap<u64, u64>>,
    hasher: RandomState,
    unrecorded: VecDeque<(Request, Event)>,
    /// The last call's identity, and how many times in a row it has come without changing a file.
    streak: Option<(Call, u64)>,
    /// For the request in hand.
    command_made_progress: bool,
}

impl Ledger {
    pub fn new(ids_may_repeat: bool) -> Self {
        Self {
            changes: ChangeLog::default(),
            seen: SeenFiles::default(),
            approvals: Approvals::default(),
            progress: Progress::default(),
            last_log: 0,
            actions: 0,
            output_bytes: 0,
            earlier_time: Duration::ZERO,
            started: Instant::now(),
            offsets: ids_may_repeat.then(HashMap::new),
            hasher: RandomState::new(),
            unrecorded: VecDeque::new(),
            streak: None,
            command_made_progress: false,
        }
    }

    pub fn spent(&self) -> Spent {
        Spent {
            actions: self.actions,
            output_bytes: self.output_bytes,
            time: self.earlier_time + self.started.elapsed(),
        }
    }

    pub fn last_log(&self) -> u64 {
        self.last_log
    }

    pub fn absorb_launch(&mut self, launch: &Launch) {
        self.last_log = launch.log;
    }

    pub fn absorb_ran(&mut self, ran: &Ran) {
        self.changes.absorb_ran(ran);
        ran.commits.iter().for_each(|commit| self.progress.absorb_commit(commit));
        self.command_made_progress |= ran.is_progress;
        ran.edit.iter().flat_map(|edit| &edit.seen).for_each(|part| self.seen.add(part.clone()));
    }

    /// For an entry of an earlier process.
    pub fn recall(&mut self, entry: &Entry, offset: u64) {
        self.earlier_time = Duration::from_millis(entry.elapsed_ms);
        self.absorb(entry, Some(offset));
    }

    /// `offset` is `None` if the entry could not be written to the journal.
    pub fn absorb(&mut self, entry: &Entry, offset: Option<u64>) {
        let Entry { request, event, commit, seen, held, .. } = entry;
        if event.repeat {
            return;
        }
        if request.as_ref().is_none_or(|request| costs_budget(&request.body)) {
            self.actions += 1;
            self.output_bytes += event.output.len() as u64;
        }
        self.progress.absorb(entry);
        for part in seen {
            self.seen.add(part.clone());
        }
        if let Some(commit) = commit {
            self.changes.absorb(commit.clone());
        }
        if let Some(request) = request.as_ref().filter(|_| event.code != Some(Code::DuplicateId)) {
            self.remember_id(request, event, offset);
            self.approvals.track(request, *held);
            if let Body::Call(call) = &request.body {
                let call = identity(call);
                let count = self.length_of_streak(&call) + 1;
                self.streak = Some((call, count));
            }
        }
        if !entry.during_command && std::mem::take(&mut self.command_made_progress) || commit.is_some() {
            self.streak = None;
        }
    }

    /// What this request's id was first used for, and the answer that it got.
    pub fn earlier(&self, request: &Request, journal: &Journal) -> Result<Option<(Body, Event)>> {
        if let Some(&offset) = self.offsets.as_ref().and_then(|offsets| offsets.get(&self.key(&request.id))) {
            let entry = journal.entry_at(offset).and_then(|entry| entry.ok_or(std::io::ErrorKind::InvalidData.into()));
            let entry = entry.map_err(|error| Failure::io("read this id's first use from the journal", error))?;
            if let Some(earlier) = entry.request.filter(|earlier| earlier.id == request.id) {
                return Ok(Some((earlier.body, entry.event)));
            }
        }
        let unrecorded = self.unrecorded.iter().find(|(earlier, _)| earlier.id == request.id);
        Ok(unrecorded.map(|(earlier, event)| (earlier.body.clone(), event.clone())))
    }

    pub fn identical_before(&self, call: &Call) -> u64 {
        self.length_of_streak(&identity(call))
    }

    fn length_of_streak(&self, identity: &Call) -> u64 {
        self.streak.as_ref().filter(|(last, _)| last == identity).map_or(0, |(_, count)| *count)
    }

    fn remember_id(&mut self, request: &Request, event: &Event, offset: Option<u64>) {
        let key = self.key(&request.id);
        match (&mut self.offsets, offset) {
            (Some(offsets), Some(offset)) => drop(offsets.entry(key).or_insert(offset)),
            (Some(_), None) => {
                self.unrecorded.truncate(MAX_UNRECORDED - 1);
                self.unrecorded.push_front((request.clone(), event.clone()));
            }
            (None, _) => {}
        }
    }

    fn key(&self, id: &Id) -> u64 {
        self.hasher.hash_one(id.as_json())
    }
}

pub fn costs_budget(body: &Body) -> bool {
    let is_outside_budget = |call: &Call| {
        tool_named(&call.tool).is_some_and(|tool| tool.is_outside_budget && tool.normalise(&call.arguments).is_ok())
    };
    matches!(body, Body::Call(call) if !is_outside_budget(call))
}

/// The same for calls that differ only in spelling.
fn identity(call: &Call) -> Call {
    let normalised = tool_named(&call.tool).and_then(|tool| Some((tool.name, tool.normalise(&call.arguments).ok()?)));
    normalised.map_or_else(|| call.clone(), |(tool, arguments)| Call { tool: tool.to_owned(), arguments })
}

pub fn is_same_body(a: &Body, b: &Body) -> bool {
    match (a, b) {
        (Body::Call(a), Body::Call(b)) | (Body::Host(a), Body::Host(b)) => is_same_call(a, b),
        _ => a == b,
    }
}

fn is_same_call(a: &Call, b: &Call) -> bool {
    a == b || identity(a) == identity(b)
}
