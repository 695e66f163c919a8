//! The `data` of an event.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::image::Image;
use super::percent::Percent;
use super::session_name::SessionName;
use super::status::{Counts, Status};
use super::workbench::WorkbenchData;

/// What the shell itself reads back has a typed field. The rest is only written, through `Reply::data`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Data {
    /// The verdict on a command that ran to its end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// Every test run has these, and no other command does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counts: Option<Counts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<Image>,
    /// Of lines, if the test run wrote the report that its `coverage` names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Percent>,
    #[serde(flatten)]
    pub workbench: WorkbenchData,
    #[serde(flatten)]
    details: Map<String, Value>,
    /// The arguments that fetch the next page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<Value>,
    /// The budget that ran out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Budget>,
    /// Whether a request for approval shows all that would be done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview_is_whole: Option<bool>,
    /// The session that holds a path which the request would have changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holder: Option<SessionName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Budget {
    Action,
    Output,
    Time,
}

impl fmt::Display for Budget {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

impl Data {
    /// What `verify` found.
    pub fn proof(&self) -> Option<&str> {
        self.details.get("proof")?.as_str()
    }

    /// How long a command ran.
    pub fn duration_ms(&self) -> Option<u64> {
        self.details.get("duration_ms")?.as_u64()
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn has_detail(&self, key: &str) -> bool {
        self.details.contains_key(key)
    }

    pub fn add_detail(&mut self, key: &str, value: impl Serialize) {
        self.details.insert(key.to_owned(), serde_json::to_value(value).unwrap_or_default());
    }

    #[cfg(test)]
    pub fn to_json(&self) -> Value {
        serde_json::to_value(self).unwrap()
    }
}

#[cfg(test)]
impl std::ops::Index<&str> for Data {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        self.details.get(key).unwrap_or(&Value::Null)
    }
}
