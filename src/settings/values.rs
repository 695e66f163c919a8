//! The values that options and config keys share, so that both are checked in the same words.

use std::str::FromStr;
use std::time::Duration;

use serde::Deserialize;
use toml::Value;

use crate::types::limits::{MIB, MIN_OUTPUT_BYTES};

/// A count of at least `LEAST`, or `none`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Limit<const LEAST: u64>(pub Option<u64>);

impl<const LEAST: u64> FromStr for Limit<LEAST> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(count) if count >= LEAST => Ok(Self(Some(count))),
            _ if text.eq_ignore_ascii_case("none") => Ok(Self(None)),
            _ => Err(format!("expected a whole number from {LEAST} up, or \"none\"")),
        }
    }
}

impl<const LEAST: u64> TryFrom<Value> for Limit<LEAST> {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        as_option(value)
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct OutputCap(pub usize);

impl FromStr for OutputCap {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let most = 1024 * MIB;
        let bytes = text.parse().ok().filter(|bytes| (MIN_OUTPUT_BYTES..=most).contains(bytes));
        bytes.map(Self).ok_or_else(|| format!("expected a number of bytes from {MIN_OUTPUT_BYTES} to {most}"))
    }
}

impl TryFrom<Value> for OutputCap {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        as_option(value)
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Seconds(pub Duration);

impl FromStr for Seconds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let seconds = text.parse().ok().filter(|seconds| (0.001..=1e9).contains(seconds));
        seconds.map(Duration::from_secs_f64).map(Self).ok_or("expected seconds, from 0.001 to 1000000000".into())
    }
}

impl TryFrom<Value> for Seconds {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        as_option(value)
    }
}

/// A program and its arguments: an array, or one string split by POSIX quoting.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Argv(pub Vec<String>);

impl Argv {
    fn new(words: Vec<String>) -> Result<Self, String> {
        if words.first().is_none_or(String::is_empty) {
            return Err("the command is empty".into());
        }
        if words.iter().any(|word| word.contains('\0')) { Err("a word holds a NUL".into()) } else { Ok(Self(words)) }
    }
}

impl FromStr for Argv {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::new(shlex::split(text).ok_or("a quote is not closed")?)
    }
}

impl TryFrom<Value> for Argv {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value {
            Value::String(text) => text.parse(),
            words => Self::new(words.try_into().map_err(|_| "expected an array of strings")?),
        }
    }
}

/// A program that `exec` may start: a name, a path, or `*` for any.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Program(pub String);

impl FromStr for Program {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_several = !text.contains('/') && text.contains([' ', ',']);
        if text.is_empty() || text.contains('\0') || is_several || (text != "*" && text.contains('*')) {
            return Err("expected one program's name or path, with no arguments, or `*` alone for any".into());
        }
        Ok(Self(text.to_owned()))
    }
}

impl TryFrom<String> for Program {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

fn as_option<T: FromStr<Err = String>>(value: Value) -> Result<T, String> {
    value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
}

/// `words` as a config file would hold them.
pub fn toml_list(words: impl IntoIterator<Item = impl ToString>) -> String {
    Value::Array(words.into_iter().map(|word| word.to_string().into()).collect()).to_string()
}
