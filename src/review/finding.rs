//! What a reviewer says about one line.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Ordered as findings are listed: the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    High,
    Medium,
    Low,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub file: String,
    pub line: usize,
    /// A part of that line, exactly as it stands there.
    pub quote: String,
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    /// A candidate's other keys.
    #[serde(flatten)]
    pub extra: Map<String, Value>,
}
