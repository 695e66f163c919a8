//! What stood at each path, as a log that is only appended to. Its start up to any length is the tree at one moment.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};

use cap_std::fs::File;
use serde::{Deserialize, Serialize};

use crate::search::Stamp;
use crate::types::change::Node;
use crate::types::path::RelPath;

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
    /// Up to the end of the last line that `paths` reflects.
    length: u64,
    lines: usize,
    pub paths: HashMap<String, Known>,
}

impl Manifest {
    pub fn new(file: File) -> Self {
        Self { file, length: 0, lines: 0, paths: HashMap::new() }
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    /// How many lines later ones have replaced.
    pub fn dead_lines(&self) -> usize {
        self.lines.saturating_sub(self.paths.len())
    }

    pub fn get(&self, path: &RelPath) -> Option<&Known> {
        self.paths.get(path.as_str())
    }

    /// Reads on, as far as `end` or the first line that is not whole.
    pub fn read_to(&mut self, end: u64) -> io::Result<()> {
        (&self.file).seek(SeekFrom::Start(self.length))?;
        let mut reader = BufReader::new((&self.file).take(end - self.length));
        let mut line = Vec::new();
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            let Ok((path, known)) = serde_json::from_slice(&line) else { break };
            set(&mut self.paths, path, known);
            self.length += line.len() as u64;
            self.lines += 1;
            line.clear();
        }
        Ok(())
    }

    /// Call after reading to the end. `None` removes a path. The updates hold in memory even if writing them fails.
    pub fn append(&mut self, updates: Vec<(String, Option<Known>)>) -> io::Result<()> {
        if updates.is_empty() {
            return Ok(());
        }
        let mut text = Vec::new();
        for update in updates {
            serde_json::to_writer(&mut text, &update)?;
            text.push(b'\n');
            set(&mut self.paths, update.0, update.1);
            self.lines += 1;
        }
        self.file.set_len(self.length)?;
        self.file.write_all(&text)?;
        self.length += text.len() as u64;
        Ok(())
    }
}

fn set(paths: &mut HashMap<String, Known>, path: String, known: Option<Known>) {
    match known {
        Some(known) => paths.insert(path, known),
        None => paths.remove(&path),
    };
}
