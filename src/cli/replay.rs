//! `replay`: runs a recorded session again, and compares each result with the recorded one.

use std::collections::HashMap;

use super::exit::{EarlyExit, print};
use super::recorded::each_record;
use super::setup::{WorkspaceOptions, open_state, policy};
use crate::action::{Comparison, Tool, tool_named};
use crate::history::record::{Commit, Entry, Purpose, Record, Start};
use crate::host::stdio;
use crate::session::{Served, Session, Setup};
use crate::settings::Front;
use crate::types::caches::is_cache;
use crate::types::cancel::Cancel;
use crate::types::change::{Node, Step};
use crate::types::data::Budget;
use crate::types::event::Event;
use crate::types::failure::{Code, Failure};
use crate::types::reply::{clipped, counted};
use crate::types::request::{BadLine, Body, Call};
use crate::types::session_name::SessionName;
use crate::workbench::FactOrigin;

struct Replay<'a> {
    options: &'a WorkspaceOptions,
    recorded_name: &'a SessionName,
    /// The replay is a session of its own, so it too can be reported and undone.
    name: SessionName,
    session: Option<Session>,
    /// From each recorded cursor to the one that the same request got now.
    cursors: HashMap<String, String>,
    compared: usize,
    /// Calls that were answered while a command ran, and that get another result without it.
    taken_as_recorded: usize,
    /// What the recorded request in hand has changed.
    commits: Vec<Commit>,
}

/// A request that was cancelled then is cancelled now.
struct AsRecorded(bool);

impl Cancel for AsRecorded {
    fn requested(&self) -> bool {
        self.0
    }
}

pub fn replay(name: &SessionName, options: &WorkspaceOptions) -> Result<(), EarlyExit> {
    let state = open_state(&options.options.state)?;
    let own_name = options.options.session.clone().unwrap_or_else(SessionName::generate);
    if state.session(&own_name).read_journal().is_ok() {
        return Err(EarlyExit::Usage(format!(
            "--session names the replay's own session, and {own_name} exists; choose a new name"
        )));
    }
    let mut replay = Replay {
        options,
        recorded_name: name,
        name: own_name,
        session: None,
        cursors: HashMap::new(),
        compared: 0,
        taken_as_recorded: 0,
        commits: Vec::new(),
    };
    each_record(name, &state, |record| match record {
        Record::Start(start) => replay.start(*start),
        Record::Launch(_) | Record::Memo(_) => Ok(()),
        Record::Ran(ran) => {
            replay.commits.extend(ran.commits);
            Ok(())
        }
        Record::Entry(entry) if entry.during_command => {
            replay.step_during_command(*entry);
            Ok(())
        }
        Record::Entry(entry) => replay.step(*entry),
    })?;
    let exceptions = match replay.taken_as_recorded {
        0 => String::new(),
        count => format!(", apart from {} that may have seen a running command's work", counted(count, "more call")),
    };
    print(format_args!(
        "Every result is the same ({}){exceptions}. The replay is session {}.",
        counted(replay.compared, "request"),
        replay.name
    ))
}

impl Replay<'_> {
    /// Limits and file rules come from the journal. Commands do not: a journal must never choose what runs.
    fn start(&mut self, Start { mut rules, workspace, .. }: Start) -> Result<(), EarlyExit> {
        self.session = None;
        let setup = self.options.setup(Front::Jsonl)?;
        let own = &setup.policy.rules.files;
        if own.read_only && !rules.files.read_only {
            let cause = "a replay takes its file rules from the journal, and this session could change files";
            return Err(EarlyExit::Usage(format!("{cause}; replay it on a copy, without --read-only")));
        }
        let has_rules =
            own.write.is_some() || [&own.protect, &own.hide, &own.ask].iter().any(|globs| !globs.is_empty());
        if has_rules && self.compared == 0 {
            stdio::tell("a replay takes its file rules from the journal, not from these options");
        }
        // These two depend on timings and log text.
        (rules.limits.milliseconds, rules.limits.total_output_bytes) = (None, None);
        rules.files.state_folder.extend(setup.policy.rules.files.state_folder);
        rules.files.config_file.extend(setup.policy.rules.files.config_file);
        let (jail, name) = (setup.jail.also_known_as(&workspace), Some(self.name.clone()));
        self.session =
            Some(Session::open(Setup { jail, name, policy: policy(rules)?, state_cap_bytes: None, ..setup })?);
        Ok(())
    }

    /// It is tried before the command. Another result is no fault, since the command may have been at any point.
    fn step_during_command(&mut self, recorded: Entry) {
        let (Some(session), Some(mut request)) = (&mut self.session, recorded.request.clone()) else { return };
        let Body::Call(call) = &mut request.body else { return };
        let comparison = renew_cursor(call, &self.cursors).map_or(Comparison::Outcome, |(_, comparison)| comparison);
        let then = recorded.event.clone();
        session.replayed = Some(FactOrigin { session: self.recorded_name.clone(), time_ms: recorded.time_ms });
        let now = session.replay_overtaking(request, recorded).map(|event| Served { event, commits: Vec::new() });
        match now.filter(|now| difference(&then, &[], now, comparison).is_none()) {
            Some(now) => self.count(&then, &now.event),
            None => self.taken_as_recorded += 1,
        }
    }

    fn count(&mut self, then: &Event, now: &Event) {
        self.compared += 1;
        if let (Some(old), Some(new)) = (next_cursor(then), next_cursor(now)) {
            self.cursors.insert(old.to_owned(), new.to_owned());
        }
    }

    fn step(&mut self, mut recorded: Entry) -> Result<(), EarlyExit> {
        let commits: Vec<Commit> = self.commits.drain(..).chain(recorded.commit.take()).collect();
        let then = &recorded.event;
        let ran_out = matches!(then.data.budget, Some(Budget::Output | Budget::Time));
        let met_other_shell = then.data.holder.is_some();
        let (Some(session), false) = (&mut self.session, then.repeat || ran_out || met_other_shell) else {
            return Ok(());
        };
        let mut valid_call = None;
        let incoming = match recorded.request.take() {
            Some(mut request) => {
                if let Body::Call(call) | Body::Host(call) = &mut request.body {
                    valid_call = renew_cursor(call, &self.cursors);
                }
                Ok(request)
            }
            None => Err(BadLine {
                id: then.request_id.clone(),
                excerpt: recorded.bad_line.take().unwrap_or_default(),
                failure: Failure::new(then.code.unwrap_or(Code::InvalidJson), &then.output),
            }),
        };
        session.replayed = Some(FactOrigin { session: self.recorded_name.clone(), time_ms: recorded.time_ms });
        let now = session.serve(incoming, &AsRecorded(then.code == Some(Code::Cancelled)));
        self.count(then, &now.event);
        let comparison = valid_call.map_or(Comparison::Outcome, |(_, comparison)| comparison);
        let Some(difference) = difference(then, &commits, &now, comparison) else { return Ok(()) };
        let id = then.request_id.as_ref().map_or("without an id".to_owned(), ToString::to_string);
        let tool = valid_call.map(|(tool, _)| format!(" ({})", tool.name)).unwrap_or_default();
        print(format_args!("Request {id}{tool}, number {} of the replay, differs: {difference}", self.compared))?;
        Err(EarlyExit::Failed(format!("a result differs; the replay so far is session {}", self.name)))
    }
}

/// Gives the call's tool and how to compare its result, if the call is a valid one.
fn renew_cursor(call: &mut Call, cursors: &HashMap<String, String>) -> Option<(&'static Tool, Comparison)> {
    let tool = tool_named(&call.tool)?;
    let arguments = tool.normalise(&call.arguments).ok()?;
    let comparison = tool.comparison(&arguments);
    if let Some(cursor) = Tool::cursor(&arguments).and_then(|old| cursors.get(old)) {
        call.arguments = Tool::with_cursor(arguments, cursor);
    }
    Some((tool, comparison))
}

fn next_cursor(event: &Event) -> Option<&str> {
    Tool::cursor(event.data.next.as_ref()?)
}

fn difference(then: &Event, commits: &[Commit], now: &Served, comparison: Comparison) -> Option<String> {
    let event = &now.event;
    if comparison == Comparison::Nothing {
        return None;
    }
    if (then.kind, then.code) != (event.kind, event.code) {
        let output = clipped(&event.output, 600);
        return Some(format!("it was {}, and is now {}: {output}", then.outcome(), event.outcome()));
    }
    if let (Some(old), Some(new)) = (then.data.status, event.data.status)
        && old != new
    {
        return Some(format!("its status was \"{old}\", and is now \"{new}\""));
    }
    if comparison == Comparison::Output && then.code.is_none() && then.output != event.output {
        return Some("the files' text is not the same".to_owned());
    }
    let (old, new) = (files(commits), files(&now.commits));
    let same = |a: &Node, b: &Node| a.same_content(b) || !(a.has_content() || b.has_content());
    let matches = |a: &Step, b: &Step| a.path == b.path && same(&a.before, &b.before) && same(&a.after, &b.after);
    let changed = old.iter().zip(&new).find(|(a, b)| !matches(a, b)).map(|(a, b)| (&a.path).min(&b.path));
    let extra = old.get(new.len()).or(new.get(old.len())).map(|step| &step.path);
    changed.or(extra).map(|path| format!("the content of {path} is not the same"))
}

/// Side effects and caches are left out, since they often hold times and paths.
fn files(commits: &[Commit]) -> Vec<&Step> {
    let steps = commits.iter().filter(|commit| commit.purpose != Purpose::SideEffect).flat_map(|commit| &commit.steps);
    steps.filter(|step| step.has_content() && !is_cache(&step.path)).collect()
}
