//! What the shell and its helper process say to each other over the control socket, as lines of JSON.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::net::UnixStream;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::grants::Grant;
use super::job::{EffectiveMode, Ending, Job, ResourceLimits};

/// The shell's only message: everything that the helper needs to run one job.
#[derive(Serialize, Deserialize)]
pub struct RunSpec {
    pub mode: EffectiveMode,
    pub job: Job,
    pub workspace: Utf8PathBuf,
    /// A folder sorts before the paths inside it. No path holds a symlink, except as the last name of a `Grant::Link`.
    pub grants: BTreeMap<Utf8PathBuf, Grant>,
    /// Where a private folder can be made, for modes that have no file system of their own.
    pub temp: Utf8PathBuf,
    pub limits: ResourceLimits,
}

/// A line from the helper to the shell.
#[derive(Serialize, Deserialize)]
pub enum HelperMessage {
    /// The command's process group. It is not sent from inside a namespace, where the number means something else.
    Group(i32),
    /// The text of the file that `Job::collect` names.
    Collected(String),
    /// If several are sent, the first one counts.
    Ended(Ending),
    /// The last line: no process or file of the command is left, though the helper has yet to exit.
    CleanedUp,
}

impl HelperMessage {
    /// A failure means that the shell is gone, and nobody is left to tell.
    pub fn send(&self, mut control: &UnixStream) {
        if let Ok(line) = serde_json::to_string(self) {
            let _ = control.write_all((line + "\n").as_bytes());
        }
    }
}
