//! The actions. Each is an argument struct, whose doc comments are what a model reads, and a plan function.
//!
//! Actions only look. They return a plan, and the session carries it out if policy permits.

mod apply_diff;
mod arguments;
mod command;
mod delete;
mod diff;
mod draft;
mod list;
mod meta;
mod r#move;
mod patch;
mod read;
mod search;
mod table;
mod undo;
mod view;
mod write;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

pub use self::table::{Definition, TOOLS, Tool, definitions};
pub use self::view::View;
use crate::command::{Commands, Invocation};
use crate::history::seen::{Seen, Sight};
use crate::history::{ChangeLog, Store};
use crate::host::state::SessionName;
use crate::policy::{Access, Policy};
use crate::settings::commands::CommandSettings;
use crate::types::cancel::Cancel;
use crate::types::change::{ChangeSet, FileNode, Step};
use crate::types::failure::Result;
use crate::types::reply::{Reply, clipped, counted};

trait Action: DeserializeOwned + JsonSchema {
    fn plan(self, context: &Context) -> Result<Plan>;
}

pub struct Context<'a> {
    pub view: View<'a>,
    pub policy: &'a Policy,
    pub session: &'a SessionName,
    pub seen: &'a Seen,
    pub changes: &'a ChangeLog,
    pub store: &'a Store,
    pub commands: &'a Commands,
    pub command_settings: &'a CommandSettings,
    pub cancel: &'a dyn Cancel,
}

impl Context<'_> {
    fn max_output(&self) -> usize {
        self.policy.rules.limits.output_bytes
    }

    /// The change as a diff to read. If it is longer than the output cap, it is not whole.
    fn preview(&self, change: &ChangeSet) -> String {
        self.preview_of(change, &change.steps)
    }

    /// If the diff will be cut, this first names every file, then shows those that an ask rule is about.
    pub fn preview_for_approval(&self, change: &ChangeSet, room: usize) -> String {
        let whole = self.preview(change);
        if whole.len() <= room {
            return whole;
        }
        let files = change.steps.iter().filter(|step| step.has_content()).cloned();
        let (asked, others): (Vec<_>, Vec<_>) =
            files.partition(|step| matches!(self.view.rules.access(&step.path, false), Access::Ask(_)));
        let names: Vec<_> = asked.iter().chain(&others).map(|step| step.path.to_string()).collect();
        let overview =
            format!("A change to {}: {}\n", counted(names.len(), "file"), clipped(&names.join(", "), room / 2));
        overview + &self.preview_of(change, &asked) + &self.preview_of(change, &others)
    }

    fn preview_of(&self, change: &ChangeSet, steps: &[Step]) -> String {
        let fetch = |path: &_, content: &FileNode| {
            let planned = change.contents.get(&content.digest).cloned();
            planned
                .or_else(|| self.store.read(content).ok())
                .or_else(|| self.view.load(path).ok().map(|(bytes, _)| bytes))
        };
        crate::history::preview::preview(steps, &fetch, self.max_output())
    }
}

pub enum Plan {
    /// Nothing is left to do. `next` is the cursor of a result that was cut.
    Answer {
        reply: Reply,
        next: Option<String>,
        seen: Option<Sight>,
    },
    Change(Proposal),
    Command(Invocation),
    Quit,
}

#[derive(Default)]
pub struct Proposal {
    pub change: ChangeSet,
    /// What to say once it is done.
    pub reply: Reply,
    /// The new contents that the session knows whole.
    pub seen: Vec<Sight>,
    pub undo_to: Option<u64>,
    pub dry_run: bool,
}

impl From<Reply> for Plan {
    fn from(reply: Reply) -> Self {
        Self::Answer { reply, next: None, seen: None }
    }
}

impl From<crate::search::Page> for Plan {
    fn from(page: crate::search::Page) -> Self {
        Self::Answer { reply: Reply::new(page.output).notes(page.notes), next: page.next, seen: None }
    }
}

/// Models that must fill in every argument send `""` for one that they do not want.
fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}
