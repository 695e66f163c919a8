//! What a session learns of the project for its commands. Each memo is journaled, so a resume knows the same.

use serde::{Deserialize, Serialize};

use super::detect::{Markers, Project};
use super::seen::SeenTests;
use super::survey::ScopeFacts;
use crate::sandbox::ToolchainHints;
use crate::verdict::KnownResults;

/// Its JSON form is part of the format in docs/formats.md.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Memo {
    /// What stood in the workspace when the session began.
    Start { markers: Markers, hints: ToolchainHints },
    /// A project's command, once it is settled.
    Runner(Project),
    /// Adds to the earlier ones.
    Seen(SeenTests),
    /// Adds to the earlier ones.
    Scope(ScopeFacts),
    /// What is known of the tests after a run, for `fixed` and `broken` in the next.
    Tests(KnownResults),
}
