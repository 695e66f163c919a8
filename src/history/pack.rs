//! Contents by their digests, in one append-only file, so that one sync covers any number of them.
//!
//! Each item is a 32-byte digest, a length as 8 little-endian bytes, and that many bytes. A large content is cut into
//! chunks at places that its bytes choose, so that versions of one file share most of them. Its own item then lists
//! the chunks' digests, and has the top bit of its length set.

use std::collections::HashMap;
use std::io::{self, Read, Write};

use cap_std::fs::{File, FileExt};
use fastcdc::v2020::StreamCDC;

use crate::sandbox::start_writeback;
use crate::types::change::FileNode;
use crate::types::digest::Digest;

const DIGEST_BYTES: usize = 32;
const HEAD_BYTES: u64 = 40;
const CHUNK_LIST: u64 = 1 << 63;
/// Contents up to this size are stored whole.
const WHOLE_BYTES: u64 = 128 * 1024;
const MIN_CHUNK: usize = 8 * 1024;
const AVERAGE_CHUNK: usize = 32 * 1024;
const READ_BYTES: u64 = 256 * 1024;

pub struct Pack {
    file: File,
    items: HashMap<Digest, PackItem>,
    /// The end of the last whole item.
    end: u64,
}

#[derive(Clone, Copy)]
struct PackItem {
    offset: u64,
    length: u64,
    is_chunk_list: bool,
}

impl Pack {
    /// `file` must append. Only one process may add to it at a time.
    pub fn open(file: File) -> io::Result<Self> {
        let mut pack = Self { file, items: HashMap::new(), end: 0 };
        pack.catch_up()?;
        Ok(pack)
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
        let item = self.item(&content.digest)?;
        let mut hasher = blake3::Hasher::new();
        let mut pass_on = |bytes: &[u8]| {
            hasher.update(bytes);
            to.write_all(bytes)
        };
        if item.is_chunk_list {
            for digest in self.bytes_of(item)?.as_chunks::<DIGEST_BYTES>().0 {
                self.stream(self.item(&Digest((*digest).into()))?, &mut pass_on)?;
            }
        } else {
            self.stream(item, &mut pass_on)?;
        }
        if Digest(hasher.finalize()) == content.digest { Ok(()) } else { Err(missing()) }
    }

    /// False, storing nothing, if `from` does not hold `content`.
    pub fn add(&mut self, content: &FileNode, from: impl Read) -> io::Result<bool> {
        if self.catch_up()? != self.end {
            self.file.set_len(self.end)?;
        }
        let start = self.end;
        let from = from.take(content.size);
        let added =
            if content.size <= WHOLE_BYTES { self.add_whole(content, from) } else { self.add_chunks(content, from) };
        if !matches!(added, Ok(true)) {
            // On a full disk, the room is needed for the journal.
            let _ = self.file.set_len(start);
            self.items.retain(|_, item| item.offset <= start);
            self.end = start;
        }
        added
    }

    pub fn start_sync(&self) {
        start_writeback(&self.file);
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    /// Takes in the items that other processes have added, and gives the file's length.
    pub fn catch_up(&mut self) -> io::Result<u64> {
        let file_length = self.file.metadata()?.len();
        let mut head = [0; HEAD_BYTES as usize];
        while self.end + HEAD_BYTES <= file_length {
            self.file.read_exact_at(&mut head, self.end)?;
            let (digest, length) = head.split_first_chunk::<DIGEST_BYTES>().expect("a head starts with a digest");
            let length = u64::from_le_bytes(length.try_into().expect("a head ends with a length"));
            let offset = self.end + HEAD_BYTES;
            let item = PackItem { offset, length: length & !CHUNK_LIST, is_chunk_list: length & CHUNK_LIST != 0 };
            if item.length > file_length - offset {
                break;
            }
            self.items.insert(Digest((*digest).into()), item);
            self.end = offset + item.length;
        }
        Ok(file_length)
    }

    fn add_whole(&mut self, content: &FileNode, mut from: impl Read) -> io::Result<bool> {
        let mut bytes = Vec::with_capacity(content.size as usize + 1);
        from.read_to_end(&mut bytes)?;
        let is_expected = Digest::of(&bytes) == content.digest;
        if is_expected {
            self.append_if_new(content.digest, &bytes, false)?;
        }
        Ok(is_expected)
    }

    fn add_chunks(&mut self, content: &FileNode, from: impl Read) -> io::Result<bool> {
        let (mut hasher, mut list) = (blake3::Hasher::new(), Vec::new());
        for chunk in StreamCDC::new(from, MIN_CHUNK as _, AVERAGE_CHUNK as _, WHOLE_BYTES as _) {
            let bytes = chunk?.data;
            let digest = Digest::of(&bytes);
            hasher.update(&bytes);
            list.extend(digest.0.as_bytes());
            self.append_if_new(digest, &bytes, false)?;
        }
        let is_expected = Digest(hasher.finalize()) == content.digest;
        if is_expected {
            self.append_if_new(content.digest, &list, true)?;
        }
        Ok(is_expected)
    }

    fn append_if_new(&mut self, digest: Digest, bytes: &[u8], is_chunk_list: bool) -> io::Result<()> {
        let length = bytes.len() as u64;
        let known = self.items.get(&digest).filter(|item| item.length == length);
        if known.is_some_and(|&item| self.bytes_of(item).is_ok_and(|stored| stored == bytes)) {
            return Ok(());
        }
        let marked_length = if is_chunk_list { length | CHUNK_LIST } else { length };
        (&self.file).write_all(&[digest.0.as_bytes(), &marked_length.to_le_bytes()[..], bytes].concat())?;
        let offset = self.end + HEAD_BYTES;
        self.items.insert(digest, PackItem { offset, length, is_chunk_list });
        self.end = offset + length;
        Ok(())
    }

    fn item(&self, digest: &Digest) -> io::Result<PackItem> {
        self.items.get(digest).copied().ok_or_else(missing)
    }

    fn bytes_of(&self, item: PackItem) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; item.length as usize];
        self.file.read_exact_at(&mut bytes, item.offset)?;
        Ok(bytes)
    }

    /// Format 1 stored contents of any size whole.
    fn stream(&self, item: PackItem, to: &mut impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        for start in (0..item.length).step_by(READ_BYTES as usize) {
            let length = READ_BYTES.min(item.length - start);
            to(&self.bytes_of(PackItem { offset: item.offset + start, length, ..item })?)?;
        }
        Ok(())
    }
}

fn missing() -> io::Error {
    io::Error::other("its undo data is missing from the state folder, or damaged")
}
