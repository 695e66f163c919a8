//! The contents that a session's changes replaced or made, in one append-only file, so that one sync covers a
//! change of any size. Each item is its 32-byte digest, its length as 8 little-endian bytes, then the content.

use std::cell::{RefCell, RefMut};
use std::collections::HashMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};

use cap_std::fs::{File, FileExt};

use crate::host::state::SessionFolder;
use crate::types::change::FileNode;
use crate::types::digest::Digest;

const HEAD: u64 = 40;

pub struct Store {
    folder: SessionFolder,
    /// Opened at first use: most sessions only read.
    pack: RefCell<Option<Pack>>,
}

struct Pack {
    file: File,
    offsets: HashMap<Digest, u64>,
    /// The end of the last whole item.
    end: u64,
}

impl Store {
    pub fn new(folder: SessionFolder) -> Self {
        Self { folder, pack: RefCell::new(None) }
    }

    /// Checks the bytes too: an item that was never synced may not have survived a power cut.
    pub fn has(&self, content: &FileNode) -> bool {
        self.copy(content, &mut io::sink()).is_ok()
    }

    pub fn read(&self, content: &FileNode) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy(content, &mut bytes)?;
        Ok(bytes)
    }

    pub fn copy(&self, content: &FileNode, to: &mut impl Write) -> io::Result<()> {
        let pack = self.pack()?;
        let missing = || io::Error::other("its undo data is missing from the state folder, or damaged");
        let mut file = &pack.file;
        file.seek(SeekFrom::Start(*pack.offsets.get(&content.digest).ok_or_else(missing)?))?;
        if copy_exactly(content, file, to)? { Ok(()) } else { Err(missing()) }
    }

    /// False, storing nothing, if `from` does not hold `content`.
    pub(super) fn add(&self, content: &FileNode, from: impl Read) -> io::Result<bool> {
        let mut pack = self.pack()?;
        if pack.file.metadata()?.len() != pack.end {
            pack.file.set_len(pack.end)?;
        }
        let mut file = &pack.file;
        let head = [content.digest.0.as_bytes().as_slice(), &content.size.to_le_bytes()].concat();
        let added = file.write_all(&head).and_then(|()| copy_exactly(content, from, &mut file));
        if matches!(added, Ok(true)) {
            let offset = pack.end + HEAD;
            pack.offsets.insert(content.digest, offset);
            pack.end = offset + content.size;
        } else {
            // On a full disk, the room is needed for the journal.
            let _ = pack.file.set_len(pack.end);
        }
        added
    }

    pub(super) fn sync(&self) -> io::Result<()> {
        self.pack()?.file.sync_data()
    }

    fn pack(&self) -> io::Result<RefMut<'_, Pack>> {
        let mut slot = self.pack.borrow_mut();
        let pack = match slot.take() {
            Some(pack) => pack,
            None => Pack::open(self.folder.contents()?)?,
        };
        Ok(RefMut::map(slot, |slot| slot.insert(pack)))
    }
}

impl Pack {
    fn open(file: File) -> io::Result<Self> {
        let length = file.metadata()?.len();
        let mut pack = Self { file, offsets: HashMap::new(), end: 0 };
        let (mut digest, mut size) = ([0; 32], [0; 8]);
        while pack.end + HEAD <= length {
            pack.file.read_exact_at(&mut digest, pack.end)?;
            pack.file.read_exact_at(&mut size, pack.end + 32)?;
            let offset = pack.end + HEAD;
            let Some(end) = offset.checked_add(u64::from_le_bytes(size)).filter(|&end| end <= length) else { break };
            pack.offsets.insert(Digest(digest.into()), offset);
            pack.end = end;
        }
        Ok(pack)
    }
}

/// Whether what was copied is `content`.
fn copy_exactly(content: &FileNode, from: impl Read, to: &mut impl Write) -> io::Result<bool> {
    let mut from = BufReader::with_capacity(content.size.clamp(1, 1 << 18) as usize, from.take(content.size));
    let mut hasher = blake3::Hasher::new();
    loop {
        let chunk = io::BufRead::fill_buf(&mut from)?;
        if chunk.is_empty() {
            return Ok(Digest(hasher.finalize()) == content.digest);
        }
        hasher.update(chunk);
        to.write_all(chunk)?;
        let length = chunk.len();
        io::BufRead::consume(&mut from, length);
    }
}
