//! Makes each new file whole under a temporary name, ready to be renamed in.

use std::collections::HashMap;
use std::io;

use cap_std::fs::File;

use super::transaction::{Direction, StepResult, Transaction, at};
use crate::jail::{Stat, write};
use crate::sandbox::start_writeback;
use crate::types::change::{FileNode, Node, STAGING_PREFIX, Step, step_at};
use crate::types::path::RelPath;

/// The second in which each path that this session removed was last modified.
pub type RemovedAt = HashMap<RelPath, i64>;

const MAX_UNSYNCED: usize = 16;

/// Staged files that the disk is writing side by side.
#[derive(Default)]
#[must_use]
pub struct Unsynced<'a>(Vec<(&'a Step, File)>);

impl Unsynced<'_> {
    pub fn sync(&mut self) -> StepResult<()> {
        self.0.drain(..).try_for_each(|(step, file)| file.sync_all().map_err(at(step)))
    }
}

impl Transaction<'_> {
    /// Also gives the modes that the staged files really got, which some file systems choose themselves.
    pub fn stage_all(&self, removed: &RemovedAt) -> StepResult<(Unsynced<'_>, Vec<Option<u32>>)> {
        let (mut unsynced, mut modes) = (Unsynced::default(), Vec::new());
        for step in &self.commit.steps {
            let staged = self.stage(step, removed.get(&step.path).copied(), Direction::Forward).map_err(at(step))?;
            modes.push(staged.as_ref().map(|(_, mode)| *mode));
            unsynced.0.extend(staged.map(|(file, _)| (step, file)));
            if unsynced.0.len() == MAX_UNSYNCED {
                unsynced.sync()?;
            }
        }
        Ok((unsynced, modes))
    }

    pub(super) fn stage_back(&self, step: &Step) -> io::Result<()> {
        self.stage(step, None, Direction::Back)?.map_or(Ok(()), |(file, _)| file.sync_all())
    }

    fn stage(&self, step: &Step, removed_at: Option<i64>, direction: Direction) -> io::Result<Option<(File, u32)>> {
        if !step.after.has_content() {
            return Ok(None);
        }
        let staged = self.staging_path(step, direction);
        match &step.after {
            Node::Symlink { target, owner } => self.jail.make_symlink(&staged, target, *owner).map(|()| None),
            Node::File(_) if removed_at.is_none() && self.stage_by_link(step, &staged) => Ok(None),
            Node::File(content) => self.stage_file(step, content, &staged, removed_at, direction).map(Some),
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
        direction: Direction,
    ) -> io::Result<(File, u32)> {
        let mut file = self.jail.create(staged)?;
        self.store.copy(content, &mut file)?;
        let replaced = self.jail.file(&step.path).ok();
        if let Err(error) = write::set_owner(&file, content.owner)
            && direction == Direction::Forward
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
        start_writeback(&file);
        Ok((file, stat.mode))
    }

    /// All that there is to take back of a commit that had not begun to swap.
    pub fn remove_staged(&self) -> StepResult<()> {
        for (step, direction) in
            self.commit.steps.iter().flat_map(|step| [(step, Direction::Forward), (step, Direction::Back)])
        {
            // Looking first spares a read-only file system, which refuses even to remove nothing.
            if self.is_staged(step, direction)? {
                self.jail.remove_file(&self.staging_path(step, direction)).map_err(at(step))?;
            }
        }
        Ok(())
    }

    pub(super) fn is_staged(&self, step: &Step, direction: Direction) -> StepResult<bool> {
        Ok(self.jail.stat(&self.staging_path(step, direction)).map_err(at(step))?.is_some())
    }

    /// In the nearest folder that stands both before and after the commit.
    pub(super) fn staging_path(&self, step: &Step, direction: Direction) -> RelPath {
        let steps = &self.commit.steps;
        let folder = step.path.folders_above().find(|folder| step_at(steps, folder).is_none()).unwrap_or_default();
        let index = steps.partition_point(|other| other.path < step.path);
        let suffix = if direction == Direction::Back { "-back" } else { "" };
        folder.join(&format!("{STAGING_PREFIX}{}-{index}{suffix}", self.commit.token))
    }
}
