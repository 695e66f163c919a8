//! The changes of a session that have not been undone.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::record::{Commit, Purpose, Ran, Record};
use crate::types::change::{Node, Step, UndoScope};
use crate::types::path::RelPath;

#[derive(Default)]
pub struct ChangeLog {
    /// Oldest first.
    standing: Vec<Standing>,
    /// The undos that can be redone, oldest first.
    undone: Vec<Undone>,
    uncovered: BTreeSet<RelPath>,
    last_number: u64,
    commits: u64,
}

/// A change that is in effect, or a part of one.
#[derive(Clone)]
pub struct Standing {
    /// Its place among all commits.
    order: u64,
    /// `None` for a side effect.
    pub number: Option<u64>,
    pub by_command: bool,
    pub steps: Vec<Step>,
}

pub struct Undone {
    /// What the undo did to the files.
    pub steps: Vec<Step>,
    /// The changes that it touched, as they stood before it.
    changes: Vec<Standing>,
}

impl ChangeLog {
    pub fn absorb(&mut self, Commit { purpose, steps, .. }: Commit) {
        self.commits += 1;
        let (number, by_command) = match purpose {
            Purpose::Change(number) => (Some(number), false),
            Purpose::CommandChange(number) => (Some(number), true),
            Purpose::SideEffect => (None, true),
            Purpose::UndoTo(to) => return self.undo(&UndoScope { to, ..UndoScope::default() }, steps),
            Purpose::Undo(scope) => return self.undo(&scope, steps),
            Purpose::Redo => return self.redo(),
        };
        self.last_number = number.unwrap_or(self.last_number);
        self.standing.push(Standing { order: self.commits, number, by_command, steps });
    }

    pub fn absorb_record(&mut self, record: Record) {
        match record {
            Record::Ran(ran) => self.absorb_ran(&ran),
            Record::Entry(entry) => entry.commit.into_iter().for_each(|commit| self.absorb(commit)),
            Record::Start(_) | Record::Launch(_) | Record::Memo(_) => {}
        }
    }

    pub fn absorb_ran(&mut self, ran: &Ran) {
        ran.commits.iter().for_each(|commit| self.absorb(commit.clone()));
        self.uncovered.extend(ran.uncovered.iter().cloned());
    }

    /// The files that a command changed, but that could not be recorded.
    pub fn uncovered(&self) -> &BTreeSet<RelPath> {
        &self.uncovered
    }

    pub fn next_number(&self) -> u64 {
        self.last_number + 1
    }

    /// Grows with every change and undo.
    pub fn revision(&self) -> u64 {
        self.commits
    }

    /// The numbers of the changes in effect, in rising order.
    pub fn numbers(&self) -> impl DoubleEndedIterator<Item = u64> {
        // A hook's work has the number of the change that it followed.
        self.standing.iter().filter_map(|change| change.number).collect::<BTreeSet<u64>>().into_iter()
    }

    pub fn last_undone(&self) -> Option<&Undone> {
        self.undone.last()
    }

    /// Every step in effect, oldest first. Side effects count only with `all`, or in a file that a numbered change
    /// touched.
    pub fn steps(&self, all: bool) -> impl Iterator<Item = &Step> {
        let touched = self.edited_paths();
        self.standing.iter().flat_map(|change| &change.steps).filter(move |step| all || touched.contains(&step.path))
    }

    /// The paths that the numbered changes in effect touched.
    pub fn edited_paths(&self) -> HashSet<&RelPath> {
        let numbered = self.standing.iter().filter(|change| change.number.is_some());
        numbered.flat_map(|change| &change.steps).map(|step| &step.path).collect()
    }

    /// The steps that an undo takes back, by change, oldest first.
    pub fn to_undo(&self, scope: &UndoScope) -> Vec<Standing> {
        let is_kept = |change: &Standing| change.number.is_some_and(|number| number <= scope.to);
        let first = self.standing.iter().rposition(is_kept).map_or(0, |last_kept| last_kept + 1);
        let later = &self.standing[first..];
        let starts = follow_from(later, scope.with_earlier);
        let mut parts = Vec::new();
        for change in later {
            let is_followed = |step: &Step| starts.get(&step.path).is_some_and(|(order, _)| *order <= change.order);
            let is_taken = |step: &&Step| (scope.all || is_followed(step)) && !scope.left.contains(&step.path);
            let steps: Vec<Step> = change.steps.iter().filter(is_taken).cloned().collect();
            if change.number.is_some() || !steps.is_empty() {
                parts.push(Standing { steps, ..*change });
            }
        }
        parts
    }

    /// What an undo leaves of a numbered change stays on as a side effect.
    fn undo(&mut self, scope: &UndoScope, steps: Vec<Step>) {
        let mut changes = Vec::new();
        for taken in self.to_undo(scope) {
            let place = self.standing.partition_point(|change| change.order < taken.order);
            let change = &mut self.standing[place];
            changes.push(change.clone());
            let paths: HashSet<&RelPath> = taken.steps.iter().map(|step| &step.path).collect();
            change.steps.retain(|step| !paths.contains(&step.path));
            change.number = None;
        }
        self.standing.retain(|change| !change.steps.is_empty());
        self.undone.push(Undone { steps, changes });
    }

    fn redo(&mut self) {
        for change in self.undone.pop().into_iter().flat_map(|undone| undone.changes) {
            match self.standing.binary_search_by_key(&change.order, |standing| standing.order) {
                Ok(place) => self.standing[place] = change,
                Err(place) => self.standing.insert(place, change),
            }
        }
    }
}

/// For each path of the numbered ones among `changes`, the first change to take back there, and the state before it.
/// `with_earlier` goes on through the side effects that led straight up to that.
fn follow_from(changes: &[Standing], with_earlier: bool) -> HashMap<&RelPath, (u64, &Node)> {
    let mut starts: HashMap<&RelPath, (u64, &Node)> = HashMap::new();
    for change in changes.iter().rev() {
        for step in &change.steps {
            let leads_up = || starts.get(&step.path).is_some_and(|(_, state)| state.same_state(&step.after));
            if change.number.is_some() || (with_earlier && leads_up()) {
                starts.insert(&step.path, (change.order, &step.before));
            }
        }
    }
    starts
}
