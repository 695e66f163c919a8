//! What the shell and its helper say to each other.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::io::Write;
use std::os::unix::net::UnixStream;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::Attempt;
use crate::types::path::RelPath;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Namespaces,
    Landlock,
    None,
}

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub mode: Mode,
    pub job: Job,
    pub workspace: Utf8PathBuf,
    /// Each after the folders above it, and free of symlinks but for a final `Grant::Link`.
    pub places: BTreeMap<Utf8PathBuf, Grant>,
    /// Where a private folder can be made, for modes that have no file system of their own.
    pub temp: Utf8PathBuf,
    pub limits: Limits,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub work: Work,
    pub env: BTreeMap<String, String>,
    pub network: bool,
    /// No write to the workspace may last.
    pub read_only: bool,
    /// Each after the folders above it. Only namespaces can apply them.
    pub covers: Vec<(RelPath, Cover)>,
    /// A file to hand back if the command writes it, for when its writes are discarded.
    pub collect: Option<RelPath>,
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    Run(Vec<String>),
    /// Prints `y` or `n` for each, as it works or not.
    Try(Vec<Attempt>),
}

/// What a command has of a place outside the workspace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Grant {
    Read,
    /// Readable, and writes to it are discarded.
    Draft,
    Write,
    /// An empty folder of its own in this one's place.
    Private,
    /// Taken out of a grant above it.
    Hidden,
    Link(Utf8PathBuf),
}

/// What is laid over a path in the workspace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cover {
    /// Empty and read-only.
    Hidden,
    Locked,
    /// Writable again, inside a locked folder.
    Open,
    /// Hidden if it is a socket that Landlock cannot guard.
    Special,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// In bytes, as is `scratch`.
    pub memory: u64,
    pub processes: u64,
    /// For all private folders together.
    pub scratch: u64,
}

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
    Broken(String),
    /// The helper was killed.
    Lost,
}

/// A line from the helper. Of several endings, the first holds.
#[derive(Serialize, Deserialize)]
pub enum Report {
    /// The command's process group, where it is one of the shell's own namespace.
    Group(i32),
    Collected(String),
    Ended(Ending),
    /// The last line: no process or file of the command is left, though the helper has yet to exit.
    Clear,
}

/// Names the step of the set-up that failed.
pub trait Step<T> {
    fn step(self, doing: impl Display) -> Result<T, String>;
}

impl<T, E: Display> Step<T> for Result<T, E> {
    fn step(self, doing: impl Display) -> Result<T, String> {
        self.map_err(|error| format!("could not {doing}: {error}"))
    }
}

impl Job {
    pub fn new(work: Work) -> Self {
        Self { work, env: BTreeMap::new(), network: false, read_only: false, covers: Vec::new(), collect: None }
    }
}

impl Report {
    /// A failure means that the shell is gone, and nobody is left to tell.
    pub fn send(&self, mut control: &UnixStream) {
        if let Ok(line) = serde_json::to_string(self) {
            let _ = control.write_all((line + "\n").as_bytes());
        }
    }
}

impl Display for Mode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Namespaces => "namespaces",
            Self::Landlock => "landlock",
            Self::None => "none",
        })
    }
}
