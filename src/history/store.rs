//! The contents that a session's changes replaced or made.

use std::cell::{Cell, RefCell, RefMut};
use std::io::{self, Read, Write};

use super::pack::Pack;
use crate::host::state::SessionFolder;
use crate::types::change::FileNode;

pub struct Store {
    folder: SessionFolder,
    /// Opened at first use: most sessions only read.
    pack: RefCell<Option<Pack>>,
    folder_is_durable: Cell<bool>,
}

impl Store {
    pub fn new(folder: SessionFolder) -> Self {
        Self { folder, pack: RefCell::new(None), folder_is_durable: Cell::new(false) }
    }

    pub fn has(&self, content: &FileNode) -> bool {
        self.pack().is_ok_and(|pack| pack.has(content))
    }

    pub fn bytes(&self) -> u64 {
        self.folder.contents_bytes()
    }

    pub fn read(&self, content: &FileNode) -> io::Result<Vec<u8>> {
        self.pack()?.read(content)
    }

    pub fn copy(&self, content: &FileNode, to: &mut impl Write) -> io::Result<()> {
        self.pack()?.copy(content, to)
    }

    /// False, storing nothing, if `from` does not hold `content`.
    pub fn add(&mut self, content: &FileNode, from: impl Read) -> io::Result<bool> {
        self.pack()?.add(content, from)
    }

    /// Lets the disk get on with what `sync` will wait for.
    pub fn start_sync(&self) {
        self.pack().iter().for_each(|pack| pack.start_sync());
    }

    pub fn sync(&self) -> io::Result<()> {
        self.pack()?.sync()?;
        if !self.folder_is_durable.get() {
            self.folder.sync()?;
            self.folder_is_durable.set(true);
        }
        Ok(())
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
