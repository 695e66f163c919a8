//! What the workbench puts in an event's `data`, and reads back from the journal.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::digest::Digest;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkbenchData {
    /// The session's plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<Vec<PlanStep>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tested: Option<Tested>,
    /// The instruction files that the event names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub context_named: Vec<String>,
    /// Those of which it asks whether they still hold.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub context_questioned: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlanStep {
    pub step: String,
    pub status: StepStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    Pending,
    InProgress,
    Completed,
}

/// What a test run's verdict is about.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tested {
    /// False if only selected tests ran.
    pub all: bool,
    /// The state of the files after the run. `None` if code changed while it ran, or another shell changed any file.
    pub files: Option<Digest>,
    /// The test command as it was configured. A resumed session may have another.
    #[serde(default)]
    pub command: Option<Digest>,
}

impl PlanStep {
    pub fn is_open(&self) -> bool {
        self.status != StepStatus::Completed
    }
}
