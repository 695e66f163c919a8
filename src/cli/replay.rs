//! `replay`: runs a recorded session again, and compares each result with the recorded one.

use std::collections::HashMap;

use serde_json::Value;

use super::options::{Front, WorkspaceOptions, policy};
use super::recorded::each_record;
use super::{Stop, print};
use crate::action::Tool;
use crate::history::record::{Commit, Entry, Record, Start};
use crate::host::state::SessionName;
use crate::host::stdio;
use crate::session::{Served, Session, Setup};
use crate::types::cancel::Cancel;
use crate::types::change::{Node, Step};
use crate::types::event::Event;
use crate::types::failure::{Code, Failure};
use crate::types::reply::{clipped, counted};
use crate::types::request::{BadLine, Body, Call};

struct Replay<'a> {
    options: &'a WorkspaceOptions,
    /// The replay is a session of its own, so it too can be reported and undone.
    name: SessionName,
    session: Option<Session>,
    /// From each recorded cursor to the one that the same request got now.
    cursors: HashMap<String, Value>,
    compared: usize,
}

/// A request that was cancelled then is cancelled now.
struct AsRecorded(bool);

impl Cancel for AsRecorded {
    fn requested(&self) -> bool {
        self.0
    }
}

pub fn replay(name: &SessionName, options: &WorkspaceOptions) -> Result<(), Stop> {
    let state = options.options.state.open()?;
    let own_name = options.options.session.clone().unwrap_or_else(SessionName::generate);
    if state.session(&own_name).read_journal().is_ok() {
        return Err(Stop::Usage(format!(
            "--session names the replay's own session, and {own_name} exists; choose a new name"
        )));
    }
    let mut replay = Replay { options, name: own_name, session: None, cursors: HashMap::new(), compared: 0 };
    each_record(name, &state, |record| match record {
        Record::Start(start) => replay.start(*start),
        Record::Launch(_) => Ok(()),
        Record::Entry(entry) => replay.step(*entry),
    })?;
    print(format_args!(
        "Every result is the same ({}). The replay is session {}.",
        counted(replay.compared, "request"),
        replay.name
    ))
}

impl Replay<'_> {
    /// Limits and file rules come from the journal. Commands do not: a journal must never choose what runs.
    fn start(&mut self, Start { mut rules, workspace, .. }: Start) -> Result<(), Stop> {
        self.session = None;
        let setup = self.options.setup(Front::Jsonl)?;
        let own = &setup.policy.rules.files;
        if own.read_only && !rules.files.read_only {
            let cause = "a replay takes its file rules from the journal, and this session could change files";
            return Err(Stop::Usage(format!("{cause}; replay it on a copy, without --read-only")));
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

    fn step(&mut self, mut recorded: Entry) -> Result<(), Stop> {
        let then = &recorded.event;
        let ran_out = then.code == Some(Code::BudgetExhausted)
            && then.data.get("budget").is_some_and(|budget| budget != "action");
        let (Some(session), false) = (&mut self.session, then.repeat || ran_out) else { return Ok(()) };
        let mut call = None;
        let incoming = match recorded.request.take() {
            Some(mut request) => {
                if let Body::Call(sent) | Body::Host(sent) = &mut request.body {
                    call = renew_cursor(sent, &self.cursors);
                }
                Ok(request)
            }
            None => {
                let failure = Failure::new(then.code.unwrap_or(Code::InvalidJson), &then.output);
                Err(BadLine {
                    id: then.request_id.clone(),
                    excerpt: recorded.bad_line.take().unwrap_or_default(),
                    failure,
                })
            }
        };
        let now = session.serve(incoming, &AsRecorded(then.code == Some(Code::Cancelled)));
        self.compared += 1;
        if let (Some(Value::String(old)), Some(new)) = (next_cursor(then), next_cursor(&now.event)) {
            self.cursors.insert(old.clone(), new.clone());
        }
        let Some(difference) = difference(&recorded, &now, call.as_ref()) else { return Ok(()) };
        let id = then.request_id.as_ref().map_or("without an id".to_owned(), ToString::to_string);
        let tool = call.map(|call| format!(" ({})", call.tool)).unwrap_or_default();
        print(format_args!("Request {id}{tool}, number {} of the replay, differs: {difference}", self.compared))?;
        Err(Stop::Failed(format!("a result differs; the replay so far is session {}", self.name)))
    }
}

/// Returns the call under its proper names, if it is a valid one.
fn renew_cursor(call: &mut Call, cursors: &HashMap<String, Value>) -> Option<Call> {
    let tool = Tool::named(&call.tool)?;
    let mut arguments = tool.normalise(&call.arguments).ok()?;
    if let Some(cursor) = arguments["cursor"].as_str().and_then(|old| cursors.get(old)) {
        arguments["cursor"] = cursor.clone();
        call.arguments = arguments.clone();
    }
    Some(Call { tool: tool.name.to_owned(), arguments })
}

fn next_cursor(event: &Event) -> Option<&Value> {
    event.data.get("next")?.get("cursor")
}

fn difference(recorded: &Entry, now: &Served, call: Option<&Call>) -> Option<String> {
    let (then, event) = (&recorded.event, &now.event);
    if call.is_some_and(|call| call.arguments["path"].as_str().is_some_and(|path| path.starts_with("log://"))) {
        return None;
    }
    if (then.kind, then.code) != (event.kind, event.code) {
        return Some(format!(
            "it was {}, and is now {}: {}",
            then.outcome(),
            event.outcome(),
            clipped(&event.output, 600)
        ));
    }
    if let (Some(old), Some(new)) = (then.data.get("status"), event.data.get("status"))
        && old != new
    {
        return Some(format!("its status was {old}, and is now {new}"));
    }
    let shows_files = then.code.is_none() && call.is_some_and(|call| matches!(&*call.tool, "read" | "search"));
    if shows_files && then.output != event.output {
        return Some("the files' text is not the same".to_owned());
    }
    let (old, new) = (files(recorded.commit.as_ref()), files(now.commit.as_ref()));
    let same = |a: &Node, b: &Node| a.same_content(b) || !(a.has_content() || b.has_content());
    let matches = |a: &Step, b: &Step| a.path == b.path && same(&a.before, &b.before) && same(&a.after, &b.after);
    let changed = old.iter().zip(&new).find(|(a, b)| !matches(a, b)).map(|(a, b)| (&a.path).min(&b.path));
    let extra = old.get(new.len()).or(new.get(old.len())).map(|step| &step.path);
    changed.or(extra).map(|path| format!("the content of {path} is not the same"))
}

fn files(commit: Option<&Commit>) -> Vec<&Step> {
    commit.iter().flat_map(|commit| &commit.steps).filter(|step| step.has_content()).collect()
}
