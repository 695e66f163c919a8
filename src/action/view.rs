//! The workspace as actions see it: read-only, and without what policy hides.

use std::io::Read;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use cap_std::fs::File;

use crate::git::RepositoryView;
use crate::history::observe::observe;
use crate::host::state::{KEPT_LOGS, LOG_SCHEME, SessionFolder};
use crate::jail::{FileKind, FinalLink, Jail, Listing, Resolved, Stat};
use crate::policy::{FileRules, check_visible};
use crate::search::Tree;
use crate::types::change::Node;
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::{EDIT_FILE_BYTES, MIB};
use crate::types::path::RelPath;
use crate::types::reply::clipped;

pub struct View<'a> {
    jail: &'a Jail,
    logs: &'a SessionFolder,
    pub rules: &'a FileRules,
    pub tree: &'a Tree,
    /// It shows a dependency, whose paths a model must give in full.
    is_outside: bool,
}

impl<'a> View<'a> {
    pub fn new(jail: &'a Jail, rules: &'a FileRules, tree: &'a Tree, logs: &'a SessionFolder) -> Self {
        Self { jail, logs, rules, tree, is_outside: false }
    }

    /// The same kind of view, of a folder outside the workspace.
    pub(super) fn outside(&self, jail: &'a Jail, rules: &'a FileRules, tree: &'a Tree) -> Self {
        Self { jail, logs: self.logs, rules, tree, is_outside: true }
    }

    pub fn spellings(&self) -> &[Utf8PathBuf] {
        self.jail.spellings()
    }

    /// `path` as a model would send it.
    pub fn spelled(&self, path: &RelPath) -> String {
        if self.is_outside { self.location().join(path).into() } else { path.to_string() }
    }

    pub fn repository_view(&self, path: RelPath, rules: Arc<FileRules>) -> Result<RepositoryView> {
        RepositoryView::of(path, self.jail, rules)
    }

    pub fn location(&self) -> &Utf8Path {
        self.jail.location()
    }

    pub fn new_file_mode(&self) -> u32 {
        self.jail.new_file_mode()
    }

    /// Where a path leads, whether or not something is there.
    pub fn locate(&self, spelled: &str, final_link: FinalLink) -> Result<Resolved> {
        let found = self.jail.resolve(spelled, final_link)?;
        let is_folder = found.stat.is_some_and(|stat| stat.kind == FileKind::Folder);
        found.aliases.iter().chain([&found.path]).try_for_each(|path| check_visible(self.rules, path, is_folder))?;
        if spelled.ends_with('/') && found.stat.is_some_and(|stat| stat.kind == FileKind::File) {
            return Err(not_a_directory(&found.path));
        }
        Ok(found)
    }

    /// What a path leads to, which must exist.
    pub fn find(&self, spelled: &str) -> Result<(Resolved, Stat)> {
        let found = self.locate(spelled, FinalLink::Follow)?;
        match found.stat {
            Some(stat) => Ok((found, stat)),
            None => Err(match found.aliases.first() {
                Some(link) => self.not_found(&found.path).within(format_args!("{link} leads through a symlink")),
                None => self.not_found(&found.path),
            }),
        }
    }

    /// The jail would never follow a symlink out, but the user's other tools would.
    pub fn check_link_target(&self, link: &RelPath, target: &str) -> Result<()> {
        if target.is_empty() {
            return Err(Failure::arguments(format!("the symlink {link} needs a target.")));
        }
        let from_root = Utf8Path::new(link.parent().unwrap_or_default().as_str()).join(target);
        self.locate(from_root.as_str(), FinalLink::Follow).map(drop).map_err(|failure| failure.within(link))
    }

    /// `log://3` names a command's log. `None` for any other path.
    pub fn log(&self, spelled: &str) -> Option<Result<File>> {
        let log = spelled.strip_prefix(LOG_SCHEME)?.parse().ok().and_then(|number| self.logs.log(number).ok());
        Some(log.ok_or_else(|| {
            let advice = format!("Use the name that `test` or `run` gave; the last {KEPT_LOGS} are kept.");
            Failure::new(Code::NotFound, format!("there is no {}. {advice}", clipped(spelled, 60)))
        }))
    }

    pub fn stat(&self, path: &RelPath) -> Result<Option<Stat>> {
        self.jail.stat(path).map_err(unreadable(path))
    }

    pub fn node(&self, path: &RelPath) -> Result<Node> {
        check_visible(self.rules, path, false)?;
        observe(self.jail, path).map_err(unreadable(path))
    }

    /// With hidden entries too: a folder that holds one can be neither moved nor deleted.
    pub fn entries(&self, folder: &RelPath) -> Result<Listing> {
        self.jail.folder(folder).and_then(|handle| handle.list()).map_err(unreadable(folder))
    }

    /// `stat` is from a moment ago. Checking it first keeps devices from being opened at all.
    pub fn open(&self, path: &RelPath, stat: Stat) -> Result<(File, Stat)> {
        check_visible(self.rules, path, false)?;
        if stat.kind == FileKind::File {
            self.jail.file(path).map_err(unreadable(path))
        } else if self.is_outside {
            Err(not_a_file(path, stat.kind).within(format_args!("in {}", self.location())))
        } else {
            Err(not_a_file(path, stat.kind))
        }
    }

    /// A whole file, to edit it.
    pub fn load(&self, path: &RelPath) -> Result<(Vec<u8>, Stat)> {
        let (file, stat) = self.open(path, self.stat(path)?.ok_or_else(|| self.not_found(path))?)?;
        check_editable(path, stat.size)?;
        let mut bytes = Vec::with_capacity(stat.size as usize + 1);
        file.take(EDIT_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable(path))?;
        check_editable(path, bytes.len() as u64)?;
        Ok((bytes, stat))
    }

    pub fn not_found(&self, path: &RelPath) -> Failure {
        let nearest = path.folders_above().find_map(|above| Some((self.jail.stat(&above).ok()??.kind, above)));
        if let Some((FileKind::File | FileKind::Special, file)) = &nearest {
            return not_a_directory(file);
        }
        let similar = self.tree.similar_paths(path);
        let advice = match similar.as_slice() {
            [] => format!(
                "Use `list` on {}, or with a `glob`, to find it.",
                self.spelled(&nearest.map_or(RelPath::root(), |(_, above)| above))
            ),
            _ => format!(
                "Did you mean {}?",
                similar.iter().map(|path| self.spelled(path)).collect::<Vec<_>>().join(" or ")
            ),
        };
        Failure::new(Code::NotFound, format!("{} does not exist. {advice}", clipped(&self.spelled(path), 400)))
    }
}

pub fn is_log(spelled: &str) -> bool {
    spelled.starts_with(LOG_SCHEME)
}

pub fn check_editable(path: &RelPath, size: u64) -> Result<()> {
    if size <= EDIT_FILE_BYTES {
        return Ok(());
    }
    let limit = EDIT_FILE_BYTES / MIB as u64;
    let message =
        format!("{path}: edits take files up to {limit} MiB, not {size} bytes. `read` and `search` take any size.");
    Err(Failure::new(Code::TooLarge, message))
}

pub fn not_a_file(path: &RelPath, kind: FileKind) -> Failure {
    let message = match kind {
        FileKind::Folder => format!("{path} is a folder. Name a file; `list` shows those inside it."),
        FileKind::Symlink => format!("{path} is a symlink. Name the file that it points to."),
        _ => format!("{path} is a FIFO, socket or device. Only regular files can be used."),
    };
    Failure::new(Code::NotAFile, message)
}

pub fn not_a_directory(path: &RelPath) -> Failure {
    Failure::new(
        Code::NotADirectory,
        format!("{path} is not a folder. If you meant that file, name it with nothing after it."),
    )
}

pub fn unreadable(path: &RelPath) -> impl FnOnce(std::io::Error) -> Failure + '_ {
    move |error| Failure::io(format_args!("read {path}"), error)
}
