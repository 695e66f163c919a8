//! `trace`: a session as OpenTelemetry spans, in OTLP/JSON.

use std::collections::HashMap;

use camino::Utf8PathBuf;
use serde_json::{Value, json};

use super::exit::{EarlyExit, print};
use super::recorded::each_record;
use super::setup::open_state;
use crate::action::tool_named;
use crate::history::record::{Entry, Record};
use crate::settings::StateOption;
use crate::types::digest::Digest;
use crate::types::reply::{clipped, counted};
use crate::types::request::{Body, Call, Id, Request};
use crate::types::session_name::SessionName;

/// The version of the GenAI conventions that the spans follow.
const SCHEMA_URL: &str = "https://opentelemetry.io/schemas/1.41.0";
/// With these two, a line stays under the 1 MiB that a collector reads by default.
const LINE_BYTES: usize = 512 * 1024;
const CONTENT_BYTES: usize = 16 * 1024;
const KIND_INTERNAL: u8 = 1;
const STATUS_ERROR: u8 = 2;
/// The keys of `data` that hold nothing of the project's content.
const PLAIN_DATA: [&str; 4] = ["status", "exit_code", "change", "sandbox"];

#[derive(clap::Args)]
pub struct TraceArguments {
    name: SessionName,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: Utf8PathBuf,
    /// Include each call's arguments and result, which hold the project's code
    #[arg(long)]
    content: bool,
    #[command(flatten)]
    state: StateOption,
}

struct TraceSpan {
    name: String,
    /// In microseconds since 1970.
    start: u64,
    end: u64,
    attributes: Vec<(String, Value)>,
    error: Option<String>,
}

#[derive(Default)]
struct Trace {
    spans: Vec<TraceSpan>,
    /// When the session began, and the program's version then.
    origin: Option<(u64, String)>,
    /// The time of the last record.
    now: u64,
    /// The tools of calls that await approval, by id.
    held: HashMap<String, &'static str>,
    /// A request whose command was launched, and whose entry has not come yet.
    running: Option<Request>,
    has_content: bool,
}

pub fn write(TraceArguments { name, out, content, state }: &TraceArguments) -> Result<(), EarlyExit> {
    let mut trace = Trace { has_content: *content, ..Trace::default() };
    each_record(name, &open_state(state)?, |record| {
        trace.add(record);
        Ok(())
    })?;
    trace.end_running();
    crate::host::save(out, &trace.lines(name))
        .map_err(|error| EarlyExit::Failed(format!("cannot write {out}: {error}")))?;
    print(format_args!("Wrote {out} ({}).", counted(trace.spans.len() + 1, "span")))
}

impl Trace {
    fn add(&mut self, record: Record) {
        match record {
            Record::Start(start) => {
                self.end_running();
                self.now = start.time_ms.saturating_mul(1000);
                self.origin.get_or_insert((self.now, start.program_version));
            }
            Record::Launch(launch) => self.running = Some(launch.request),
            Record::Entry(entry) => self.add_entry(&entry),
            _ => {}
        }
    }

    fn add_entry(&mut self, entry: &Entry) {
        let (event, data) = (&entry.event, json!(entry.event.data));
        self.running.take_if(|_| !entry.during_command);
        self.now = entry.time_ms.saturating_mul(1000);
        let mut span = self.span_for(entry.request.as_ref());
        // Format 1 has the duration of commands only.
        let of_command = data["duration_ms"].as_u64().filter(|_| !event.repeat).map(|ms| ms.saturating_mul(1000));
        span.start = span.end.saturating_sub(entry.duration_us.or(of_command).unwrap_or(0));
        span.error = json!(event.code).as_str().map(str::to_owned);
        let plain = PLAIN_DATA.iter().map(|key| (format!("action_shell.{key}"), data[key].clone()));
        let counts = data["counts"].as_object().into_iter().flatten();
        let counts = counts.map(|(key, count)| (format!("action_shell.tests.{key}"), count.clone()));
        span.attributes.extend(plain.chain(counts));
        span.set("action_shell.kind", json!(event.kind));
        span.set("action_shell.repeat", event.repeat.then_some(true));
        span.set("gen_ai.tool.call.result", self.has_content.then(|| clipped(&event.text(), CONTENT_BYTES)));
        if let Some(Request { id, body: Body::Call(call) | Body::Host(call) }) = &entry.request
            && entry.held.is_some()
        {
            self.held.insert(id.to_string(), tool_name(call));
        }
        self.spans.push(span);
    }

    /// The journal does not say when a command that was cut short ended.
    fn end_running(&mut self) {
        if let Some(request) = self.running.take() {
            self.spans.push(TraceSpan { error: Some("unfinished".to_owned()), ..self.span_for(Some(&request)) });
        }
    }

    fn span_for(&self, request: Option<&Request>) -> TraceSpan {
        let mut span = TraceSpan::new("bad line", self.now, self.now);
        let Some(Request { id, body }) = request else { return span };
        let mut answer = |word: &str, id: &Id| {
            span.name = format!("{word} {}", self.held.get(id.as_json()).unwrap_or(&"unknown"));
            span.set("gen_ai.tool.call.id", plain_id(id));
        };
        match body {
            Body::Approve(id) => answer("approve", id),
            Body::Decline(id) => answer("decline", id),
            Body::Call(call) | Body::Host(call) => {
                span.name = format!("execute_tool {}", tool_name(call));
                span.set("gen_ai.operation.name", "execute_tool");
                span.set("gen_ai.tool.name", tool_name(call));
                span.set("gen_ai.tool.call.id", plain_id(id));
                span.set("action_shell.host", matches!(body, Body::Host(_)).then_some(true));
                let arguments = self.has_content.then(|| clipped(&call.arguments.to_string(), CONTENT_BYTES));
                span.set("gen_ai.tool.call.arguments", arguments);
            }
        }
        span
    }

    /// The ids follow from the session, so exporting it twice gives the same trace.
    fn lines(&self, name: &SessionName) -> String {
        let (began, version) = self.origin.clone().unwrap_or_default();
        let trace_id = Digest::of_json(&(name, began)).to_string()[..32].to_owned();
        let span_id = |number: usize| Digest::of_json(&(&trace_id, number)).to_string()[..16].to_owned();
        // The clock may have been set back during the session.
        let start = self.spans.iter().map(|span| span.start).fold(began, u64::min);
        let mut root = TraceSpan::new("session", start, self.spans.iter().map(|span| span.end).fold(began, u64::max));
        root.set("session.id", name.to_string());

        let resource = [("service.name", env!("CARGO_PKG_NAME")), ("service.version", &version)];
        let resource: Vec<Value> = resource.iter().filter_map(|(key, text)| attribute(key, &json!(text))).collect();
        let line = |spans: Vec<Value>| {
            let scope = json!({"scope": {"name": env!("CARGO_PKG_NAME")}, "schemaUrl": SCHEMA_URL, "spans": spans});
            format!("{}\n", json!({"resourceSpans": [{"resource": {"attributes": resource}, "scopeSpans": [scope]}]}))
        };
        let (mut lines, mut batch, mut bytes) = (String::new(), Vec::new(), 0);
        for (number, span) in [&root].into_iter().chain(&self.spans).enumerate() {
            if bytes > LINE_BYTES {
                lines += &line(std::mem::take(&mut batch));
                bytes = 0;
            }
            let mut span = span.to_json(&trace_id, &span_id(number));
            if number > 0 {
                span["parentSpanId"] = span_id(0).into();
            }
            bytes += span.to_string().len();
            batch.push(span);
        }
        lines + &line(batch)
    }
}

impl TraceSpan {
    fn new(name: &str, start: u64, end: u64) -> Self {
        Self { name: name.to_owned(), start, end, attributes: Vec::new(), error: None }
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.attributes.push((key.to_owned(), value.into()));
    }

    fn to_json(&self, trace_id: &str, span_id: &str) -> Value {
        let nanoseconds = |microseconds: u64| microseconds.saturating_mul(1000).to_string();
        let attributes = self.attributes.iter().filter_map(|(key, value)| attribute(key, value));
        let attributes: Vec<Value> = attributes.chain(attribute("error.type", &json!(self.error))).collect();
        let mut span = json!({
            "traceId": trace_id,
            "spanId": span_id,
            "name": self.name,
            "kind": KIND_INTERNAL,
            "startTimeUnixNano": nanoseconds(self.start),
            "endTimeUnixNano": nanoseconds(self.end),
            "attributes": attributes,
        });
        if self.error.is_some() {
            span["status"] = json!({"code": STATUS_ERROR});
        }
        span
    }
}

/// `None` for a value that is absent, or is no plain one.
fn attribute(key: &str, value: &Value) -> Option<Value> {
    let value = match value {
        Value::String(text) => json!({"stringValue": text}),
        Value::Bool(truth) => json!({"boolValue": truth}),
        Value::Number(number) => json!({"intValue": number.as_i64()?.to_string()}),
        _ => return None,
    };
    Some(json!({"key": key, "value": value}))
}

/// A name that a model made up is content, and would give a backend endless span names.
fn tool_name(call: &Call) -> &'static str {
    tool_named(&call.tool).map_or("unknown", |tool| tool.name)
}

fn plain_id(id: &Id) -> String {
    serde_json::from_str(id.as_json()).unwrap_or_else(|_| id.to_string())
}
