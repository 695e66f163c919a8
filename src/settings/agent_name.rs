//! What `--agent` takes, and a key of `[owners]`.

use std::str::FromStr;

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct AgentName(pub String);

impl TryFrom<String> for AgentName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || " ._-@/".contains(letter));
        if is_plain && name.trim() == name && (1..=64).contains(&name.len()) {
            return Ok(Self(name));
        }
        Err("an agent's name has 1 to 64 bytes: letters, digits, `._-@/` and inner spaces")
    }
}

impl FromStr for AgentName {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        name.to_owned().try_into()
    }
}
