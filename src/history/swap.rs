//! Takes paths from one state to another: new contents are staged beside their places, then renamed in.
//! A commit does this forwards, and a roll-back does the same with the steps turned round.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::thread;

use cap_std::fs::File;

use super::observe::observe;
use super::record::Purpose;
use super::transaction::{Direction, StepError, StepResult, Transaction, at};
use crate::jail::watch::Watcher;
use crate::jail::{is_absent, write};
use crate::types::change::{Node, Step, step_at};
use crate::types::path::RelPath;

const MAX_HELD_OPEN: usize = 16;

impl Transaction<'_> {
    /// A roll-back restores bytes and modes but not inodes, so the commonest cause of one is ruled out first.
    pub fn check_folders(&self) -> StepResult<()> {
        let steps = &self.commit.steps;
        let will_be_opened = |path: &RelPath| step_at(steps, path).is_some_and(|step| self.must_open(step));
        parents(steps).into_iter().filter(|path| !will_be_opened(path)).try_for_each(|path| {
            match self.jail.check_writable(&path) {
                Err(error) if !is_absent(&error) => Err(StepError { path, error }),
                _ => Ok(()),
            }
        })
    }

    /// `record` follows once the swap is durable.
    pub fn swap_in<E: From<StepError>>(&self, record: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
        let steps = &self.commit.steps;
        // Freeing a file's blocks can take as long as a sync. It happens at the last close, which a thread can do.
        let replaced = steps.iter().filter(|step| step.before.file().is_some() && step.after.file().is_some());
        let replaced = Vec::from_iter(replaced.take(MAX_HELD_OPEN).filter_map(|step| self.hold_open(&step.path)));
        self.swap(steps, Direction::Forward)?;
        thread::scope(|scope| {
            if !replaced.is_empty() {
                // If none can be started, they are closed here.
                let _ = thread::Builder::new().spawn_scoped(scope, move || drop(replaced));
            }
            self.settle(steps)?;
            record()
        })
    }

    /// Only on a local disk. Over an open file, a network or FUSE file system may refuse a rename, or make two of it.
    fn hold_open(&self, path: &RelPath) -> Option<File> {
        let folder = self.jail.folder(&path.parent()?).ok().filter(Watcher::can_rely_on)?;
        folder.file(path.name()).ok().map(|(file, _)| file)
    }

    /// Puts back each path that the commit reached, and returns those that someone else has changed since.
    pub fn roll_back(&self) -> StepResult<Vec<RelPath>> {
        let (mut reversed, mut foreign) = (Vec::new(), Vec::new());
        for step in &self.commit.steps {
            let now = observe(self.jail, &step.path).map_err(at(step))?;
            if is_untouched(step, &now) {
                continue;
            }
            // A path that turns from file to folder, or back, is empty for a moment.
            let is_halfway = now == Node::Absent && step.before.is_folder() != step.after.is_folder();
            // While ours is still staged, the same content in its place is someone else's work.
            if is_halfway || (now.same_content(&step.after) && !self.is_staged(step, Direction::Forward)?) {
                reversed.push(Step::new(step.path.clone(), now, step.before.clone()));
            } else {
                foreign.push(step.path.clone());
            }
        }
        self.remove_staged()?;
        for step in &reversed {
            check(step, Direction::Back, self.stage_back(step))?;
        }
        self.swap(&reversed, Direction::Back)?;
        self.settle(&reversed)?;
        self.remove_staged()?;
        Ok(foreign)
    }

    /// Whether the commit got through all of its renames and removals.
    pub fn is_complete(&self) -> StepResult<bool> {
        let mut any_reached = false;
        for step in &self.commit.steps {
            let now = observe(self.jail, &step.path).map_err(at(step))?;
            let is_staged = self.is_staged(step, Direction::Forward)? || self.is_staged(step, Direction::Back)?;
            if is_staged || is_untouched(step, &now) || (now == Node::Absent && step.after != Node::Absent) {
                return Ok(false);
            }
            any_reached |= now.same_content(&step.after);
        }
        Ok(any_reached)
    }

    /// The last part of a swap, which is safe to repeat.
    pub fn settle(&self, steps: &[Step]) -> StepResult<()> {
        // Last, since a folder's own mode may forbid filling it.
        for step in steps.iter().rev() {
            if let (Node::Folder { mode: Some(mode), owner }, Ok(folder)) =
                (&step.after, self.jail.folder_file(&step.path))
            {
                // If its owner cannot be restored, the folder is ours, and we must still be able to enter it.
                let mode = if write::set_owner(&folder, *owner).is_ok() { *mode } else { mode | 0o700 };
                write::set_mode(&folder, mode).map_err(at(step))?;
            }
        }
        for path in parents(steps) {
            match self.jail.folder_file(&path).and_then(|folder| folder.sync_all()) {
                // Some file systems cannot sync a folder.
                Err(error) if !is_absent(&error) && error.kind() != ErrorKind::InvalidInput => {
                    return Err(StepError { path, error });
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn swap(&self, steps: &[Step], direction: Direction) -> StepResult<()> {
        for step in steps.iter().filter(|step| self.must_open(step)) {
            let folder = self.jail.folder_file(&step.path);
            check(step, direction, folder.and_then(|folder| write::set_mode(&folder, 0o700)))?;
        }
        let clear = || steps.iter().rev().try_for_each(|step| check(step, direction, self.clear(step)));
        let fill = || steps.iter().try_for_each(|step| check(step, direction, self.fill(step, direction)));
        // New names come first, so that a crash leaves a moved file under both names, not neither. But a file and a
        // folder cannot share a name.
        if steps.iter().any(|step| step.has_content() && (step.before.is_folder() || step.after.is_folder())) {
            clear().and_then(|()| fill())
        } else {
            fill().and_then(|()| clear())
        }
    }

    /// A folder that a command left read-only must not stop the undo of that command.
    fn must_open(&self, step: &Step) -> bool {
        let is_reversal = matches!(self.commit.purpose, Purpose::Undo(_) | Purpose::Redo);
        is_reversal && step.before.is_folder() && step.before.mode().is_some_and(|mode| mode & 0o700 != 0o700)
    }

    fn clear(&self, step: &Step) -> io::Result<()> {
        if step.before.is_folder() && !step.keeps_folder() {
            self.jail.remove_folder(&step.path)
        } else if step.before.has_content() && !step.after.has_content() {
            self.jail.remove_file(&step.path)
        } else {
            Ok(())
        }
    }

    fn fill(&self, step: &Step, direction: Direction) -> io::Result<()> {
        match &step.after {
            _ if step.keeps_folder() => Ok(()),
            Node::Folder { mode, .. } => self.jail.make_folder(&step.path, mode.map_or(0o777, |mode| mode | 0o700)),
            after if after.has_content() => {
                self.jail.rename(&self.staging_path(step, direction), &step.path, step.before.has_content())
            }
            _ => Ok(()),
        }
    }
}

fn parents(steps: &[Step]) -> BTreeSet<RelPath> {
    steps.iter().filter_map(|step| step.path.parent()).collect()
}

fn is_untouched(step: &Step, now: &Node) -> bool {
    if step.before.same_content(&step.after) { now.same_state(&step.before) } else { now.same_content(&step.before) }
}

/// Where someone else's files, or their absence, stop a step, a roll-back leaves that path as it is.
fn check(step: &Step, direction: Direction, done: io::Result<()>) -> StepResult<()> {
    let is_in_the_way = |error: &io::Error| {
        is_absent(error)
            || matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::DirectoryNotEmpty | ErrorKind::IsADirectory)
    };
    match done {
        Err(error) if direction == Direction::Back && is_in_the_way(&error) => Ok(()),
        done => done.map_err(at(step)),
    }
}
