//! What stays off until the operator turns it on.

use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

const ALL: &str = "all";

/// A variant's name in lower case is what `--enable` takes, and what a journal stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Feature {
    Git,
    Plan,
    Memory,
    Brief,
    Context,
    Claim,
    /// On when `--exec` names a program. `--enable` does not take it, and `all` leaves it out.
    #[value(skip)]
    Exec,
}

impl Feature {
    /// The option that turns it on.
    pub fn option(self) -> String {
        self.name().map_or("--exec PROGRAM".to_owned(), |name| format!("--enable {name}"))
    }

    fn name(self) -> Option<String> {
        self.to_possible_value().map(|value| value.get_name().to_owned())
    }
}

/// What one word of `--enable` turns on.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Enabled(pub Vec<Feature>);

impl Enabled {
    /// The words that `--enable` takes, as a list for people.
    pub fn choices() -> String {
        let names: Vec<_> = Feature::value_variants().iter().filter_map(|feature| feature.name()).collect();
        format!("{}, or {ALL}", names.join(", "))
    }
}

impl FromStr for Enabled {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        match (word, <Feature as ValueEnum>::from_str(word, false)) {
            (_, Ok(feature)) => Ok(Self(vec![feature])),
            (ALL, _) => Ok(Self(Feature::value_variants().to_vec())),
            ("exec", _) => Err("`exec` is turned on by naming its programs, with --exec or [exec] programs".into()),
            _ => Err(format!("there is nothing named `{word}` to enable; expected {}", Self::choices())),
        }
    }
}

impl TryFrom<String> for Enabled {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        word.parse()
    }
}
