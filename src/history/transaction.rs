//! One commit at work on the workspace. `stage` and `swap` hold its two halves.

use std::io;

use super::record::Commit;
use super::store::Store;
use crate::jail::Jail;
use crate::types::change::Step;
use crate::types::path::RelPath;

#[derive(Debug, thiserror::Error)]
#[error("{path}: {error}")]
pub struct StepError {
    pub path: RelPath,
    pub error: io::Error,
}

pub(super) type StepResult<T> = std::result::Result<T, StepError>;

pub struct Transaction<'a> {
    pub jail: &'a Jail,
    pub store: &'a Store,
    pub commit: &'a Commit,
}

/// A roll-back stages under names of its own, since the commit's names show how far that got.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Back,
}

pub(super) fn at(step: &Step) -> impl FnOnce(io::Error) -> StepError + '_ {
    |error| StepError { path: step.path.clone(), error }
}
