//! A project that was found in the workspace, and the command that runs its tests.

use serde::{Deserialize, Serialize};

use crate::types::path::RelPath;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Project {
    pub folder: RelPath,
    pub tool: TestTool,
    /// Completes "detected from ...".
    pub evidence: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestTool {
    /// The whole command. `offline` is the option that it needs when there is no network.
    Fixed {
        argv: Vec<String>,
        offline: Option<String>,
    },
    /// pytest or unittest, which only a probe can tell. Each of `pythons` is the words that start one, best first.
    Python {
        pythons: Vec<Vec<String>>,
    },
    Pytest {
        python: Vec<String>,
    },
    /// `start` is the folder to discover from, when discovery from the top would not enter it.
    Unittest {
        python: Vec<String>,
        start: Option<String>,
    },
}

/// A tool, and the evidence for it.
pub type Clue = (TestTool, String);

pub fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(str::to_owned).collect()
}

impl TestTool {
    pub fn fixed(line: &str) -> Self {
        Self::Fixed { argv: words(line), offline: None }
    }

    pub fn is_python(&self) -> bool {
        !matches!(self, Self::Fixed { .. })
    }

    /// Before its probe, a Python project shows the likeliest command.
    pub fn argv(&self, is_offline: bool) -> Vec<String> {
        let pytest = |python: &[String]| [python, &words("-m pytest -q")].concat();
        match self {
            Self::Fixed { argv, offline } => {
                argv.iter().chain(offline.iter().filter(|_| is_offline)).cloned().collect()
            }
            Self::Python { pythons } => pytest(pythons.first().map_or(&[], Vec::as_slice)),
            Self::Pytest { python } => pytest(python),
            Self::Unittest { python, start } => {
                let start = start.iter().flat_map(|folder| ["-s".to_owned(), folder.clone()]);
                python.iter().cloned().chain(words("-m unittest discover")).chain(start).collect()
            }
        }
    }
}
