//! The name of a session.

use std::fmt;
use std::str::FromStr;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::token::random_token;

/// Usable as the name of one folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SessionName(String);

impl SessionName {
    pub fn generate() -> Self {
        let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let compact = now.replace(['-', ':', 'Z'], "").replace('T', "-");
        Self(format!("{compact}-{}", random_token::<4>()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for SessionName {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let is_plain = !name.starts_with('.') && !name.contains(|c: char| c == '/' || c.is_control());
        if is_plain && (1..=128).contains(&name.len()) {
            return Ok(Self(name.to_owned()));
        }
        Err("a session's name has 1 to 128 bytes, no `/` or control character, and no leading dot")
    }
}

impl TryFrom<String> for SessionName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse()
    }
}

impl fmt::Display for SessionName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.0)
    }
}
