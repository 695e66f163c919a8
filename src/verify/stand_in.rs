//! A throwaway tree that takes the workspace's place for a run.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::differences::Differences;
use super::inspection::Inspection;
use super::names;
use super::site::{Premises, Version};
use super::sorting::{Fate, Sorting};
use crate::command::Commands;
use crate::fork::copy_tree;
use crate::jail::write::set_mode;
use crate::jail::{FileKind, Jail, Stat, is_absent};
use crate::sandbox::{PrivateFolder, StandInMount};
use crate::text::is_among;
use crate::types::change::Node;
use crate::types::failure::{Failure, Result};
use crate::types::path::RelPath;

#[derive(Clone, Copy, PartialEq)]
pub enum StandInUse {
    StartingTree,
    NewSource,
}

pub struct StandIn {
    pub jail: Arc<Jail>,
    /// Set where the sandbox can show it at the workspace's own path.
    pub mount: Option<StandInMount>,
    /// What runs commands here, with caches of its own.
    pub commands: Option<Commands>,
    /// The time of the files that were last put here. Python and make tell versions apart by it.
    dated: SystemTime,
    _folder: PrivateFolder,
}

impl StandIn {
    /// A copy of the workspace, less its caches and build output from this session. `keeps_builds` is for when one
    /// command's output must be there for the next.
    pub fn new(
        premises: &Premises,
        Inspection { found, sorting, layout, .. }: &Inspection,
        usage: StandInUse,
        is_mounted: bool,
        keeps_builds: bool,
    ) -> Result<Self> {
        let folder = PrivateFolder::new(&PrivateFolder::parent()).map_err(unbuilt)?;
        // Some projects' tests count on the name of their folder.
        let name = premises.jail.location().file_name().unwrap_or("workspace");
        let location = folder.path().join(name);
        let is_dropped = |path: &RelPath| match sorting.fates.get(path) {
            Some(Fate::Rebuilt | Fate::MustBeRebuilt) => true,
            Some(Fate::NewPackage) => usage == StandInUse::StartingTree,
            Some(Fate::LeftOut | Fate::Stray) => found.changed.get(path) == Some(&Some(Node::Absent)),
            _ => found.stale.contains(path),
        };
        let mut dropped: Vec<RelPath> =
            found.stale.iter().chain(sorting.fates.keys()).filter(|path| is_dropped(path)).cloned().collect();
        // A folder goes only if that leaves it empty, so the deepest come first.
        dropped.extend(found.new_folders.iter().cloned());
        dropped.sort_by(|a, b| b.cmp(a));

        let can_borrow = |bulky: &&RelPath| {
            let mut inside = sorting.fates.iter().filter(|(path, _)| path.is_within(bulky));
            is_mounted
                && inside.all(|(path, fate)| {
                    matches!(fate, Fate::Installed | Fate::NewPackage | Fate::Lost) || is_dropped(path)
                })
                && !layout.reports.iter().any(|report| report.is_within(bulky))
                && (!names::is_build_folder(bulky.name()) || (!keeps_builds && is_cargos(premises.jail, bulky)))
        };
        let borrowed: Vec<RelPath> = found.bulky.iter().filter(can_borrow).cloned().collect();
        Jail::open(folder.path()).and_then(|it| it.make_folder(&RelPath::root().join(name), 0o755)).map_err(unbuilt)?;
        let jail = Jail::open(&location).map_err(unbuilt)?;
        if is_mounted {
            copy(premises, &jail, &borrowed, is_dropped)?;
        } else {
            let copied =
                copy_tree(premises.jail.location(), &location, &[premises.state.location().into()], premises.cancel);
            premises.cancel.check()?;
            copied.map_err(|error| unbuilt(io::Error::other(error.to_string())))?;
        }

        let (removed, dropped): (Vec<_>, Vec<_>) =
            dropped.into_iter().partition(|path| borrowed.iter().any(|folder| path.is_within(folder)));
        for path in &dropped {
            if found.new_folders.contains(path) {
                let _ = jail.remove_folder(path);
            } else if let Err(error) = jail.remove_file(path)
                && !is_absent(&error)
            {
                return Err(unbuilt(error));
            }
        }
        let mount = is_mounted.then_some(StandInMount { folder: location, borrowed, removed });
        let jail = if is_mounted { jail.seen_at(premises.jail) } else { jail };
        Ok(Self { jail: Arc::new(jail), mount, commands: None, dated: UNIX_EPOCH, _folder: folder })
    }

    pub fn hold_starting_tree(
        &mut self,
        premises: &Premises,
        Inspection { found, sorting, .. }: &Inspection,
    ) -> Result<()> {
        self.hold(sorting, |path, _| starting(premises, found, path))
    }

    pub fn hold_new_source(
        &mut self,
        premises: &Premises,
        Inspection { found, sorting, .. }: &Inspection,
    ) -> Result<()> {
        self.hold(sorting, |path, fate| match fate {
            Fate::Kept => Version::at(premises.jail, path).map(Some),
            Fate::PartlyLeftOut(text) => Ok(Some(Version::File { bytes: text.clone().into_bytes(), mode: 0o644 })),
            _ => starting(premises, found, path),
        })
    }

    /// How the tests and set-up that were put back stand now.
    pub fn put_back(&self, Inspection { sorting, .. }: &Inspection) -> BTreeMap<RelPath, Option<Version>> {
        let paths = sorting.with(|fate| matches!(fate, Fate::LeftOut | Fate::PartlyLeftOut(_)));
        // Tests may leave data among themselves, but have no call to write code or settings.
        let steers = |path: &RelPath| {
            names::is_set_up(path) || is_among("py js mjs cjs ts rs go sh", names::extension(path.name()))
        };
        paths.into_iter().filter(steers).map(|path| (path.clone(), Version::at(&self.jail, &path).ok())).collect()
    }

    /// The compiled tests and the like that were removed, and that no command has made again.
    pub fn not_rebuilt(&self, Inspection { sorting, .. }: &Inspection) -> Vec<RelPath> {
        let mut paths = sorting.with(|fate| *fate == Fate::MustBeRebuilt);
        paths.retain(|path| !matches!(self.jail.stat(path), Ok(Some(_))));
        paths
    }

    fn hold(
        &mut self,
        sorting: &Sorting,
        wanted: impl Fn(&RelPath, &Fate) -> io::Result<Option<Version>>,
    ) -> Result<()> {
        self.dated = SystemTime::now().max(self.dated + Duration::from_secs(1));
        let is_borrowed = |path: &RelPath| self.mount.iter().flat_map(|it| &it.borrowed).any(|it| path.is_within(it));
        let is_put = |(path, fate): &(&RelPath, &Fate)| {
            matches!(fate, Fate::Kept | Fate::LeftOut | Fate::PartlyLeftOut(_) | Fate::Stray) && !is_borrowed(path)
        };
        let mut versions = Vec::new();
        for (path, fate) in sorting.fates.iter().filter(is_put) {
            let version = wanted(path, fate).map_err(|error| Failure::io(format_args!("rebuild {path}"), error))?;
            versions.extend(version.map(|version| (path, version)));
        }
        // All go before any comes, since a file may give way to a folder.
        for (path, _) in &versions {
            let _ = self.jail.remove_file(path);
        }
        versions.iter().try_for_each(|(path, version)| self.put(path, version)).map_err(unbuilt)
    }

    fn put(&self, path: &RelPath, version: &Version) -> io::Result<()> {
        if *version != Version::Absent {
            let _ = self.jail.remove_folder(path);
            let folders = Vec::from_iter(path.folders_above());
            folders.iter().rev().for_each(|folder| drop(self.jail.make_folder(folder, 0o755)));
        }
        match version {
            Version::Absent => Ok(()),
            Version::Link(target) => self.jail.make_symlink(path, target, None),
            Version::File { bytes, mode } => {
                let mut file = self.jail.create(path)?;
                file.write_all(bytes)?;
                set_mode(&file, *mode)?;
                file.into_std().set_modified(self.dated)
            }
        }
    }
}

/// `None` if it is not known.
fn starting(premises: &Premises, found: &Differences, path: &RelPath) -> io::Result<Option<Version>> {
    found.changed.get(path).and_then(Option::as_ref).map(|node| Version::stored(premises.store, node)).transpose()
}

fn is_cargos(jail: &Jail, folder: &RelPath) -> bool {
    matches!(jail.stat(&folder.join("CACHEDIR.TAG")), Ok(Some(_)))
}

fn copy(premises: &Premises, to: &Jail, borrowed: &[RelPath], is_dropped: impl Fn(&RelPath) -> bool) -> Result<()> {
    let mut result = Ok(());
    premises.walk(|entry, stat| {
        if result.is_ok() && !is_dropped(&entry.path) {
            result = copy_entry(premises.jail, to, &entry.path, stat);
        }
        result.is_ok() && !borrowed.contains(&entry.path)
    })?;
    result.map_err(unbuilt)
}

fn copy_entry(from: &Jail, to: &Jail, path: &RelPath, stat: &Stat) -> io::Result<()> {
    match stat.kind {
        FileKind::Folder => to.make_folder(path, stat.mode | 0o700),
        FileKind::Symlink => to.make_symlink(path, &from.link_target(path)?, None),
        FileKind::Special => Ok(()),
        FileKind::File => {
            // What we cannot read, a command cannot read either.
            let Ok((source, _)) = from.file(path) else { return Ok(()) };
            let copy = to.create(path)?;
            set_mode(&copy, stat.mode)?;
            let (mut source, mut copy) = (source.into_std(), copy.into_std());
            io::copy(&mut source, &mut copy)?;
            copy.set_modified(source.metadata()?.modified()?)
        }
    }
}

fn unbuilt(error: io::Error) -> Failure {
    Failure::io("copy the workspace to a temporary folder", error)
}
