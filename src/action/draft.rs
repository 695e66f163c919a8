//! The workspace as a plan would leave it. Each part of a plan sees the parts before it; nothing is written.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};

use super::context::Context;
use super::inspect::inspect;
use super::plan::Proposal;
use super::view::{check_editable, is_log, not_a_directory, not_a_file};
use crate::history::observe::file_node;
use crate::history::seen::{FilePart, Knowledge, SeenPart};
use crate::jail::{FileKind, FinalLink};
use crate::policy::check_change;
use crate::types::change::{ChangeSet, FileNode, Node, Operation, Step};
use crate::types::digest::Digest;
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::{CHANGE_BYTES, CHANGE_PATHS, MIB};
use crate::types::path::RelPath;
use crate::types::reply::Reply;

pub struct Draft<'a> {
    context: &'a Context<'a>,
    /// Every path that was looked at; `after` is its state so far.
    steps: BTreeMap<RelPath, Step>,
    change: ChangeSet,
    /// Contents that the session has seen whole, or has made from such.
    known: HashSet<Digest>,
    loaded_bytes: u64,
    pub notes: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        let (steps, change) = Default::default();
        Self { context, steps, change, known: HashSet::new(), loaded_bytes: 0, notes: Vec::new() }
    }

    /// Where a path to be changed leads. The session judges the finished plan; judging here as well means that a
    /// forbidden path is refused for that, not for some lesser fault.
    pub fn locate(&mut self, spelled: &str, final_link: FinalLink) -> Result<RelPath> {
        let view = &self.context.view;
        if is_log(spelled) {
            return Err(Failure::arguments("a log can only be read and searched. Name a file in the workspace."));
        }
        // Once the draft has removed a symlink, the workspace's idea of where that name leads is out of date.
        let is_unlinked = |path: &RelPath| {
            self.steps
                .get(path)
                .is_some_and(|step| matches!(step.before, Node::Symlink { .. }) && step.before != step.after)
        };
        if let Some(path) = spelled
            .parse()
            .ok()
            .filter(|path: &RelPath| is_unlinked(path) || path.folders_above().any(|above| is_unlinked(&above)))
        {
            return check_change(view.rules, &path, false, false).map(|_| path);
        }
        let found = view.locate(spelled, final_link)?;
        let is_folder = found.stat.is_some_and(|stat| stat.kind == FileKind::Folder);
        for path in found.aliases.iter().chain([&found.path]) {
            check_change(view.rules, path, is_folder, is_folder || found.stat.is_none())?;
        }
        self.change.aliases.extend(found.aliases.into_iter().map(|alias| (alias, found.path.clone())));
        Ok(found.path)
    }

    pub fn node(&mut self, path: &RelPath) -> Result<Node> {
        Ok(self.step(path)?.after.clone())
    }

    pub fn has_changed(&self, path: &RelPath) -> bool {
        self.steps.get(path).is_some_and(|step| step.before != step.after)
    }

    /// `None` if nothing is there. Unlike `node`, it reads no content.
    pub fn kind(&self, path: &RelPath) -> Result<Option<FileKind>> {
        Ok(match self.steps.get(path).map(|step| &step.after) {
            None => self.context.view.stat(path)?.map(|stat| stat.kind),
            Some(Node::Absent) => None,
            Some(Node::File(_)) => Some(FileKind::File),
            Some(Node::Folder { .. }) => Some(FileKind::Folder),
            Some(Node::Symlink { .. }) => Some(FileKind::Symlink),
            Some(Node::Special) => Some(FileKind::Special),
        })
    }

    /// A regular file's present content.
    pub fn read(&mut self, path: &RelPath) -> Result<(FileNode, Vec<u8>)> {
        match self.kind(path)? {
            Some(FileKind::File) => {}
            Some(kind) => return Err(not_a_file(path, kind)),
            None => return Err(self.context.view.not_found(path)),
        }
        let planned = self.steps.get(path).and_then(|step| step.after.file());
        if let Some((file, bytes)) = planned.and_then(|file| Some((*file, self.change.contents.get(&file.digest)?))) {
            return Ok((file, bytes.clone()));
        }
        let (bytes, stat) = self.context.view.load(path)?;
        self.count_bytes(stat.size)?;
        let file = file_node(&stat, Digest::of(&bytes), bytes.len() as u64);
        self.steps.insert(path.clone(), Step::new(path.clone(), Node::File(file), Node::File(file)));
        if self.context.seen.knowledge(path, &bytes) == Knowledge::Whole {
            self.known.insert(file.digest);
        }
        self.change.contents.insert(file.digest, bytes.clone());
        Ok((file, bytes))
    }

    /// Gives `path` new content, with the mode and owner of `like`, the file that it is made from.
    pub fn put_file(&mut self, path: &RelPath, bytes: Vec<u8>, like: Option<FileNode>) -> Result<()> {
        let (digest, size) = (Digest::of(&bytes), bytes.len() as u64);
        check_editable(path, size)?;
        self.count_bytes(size)?;
        if like.is_none_or(|old| self.known.contains(&old.digest)) {
            self.known.insert(digest);
        }
        self.change.contents.insert(digest, bytes);
        let (mode, owner) = like.map_or((self.context.view.new_file_mode(), None), |old| (old.mode, old.owner));
        self.put(path, Node::File(FileNode { digest, size, mode, owner }))
    }

    /// Counts content as seen whole, for an action that was given all of it.
    pub fn mark_known(&mut self, content: Digest) {
        self.known.insert(content);
    }

    /// Makes missing folders too.
    pub fn put(&mut self, path: &RelPath, node: Node) -> Result<()> {
        if node != Node::Absent {
            for folder in path.folders_above().collect::<Vec<_>>().iter().rev() {
                match self.kind(folder)? {
                    Some(FileKind::Folder) => {}
                    Some(_) => return Err(not_a_directory(folder)),
                    None => self.step(folder)?.after = Node::Folder { mode: None, owner: None },
                }
            }
        }
        self.step(path)?.after = node;
        Ok(())
    }

    pub fn mark_moved(&mut self, from: &RelPath, to: &RelPath) -> Result<()> {
        let origin = self.step(from)?.moved_from.take().unwrap_or_else(|| from.clone());
        self.step(to)?.moved_from = Some(origin);
        Ok(())
    }

    /// The change then also needs the permission of the tool that governs `operation`.
    pub fn add_operation(&mut self, operation: Operation) {
        self.change.operations.insert(operation);
    }

    pub fn is_empty_folder(&self, folder: &RelPath) -> Result<bool> {
        let mut inside = self.steps.range(folder..).take_while(|(path, _)| path.is_within(folder));
        if inside.any(|(path, step)| path != folder && step.after != Node::Absent) {
            return Ok(false);
        }
        if self.context.view.stat(folder)?.is_none_or(|stat| stat.kind != FileKind::Folder) {
            return Ok(true);
        }
        let listing = self.context.view.entries(folder)?;
        Ok(listing.unnamed == 0 && listing.entries.iter().all(|(name, _)| self.steps.contains_key(&folder.join(name))))
    }

    /// `root` and all that is under it in the workspace, checked against the limits before any content is read.
    pub fn subtree(&mut self, root: &RelPath) -> Result<Vec<RelPath>> {
        let view = &self.context.view;
        let (mut paths, mut waiting) = (Vec::new(), vec![root.clone()]);
        while let Some(path) = waiting.pop() {
            let stat = view.stat(&path)?.ok_or_else(|| view.not_found(&path))?;
            let is_folder = stat.kind == FileKind::Folder;
            if view.rules.hiding_rule(&path, is_folder).is_some() {
                let advice = "Name the files inside it one by one, or ask the user.";
                return Err(Failure::new(
                    Code::PolicyDenied,
                    format!("denied by policy: {root} holds a path that is hidden, and may not change. {advice}"),
                ));
            }
            check_change(view.rules, &path, is_folder, is_folder)?;
            match stat.kind {
                FileKind::Special => return Err(not_a_file(&path, stat.kind)),
                FileKind::Folder => {
                    let listing = view.entries(&path)?;
                    if listing.unnamed > 0 {
                        let message = format!("{path} holds a name that is not UTF-8. Ask the user to rename it.");
                        return Err(Failure::new(Code::Encoding, message));
                    }
                    waiting.extend(listing.entries.iter().rev().map(|(name, _)| path.join(name)));
                }
                _ => self.count_bytes(stat.size)?,
            }
            paths.push(path);
            if paths.len() + waiting.len() > CHANGE_PATHS {
                return Err(too_large(format!("{CHANGE_PATHS} paths")));
            }
            self.context.cancel.check()?;
        }
        Ok(paths)
    }

    pub fn finish(mut self, output: impl Into<String>) -> Proposal {
        self.change.steps = self.steps.into_values().filter(|step| !step.before.same_state(&step.after)).collect();
        let seen_whole = |step: &Step| {
            let new = step.after.file().filter(|new| self.known.contains(&new.digest))?;
            Some(SeenPart { path: step.path.clone(), part: FilePart::whole(new.digest, new.size) })
        };
        let seen = self.change.steps.iter().filter_map(seen_whole).collect();
        let reply = Reply::new(output).notes(inspect(&self.change, self.context)).notes(self.notes);
        Proposal { change: self.change, reply, seen, dry_run: false }
    }

    fn step(&mut self, path: &RelPath) -> Result<&mut Step> {
        match self.steps.entry(path.clone()) {
            Entry::Occupied(step) => Ok(step.into_mut()),
            Entry::Vacant(place) => {
                self.context.cancel.check()?;
                let node = self.context.view.node(path)?;
                Ok(place.insert(Step::new(path.clone(), node.clone(), node)))
            }
        }
    }

    /// Counts content, old or new, against what one change may cover.
    pub fn count_bytes(&mut self, bytes: u64) -> Result<()> {
        self.loaded_bytes = self.loaded_bytes.saturating_add(bytes);
        if self.loaded_bytes > CHANGE_BYTES {
            Err(too_large(format!("{} MiB", CHANGE_BYTES / MIB as u64)))
        } else {
            Ok(())
        }
    }
}

fn too_large(limit: String) -> Failure {
    let advice = "Do it in smaller parts, or ask the user to do it.";
    Failure::new(Code::TooLarge, format!("one change may cover {limit}, since all of it is kept for undo. {advice}"))
}
