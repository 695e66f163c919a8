//! A copy of the workspace's files as they were before the latest command. Each command adds only what has changed.

use std::collections::HashSet;
use std::io;
use std::time::SystemTime;

use super::manifest::{Known, Manifest};
use super::read::{folder_node, read_node};
use super::workplace::Workplace;
use crate::history::Pack;
use crate::host::baselines::BaselineFolder;
use crate::jail::{FileKind, Jail, Stat};
use crate::search::{Inventory, InventoryEntry, Stamp};
use crate::types::caches::is_cache;
use crate::types::cancel::Cancel;
use crate::types::change::{FileNode, Node};
use crate::types::failure::Result;
use crate::types::limits::{BASELINE_BYTES, MIB};
use crate::types::path::RelPath;

/// A baseline is started afresh once it holds this much waste, beyond its own size.
const WASTE_BYTES: u64 = 64 * MIB as u64;
const WASTE_LINES: usize = 20_000;

pub struct Baseline {
    pub folder: BaselineFolder,
    pub manifest: Manifest,
    /// Opened at first use: most commands find nothing new, and change nothing.
    pack: Option<Pack>,
    /// False after a failed write, when memory knows more than the manifest's file does.
    pub is_saved: bool,
}

impl Baseline {
    pub fn open(folder: BaselineFolder) -> io::Result<Self> {
        Ok(Self { manifest: Manifest::new(folder.manifest()?), folder, pack: None, is_saved: true })
    }

    pub fn is_wasteful(&self) -> bool {
        self.folder.contents_bytes() > 2 * self.stored_bytes() + WASTE_BYTES
            || self.manifest.dead_lines() > 2 * self.manifest.paths.len() + WASTE_LINES
    }

    pub fn read(&mut self, content: &FileNode) -> io::Result<Vec<u8>> {
        let pack = self.pack()?;
        pack.catch_up()?;
        pack.read(content)
    }

    /// Makes the manifest describe the workspace as it is now. What cannot be kept is noted as such.
    pub fn update(&mut self, place: &Workplace, edited: &HashSet<&RelPath>, cancel: &dyn Cancel) -> Result<()> {
        let (jail, inventory, root) = (place.jail, place.tree.inventory(), RelPath::root());
        let mut entries = with_edited(&inventory, edited, place);
        entries.push(InventoryEntry { path: &root, kind: FileKind::Folder, is_opaque: false, stamp: None });
        let (mut updates, mut to_copy, mut still_there) = (Vec::new(), Vec::new(), 0);
        let mut room = BASELINE_BYTES;
        for entry in &entries {
            let known = self.manifest.get(entry.path);
            still_there += usize::from(known.is_some());
            if let Some(known) = known.filter(|known| known.is_unchanged(entry.stamp)) {
                room = room.saturating_sub(known.stored_bytes());
                continue;
            }
            let stat = if entry.is_opaque { None } else { jail.stat(entry.path).ok().flatten() };
            let now = match stat {
                Some(stat) if stat.kind == FileKind::Folder => Known::Folder(folder_node(&stat)),
                Some(stat) if stat.kind != FileKind::Special => {
                    to_copy.push((entry.path, stat));
                    continue;
                }
                _ => Known::Opaque,
            };
            if known != Some(&now) {
                updates.push((entry.path.as_str().to_owned(), Some(now)));
            }
        }
        if still_there < self.manifest.paths.len() {
            let present: HashSet<&str> = entries.iter().map(|entry| entry.path.as_str()).collect();
            let gone = self.manifest.paths.keys().filter(|path| !present.contains(path.as_str()));
            updates.extend(gone.map(|path| (path.clone(), None)));
        }

        // The rest of the disk is needed for the journal and for undo data.
        room = room.min(place.state.free_bytes() / 2);
        // If not everything fits, source files are the last to be left out.
        to_copy.sort_by_cached_key(|(path, stat)| (is_cache(path), stat.size));
        for (path, stat) in to_copy {
            cancel.check()?;
            let known = self.copy(jail, path, &stat, stat.size <= room);
            room = room.saturating_sub(known.stored_bytes());
            if self.manifest.get(path) != Some(&known) {
                updates.push((path.as_str().to_owned(), Some(known)));
            }
        }
        self.is_saved = self.manifest.append(updates).is_ok();
        Ok(())
    }

    fn copy(&mut self, jail: &Jail, path: &RelPath, stat: &Stat, fits: bool) -> Known {
        let stamp = Stamp::new(stat);
        let is_racy = stamp.is_within(stamp.tick(), SystemTime::now());
        let read = if fits { read_node(jail, path, stat).ok().flatten() } else { None };
        let node = read.filter(|(node, bytes)| self.store(path, node, bytes)).map(|(node, _)| node);
        Known::Content { stamp, is_racy: is_racy && node.is_some(), node }
    }

    fn store(&mut self, path: &RelPath, node: &Node, bytes: &[u8]) -> bool {
        let is_stored = self.manifest.get(path).and_then(Known::node).is_some_and(|old| old.same_content(node));
        match node.file() {
            Some(content) if !is_stored => matches!(self.pack().and_then(|pack| pack.add(content, bytes)), Ok(true)),
            _ => true,
        }
    }

    fn stored_bytes(&self) -> u64 {
        self.manifest.paths.values().map(Known::stored_bytes).sum()
    }

    fn pack(&mut self) -> io::Result<&mut Pack> {
        let pack = match self.pack.take() {
            Some(pack) => pack,
            None => Pack::open(self.folder.contents()?)?,
        };
        Ok(self.pack.insert(pack))
    }
}

/// The inventory's entries, with each of `edited` looked into even if it is ignored.
fn with_edited<'a>(
    inventory: &'a Inventory,
    edited: &HashSet<&'a RelPath>,
    place: &Workplace,
) -> Vec<InventoryEntry<'a>> {
    let mut unseen = edited.clone();
    let mut entries = Vec::from_iter(inventory.entries());
    if !edited.is_empty() {
        entries.retain(|entry| {
            let is_ignored_file = entry.is_opaque && entry.kind != FileKind::Folder;
            if !is_ignored_file {
                unseen.remove(entry.path);
            }
            !(is_ignored_file && edited.contains(entry.path))
        });
    }
    for path in unseen.into_iter().filter(|path| place.rules.hiding_rule(path, false).is_none()) {
        if let Some(stat) = place.jail.stat(path).ok().flatten().filter(|stat| stat.kind != FileKind::Folder) {
            entries.push(InventoryEntry { path, kind: stat.kind, is_opaque: false, stamp: Some(Stamp::new(&stat)) });
        }
    }
    entries
}
