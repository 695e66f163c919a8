//! What stands at a path now.

use std::io;

use crate::jail::{FileKind, Jail, Stat};
use crate::types::change::{FileNode, Node};
use crate::types::digest::Digest;
use crate::types::path::RelPath;

pub fn observe(jail: &Jail, path: &RelPath) -> io::Result<Node> {
    let Some(stat) = jail.stat(path)? else { return Ok(Node::Absent) };
    let owner = Some(stat.owner);
    Ok(match stat.kind {
        FileKind::Folder => Node::Folder { mode: Some(stat.mode), owner },
        FileKind::Symlink => Node::Symlink { target: jail.link_target(path)?, owner },
        FileKind::Special => Node::Special,
        FileKind::File => {
            let (file, stat) = jail.file(path)?;
            let mut hasher = blake3::Hasher::new();
            hasher.update_reader(file)?;
            Node::File(file_node(&stat, Digest(hasher.finalize()), hasher.count()))
        }
    })
}

pub fn file_node(stat: &Stat, digest: Digest, size: u64) -> FileNode {
    FileNode { digest, size, mode: stat.mode, owner: Some(stat.owner) }
}
