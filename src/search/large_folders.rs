//! The large folders of a result that is being paged. To read each again for every page would take quadratic time.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use super::ignores::Ignores;
use super::node::FolderNode;
use super::stamp::Stamp;
use crate::jail::Folder;
use crate::types::path::RelPath;
use crate::types::sync::locked;

const LARGE_ENTRIES: usize = 1000;
/// A page returns only to the folders above its first entry, and few of those can be large.
const KEPT_FOLDERS: usize = 4;

/// The most recently used comes first.
#[derive(Default)]
pub struct LargeFolders(Mutex<VecDeque<(Stamp, Arc<FolderNode>)>>);

impl LargeFolders {
    /// Called for each first page, since not every file system moves a folder's times when its entries change.
    pub fn forget(&self) {
        locked(&self.0).clear();
    }

    /// The node that `read` gave earlier, if neither the folder nor its ignore rules have changed since.
    pub fn node(
        &self,
        folder: &Folder,
        path: &RelPath,
        ignores: impl FnOnce() -> Ignores,
        read: impl FnOnce() -> io::Result<FolderNode>,
    ) -> io::Result<Arc<FolderNode>> {
        let started = SystemTime::now();
        let stamp = || folder.stat(".").ok().map(|stat| Stamp::new(&stat));
        let kept = self.take(path).filter(|(then, node)| stamp() == Some(*then) && node.ignores == ignores());
        let node = match &kept {
            Some((_, node)) => Arc::clone(node),
            None => Arc::new(read()?),
        };
        // Small folders pay for no stamp. One taken after the reading holds if the last change came well before it.
        let is_settled = |stamp: &Stamp| {
            let spent = started.elapsed().unwrap_or_default();
            !stamp.is_within(stamp.tick() + spent, SystemTime::now())
        };
        let fresh = || Some((stamp().filter(is_settled)?, Arc::clone(&node)));
        if let Some(entry) = kept.or_else(|| (node.entries.len() >= LARGE_ENTRIES).then(fresh)?) {
            let mut all = locked(&self.0);
            all.truncate(KEPT_FOLDERS - 1);
            all.push_front(entry);
        }
        Ok(node)
    }

    fn take(&self, path: &RelPath) -> Option<(Stamp, Arc<FolderNode>)> {
        let mut all = locked(&self.0);
        let place = all.iter().position(|(_, node)| node.path == *path)?;
        all.remove(place)
    }
}
