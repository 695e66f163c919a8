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
use crate::search::{InventoryEntry, InventoryFolder, Stamp};
use crate::types::caches::is_cache;
use crate::types::cancel::Cancel;
use crate::types::change::{FileNode, Node};
use crate::types::failure::Result;
use crate::types::limits::{BASELINE_BYTES, MIB};
use crate::types::path::RelPath;

/// A baseline is started afresh once it holds this much waste, beyond its own size.
const WASTE_BYTES: u64 = 64 * MIB as u64;
const WASTE_LINES: usize = 20_000;

type ToCopy<'a> = (&'a RelPath, Stat);

pub struct Baseline {
    pub folder: BaselineFolder,
    pub manifest: Manifest,
    /// Opened at first use: most commands find nothing new, and change nothing.
    pack: Option<Pack>,
}

impl Baseline {
    pub fn open(folder: BaselineFolder) -> io::Result<Self> {
        Ok(Self { manifest: Manifest::new(folder.manifest()?), folder, pack: None })
    }

    pub fn is_wasteful(&self) -> bool {
        self.folder.contents_bytes() > 2 * self.manifest.stored_bytes() + WASTE_BYTES
            || self.manifest.dead_lines() > 2 * self.manifest.paths() + WASTE_LINES
    }

    pub fn read(&mut self, content: &FileNode) -> io::Result<Vec<u8>> {
        let pack = self.pack()?;
        pack.catch_up()?;
        pack.read(content)
    }

    /// Makes the manifest describe the workspace as it is now. What cannot be kept is noted as such.
    pub fn update(&mut self, place: &Workplace, edited: &HashSet<&RelPath>, cancel: &dyn Cancel) -> Result<()> {
        let (inventory, root) = (place.tree.inventory(), RelPath::root());
        let edited_in: HashSet<RelPath> = edited.iter().filter_map(|path| path.parent()).collect();
        let (unchanged, to_check): (Vec<_>, Vec<_>) =
            inventory.folders().partition(|&it| self.manifest.agrees_with(it) && !edited_in.contains(it.path()));
        // A file that the session has edited is followed even if it is ignored.
        let mut added = ignored_among(edited, &to_check, place);
        added.push(InventoryEntry { path: &root, kind: FileKind::Folder, is_opaque: false, stamp: None });
        let listed = to_check.iter().flat_map(|folder| folder.entries());
        let entries = listed.filter(|it| !(is_ignored_file(it) && edited.contains(it.path))).chain(added);

        self.forget_all_but(entries.clone(), &unchanged);
        let to_copy = self.update_all_but_contents(place.jail, entries);
        self.copy_all(place, to_copy, cancel)?;
        self.manifest.save();
        to_check.into_iter().for_each(|folder| self.manifest.note_agreement(folder));
        Ok(())
    }

    fn forget_all_but<'a>(
        &mut self,
        entries: impl Iterator<Item = InventoryEntry<'a>> + Clone,
        unchanged: &[InventoryFolder],
    ) {
        let known = entries.clone().filter(|entry| self.manifest.get(entry.path).is_some()).count();
        if known + unchanged.iter().map(|folder| folder.entries().len()).sum::<usize>() < self.manifest.paths() {
            let present: HashSet<&str> = entries.map(|entry| entry.path.as_str()).collect();
            let skipped = unchanged.iter().map(|folder| folder.path().as_str()).collect();
            let gone = self.manifest.entries(&skipped).map(|(path, _)| path).filter(|path| !present.contains(path));
            Vec::from_iter(gone.map(str::to_owned)).iter().for_each(|path| self.manifest.update(path, None));
        }
    }

    /// Gives the files and symlinks that may have changed.
    fn update_all_but_contents<'a>(
        &mut self,
        jail: &Jail,
        entries: impl Iterator<Item = InventoryEntry<'a>>,
    ) -> Vec<ToCopy<'a>> {
        let mut to_copy = Vec::new();
        for entry in entries {
            let known = self.manifest.get(entry.path);
            if known.is_some_and(|known| known.is_unchanged(entry.stamp)) {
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
                self.manifest.update(entry.path.as_str(), Some(now));
            }
        }
        to_copy
    }

    fn copy_all(&mut self, place: &Workplace, mut to_copy: Vec<ToCopy>, cancel: &dyn Cancel) -> Result<()> {
        let outdated = to_copy.iter().filter_map(|(path, _)| self.manifest.get(path)).map(Known::stored_bytes);
        let kept = self.manifest.stored_bytes() - outdated.sum::<u64>();
        // The rest of the disk is needed for the journal and for undo data.
        let mut room = BASELINE_BYTES.saturating_sub(kept).min(place.state.free_bytes() / 2);
        // If not everything fits, source files are the last to be left out.
        to_copy.sort_by_cached_key(|(path, stat)| (is_cache(path), stat.size));
        for (path, stat) in to_copy {
            cancel.check().inspect_err(|_| self.manifest.save())?;
            let known = self.copy(place.jail, path, &stat, stat.size <= room);
            room = room.saturating_sub(known.stored_bytes());
            if self.manifest.get(path) != Some(&known) {
                self.manifest.update(path.as_str(), Some(known));
            }
        }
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

    fn pack(&mut self) -> io::Result<&mut Pack> {
        let pack = match self.pack.take() {
            Some(pack) => pack,
            None => Pack::open(self.folder.contents()?)?,
        };
        Ok(self.pack.insert(pack))
    }
}

/// Those of `edited` that the inventory does not look into, since they are ignored.
fn ignored_among<'a>(
    edited: &HashSet<&'a RelPath>,
    folders: &[InventoryFolder],
    place: &Workplace,
) -> Vec<InventoryEntry<'a>> {
    if edited.is_empty() {
        return Vec::new();
    }
    let mut unseen = edited.clone();
    for entry in folders.iter().flat_map(|folder| folder.entries()).filter(|it| !is_ignored_file(it)) {
        unseen.remove(entry.path);
    }
    let visible = unseen.into_iter().filter(|path| place.rules.hiding_rule(path, false).is_none());
    let entry = |path| {
        let stat = place.jail.stat(path).ok().flatten().filter(|stat| stat.kind != FileKind::Folder)?;
        Some(InventoryEntry { path, kind: stat.kind, is_opaque: false, stamp: Some(Stamp::new(&stat)) })
    };
    visible.filter_map(entry).collect()
}

fn is_ignored_file(entry: &InventoryEntry) -> bool {
    entry.is_opaque && entry.kind != FileKind::Folder
}
