//! What a session's test runs have shown, which later runs are selected by and judged against.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::types::path::RelPath;

/// Failures past this many are selected by the shape of their names alone.
const FAILURES: usize = 20_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SeenTests {
    /// The commands that have shown test counts, without the words of any `select`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub counted: BTreeSet<String>,
    /// By name. One that has been fixed stays, since it is likely to be selected again.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub failures: BTreeMap<String, SeenFailure>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SeenFailure {
    /// Where its command ran.
    pub folder: RelPath,
    /// Its binary, package or module, if the runner has those.
    pub scope: String,
    /// Where it failed, from the workspace's root.
    pub path: Option<String>,
    /// It is a file, class or process that failed as a whole.
    pub is_suite: bool,
}

impl SeenTests {
    /// The part of `now` that is not known yet, if any.
    pub fn news(&self, mut now: Self) -> Option<Self> {
        now.counted.retain(|command| !self.counted.contains(command));
        now.failures.retain(|name, failure| self.failures.len() < FAILURES && self.failures.get(name) != Some(failure));
        (now != Self::default()).then_some(now)
    }

    pub fn extend(&mut self, news: Self) {
        self.counted.extend(news.counted);
        self.failures.extend(news.failures);
    }
}
