//! Takes paths from one state to another: new contents are staged beside their places, then renamed in.
//! A commit does this forwards, and a roll-back does the same with the steps turned round.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, ErrorKind};

use super::Store;
use super::observe::observe;
use super::record::Commit;
use crate::change::{FileNode, Node, Step, step_at};
use crate::jail::{Jail, Stat, is_absent, write};
use crate::path::RelPath;

#[derive(Debug, thiserror::Error)]
#[error("{path}: {error}")]
pub struct SwapError {
    pub path: RelPath,
    pub error: io::Error,
}

type Result<T> = std::result::Result<T, SwapError>;

pub struct Swap<'a> {
    pub jail: &'a Jail,
    pub store: &'a Store,
    pub commit: &'a Commit,
}

/// The second in which each path that this session removed was last modified.
pub type RemovedAt = HashMap<RelPath, i64>;

impl Swap<'_> {
    /// Returns the modes that the staged files really got, which some file systems choose themselves.
    pub fn stage_all(&self, removed: &RemovedAt) -> Result<Vec<Option<u32>>> {
        let stage = |step: &Step| self.stage(step, removed.get(&step.path).copied(), true).map_err(at(step));
        self.commit.steps.iter().map(stage).collect()
    }

    pub fn swap_in(&self) -> Result<()> {
        self.swap(&self.commit.steps, |_| false)
    }

    /// Puts back each path that the commit reached, and returns those that someone else has changed since.
    pub fn roll_back(&self) -> Result<Vec<RelPath>> {
        self.remove_staged()?;
        let (mut reversed, mut foreign) = (Vec::new(), Vec::new());
        for step in &self.commit.steps {
            let now = observe(self.jail, &step.path).map_err(at(step))?;
            if is_untouched(step, &now) {
                continue;
            }
            // A path that turns from file to folder, or back, is empty for a moment.
            let is_halfway = now == Node::Absent && step.before.is_folder() != step.after.is_folder();
            if now.same_content(&step.after) || is_halfway {
                reversed.push(Step::new(step.path.clone(), now, step.before.clone()));
            } else {
                foreign.push(step.path.clone());
            }
        }
        for step in &reversed {
            self.stage(step, None, false)
                .or_else(|error| is_in_the_way(&error).then_some(None).ok_or(error))
                .map_err(at(step))?;
        }
        self.swap(&reversed, is_in_the_way)?;
        self.remove_staged()?;
        Ok(foreign)
    }

    /// Whether the commit got through all of its renames and removals.
    pub fn is_complete(&self) -> Result<bool> {
        let mut any_reached = false;
        for step in &self.commit.steps {
            let now = observe(self.jail, &step.path).map_err(at(step))?;
            let is_staged = self.jail.stat(&self.staging_path(step)).map_err(at(step))?.is_some();
            if is_staged || is_untouched(step, &now) || (now == Node::Absent && step.after != Node::Absent) {
                return Ok(false);
            }
            any_reached |= now.same_content(&step.after);
        }
        Ok(any_reached)
    }

    /// The last part of a swap, which is safe to repeat.
    pub fn settle(&self, steps: &[Step]) -> Result<()> {
        // Last, since a folder's own mode may forbid filling it.
        for step in steps.iter().rev() {
            if let (Node::Folder { mode: Some(mode), owner }, Ok(folder)) =
                (&step.after, self.jail.folder_file(&step.path))
            {
                let _ = write::set_owner(&folder, *owner);
                write::set_mode(&folder, *mode).map_err(at(step))?;
            }
        }
        for path in steps.iter().filter_map(|step| step.path.parent()).collect::<BTreeSet<_>>() {
            match self.jail.folder_file(&path).and_then(|folder| folder.sync_all()) {
                // Some file systems cannot sync a folder.
                Err(error) if !is_absent(&error) && error.kind() != ErrorKind::InvalidInput => {
                    return Err(SwapError { path, error });
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn swap(&self, steps: &[Step], excused: fn(&io::Error) -> bool) -> Result<()> {
        let check = |step, done: io::Result<()>| {
            done.or_else(|error| excused(&error).then_some(()).ok_or(error)).map_err(at(step))
        };
        for step in steps.iter().rev() {
            check(step, self.clear(step))?;
        }
        for step in steps {
            check(step, self.fill(step))?;
        }
        self.settle(steps)
    }

    fn clear(&self, step: &Step) -> io::Result<()> {
        if step.before.is_folder() {
            self.jail.remove_folder(&step.path)
        } else if step.before.has_content() && !step.after.has_content() {
            self.jail.remove_file(&step.path)
        } else {
            Ok(())
        }
    }

    fn fill(&self, step: &Step) -> io::Result<()> {
        match &step.after {
            Node::Folder { mode, .. } => self.jail.make_folder(&step.path, mode.map_or(0o777, |mode| mode | 0o700)),
            after if after.has_content() => {
                self.jail.rename(&self.staging_path(step), &step.path, step.before.has_content())
            }
            _ => Ok(()),
        }
    }

    fn stage(&self, step: &Step, removed_at: Option<i64>, owner_must_stay: bool) -> io::Result<Option<u32>> {
        let staged = self.staging_path(step);
        match &step.after {
            Node::Symlink { target, owner } => self.jail.make_symlink(&staged, target, *owner).map(|()| None),
            Node::File(_) if removed_at.is_none() && self.stage_by_link(step, &staged) => Ok(None),
            Node::File(content) => self.stage_file(step, content, &staged, removed_at, owner_must_stay).map(Some),
            _ => Ok(None),
        }
    }

    /// A file that only moves keeps its inode, and with it its times and other names.
    fn stage_by_link(&self, step: &Step, staged: &RelPath) -> bool {
        let source = step.moved_from.as_ref().and_then(|from| step_at(&self.commit.steps, from));
        source.is_some_and(|source| {
            source.before == step.after
                && step.before == Node::Absent
                && self.jail.hard_link(&source.path, staged).is_ok()
        })
    }

    fn stage_file(
        &self,
        step: &Step,
        content: &FileNode,
        staged: &RelPath,
        removed_at: Option<i64>,
        owner_must_stay: bool,
    ) -> io::Result<u32> {
        let mut file = self.jail.create(staged)?;
        self.store.copy(content, &mut file)?;
        let replaced = self.jail.file(&step.path).ok();
        if let Err(error) = write::set_owner(&file, content.owner)
            && owner_must_stay
            && replaced.is_some()
        {
            return Err(io::Error::new(
                error.kind(),
                "it belongs to another user or group, and its owner could not be kept",
            ));
        }
        if let Some((old, _)) = &replaced {
            write::copy_attributes(old, &file);
        }
        write::set_mode(&file, content.mode)?;
        // Python trusts cached bytecode while a source's size and whole second of modification are the same.
        let stat = Stat::of(&file)?;
        if let Some(old) = replaced.map(|(_, old)| old.modified.0).or(removed_at).filter(|&old| stat.modified.0 <= old)
        {
            write::set_modified(&file, old.saturating_add(1))?;
        }
        file.sync_all()?;
        Ok(stat.mode)
    }

    fn remove_staged(&self) -> Result<()> {
        for step in self.commit.steps.iter().filter(|step| step.has_content()) {
            let staged = self.staging_path(step);
            // Looking first spares a read-only file system, which refuses even to remove nothing.
            if self.jail.stat(&staged).map_err(at(step))?.is_some() {
                self.jail.remove_file(&staged).map_err(at(step))?;
            }
        }
        Ok(())
    }

    /// In the nearest folder that stands both before and after the commit.
    fn staging_path(&self, step: &Step) -> RelPath {
        let steps = &self.commit.steps;
        let folder = step.path.folders_above().find(|folder| step_at(steps, folder).is_none()).unwrap_or_default();
        let index = steps.partition_point(|other| other.path < step.path);
        folder.join(&format!(".action-shell-{}-{index}", self.commit.token))
    }
}

fn is_untouched(step: &Step, now: &Node) -> bool {
    if step.before.same_content(&step.after) { now.same_state(&step.before) } else { now.same_content(&step.before) }
}

/// Whether someone else's files, or their absence, stopped a step. A roll-back leaves such a path as it is.
fn is_in_the_way(error: &io::Error) -> bool {
    is_absent(error)
        || matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::DirectoryNotEmpty | ErrorKind::IsADirectory)
}

fn at(step: &Step) -> impl FnOnce(io::Error) -> SwapError + '_ {
    |error| SwapError { path: step.path.clone(), error }
}
