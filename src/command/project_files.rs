//! A quick look at a project's files. Whatever cannot be read counts as absent.

use std::collections::VecDeque;
use std::io::Read;

use crate::jail::{FileKind, Jail, Stat};
use crate::types::limits::MIB;
use crate::types::path::RelPath;

/// How many folders a walk lists, nearest the top first.
const FOLDERS_WALKED: usize = 200;
/// These hold dependencies or build output.
const NOT_WALKED: [&str; 6] = ["node_modules", "venv", "site-packages", "__pycache__", "target", "vendor"];

/// Paths count from `folder`.
#[derive(Clone)]
pub struct ProjectFiles<'a> {
    jail: &'a Jail,
    pub folder: RelPath,
}

impl<'a> ProjectFiles<'a> {
    pub fn new(jail: &'a Jail, folder: RelPath) -> Self {
        Self { jail, folder }
    }

    pub fn top(&self) -> Self {
        Self::new(self.jail, RelPath::root())
    }

    pub fn below(&self, path: &str) -> Option<Self> {
        Some(Self { jail: self.jail, folder: self.path(path)? })
    }

    /// From the workspace's root.
    pub fn path(&self, path: &str) -> Option<RelPath> {
        let names = self.folder.names().chain(path.split('/')).filter(|name| !matches!(*name, "" | "."));
        Vec::from_iter(names).join("/").parse().ok().filter(|_| !path.starts_with('/'))
    }

    pub fn stat(&self, path: &str) -> Option<Stat> {
        self.jail.stat(&self.path(path)?).ok()?
    }

    pub fn exists(&self, path: &str) -> bool {
        self.stat(path).is_some()
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.stat(path).is_some_and(|stat| stat.kind == FileKind::Folder)
    }

    pub fn first_of(&self, names: &[&'static str]) -> Option<&'static str> {
        names.iter().copied().find(|name| self.exists(name))
    }

    /// Its first MiB, in UTF-8 or the encoding that its byte order mark names.
    pub fn text(&self, path: &str) -> Option<String> {
        let mut bytes = Vec::new();
        self.jail.file(&self.path(path)?).ok()?.0.take(MIB as u64).read_to_end(&mut bytes).ok()?;
        Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }

    pub fn entries(&self, path: &str) -> Vec<(String, FileKind)> {
        let listing = self.path(path).and_then(|path| self.jail.folder(&path).ok()?.list().ok());
        listing.unwrap_or_default().entries
    }

    /// The files, nearest the top first. `enter` picks the folders to look into.
    pub fn walk(&self, enter: impl Fn(&str) -> bool) -> impl Iterator<Item = String> {
        self.listings(enter).take(FOLDERS_WALKED).flat_map(|(_, files)| files)
    }

    /// The folders that `enter` picks, each with a final slash, after the empty path of the top.
    pub fn folders(&self, enter: impl Fn(&str) -> bool) -> impl Iterator<Item = String> {
        self.listings(enter).map(|(folder, _)| folder)
    }

    fn listings(&self, enter: impl Fn(&str) -> bool) -> impl Iterator<Item = (String, Vec<String>)> {
        let mut folders = VecDeque::from([String::new()]);
        std::iter::from_fn(move || {
            let (folder, mut files) = (folders.pop_front()?, Vec::new());
            for (name, kind) in self.entries(&folder) {
                let path = format!("{folder}{name}");
                if kind != FileKind::Folder {
                    files.push(path);
                } else if !name.starts_with('.') && !NOT_WALKED.contains(&&*name) && enter(&path) {
                    folders.push_back(format!("{path}/"));
                }
            }
            Some((folder, files))
        })
    }
}

/// The last name in a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether a folder on our own PATH, which commands are given, has this program.
pub fn is_on_path(program: &str) -> bool {
    let has_program = |folder: &str| {
        Jail::open(folder.into()).is_ok_and(|folder| ProjectFiles::new(&folder, RelPath::root()).exists(program))
    };
    std::env::var("PATH").is_ok_and(|path| path.split(':').filter(|folder| folder.starts_with('/')).any(has_program))
}
