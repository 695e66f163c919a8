//! Lets slow work find out that its result is no longer wanted.

use crate::types::failure::{Code, Failure, Result};

pub trait Cancel: Sync {
    /// Costs about a clock read. A front watches its input from inside this call, so slow work
    /// should make it at least every 50 ms.
    fn requested(&self) -> bool;

    fn check(&self) -> Result<()> {
        if self.requested() { Err(cancelled()) } else { Ok(()) }
    }
}

/// For work that nobody can cancel.
pub struct Never;

impl Cancel for Never {
    fn requested(&self) -> bool {
        false
    }
}

pub fn cancelled() -> Failure {
    Failure::new(Code::Cancelled, "cancelled by the host. Send the call again if it is still needed.")
}
