//! Why a fork was not made.

use std::io;
use std::path::Path;

pub type ForkResult<T> = Result<T, ForkError>;

#[derive(Debug, thiserror::Error)]
pub enum ForkError {
    /// The folders are not fit for it, and nothing was changed.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Failed(String),
}

impl ForkError {
    pub(super) fn into_refusal(self) -> Self {
        Self::Refused(self.to_string())
    }
}

/// Names the path that an error is about.
pub trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> ForkResult<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> ForkResult<T> {
        self.map_err(|error| ForkError::Failed(format!("{}: {error}", path.as_ref().display())))
    }
}
