//! Error messages that say which step of setting up the sandbox failed.

use std::fmt::Display;

pub trait SetupStep<T> {
    /// Turns an error into "could not `doing`: error".
    fn step(self, doing: impl Display) -> Result<T, String>;
}

impl<T, E: Display> SetupStep<T> for Result<T, E> {
    fn step(self, doing: impl Display) -> Result<T, String> {
        self.map_err(|error| format!("could not {doing}: {error}"))
    }
}
