//! How the workspace differs from the tree that the session began with.

use std::collections::{BTreeMap, HashSet};

use super::census::{Census, Listed, digest_of, stamp_of};
use super::names;
use super::past::SessionPast;
use super::site::{Premises, Version, changed_ms, is_git_folder};
use crate::jail::{FileKind, Stat};
use crate::types::caches::is_cache;
use crate::types::change::Node;
use crate::types::failure::Result;
use crate::types::path::RelPath;

/// An ignored folder with more entries than this is not copied, where that can be helped. A Python environment with
/// only pip and pytest in it has more.
const LARGE_FOLDER: usize = 500;

#[derive(Default)]
pub struct Differences {
    /// Each file and symlink that differs, with what stood there at the start if that is known.
    pub(super) changed: BTreeMap<RelPath, Option<Node>>,
    /// Cache files that were written during the session.
    pub(super) stale: HashSet<RelPath>,
    pub(super) new_folders: HashSet<RelPath>,
    /// Folders from the start that are likely to be large. None lies in another.
    pub(super) bulky: Vec<RelPath>,
    /// Symlinks among the tests and their set-up.
    pub(super) test_links: Vec<RelPath>,
    /// Package folders that have gained a name which is not UTF-8, and so cannot be looked at.
    pub(super) unreadable: Vec<RelPath>,
    /// When anything but a cache last changed.
    pub last_change_ms: u64,
}

impl Differences {
    pub fn find(premises: &Premises, census: &Census, past: &SessionPast) -> Result<Self> {
        let last_change_ms = premises.jail.stat(&RelPath::root()).ok().flatten().map_or(0, |it| changed_ms(&it));
        let mut found = Self { last_change_ms, ..Self::default() };
        let mut seen = HashSet::new();
        let mut cache: Option<RelPath> = None;
        let mut sizes: Vec<(RelPath, usize)> = Vec::new();
        premises.walk(|entry, stat| {
            let (path, is_folder) = (&entry.path, stat.kind == FileKind::Folder);
            let listed = census.0.get_key_value(path);
            if cache.as_ref().is_none_or(|cache| !path.is_within(cache)) {
                let is_cache = match listed {
                    Some((_, listed)) => matches!(listed, Listed::Cache),
                    None => premises.is_cache(entry),
                };
                cache = is_cache.then(|| path.clone());
            }
            match sizes.last_mut().filter(|(folder, _)| path.is_within(folder)) {
                Some((_, size)) => *size += 1,
                None if is_git_folder(entry) => sizes.push((path.clone(), usize::MAX)),
                None if is_folder && listed.is_some() && (entry.ignored || cache.is_some()) => {
                    // Cargo's files are few and large.
                    sizes.push((
                        path.clone(),
                        if cache.is_some() && path.name() == "target" { LARGE_FOLDER } else { 0 },
                    ));
                }
                None => {}
            }
            if is_git_folder(entry) {
                return false;
            }
            if is_folder && listed.is_none() && changed_ms(stat) >= past.started_ms {
                found.new_folders.insert(path.clone());
            }
            if cache.is_some() {
                found.stale.extend((!is_folder && changed_ms(stat) >= past.started_ms).then(|| path.clone()));
                return true;
            }
            found.last_change_ms = found.last_change_ms.max(changed_ms(stat));
            found.note_oddities(premises, path, stat, past);
            if !is_folder {
                seen.extend(listed.map(|(path, _)| path));
                found.compare(premises, path, Some(stat), census, past);
            }
            true
        })?;
        let unseen = census.0.iter().filter(|(path, it)| matches!(it, Listed::File { .. }) && !seen.contains(path));
        // A file that was removed before the census is in the journal alone.
        let unlisted = past.origins.keys().filter(|path| !census.has(path) && !is_cache(path));
        for path in unseen.map(|(path, _)| path).chain(unlisted) {
            let stat = premises.jail.stat(path).ok().flatten().filter(|stat| stat.kind != FileKind::Folder);
            found.compare(premises, path, stat.as_ref(), census, past);
        }
        found.bulky = sizes.into_iter().filter(|(_, size)| *size >= LARGE_FOLDER).map(|(folder, _)| folder).collect();
        Ok(found)
    }

    fn note_oddities(&mut self, premises: &Premises, path: &RelPath, stat: &Stat, past: &SessionPast) {
        if stat.kind == FileKind::Symlink && (names::is_test(path) || names::is_set_up(path)) {
            self.test_links.push(path.clone());
        }
        if stat.kind == FileKind::Folder && path.name() == "site-packages" && changed_ms(stat) > past.started_ms {
            let listing = premises.jail.folder(path).and_then(|folder| folder.list());
            self.unreadable.extend((!listing.is_ok_and(|it| it.unnamed == 0)).then(|| path.clone()));
        }
    }

    fn compare(
        &mut self,
        premises: &Premises,
        path: &RelPath,
        now: Option<&Stat>,
        census: &Census,
        past: &SessionPast,
    ) {
        if let Some(Listed::File { stamp: Some(stamp), .. }) = census.0.get(path)
            && now.is_some_and(|now| stamp_of(now) == *stamp)
        {
            return;
        }
        let origin = origin(path, census, past);
        let current = || Version::at(premises.jail, path).ok();
        let is_same = match (&origin, now) {
            (Some(Node::File(file)), Some(now)) => {
                (file.size, file.mode) == (now.size, now.mode)
                    && current().and_then(|it| digest_of(&it)) == Some(file.digest)
            }
            (Some(Node::Symlink { target, .. }), Some(_)) => current() == Some(Version::Link(target.clone())),
            (Some(node), now) => !node.has_content() && now.is_none(),
            (None, _) => census.digest(path).is_some_and(|it| current().and_then(|now| digest_of(&now)) == Some(it)),
        };
        if !is_same {
            self.changed.insert(path.clone(), origin);
        }
    }
}

/// What stood at `path` when the session began.
fn origin(path: &RelPath, census: &Census, past: &SessionPast) -> Option<Node> {
    let recorded = past.origins.get(path);
    if let Some((node, false)) = recorded {
        return Some(if node.has_content() { node.clone() } else { Node::Absent });
    }
    let Some(Listed::File { stamp, ignored, digest }) = census.0.get(path) else { return Some(Node::Absent) };
    // A command or a person may have changed it, unrecorded, before its first recorded change.
    let (node, _) = recorded.filter(|(node, _)| stamp.is_some() && node.has_content())?;
    let is_true = match digest {
        Some(digest) => node.file().is_some_and(|file| file.digest == *digest),
        None => !ignored,
    };
    is_true.then(|| node.clone())
}
