//! Searches the files of a walk on several threads, and stops once the first of them overfill a page.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;

use cap_std::fs::File;

use super::chunks::{BinaryFiles, CHUNK_BYTES, ChunkReader, ChunkSink};
use super::closer::Closer;
use super::cursor::ResumePoint;
use super::lines::{LineCollector, PageUsage, ShownLine};
use super::node::TreeEntry;
use super::passage::{PassageSpan, joined};
use super::pattern::Pattern;
use super::query::SearchQuery;
use super::skipped::{Reason, Skipped};
use super::stamp::Stamp;
use super::threads::THREADS;
use super::walk::{FolderSource, Scope, Walk};
use crate::jail::{Jail, is_absent};
use crate::types::cancel::{Cancel, cancelled};
use crate::types::failure::Result;
use crate::types::path::RelPath;
use crate::types::sync::locked;

const MAX_BATCH: usize = 128;
/// Less work than this is done sooner than a thread can start.
const SINGLE_THREAD_BYTES: u64 = 512 * 1024;
/// Opening a file costs about as much as searching this many bytes.
pub const OPEN_BYTES: u64 = 16 * 1024;

pub type FileLines = (Arc<RelPath>, Vec<ShownLine>);

pub struct ScanResult {
    /// In walk order. Past the end of the page there may be gaps.
    pub files: Vec<FileLines>,
    pub skipped: Skipped,
    /// What it cost, as a number of bytes.
    pub work: u64,
}

struct ParallelScan<'a> {
    jail: &'a Jail,
    source: &'a dyn FolderSource,
    query: &'a SearchQuery,
    from: Option<&'a ResumePoint>,
    cancel: &'a dyn Cancel,
    /// The walk, and how many files it has handed out.
    walk: Mutex<(Walk<'a>, usize)>,
    /// By the file's position in the walk.
    found: Mutex<BTreeMap<usize, (FileLines, PageUsage)>>,
    /// Files from this position on are past the page. Zero after a cancel.
    end: AtomicUsize,
    work: AtomicU64,
    /// What all of `found` would take of a page.
    usage: Mutex<PageUsage>,
    closer: Closer,
}

pub fn run(
    source: &dyn FolderSource,
    scope: &Scope,
    pattern: &Pattern,
    query: &SearchQuery,
    from: Option<&ResumePoint>,
    cancel: &dyn Cancel,
) -> Result<ScanResult> {
    let walk = Mutex::new((Walk::new(source, scope, from.map(|place| &place.path), cancel), 0));
    let (jail, end) = (&*scope.disk.jail, AtomicUsize::new(usize::MAX));
    let (found, work, usage) = Default::default();
    let scan = ParallelScan { jail, source, query, from, cancel, walk, found, end, work, usage, closer: Closer::new() };
    thread::scope(|threads| {
        let mut helpers = None;
        scan.work(pattern, &mut |bytes| {
            if bytes > SINGLE_THREAD_BYTES && helpers.is_none() {
                // A copy of the pattern has its own scratch space. If no thread can be had, this one does it all.
                let start =
                    || thread::Builder::new().spawn_scoped(threads, || scan.work(&pattern.clone(), &mut |_| {}));
                helpers = Some((1..*THREADS).map_while(|_| start().ok()).count());
            }
        });
    });
    if scan.end.load(Relaxed) == 0 {
        return Err(cancelled());
    }
    let files = std::mem::take(&mut *locked(&scan.found)).into_values().map(|(file, _)| file).collect();
    let skipped = std::mem::take(&mut locked(&scan.walk).0.skipped);
    Ok(ScanResult { files, skipped, work: scan.work.load(Relaxed) })
}

impl ParallelScan<'_> {
    /// `on_work` is told, before each file is read, how much work this thread has then taken on.
    fn work(&self, pattern: &Pattern, on_work: &mut dyn FnMut(u64)) {
        let (mut reader, mut batch, mut bytes) = (ChunkReader::default(), VecDeque::new(), 0);
        let glances = pattern.is_worth_a_glance() && !self.source.is_selective();
        while let Some((position, entry)) = self.next_file(&mut batch) {
            if self.should_stop(position) {
                break;
            }
            let path = &entry.path;
            let from = self.from.filter(|place| place.path == **path).map_or(0, |place| place.line);
            let should_stop = || self.should_stop(position);
            let mut collector = LineCollector::new(pattern, self.query, from, &should_stop);
            if let Some(size) =
                glances.then(|| self.rule_out(path, &mut reader, &mut collector, &should_stop)).flatten()
            {
                bytes += OPEN_BYTES + size;
                on_work(bytes);
                continue;
            }
            let read = self.jail.file(path).and_then(|(file, stat)| {
                bytes += OPEN_BYTES + stat.size;
                on_work(bytes);
                // A match across lines may begin in one passage and end in another.
                let goes_by_passages = !self.query.multiline && entry.stamp == Some(Stamp::new(&stat));
                let passages = goes_by_passages.then(|| self.source.passages(&entry)).flatten();
                if passages
                    .is_some_and(|passages| search_passages(&file, stat.size, passages, &mut reader, &mut collector))
                {
                    return Ok(());
                }
                // It may have taken some passages of a file that was cut short meanwhile.
                collector = LineCollector::new(pattern, self.query, from, &should_stop);
                reader.read(file, stat.size, BinaryFiles::Skip, &mut collector).map(drop)
            });
            // A file that has vanished, or is no longer a file, has nothing to find.
            if read.is_err_and(|error| !is_absent(&error) && error.kind() != io::ErrorKind::InvalidInput) {
                locked(&self.walk).0.skipped.add(Reason::UnreadableFile, path);
            } else if let Some(reason) = collector.may_miss_match {
                locked(&self.walk).0.skipped.add(reason, path);
            }
            if !collector.lines.is_empty() {
                self.record(position, entry.path, collector);
            }
        }
        self.work.fetch_add(bytes, Relaxed);
    }

    /// The file's size, if a glance shows that it has no hit.
    fn rule_out(
        &self,
        path: &RelPath,
        reader: &mut ChunkReader,
        collector: &mut LineCollector,
        should_stop: &dyn Fn() -> bool,
    ) -> Option<u64> {
        let file = self.jail.glance(path)?;
        let size = reader.rule_out(&file, collector, should_stop);
        self.closer.close(file.into());
        size
    }

    /// The next file in this thread's `batch`, with its position in the walk.
    ///
    /// A batch is refilled early if the walk is free, so that a thread seldom waits while another lists a folder.
    /// Batches start small, so that a few files are shared out too.
    fn next_file(&self, batch: &mut VecDeque<(usize, TreeEntry)>) -> Option<(usize, TreeEntry)> {
        let size = |handed_out: usize| (1 + handed_out / 64).min(MAX_BATCH);
        let walk = match batch.front() {
            None => Some(locked(&self.walk)),
            Some((position, _)) if batch.len() < size(*position) / 2 => self.walk.try_lock().ok(),
            Some(_) => None,
        };
        if let Some(mut walk) = walk {
            let (walk, handed_out) = &mut *walk;
            while batch.len() < size(*handed_out) && *handed_out < self.end.load(Relaxed) {
                match walk.next_file() {
                    Ok(Some(file)) => batch.push_back((*handed_out, file)),
                    Ok(None) => break,
                    Err(_) => self.end.store(0, Relaxed),
                }
                *handed_out += 1;
            }
        }
        batch.pop_front()
    }

    fn should_stop(&self, position: usize) -> bool {
        if self.cancel.requested() {
            self.end.store(0, Relaxed);
        }
        position >= self.end.load(Relaxed)
    }

    /// Files still being read can only add lines, so a page that overfills without them ends no later with them.
    fn record(&self, position: usize, path: Arc<RelPath>, collector: LineCollector) {
        let mut usage = collector.usage;
        // Each line is shown with the path, for which the collector may have counted one byte.
        usage.bytes += collector.lines.len() * (path.as_str().len() - 1);
        let mut found = locked(&self.found);
        found.insert(position, ((path, collector.lines), usage));
        let mut all = locked(&self.usage);
        *all += usage;
        if !all.overfills(self.query) {
            return;
        }
        let (mut total, mut count) = (PageUsage::default(), 0);
        let last = found.iter().find(|(_, ((_, lines), usage))| {
            total += *usage;
            count += lines.len();
            total.overfills(self.query) && count > 1
        });
        if let Some((position, _)) = last {
            self.end.fetch_min(position + 1, Relaxed);
        }
    }
}

/// False if the whole file must be read after all.
fn search_passages(
    file: &File,
    size: u64,
    passages: Vec<PassageSpan>,
    reader: &mut ChunkReader,
    collector: &mut LineCollector,
) -> bool {
    for passage in joined(passages, CHUNK_BYTES / 2) {
        let Some(bytes) = reader.read_passage(file, size, passage) else { return false };
        if collector.takes_passages() {
            if collector.take_passage(bytes, passage.first_line).is_break() {
                break;
            }
        } else if !collector.rules_out(bytes) {
            return false;
        }
    }
    true
}
