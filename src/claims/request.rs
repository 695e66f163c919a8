//! A planned claim or release.

use crate::policy::{Effect, Subject};
use crate::types::digest::Digest;
use crate::types::path::RelPath;

pub struct ClaimRequest {
    /// Free of symlinks, but for a last name that is itself meant.
    pub paths: Vec<RelPath>,
    pub release: bool,
}

impl Effect for ClaimRequest {
    fn subject(&self) -> Subject<'_> {
        Subject::Read
    }

    fn fingerprint(&self) -> Digest {
        Digest::of_json(&(&self.paths, self.release))
    }
}
