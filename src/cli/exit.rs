//! How a subcommand prints, and how it ends early.

use std::fmt::Display;
use std::io;

use crate::host::stdio;
use crate::session::OpenError;
use crate::settings::globs::BadGlob;
use crate::text::visible;

pub enum EarlyExit {
    /// A bad option, workspace or config file.
    Usage(String),
    Failed(String),
    /// Nobody is listening any more, which is no fault.
    OutputClosed,
}

impl From<io::Error> for EarlyExit {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset => Self::OutputClosed,
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<BadGlob> for EarlyExit {
    fn from(error: BadGlob) -> Self {
        Self::Usage(error.to_string())
    }
}

impl From<OpenError> for EarlyExit {
    fn from(error: OpenError) -> Self {
        match error {
            OpenError::OtherWorkspace { .. } => Self::Usage(error.to_string()),
            OpenError::Unusable { .. } => Self::Failed(error.to_string()),
        }
    }
}

/// For a person's eyes, so nothing in `text` can steer their terminal. JSON keeps its meaning.
pub fn print(text: impl Display) -> Result<(), EarlyExit> {
    Ok(stdio::write(visible(&format!("{text}\n")).as_bytes())?)
}
