//! The stored forms of a session. docs/formats.md describes them; a change here needs a new `FORMAT_VERSION`
//! unless every older file still reads whole.

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::seen::SeenPart;
use crate::settings::rules::Rules;
use crate::types::change::{Step, UndoScope};
use crate::types::digest::Digest;
use crate::types::event::Event;
use crate::types::path::RelPath;
use crate::types::request::Request;
use crate::types::session_name::SessionName;

pub const FORMAT_VERSION: u64 = 2;

/// A journal's first line. An intent starts with the same field.
#[derive(Serialize, Deserialize)]
pub struct Header {
    pub version: u64,
}

impl Header {
    pub fn check(&self) -> std::io::Result<()> {
        if self.version <= FORMAT_VERSION {
            return Ok(());
        }
        Err(std::io::Error::other(format!(
            "it has format version {}, which is newer than this action-shell reads ({FORMAT_VERSION}); upgrade action-shell",
            self.version
        )))
    }
}

/// Every later line of a journal.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Start(Box<Start>),
    Launch(Box<Launch>),
    Ran(Box<Ran>),
    Entry(Box<Entry>),
    /// What the session learned of the project for its commands, as a `command::Memo`.
    Memo(serde_json::Value),
}

/// A process began or resumed the session.
#[derive(Serialize, Deserialize)]
pub struct Start {
    pub time_ms: u64,
    pub program_version: String,
    /// The real location first, then other spellings.
    pub workspace: Vec<Utf8PathBuf>,
    pub rules: Rules,
}

/// A command is about to run. Its entry follows, unless the shell dies first.
#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub request: Request,
    pub command: String,
    pub log: u64,
}

/// What the command of the last launch changed. A command that changed nothing has none.
#[derive(Default, Serialize, Deserialize)]
pub struct Ran {
    /// Its numbered change, its side effects, or both.
    pub commits: Vec<Commit>,
    /// Changed, but not recorded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncovered: Vec<RelPath>,
    /// Whether it changed more than caches and its own reports.
    pub is_progress: bool,
    /// Set if this stands for an action's change whose hooks came next. It is the entry that was written with it.
    #[serde(skip)]
    pub edit: Option<Box<Entry>>,
}

/// A request with its event and all that it did, on one line, so that they are recorded together or not at all.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub time_ms: u64,
    /// How long the session has been running, over all of its processes.
    pub elapsed_ms: u64,
    /// From the request's turn to its answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration_us: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Request>,
    /// The start of a line that was no request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bad_line: Option<String>,
    pub event: Event,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<Commit>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub seen: Vec<SeenPart>,
    /// The plan that awaits approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held: Option<Digest>,
    /// Hooks run next, and then the request gets its real entry.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaits_hooks: bool,
    /// It changed nothing, and was answered while another request's command ran. That request's entry comes later.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub during_command: bool,
}

impl Ran {
    /// To all but recovery, an entry that awaits hooks is one more thing that its request has done so far.
    pub fn of_edit(mut entry: Box<Entry>) -> Self {
        let commits = Vec::from_iter(entry.commit.take());
        Self { commits, uncovered: Vec::new(), is_progress: true, edit: Some(entry) }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Commit {
    /// Names this commit's staging files. Empty for what a command did.
    pub token: String,
    pub purpose: Purpose,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// Makes the change with this number.
    Change(u64),
    /// A command made the change with this number, or as a hook added to it.
    CommandChange(u64),
    /// A command made it, and it has no number.
    SideEffect,
    Undo(UndoScope),
    /// An undo in format 1, which takes back every change with a higher number.
    UndoTo(u64),
    /// Puts back what the last undo took away.
    Redo,
}

/// What a commit is about to do, durable before it touches the workspace.
#[derive(Serialize, Deserialize)]
pub struct Intent<E> {
    pub version: u64,
    pub session: SessionName,
    /// Where in the session's journal `entry` belongs.
    pub journal_length: u64,
    pub entry: E,
}
