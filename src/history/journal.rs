//! Reading and appending a session's JSON Lines.

use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};

use cap_std::fs::File;
use serde::Serialize;

use super::record::{Entry, FORMAT_VERSION, Header, Ran, Record};
use crate::host::state::SessionFolder;

pub struct Journal {
    file: File,
    /// Up to the end of the last whole record.
    length: u64,
    line: Vec<u8>,
}

/// Writes like `Record::Entry`, without owning the entry.
#[derive(Serialize)]
struct EntryLine<'a> {
    entry: &'a Entry,
}

impl Journal {
    /// Shows each record and its offset to `visit`, then drops a torn last line. `file` is `folder`'s locked journal.
    pub fn resume(folder: &SessionFolder, file: File, mut visit: impl FnMut(u64, Record)) -> io::Result<Self> {
        let mut records = Records::new(&file)?;
        while let Some((offset, record)) = records.next()? {
            visit(offset, record);
        }
        let (length, version) = (records.offset, records.version);
        let mut journal = Self { file, length, line: Vec::new() };
        if journal.file.metadata()?.len() > length {
            journal.file.set_len(length)?;
        }
        let header = Header { version: FORMAT_VERSION };
        if length == 0 {
            journal.append_line(&header)?;
        } else if version < FORMAT_VERSION {
            // Older records read as they are. With the new number, an older release refuses what is added now.
            folder.replace_journal_start(&serde_json::to_vec(&header)?)?;
        }
        Ok(journal)
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn append(&mut self, record: &Record) -> io::Result<()> {
        self.append_line(record)
    }

    pub fn append_entry(&mut self, entry: &Entry) -> io::Result<()> {
        self.append_line(&EntryLine { entry })
    }

    /// After an error the entry is not in the journal.
    pub fn append_durably(&mut self, entry: &Entry) -> io::Result<()> {
        let before = self.length;
        self.append_entry(entry)?;
        self.file.sync_data().inspect_err(|_| self.cut_back(before))
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    fn append_line(&mut self, record: &impl Serialize) -> io::Result<()> {
        self.line.clear();
        self.line.shrink_to(1 << 16);
        serde_json::to_writer(&mut self.line, record)?;
        self.line.push(b'\n');
        (&self.file).write_all(&self.line).inspect_err(|_| self.cut_back(self.length))?;
        self.length += self.line.len() as u64;
        Ok(())
    }

    fn cut_back(&mut self, length: u64) {
        let _ = self.file.set_len(length);
        self.length = length;
    }

    pub fn entry_at(&self, offset: u64) -> io::Result<Option<Entry>> {
        entry_at(&self.file, offset)
    }
}

pub fn entry_at(mut file: &File, offset: u64) -> io::Result<Option<Entry>> {
    let mut line = Vec::new();
    file.seek(SeekFrom::Start(offset))?;
    BufReader::new(file).read_until(b'\n', &mut line)?;
    Ok(match serde_json::from_slice(&line) {
        Ok(Record::Entry(entry)) if line.ends_with(b"\n") => Some(*entry),
        _ => None,
    })
}

pub struct Records<'a> {
    reader: BufReader<&'a File>,
    offset: u64,
    line_number: u64,
    version: u64,
}

impl<'a> Records<'a> {
    pub fn new(file: &'a File) -> io::Result<Self> {
        let mut records = Self { reader: BufReader::new(file), offset: 0, line_number: 0, version: FORMAT_VERSION };
        if let Some(header) = records.line::<Header>()? {
            header.check()?;
            records.version = header.version;
        }
        Ok(records)
    }

    pub fn next(&mut self) -> io::Result<Option<(u64, Record)>> {
        let offset = self.offset;
        Ok(self.line()?.map(|record| match record {
            Record::Entry(entry) if entry.awaits_hooks => (offset, Record::Ran(Box::new(Ran::of_edit(entry)))),
            record => (offset, record),
        }))
    }

    /// `None` at the end, and at a last line that a crash tore.
    fn line<T: serde::de::DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        let mut line = Vec::new();
        self.reader.read_until(b'\n', &mut line)?;
        self.line_number += 1;
        if !line.ends_with(b"\n") {
            return Ok(None);
        }
        match serde_json::from_slice(&line) {
            Ok(record) => {
                self.offset += line.len() as u64;
                Ok(Some(record))
            }
            Err(error) if !error.is_data() && self.reader.fill_buf()?.is_empty() => Ok(None),
            Err(error) => {
                Err(io::Error::other(format!("line {} of its journal is damaged ({error})", self.line_number)))
            }
        }
    }
}
