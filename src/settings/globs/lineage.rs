//! Judging a path by itself and by the folders above it.

use std::sync::Mutex;

use crate::types::path::RelPath;

/// Puts one question to paths and their folders. It remembers the last folder that passed with all above it, or the
/// paths of a deep tree would each be judged at every level.
#[derive(Default)]
pub struct Lineage(Mutex<RelPath>);

impl Lineage {
    /// The first answer from `path` upwards. `judge` is told whether a path is a folder, and must never change its mind.
    pub fn find<T>(&self, path: &RelPath, is_folder: bool, judge: impl Fn(&RelPath, bool) -> Option<T>) -> Option<T> {
        let parent = path.parent()?;
        judge(path, is_folder).or_else(|| {
            let passed = self.0.try_lock().ok();
            let is_unknown = |folder: &RelPath| passed.as_ref().is_none_or(|passed| !passed.is_within(folder));
            let found = path.folders_above().take_while(is_unknown).find_map(|folder| judge(&folder, true));
            if let (None, Some(mut passed)) = (&found, passed)
                && !passed.is_within(&parent)
            {
                *passed = parent;
            }
            found
        })
    }
}
