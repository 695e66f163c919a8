//! `report`: a session as one HTML page. It has no script and loads nothing, and the templates escape all text.

use camino::Utf8Path;
use maud::{Markup, html};
use serde_json::Value;

use super::exit::{EarlyExit, print};
use super::recorded::{each_record, timestamp};
use crate::action::tool_named;
use crate::history::preview::preview;
use crate::history::record::{Commit, Entry, Purpose, Record, Start};
use crate::history::{ChangeLog, Store, net};
use crate::host::state::StateFolder;
use crate::text::html_page;
use crate::types::caches::is_cache;
use crate::types::event::EventKind;
use crate::types::reply::{clipped, counted};
use crate::types::request::{Body, Call};
use crate::types::session_name::SessionName;
use crate::types::status::Status;

const STYLE: &str = include_str!("report.css");
const DIFF_BYTES: usize = 256 * 1024;
const TEXT_BYTES: usize = 32 * 1024;
/// Past this many rows, plain successful reads are left out so that a browser can still open the page.
const FULL_ROWS: usize = 5000;

#[derive(Default)]
struct Report {
    rows: Vec<Markup>,
    start: Option<Start>,
    requests: usize,
    rejected: usize,
    errors: usize,
    left_out: usize,
    last_verdict: Option<Status>,
    /// The last that `verify` gave, with its words, unless a change came after it.
    proof: Option<(String, String)>,
    changes: ChangeLog,
    /// A command whose entry has not come yet.
    running: Option<String>,
    /// What that command, and those before it in its request, changed.
    by_commands: Vec<Commit>,
}

pub fn write(name: &SessionName, state: &StateFolder, out: &Utf8Path) -> Result<(), EarlyExit> {
    let store = Store::new(state.session(name));
    let mut report = Report::default();
    each_record(name, state, |record| {
        match record {
            Record::Start(start) if report.start.is_none() => report.start = Some(*start),
            Record::Start(start) => report.rows.push(html! { p.resumed { "Resumed at " (timestamp(start.time_ms)) } }),
            Record::Launch(launch) => report.running = Some(launch.command),
            Record::Entry(entry) => report.add(*entry, &store),
            Record::Ran(ran) => {
                report.changes.absorb_ran(&ran);
                report.by_commands.extend(ran.commits);
            }
            Record::Memo(_) => {}
        }
        Ok(())
    })?;
    crate::host::save(out, &report.page(name))
        .map_err(|error| EarlyExit::Failed(format!("cannot write {out}: {error}")))?;
    print(format_args!("Wrote {out} ({}).", counted(report.requests, "request")))
}

impl Report {
    fn add(&mut self, entry: Entry, store: &Store) {
        let event = &entry.event;
        self.requests += 1;
        self.rejected += usize::from(event.kind == EventKind::Rejected);
        self.errors += usize::from(event.kind == EventKind::Error);
        let status = event.data.status;
        if event.data.counts.is_some() {
            self.last_verdict = status;
        }
        let proof = event.data.proof();
        let (command, by_commands) = match entry.during_command {
            true => Default::default(),
            false => (self.running.take(), std::mem::take(&mut self.by_commands)),
        };
        if proof.is_some() || entry.commit.is_some() || by_commands.iter().any(is_numbered) {
            self.proof = proof.map(|proof| (proof.to_owned(), event.output.clone()));
        }
        let is_notable = event.kind != EventKind::Ok || status.is_some() || proof.is_some() || entry.commit.is_some();
        if !is_notable && self.rows.len() >= FULL_ROWS {
            self.left_out += 1;
            return;
        }

        let (badge, tone) = match (entry.commit.as_ref().map(|commit| &commit.purpose), status, event.kind) {
            _ if event.repeat => ("repeat".to_owned(), "plain"),
            _ if proof.is_some() => {
                (proof.unwrap_or_default().to_owned(), if proof == Some("proved") { "good" } else { "bad" })
            }
            (Some(Purpose::Change(number)), ..) => (format!("change {number}"), "change"),
            (Some(Purpose::UndoTo(_) | Purpose::Undo(_)), ..) => ("undone".to_owned(), "change"),
            (Some(Purpose::Redo), ..) => ("redone".to_owned(), "change"),
            (_, Some(status), _) => (status.to_string(), if status == Status::Passed { "good" } else { "bad" }),
            (.., EventKind::Ok) => (event.outcome(), "plain"),
            (.., EventKind::Error) => (event.outcome(), "bad"),
            (.., EventKind::Rejected) => (event.outcome(), "warn"),
        };
        let (tool, arguments) = describe(&entry);
        let gist = clipped(&gist(&entry).unwrap_or_else(|| arguments.as_str().unwrap_or_default().to_owned()), 200);
        let diff = entry
            .commit
            .as_ref()
            .map(|commit| preview(&commit.steps, &|_, content| store.read(content).ok(), DIFF_BYTES));
        self.rows.push(html! {
            details open[is_notable] {
                summary {
                    span.time { (format!("{:.1} s", entry.elapsed_ms as f64 / 1000.0)) }
                    b { (tool) }
                    span.gist { (gist) }
                    span.badge.(tone) { (badge) }
                }
                @if let Some(command) = command { p.note { "$ " (command) } }
                @if let Some(diff) = diff {
                    (coloured(&diff))
                } @else if !event.output.is_empty() {
                    pre { (clipped(&event.output, TEXT_BYTES)) }
                }
                @for commit in &by_commands { (command_changes(commit, store)) }
                @if !event.note.is_empty() { p.note { (event.note) } }
                details.request {
                    summary { "request " (event.request_id.as_ref().map(ToString::to_string).unwrap_or_default()) }
                    pre { (clipped(&format!("{arguments:#}"), TEXT_BYTES)) }
                }
            }
        });
        entry.commit.into_iter().for_each(|commit| self.changes.absorb(commit));
    }

    fn page(&self, name: &SessionName) -> String {
        let figures = [
            (self.requests.to_string(), "requests"),
            (net(self.changes.steps(false)).len().to_string(), "files changed"),
            (self.errors.to_string(), "errors"),
            (self.rejected.to_string(), "rejected"),
            (self.last_verdict.map_or("none".to_owned(), |status| status.to_string()), "last test run"),
            (self.proof.as_ref().map_or("none", |(proof, _)| proof).to_owned(), "proof"),
        ];
        let body = html! {
            h1 { "Session " (name) }
            @if let Some(start) = &self.start {
                p.origin { @if let Some(workspace) = start.workspace.first() { (workspace) " · " } (timestamp(start.time_ms)) }
            }
            ul.figures { @for (figure, label) in figures { li { b { (figure) } (label) } } }
            @if let Some((_, answer)) = &self.proof { pre { (clipped(answer, TEXT_BYTES)) } }
            @for row in &self.rows { (row) }
            @if let Some(command) = &self.running { p.resumed { "Still running, or cut short: " (command) } }
            @if self.left_out > 0 { p.resumed { (self.left_out) " later reads and searches are left out; the journal has them." } }
        };
        html_page(&format!("action-shell session {name}"), STYLE, &body)
    }
}

fn is_numbered(commit: &Commit) -> bool {
    matches!(commit.purpose, Purpose::CommandChange(_))
}

fn command_changes(commit: &Commit, store: &Store) -> Markup {
    let steps: Vec<_> = commit.steps.iter().filter(|step| !is_cache(&step.path)).cloned().collect();
    html! {
        @if !steps.is_empty() {
            p.note {
                @if let Purpose::CommandChange(number) = commit.purpose { "Change " (number) ":" } @else { "Side effects:" }
            }
            (coloured(&preview(&steps, &|_, content| store.read(content).ok(), DIFF_BYTES)))
        }
    }
}

fn coloured(diff: &str) -> Markup {
    html! { pre { @for line in clipped(diff, DIFF_BYTES).lines() { span class=(line_class(line)) { (line) "\n" } } } }
}

fn describe(entry: &Entry) -> (String, Value) {
    match entry.request.as_ref().map(|request| &request.body) {
        Some(Body::Call(call)) => (clipped(&call.tool, 40), call.arguments.clone()),
        Some(Body::Host(call)) => (format!("host: {}", clipped(&call.tool, 40)), call.arguments.clone()),
        Some(Body::Approve(id)) => ("approve".to_owned(), serde_json::json!(id)),
        Some(Body::Decline(id)) => ("decline".to_owned(), serde_json::json!(id)),
        None => ("bad line".to_owned(), entry.bad_line.clone().into()),
    }
}

/// What a valid call was about.
fn gist(entry: &Entry) -> Option<String> {
    let (Body::Call(Call { tool, arguments }) | Body::Host(Call { tool, arguments })) = &entry.request.as_ref()?.body
    else {
        return None;
    };
    let tool = tool_named(tool)?;
    let arguments = tool.normalise(arguments).unwrap_or_else(|_| arguments.clone());
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    arguments.is_object().then(|| tool.key_values(&arguments).map(plain).collect::<Vec<_>>().join("  "))
}

fn line_class(line: &str) -> &'static str {
    match line.as_bytes() {
        _ if ["--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null"].iter().any(|start| line.starts_with(start)) => {
            "file"
        }
        [b'+', ..] => "added",
        [b'-', ..] => "removed",
        [b' ', ..] => "same",
        _ => "place",
    }
}
