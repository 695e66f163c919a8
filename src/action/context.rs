//! What an action may look at while it plans.

use std::cell::Cell;

use super::diff_pages::DiffPages;
use super::schema::Definition;
use super::view::View;
use crate::claims::Claims;
use crate::command::Commands;
use crate::history::seen::SeenFiles;
use crate::history::{ChangeLog, Store};
use crate::policy::{Access, Policy};
use crate::syntax::SourceParser;
use crate::types::cancel::Cancel;
use crate::types::change::{ChangeSet, FileNode, Step};
use crate::types::reply::{clipped, counted};
use crate::types::session_name::SessionName;
use crate::workbench::WorkbenchContext;

pub struct Context<'a> {
    pub view: View<'a>,
    pub policy: &'a Policy,
    pub session: &'a SessionName,
    pub seen: &'a SeenFiles,
    pub changes: &'a ChangeLog,
    pub store: &'a Store,
    pub diff_pages: &'a Cell<Option<DiffPages>>,
    pub commands: &'a Commands,
    pub workbench: WorkbenchContext<'a>,
    pub claims: &'a Claims,
    pub parser: &'a SourceParser,
    /// The tools that a model is offered. Only `help` pays for building them.
    pub offered: &'a dyn Fn() -> Vec<Definition>,
    pub cancel: &'a dyn Cancel,
}

impl Context<'_> {
    pub fn max_output(&self) -> usize {
        self.policy.rules.limits.output_bytes
    }

    /// The change as a diff to read. If it is longer than the output cap, it is not whole.
    pub fn preview(&self, change: &ChangeSet) -> String {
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
