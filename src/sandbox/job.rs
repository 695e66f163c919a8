//! What to run, under which rules, and how it ended.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::probe::Probe;
use crate::settings::network::Destination;
use crate::types::path::RelPath;

/// The sandbox mode in force: the `mode` setting, with `auto` resolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EffectiveMode {
    Namespaces,
    Landlock,
    None,
}

/// One run of a command, as the rest of the crate asks for it.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub work: Work,
    pub env: BTreeMap<String, String>,
    /// The folder of the workspace that it starts in.
    pub cwd: RelPath,
    pub stdin: String,
    pub network: bool,
    /// What it may reach through the proxy. Only the `namespaces` mode has one, and the helper is not told the list.
    #[serde(skip)]
    pub network_list: Option<Vec<Destination>>,
    /// Writes to the workspace are discarded, or else refused.
    pub read_only: bool,
    /// A folder comes before the paths inside it. Only the `namespaces` mode can apply these rules.
    pub mount_rules: Vec<(RelPath, MountRule)>,
    /// A file to hand back if the command writes it, for when its writes are discarded.
    pub collect: Option<RelPath>,
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    /// A program and its arguments.
    Run(Vec<String>),
    /// Prints `y` for each probe that works, and `n` for each that does not.
    Probe(Vec<Probe>),
}

/// What is mounted over a path in the workspace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MountRule {
    /// Empty and read-only.
    Hidden,
    /// Read-only.
    ReadOnly,
    /// Writable again, inside a read-only folder.
    Writable,
    /// Hidden if it is a socket that Landlock cannot guard.
    HiddenIfSocket,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ResourceLimits {
    /// In bytes, for all of the command's processes together.
    pub memory: u64,
    pub processes: u64,
    /// For all private folders together.
    pub private_folder_bytes: u64,
}

/// How a job ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    Cancelled,
    /// With the bytes in use.
    OverMemory(u64),
    OverProcesses,
    /// The program could not be started: an OS error number.
    NotStarted(i32),
    /// The sandbox could not be set up.
    SetupFailed(String),
    /// The helper was killed.
    HelperKilled,
}

impl Job {
    pub fn new(work: Work) -> Self {
        Self {
            work,
            env: BTreeMap::new(),
            cwd: RelPath::root(),
            stdin: String::new(),
            network: false,
            network_list: None,
            read_only: false,
            mount_rules: Vec::new(),
            collect: None,
        }
    }
}

impl Display for EffectiveMode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Namespaces => "namespaces",
            Self::Landlock => "landlock",
            Self::None => "none",
        })
    }
}
