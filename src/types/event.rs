//! The one answer that each request gets.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::types::data::Data;
use crate::types::failure::{Code, Result};
use crate::types::limits::NOTE_BYTES;
use crate::types::reply::{Reply, clipped, prefix};
use crate::types::request::Id;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EventKind {
    Ok,
    Error,
    Rejected,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub schema_version: u32,
    pub seq: u64,
    pub request_id: Option<Id>,
    pub kind: EventKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    pub output: String,
    pub terminal: bool,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
    #[serde(default, skip_serializing_if = "Data::is_empty")]
    pub data: Data,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub repeat: bool,
}

impl Event {
    /// Actions page their own output; the caps here are the backstop for every other message.
    pub fn new(seq: u64, request_id: Option<Id>, result: Result<Reply>, max_output: usize) -> Self {
        let (kind, code, Reply { mut output, mut notes, data }) = match result {
            Ok(reply) => (EventKind::Ok, None, reply),
            Err(failure) if failure.code.is_rejection() => (EventKind::Rejected, Some(failure.code), *failure.reply),
            Err(failure) => (EventKind::Error, Some(failure.code), *failure.reply),
        };
        if output.len() > max_output {
            output.truncate(prefix(&output, max_output).len());
            notes.insert(0, format!("The output was cut at {max_output} bytes."));
        }
        let note = clipped(&notes.join(" "), NOTE_BYTES);
        let terminal = code == Some(Code::BudgetExhausted);
        Self { schema_version: 1, seq, request_id, kind, code, output, terminal, note, data, repeat: false }
    }

    /// What a model is shown: the output, then the note.
    pub fn text(&self) -> String {
        let needs_break = !(self.note.is_empty() || self.output.is_empty() || self.output.ends_with('\n'));
        [self.output.as_str(), if needs_break { "\n" } else { "" }, &self.note].concat()
    }

    /// The kind and code in one phrase, such as "error not_found".
    pub fn outcome(&self) -> String {
        let words = [serde_json::json!(self.kind), serde_json::json!(self.code)];
        words.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
    }
}
