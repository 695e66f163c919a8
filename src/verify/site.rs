//! The workspace, as a proof looks at it.

use std::io::{self, Read};

use crate::history::Store;
use crate::host::state::{SessionFolder, StateFolder};
use crate::jail::{FileKind, Folder, Jail, Stat};
use crate::policy::{FileRules, is_git};
use crate::search::{SurveyEntry, Tree};
use crate::types::caches::is_cache_name;
use crate::types::cancel::Cancel;
use crate::types::change::Node;
use crate::types::failure::Result;
use crate::types::limits::EDIT_FILE_BYTES;
use crate::types::path::RelPath;

pub struct Premises<'a> {
    pub jail: &'a Jail,
    pub rules: &'a FileRules,
    pub tree: &'a Tree,
    pub store: &'a Store,
    pub state: &'a StateFolder,
    pub folder: &'a SessionFolder,
    pub cancel: &'a dyn Cancel,
}

/// What stands at a path.
#[derive(Clone, Debug, PartialEq)]
pub enum Version {
    Absent,
    File { bytes: Vec<u8>, mode: u32 },
    Link(String),
}

impl Version {
    /// Empty for anything but a file.
    pub fn text(&self) -> String {
        match self {
            Self::File { bytes, .. } => encoding_rs::UTF_8.decode(bytes).0.into_owned(),
            Self::Absent | Self::Link(_) => String::new(),
        }
    }

    pub fn at(jail: &Jail, path: &RelPath) -> io::Result<Self> {
        match jail.stat(path)? {
            Some(stat) if stat.kind == FileKind::Symlink => jail.link_target(path).map(Self::Link),
            Some(stat) if stat.kind == FileKind::File => {
                if stat.size > EDIT_FILE_BYTES {
                    return Err(io::ErrorKind::FileTooLarge.into());
                }
                let mut bytes = Vec::new();
                jail.file(path)?.0.take(EDIT_FILE_BYTES).read_to_end(&mut bytes)?;
                Ok(Self::File { bytes, mode: stat.mode })
            }
            _ => Ok(Self::Absent),
        }
    }

    pub fn stored(store: &Store, node: &Node) -> io::Result<Self> {
        Ok(match node {
            Node::File(file) => Self::File { bytes: store.read(file)?, mode: file.mode },
            Node::Symlink { target, .. } => Self::Link(target.clone()),
            Node::Absent | Node::Folder { .. } | Node::Special => Self::Absent,
        })
    }
}

impl Premises<'_> {
    /// Visits all but the state folder, a folder before what it holds. A folder is entered if `visit` returns true.
    pub fn walk(&self, mut visit: impl FnMut(&SurveyEntry, &Stat) -> bool) -> Result<()> {
        let state = self.state.location().strip_prefix(self.jail.location()).ok();
        let mut open: Option<(RelPath, Folder)> = None;
        self.tree.survey(&mut |entry| {
            let parent = entry.path.parent().unwrap_or_default();
            if open.as_ref().is_none_or(|(path, _)| *path != parent) {
                open = self.jail.folder(&parent).ok().map(|folder| (parent, folder));
            }
            let stat = open.as_ref().and_then(|(_, folder)| folder.stat(entry.path.name()).ok());
            state.is_none_or(|state| state != entry.path.as_str())
                && stat.is_some_and(|stat| visit(entry, &stat))
                && !self.cancel.requested()
        });
        self.cancel.check()
    }

    /// Whether tools make this again when it is missing, so that only the times of its files matter.
    pub fn is_cache(&self, entry: &SurveyEntry) -> bool {
        let (path, name) = (&entry.path, entry.path.name());
        let is_cargo_output = || name == "target" && matches!(self.jail.stat(&path.join("CACHEDIR.TAG")), Ok(Some(_)));
        let is_bundler_cache = || {
            matches!(name, ".cache" | ".vite" | ".vite-temp" | ".vitest" | ".tmp")
                && path.parent().is_some_and(|folder| folder.name() == "node_modules")
        };
        is_cache_name(name) || name.starts_with(".coverage.") || is_cargo_output() || is_bundler_cache()
    }
}

pub fn is_git_folder(entry: &SurveyEntry) -> bool {
    entry.kind == FileKind::Folder && is_git(entry.path.name())
}

/// When the inode last changed, which no program can set back.
pub fn changed_ms(stat: &Stat) -> u64 {
    (stat.changed.0.saturating_mul(1000) + stat.changed.1 / 1_000_000).max(0) as u64
}
