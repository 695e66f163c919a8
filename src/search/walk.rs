//! The walk: depth first, each folder's entries by name. It holds no handles and does not recurse.

use std::sync::Arc;

use super::disk::Disk;
use super::glob::Glob;
use super::node::{FolderNode, TreeEntry};
use super::passage::PassageSpan;
use super::skipped::{Reason, Skipped};
use crate::jail::FileKind;
use crate::types::cancel::Cancel;
use crate::types::failure::Result;
use crate::types::path::RelPath;

/// Where a walk gets its folders.
pub trait FolderSource: Sync {
    fn enter(&self, folder: &TreeEntry, parent: &FolderNode) -> Arc<FolderNode>;

    fn interest(&self, _entry: &TreeEntry) -> Interest {
        Interest::MayMatch
    }

    /// Whether the files that it gives are likely to match.
    fn is_selective(&self) -> bool {
        false
    }

    /// The only parts of `file` that may match, in no set order, for as long as it has the entry's stamp.
    fn passages(&self, _file: &TreeEntry) -> Option<Vec<PassageSpan>> {
        None
    }
}

/// What a request could find at or under an entry.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    Nothing,
    /// No hit, but ignored paths, which the note on ignore rules gives as examples.
    OnlyIgnored,
    MayMatch,
}

/// The part of the tree that a request is about.
pub struct Scope<'a> {
    pub disk: &'a Disk,
    pub top: Arc<FolderNode>,
    pub aliases: Vec<RelPath>,
    pub glob: Option<Glob>,
    pub ignored: bool,
    pub depth: Option<usize>,
}

pub struct Walk<'a> {
    source: &'a dyn FolderSource,
    scope: &'a Scope<'a>,
    cancel: &'a dyn Cancel,
    /// Where to start. Cleared once the walk is there.
    from: Option<&'a RelPath>,
    stack: Vec<WalkFrame>,
    /// Entries of less interest are passed over. It rises once there are enough examples of ignored paths.
    least_interest: Interest,
    pub skipped: Skipped,
}

struct WalkFrame {
    node: Arc<FolderNode>,
    next: usize,
    /// Whether the glob chose this folder or one above it.
    covered: bool,
}

impl FolderSource for &Disk {
    fn enter(&self, folder: &TreeEntry, parent: &FolderNode) -> Arc<FolderNode> {
        self.node_below(&folder.path, &parent.ignores)
    }
}

impl Scope<'_> {
    fn hides_under_an_alias(&self, entry: &TreeEntry) -> bool {
        let mut spellings = self.aliases.iter().map(|alias| entry.path.moved(&self.top.path, alias));
        spellings.any(|path| self.disk.rules.hides_entry(&path, entry.is_folder()))
    }
}

impl<'a> Walk<'a> {
    /// Starts at `from`, or at what follows it if it is not there.
    pub fn new(
        source: &'a dyn FolderSource,
        scope: &'a Scope,
        from: Option<&'a RelPath>,
        cancel: &'a dyn Cancel,
    ) -> Self {
        let (stack, skipped) = Default::default();
        let mut walk = Self { source, scope, cancel, from, stack, least_interest: Interest::OnlyIgnored, skipped };
        walk.push(Arc::clone(&scope.top), scope.glob.as_ref().is_none_or(|glob| glob.covers_top));
        walk
    }

    pub fn next_entry(&mut self) -> Result<Option<TreeEntry>> {
        loop {
            let depth = self.stack.len();
            let Some(frame) = self.stack.last_mut() else { return Ok(None) };
            let Some(entry) = frame.node.entries.get(frame.next) else {
                self.stack.pop();
                continue;
            };
            frame.next += 1;
            if self.source.interest(entry) < self.least_interest || self.scope.hides_under_an_alias(entry) {
                continue;
            }
            let verdict = self.scope.glob.as_ref().and_then(|glob| glob.verdict(&entry.path, entry.is_folder()));
            let covered = verdict.unwrap_or(frame.covered);
            let descend = entry.is_folder() && self.scope.depth.is_none_or(|limit| depth < limit);
            if verdict == Some(false) || !covered && !descend {
                continue;
            }
            if entry.ignored && !self.scope.ignored {
                if self.least_interest < Interest::MayMatch && !self.skipped.add(Reason::Ignored, &entry.path) {
                    self.least_interest = Interest::MayMatch;
                }
                continue;
            }
            self.from = self.from.filter(|from| *entry.path < **from);
            let found = (covered && self.from.is_none()).then(|| entry.clone());
            if descend {
                self.cancel.check()?;
                let node = self.source.enter(entry, &frame.node);
                self.push(node, covered);
            }
            if found.is_some() {
                return Ok(found);
            }
        }
    }

    pub fn next_file(&mut self) -> Result<Option<TreeEntry>> {
        while let Some(entry) = self.next_entry()? {
            if entry.kind == FileKind::File {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    fn push(&mut self, node: Arc<FolderNode>, covered: bool) {
        if let Some(problem) = node.problem {
            self.skipped.add(Reason::Folder(problem), &node.path);
        }
        let start = self.from.and_then(|from| from.names().nth(node.path.names().count()));
        let next = start.map_or(0, |start| node.entries.partition_point(|entry| entry.path.name() < start));
        self.stack.push(WalkFrame { node, next, covered });
    }
}
