//! What a caller asks for, whichever front it came through.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::types::failure::Failure;
use crate::types::json_size::check_values;
use crate::types::reply::clipped;

const MAX_DEPTH: usize = 32;

/// A non-empty string or an integer of any size, kept as JSON text.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Id(Box<RawValue>);

impl Id {
    pub const MAX_BYTES: usize = 1024;

    pub fn from_json(json: &str) -> Option<Self> {
        let digits = json.strip_prefix('-').unwrap_or(json);
        if !digits.is_empty() && digits.len() <= Self::MAX_BYTES && digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return RawValue::from_string(json.to_owned()).ok().map(Self);
        }
        let text: String = serde_json::from_str(json).ok()?;
        (1..=Self::MAX_BYTES).contains(&text.len()).then(|| Self::text(&text))
    }

    pub fn text(text: &str) -> Self {
        Self(serde_json::value::to_raw_value(text).unwrap_or_default())
    }

    pub fn as_json(&self) -> &str {
        self.0.get()
    }
}

impl PartialEq for Id {
    fn eq(&self, other: &Self) -> bool {
        self.as_json() == other.as_json()
    }
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.as_json())
    }
}

/// A tool and its arguments, as the model spelled them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub tool: String,
    #[serde(deserialize_with = "stored_arguments")]
    pub arguments: Value,
}

/// An old journal may hold arguments with too many values to parse. They stay text, in which form they are refused.
fn stored_arguments<'de, D: Deserializer<'de>>(stored: D) -> Result<Value, D::Error> {
    let json = Box::<RawValue>::deserialize(stored)?;
    match check_values(json.get().as_bytes()) {
        Ok(()) => serde_json::from_str(json.get()).map_err(serde::de::Error::custom),
        Err(_) => Ok(Box::<str>::from(json).into_string().into()),
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    /// The model's call.
    Call(Call),
    /// The host's own call: outside the budget, the repeat limit and tool permissions.
    Host(Call),
    Approve(Id),
    Decline(Id),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub id: Id,
    pub body: Body,
}

impl Request {
    /// A journal wraps a request in more levels, and a JSON parser takes only so many.
    pub fn check_depth(self) -> Incoming {
        let (Body::Call(call) | Body::Host(call)) = &self.body else { return Ok(self) };
        if fits_depth(&call.arguments, MAX_DEPTH) {
            return Ok(self);
        }
        let failure =
            Failure::arguments(format!("the arguments are nested over {MAX_DEPTH} levels deep. Send plain values."));
        Err(BadLine { excerpt: clipped(&call.arguments.to_string(), 1024), id: Some(self.id), failure })
    }
}

fn fits_depth(value: &Value, levels: usize) -> bool {
    let fits = |inner| levels > 0 && fits_depth(inner, levels - 1);
    match value {
        Value::Array(items) => items.iter().all(fits),
        Value::Object(fields) => fields.values().all(fits),
        _ => true,
    }
}

/// A line that is no request. It still gets its event.
#[derive(Debug)]
pub struct BadLine {
    pub id: Option<Id>,
    /// The line's start, for the journal.
    pub excerpt: String,
    pub failure: Failure,
}

pub type Incoming = Result<Request, BadLine>;
