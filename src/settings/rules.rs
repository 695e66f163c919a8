//! The operator's rules as written. A journal stores them for replay, so their JSON form is part of its format.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::features::Feature;
use super::workbench::{ContextTable, MemoryTable, is_default};
use crate::types::limits::DEFAULT_OUTPUT_BYTES;
use crate::types::path::RelPath;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    pub limits: Limits,
    pub files: FileSettings,
    pub tools: BTreeMap<String, Permission>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub features: BTreeSet<Feature>,
    #[serde(skip_serializing_if = "is_default")]
    pub memory: MemoryTable,
    #[serde(skip_serializing_if = "is_default")]
    pub context: ContextTable,
    #[serde(skip_serializing_if = "SyntaxCheck::is_default")]
    pub syntax: SyntaxCheck,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    #[default]
    Allow,
    Ask,
    Deny,
}

/// What becomes of a change that adds a syntax error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SyntaxCheck {
    #[default]
    Warn,
    Refuse,
    Off,
}

impl SyntaxCheck {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// `None` is no limit.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    pub actions: Option<u64>,
    pub repeats: Option<u64>,
    pub output_bytes: usize,
    pub total_output_bytes: Option<u64>,
    pub milliseconds: Option<u64>,
}

impl Default for Limits {
    fn default() -> Self {
        let output_bytes = DEFAULT_OUTPUT_BYTES;
        Self { actions: None, repeats: None, output_bytes, total_output_bytes: None, milliseconds: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileSettings {
    /// `None` lets every path change.
    pub write: Option<Vec<String>>,
    pub protect: Vec<String>,
    pub hide: Vec<String>,
    pub ask: Vec<String>,
    pub read_only: bool,
    /// The spellings of the config file in the workspace, and any symlink on the way to it or to the state folder.
    pub config_file: Vec<RelPath>,
    /// The spellings of the state folder, if it lies in the workspace.
    pub state_folder: Vec<RelPath>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also_read: Vec<ReadableFolder>,
    /// From an agent's name to the globs that only it may change.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub owners: BTreeMap<String, Vec<String>>,
    /// The agent that this shell serves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
}

/// A folder outside the workspace that actions may read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReadableFolder {
    /// Its real location, then the path as the operator named it if that differs.
    pub spellings: Vec<Utf8PathBuf>,
    /// The state folder, if it lies in this one.
    pub state_folder: Vec<RelPath>,
}
