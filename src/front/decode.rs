//! From one line to a request, a control message, or the reason why it is neither.

use std::fmt;

use serde::Deserializer as _;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::action::tool_named;
use crate::policy::ToolKind;
use crate::types::failure::{Code, Failure, Result};
use crate::types::json_size::check_values;
use crate::types::limits::{MIB, REQUEST_BYTES};
use crate::types::reply::clipped;
use crate::types::request::{BadLine, Body, Call, Id, Incoming, Request};

const SHAPE: &str = r#"Send one object per line, such as {"id": "r1", "tool": "read", "arguments": {"path": "a.txt"}}"#;
const TOOL_KEYS: [&str; 3] = ["tool", "action", "name"];
const ARGUMENT_KEYS: [&str; 3] = ["arguments", "args", "input"];

#[derive(Debug)]
pub enum Message {
    Incoming(Incoming),
    Cancel(Id),
}

pub fn decode(line: &[u8]) -> Message {
    if let Some(bad) = too_many_values(line) {
        return Message::Incoming(Err(bad));
    }
    let message = match serde_json::from_slice(line) {
        Ok(Value::Object(fields)) => from_fields(fields, line),
        Ok(Value::Array(_)) => Err(invalid("this line is a JSON array, not a request")),
        Ok(_) => Err(invalid(&format!("this line is not a JSON object{}", pretty_hint(line)))),
        Err(error) => Err(Failure::new(Code::InvalidJson, format!("{}. {SHAPE}", why_not_json(line, &error)))),
    };
    message.unwrap_or_else(|failure| Message::Incoming(Err(bad_line(line, failure))))
}

pub fn too_long(start: &[u8]) -> BadLine {
    let message = format!("a request may hold {} MiB. Send the change in smaller parts.", REQUEST_BYTES / MIB);
    bad_line(start, Failure::new(Code::RequestTooLarge, message))
}

/// Asked before a line is parsed, which is what would take the memory.
pub fn too_many_values(line: &[u8]) -> Option<BadLine> {
    let limit = check_values(line).err()?;
    Some(bad_line(line, Failure::new(Code::RequestTooLarge, format!("{limit}. Send the change in smaller parts."))))
}

fn from_fields(mut fields: Map<String, Value>, line: &[u8]) -> Result<Message> {
    let tool = one_of(&mut fields, TOOL_KEYS).map_err(|keys| invalid(&format!("{keys} name different tools")))?;
    let has = |key| fields.get(key).is_some_and(|value| !value.is_null());
    let controls: Vec<_> =
        ["cancel", "approve", "host"].into_iter().filter(|key| tool.is_none() && has(*key)).collect();
    let id_under = |key| {
        let rule = format!("`{key}` must be an integer, or a string of 1 to {} bytes", Id::MAX_BYTES);
        field_as_id(line, key).ok_or_else(|| invalid(&rule))
    };
    if controls == ["cancel"] {
        return id_under("cancel").map(Message::Cancel);
    }
    if has("jsonrpc") && tool.is_none() {
        return Err(Failure::new(
            Code::InvalidRequest,
            "this is a JSON-RPC message. To serve MCP, start `action-shell mcp`.",
        ));
    }
    let id = if has("id") { id_under("id")? } else { return Err(invalid("the request has no `id`")) };
    fields.shift_remove("id");
    let body = match (tool, &controls[..]) {
        (Some(tool), _) => Body::Call(call(tool, fields)?),
        (None, ["approve"]) => Body::Approve(id_under("approve")?),
        (None, ["host"]) => Body::Host(host_call(fields.shift_remove("host"))?),
        (None, []) => return Err(invalid("the request names no `tool`")),
        (None, _) => return Err(invalid("a line may hold only one of `cancel`, `approve` and `host`")),
    };
    Ok(Message::Incoming(Ok(Request { id, body })))
}

fn call(tool: Value, mut fields: Map<String, Value>) -> Result<Call> {
    let Value::String(tool) = tool else { return Err(invalid("`tool` must be a string")) };
    let arguments = one_of(&mut fields, ARGUMENT_KEYS);
    let Some(arguments) =
        arguments.map_err(|keys| Failure::arguments(format!("{keys} disagree. Send `arguments` alone.")))?
    else {
        return Ok(Call { tool, arguments: fields.into() });
    };
    // Other keys are a harness's own, but to ignore a misplaced `dry_run` would do harm.
    let is_argument = |key: &&String| !fields[*key].is_null() && tool_named(&tool).is_some_and(|tool| tool.takes(key));
    match fields.keys().find(is_argument) {
        Some(key) => Err(Failure::arguments(format!("`{key}` stands beside `arguments`. Move it inside."))),
        None => Ok(Call { tool, arguments }),
    }
}

fn host_call(host: Option<Value>) -> Result<Call> {
    let misshapen = || invalid(r#"`host` must hold a call that changes no file, such as {"tool": "diff"}"#);
    let Some(Value::Object(mut fields)) = host else { return Err(misshapen()) };
    let call = call(one_of(&mut fields, TOOL_KEYS).ok().flatten().ok_or_else(misshapen)?, fields)?;
    if tool_named(&call.tool).is_some_and(|tool| tool.kind == ToolKind::Changes) { Err(misshapen()) } else { Ok(call) }
}

/// Takes out the value that any of `keys` has. The error names two that disagree.
fn one_of(fields: &mut Map<String, Value>, keys: [&str; 3]) -> Result<Option<Value>, String> {
    let mut found =
        keys.into_iter().filter_map(|key| Some((key, fields.shift_remove(key).filter(|value| !value.is_null())?)));
    let Some((first, value)) = found.next() else { return Ok(None) };
    match found.find(|(_, other)| *other != value) {
        Some((second, _)) => Err(format!("`{first}` and `{second}`")),
        None => Ok(Some(value)),
    }
}

/// Reads the field from the line's own text, so that it is found even if the line breaks further on, and an integer
/// of any size stays exact.
pub fn field_as_id(line: &[u8], key: &str) -> Option<Id> {
    struct Seek<'a>(&'a str, &'a mut Option<Id>);

    impl<'de> Visitor<'de> for Seek<'_> {
        type Value = ();

        fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
            out.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
            while let Some(key) = fields.next_key::<String>()? {
                if key == self.0 {
                    *self.1 = Id::from_json(fields.next_value::<&RawValue>()?.get());
                    break;
                }
                fields.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut id = None;
    let _ = serde_json::Deserializer::from_slice(line).deserialize_map(Seek(key, &mut id));
    id
}

fn why_not_json(line: &[u8], error: &serde_json::Error) -> String {
    let cause = error.to_string();
    let cause = cause.split(" at line ").next().unwrap_or_default();
    let hint = match String::from_utf8_lossy(line) {
        _ if line.contains(&0) => "; it holds NUL bytes, as UTF-16 does, so send UTF-8",
        _ if std::str::from_utf8(line).is_err() => "; it is not UTF-8, so save the requests as UTF-8",
        text if text.trim_start().starts_with(['#', '/', '`']) => "; JSON Lines has no comments or code fences",
        _ if !pretty_hint(line).is_empty() => pretty_hint(line),
        text if text.contains(['“', '”']) && !text.contains('"') => {
            "; it has curly quotes where JSON needs straight ones"
        }
        text if text.trim_start().starts_with("{'") => "; JSON strings take double quotes",
        text if text.trim_end().ends_with("},") => "; no comma goes between lines",
        _ if cause == "trailing characters" => "; something follows the first value",
        _ if error.is_eof() => "; it was cut off, or is pretty-printed over several lines",
        _ => "",
    };
    format!("this line is not valid JSON ({cause}, at byte {}){hint}", error.column())
}

fn pretty_hint(line: &[u8]) -> &'static str {
    match line.trim_ascii() {
        b"{" | b"[" | [b'"' | b'}' | b']', ..] => {
            "; it looks like a part of pretty-printed JSON (`jq -c` puts each request on one line)"
        }
        _ => "",
    }
}

fn invalid(cause: &str) -> Failure {
    Failure::new(Code::InvalidRequest, format!("{cause}. {SHAPE}"))
}

fn bad_line(line: &[u8], failure: Failure) -> BadLine {
    let excerpt = clipped(&String::from_utf8_lossy(&line[..line.len().min(2048)]), 1024);
    BadLine { id: field_as_id(line, "id"), excerpt, failure }
}
