//! What stood at each path, as a log that is only appended to. Its start up to any length is the tree at one moment.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};

use cap_std::fs::File;
use serde::{Deserialize, Serialize};

use crate::jail::FileKind;
use crate::search::{FolderVersion, InventoryEntry, InventoryFolder, Stamp};
use crate::types::change::Node;
use crate::types::path::RelPath;

const UNSAVED_BYTES: usize = 64 * 1024;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Known {
    /// It existed, but it is ignored or could not be looked into.
    Opaque,
    Folder(Node),
    /// A file or symlink.
    Content {
        stamp: Stamp,
        /// It was read so soon after a write that a second one could leave the stamp as it is.
        is_racy: bool,
        /// `None` if it is past the limits, or unreadable.
        node: Option<Node>,
    },
}

impl Known {
    pub fn node(&self) -> Option<&Node> {
        match self {
            Self::Opaque => None,
            Self::Folder(node) => Some(node),
            Self::Content { node, .. } => node.as_ref(),
        }
    }

    pub fn is_unchanged(&self, now: Option<Stamp>) -> bool {
        matches!(self, Self::Content { stamp, is_racy: false, .. } if Some(*stamp) == now)
    }

    pub fn kept_inode(&self) -> Option<u64> {
        if let Self::Content { stamp, node: Some(_), .. } = self { Some(stamp.inode) } else { None }
    }

    pub fn stored_bytes(&self) -> u64 {
        self.node().and_then(Node::file).map_or(0, |file| file.size)
    }
}

pub struct Manifest {
    file: File,
    /// Up to the end of the last line that `folders` reflects.
    length: u64,
    lines: usize,
    /// By path.
    folders: HashMap<Box<str>, KnownFolder>,
    paths: usize,
    stored_bytes: u64,
    /// Lines that are yet to be written.
    unsaved: Vec<u8>,
    has_failed: bool,
}

#[derive(Default)]
struct KnownFolder {
    /// By path. A map's spare room would otherwise take a third of the memory.
    entries: BTreeMap<Box<str>, Box<Known>>,
    /// For as long as the folder has this version, its entries need not be looked at.
    agrees_with: Option<FolderVersion>,
}

impl KnownFolder {
    fn entries(&self) -> impl Iterator<Item = (&str, &Known)> {
        self.entries.iter().map(|(path, known)| (&**path, &**known))
    }
}

impl Manifest {
    pub fn new(file: File) -> Self {
        let (folders, unsaved) = Default::default();
        Self { file, length: 0, lines: 0, folders, paths: 0, stored_bytes: 0, unsaved, has_failed: false }
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn paths(&self) -> usize {
        self.paths
    }

    /// How many lines later ones have replaced.
    pub fn dead_lines(&self) -> usize {
        self.lines.saturating_sub(self.paths)
    }

    pub fn stored_bytes(&self) -> u64 {
        self.stored_bytes
    }

    pub fn get(&self, path: &RelPath) -> Option<&Known> {
        self.folders.get(folder_of(path.as_str()))?.entries.get(path.as_str()).map(Box::as_ref)
    }

    /// Every path that is not directly in one of the `skipped` folders.
    pub fn entries<'a>(&'a self, skipped: &'a HashSet<&str>) -> impl Iterator<Item = (&'a str, &'a Known)> {
        let folders = self.folders.iter().filter(|(path, _)| !skipped.contains(&***path));
        folders.flat_map(|(_, folder)| folder.entries())
    }

    pub fn entries_in(&self, folder: &RelPath) -> impl Iterator<Item = (&str, &Known)> {
        self.folders.get(folder.as_str()).into_iter().flat_map(KnownFolder::entries)
    }

    /// Whether nothing in `folder` has changed since `note_agreement`, here or on disk.
    pub fn agrees_with(&self, folder: InventoryFolder) -> bool {
        let noted = self.folders.get(folder.path().as_str()).and_then(|known| known.agrees_with.as_ref());
        noted.is_some() && noted == folder.version().as_ref()
    }

    /// Call once the folder's entries are up to date. It notes nothing if one of them must be looked at each time.
    pub fn note_agreement(&mut self, folder: InventoryFolder) {
        let Some((known, version)) = self.folders.get_mut(folder.path().as_str()).zip(folder.version()) else { return };
        let is_settled = |entry: InventoryEntry| match known.entries.get(entry.path.as_str()).map(Box::as_ref) {
            Some(Known::Opaque) => entry.is_opaque,
            Some(Known::Folder(_)) => entry.kind == FileKind::Folder && !entry.is_opaque,
            Some(content) => content.is_unchanged(entry.stamp),
            None => false,
        };
        let agrees = folder.entries().len() == known.entries.len() && folder.entries().all(is_settled);
        known.agrees_with = agrees.then_some(version);
    }

    /// Reads on, as far as `end` or the first line that is not whole.
    pub fn read_to(&mut self, end: u64) -> io::Result<()> {
        (&self.file).seek(SeekFrom::Start(self.length))?;
        let mut reader = BufReader::new(self.file.try_clone()?.take(end - self.length));
        let mut line = Vec::new();
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            let Ok((path, known)) = serde_json::from_slice(&line) else { break };
            self.set(path, known);
            self.length += line.len() as u64;
            line.clear();
        }
        Ok(())
    }

    /// Call after reading to the end. `None` removes a path. It holds in memory even if `save` then fails.
    pub fn update(&mut self, path: &str, known: Option<Known>) {
        self.has_failed |= serde_json::to_writer(&mut self.unsaved, &(path, &known)).is_err();
        self.unsaved.push(b'\n');
        self.set(path.into(), known);
        if self.unsaved.len() >= UNSAVED_BYTES {
            self.save();
        }
    }

    /// Writes the updates to the file. After one failure it writes nothing more, since a line would be missing.
    pub fn save(&mut self) {
        let text = std::mem::take(&mut self.unsaved);
        if !text.is_empty() && !self.has_failed {
            self.has_failed = self.file.set_len(self.length).and_then(|()| self.file.write_all(&text)).is_err();
            self.length += if self.has_failed { 0 } else { text.len() as u64 };
        }
    }

    /// False while memory knows more than the file does.
    pub fn is_saved(&self) -> bool {
        self.unsaved.is_empty() && !self.has_failed
    }

    fn set(&mut self, path: Box<str>, known: Option<Known>) {
        self.lines += 1;
        self.paths += usize::from(known.is_some());
        self.stored_bytes += known.as_ref().map_or(0, Known::stored_bytes);
        let folder = self.folders.entry(folder_of(&path).into()).or_default();
        folder.agrees_with = None;
        let old = match known {
            Some(known) => folder.entries.insert(path, Box::new(known)),
            None => folder.entries.remove(&path),
        };
        self.paths -= usize::from(old.is_some());
        self.stored_bytes -= old.as_deref().map_or(0, Known::stored_bytes);
    }
}

/// No folder holds the root, so it gets one that no path can name.
fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(if path.is_empty() { "/" } else { "" }, |(folder, _)| folder)
}
