//! Reads one file or symlink in order to keep it.

use std::io::{self, Read};

use crate::history::observe::{file_node, observe};
use crate::jail::{FileKind, Jail, Stat};
use crate::types::change::Node;
use crate::types::digest::Digest;
use crate::types::limits::EDIT_FILE_BYTES;
use crate::types::path::RelPath;

/// What stands at `path`, and its bytes if it is a file. `None` if it is special, too large, or not as `stat` says.
pub fn read_node(jail: &Jail, path: &RelPath, stat: &Stat) -> io::Result<Option<(Node, Vec<u8>)>> {
    match stat.kind {
        FileKind::File if stat.size <= EDIT_FILE_BYTES => {
            let (file, _) = jail.file(path)?;
            let mut bytes = Vec::with_capacity(stat.size as usize + 1);
            (&file).take(stat.size + 1).read_to_end(&mut bytes)?;
            let node = Node::File(file_node(stat, Digest::of(&bytes), bytes.len() as u64));
            Ok((Stat::of(&file)? == *stat).then_some((node, bytes)))
        }
        FileKind::Symlink => Ok(Some((observe(jail, path)?, Vec::new()))),
        FileKind::Folder => Ok(Some((folder_node(stat), Vec::new()))),
        FileKind::File | FileKind::Special => Ok(None),
    }
}

pub fn folder_node(stat: &Stat) -> Node {
    Node::Folder { mode: Some(stat.mode), owner: Some(stat.owner) }
}
