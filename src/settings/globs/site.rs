//! The place where rules will apply.

use camino::{Utf8Path, Utf8PathBuf};

use crate::types::path::RelPath;

/// What must be known of a workspace and its machine to tell what a rule means.
pub trait Site {
    /// The workspace's absolute paths, the real one first.
    fn spellings(&self) -> &[Utf8PathBuf];

    fn home(&self) -> Option<Utf8PathBuf>;

    /// Where a path from the workspace root leads, if something inside the workspace is there.
    fn in_workspace(&self, path: &str) -> Option<RelPath>;

    /// Where an absolute path leads, if something is there.
    fn on_machine(&self, path: &Utf8Path) -> Option<Utf8PathBuf>;

    fn holds(&self, path: &str) -> bool {
        self.in_workspace(path).is_some()
    }
}
