//! What an action asks the session to do.

pub use super::answer::Answer;
use super::inquiry::Inquiry;
use crate::claims::ClaimRequest;
use crate::command::{ImportProbe, Invocation, Prepared};
use crate::history::seen::SeenPart;
use crate::types::change::ChangeSet;
use crate::types::reply::Reply;
use crate::workbench::NotebookChange;

pub enum Plan {
    /// Nothing is left to do.
    Answer(Answer),
    Change(Proposal),
    /// A change to the memory in the state folder.
    Notebook(NotebookChange),
    Command(Invocation),
    /// The gates and the test command, each after what it needs.
    Verify(Vec<Invocation>),
    /// The test command after what it needs, and the names of the tests that must pass.
    Grade(Vec<Invocation>, Vec<String>),
    Claim(ClaimRequest),
    /// The action can be planned only after this has run.
    Probe(ImportProbe),
    /// A program that only reads has the answer.
    Inquiry(Inquiry),
    Quit,
}

/// A planned change, from `Draft::finish`.
pub struct Proposal {
    pub change: ChangeSet,
    /// What to say once it is done.
    pub reply: Reply,
    /// The new contents that the session knows whole.
    pub seen: Vec<SeenPart>,
    pub dry_run: bool,
}

impl From<Reply> for Plan {
    fn from(reply: Reply) -> Self {
        Self::Answer(Answer { reply, ..Answer::default() })
    }
}

impl From<crate::search::ResultPage> for Plan {
    fn from(page: crate::search::ResultPage) -> Self {
        Self::Answer(Answer { reply: Reply::new(page.output).notes(page.notes), next: page.next, seen: None })
    }
}

impl From<Prepared> for Plan {
    fn from(prepared: Prepared) -> Self {
        match prepared {
            Prepared::Ready(invocation) => Self::Command(invocation),
            Prepared::NeedsProbe(probe) => Self::Probe(probe),
        }
    }
}
