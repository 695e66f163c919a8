//! `baselines/` in the state folder: for each workspace, the copy of its files that commands are compared with.

use std::collections::HashSet;
use std::fs;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use cap_std::fs::File;

use super::state::{StateFolder, make_private, private_file, workspace_key};
use super::unix_milliseconds;
use crate::types::token::random_token;

pub(super) const BASELINES: &str = "baselines";

pub struct BaselineFolder {
    location: Utf8PathBuf,
}

impl StateFolder {
    pub fn baseline(&self, workspace: &Utf8Path, name: &str) -> BaselineFolder {
        BaselineFolder { location: self.baselines_of(workspace).join(name) }
    }

    /// Makes one if there is none. Call it under the workspace's lock, like `new_baseline`.
    pub fn latest_baseline(&self, workspace: &Utf8Path) -> io::Result<BaselineFolder> {
        match paths_in(&self.baselines_of(workspace)).max() {
            Some(location) => Ok(BaselineFolder { location }),
            None => self.new_baseline(workspace),
        }
    }

    /// Also removes the older ones that no command needs.
    pub fn new_baseline(&self, workspace: &Utf8Path) -> io::Result<BaselineFolder> {
        let needed = self.baselines_in_use();
        for older in paths_in(&self.baselines_of(workspace)) {
            if !needed.contains(older.file_name().unwrap_or_default()) {
                let _ = fs::remove_dir_all(older);
            }
        }
        let baseline = self.baseline(workspace, &format!("{:015}-{}", unix_milliseconds(), random_token::<4>()));
        make_private(&baseline.location)?;
        Ok(baseline)
    }

    pub(super) fn baselines_in_use(&self) -> HashSet<String> {
        self.markers().iter().filter_map(|marker| Some(marker.owner()?.baseline)).collect()
    }

    fn baselines_of(&self, workspace: &Utf8Path) -> Utf8PathBuf {
        self.location().join(BASELINES).join(workspace_key(workspace))
    }
}

impl BaselineFolder {
    /// Unique among all workspaces. Later ones sort later.
    pub fn name(&self) -> &str {
        self.location.file_name().unwrap_or_default()
    }

    pub fn manifest(&self) -> io::Result<File> {
        self.open("manifest.jsonl")
    }

    pub fn contents(&self) -> io::Result<File> {
        self.open("contents.pack")
    }

    pub fn contents_bytes(&self) -> u64 {
        self.location.join("contents.pack").metadata().map_or(0, |found| found.len())
    }

    fn open(&self, name: &str) -> io::Result<File> {
        private_file().append(true).create(true).open(self.location.join(name)).map(File::from_std)
    }
}

pub(super) fn paths_in(folder: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    folder.read_dir_utf8().into_iter().flatten().flatten().map(|entry| entry.into_path())
}
