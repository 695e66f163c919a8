//! What the state folder remembers of a fork. It is kept there so that nothing in a folder can pass it off as one.
//!
//! The file is one line of JSON, and then the stamps.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, UNIX_EPOCH};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::error::{At, ForkError, ForkResult};
use super::handle::FolderHandle;
use super::stamp::CopyStamps;
use crate::host::save_copy;
use crate::host::state::StateFolder;
use crate::types::digest::Digest;
use crate::types::token::random_token;

const FOLDER: &str = "forks";
const MARK: &str = "user.action-shell.fork";

#[derive(Deserialize, Serialize)]
pub struct ForkRecord {
    workspace: Utf8PathBuf,
    copy: Utf8PathBuf,
    identity: FolderIdentity,
    pub no_history: bool,
    #[serde(skip)]
    pub stamps: CopyStamps,
}

/// A new folder often gets the inode number of one just removed, so the number is not enough.
#[derive(Deserialize, PartialEq, Serialize)]
struct FolderIdentity {
    inode: Option<u64>,
    born: Option<Duration>,
    /// Stands in for `born` where the file system does not keep that.
    mark: Option<String>,
}

impl FolderIdentity {
    fn of(folder: &FolderHandle) -> Self {
        let found = folder.0.metadata().ok();
        let born = found.as_ref().and_then(|found| found.created().ok()?.duration_since(UNIX_EPOCH).ok());
        let born = born.filter(|born| !born.is_zero());
        let mut mark = [0; 64];
        let length = rustix::fs::fgetxattr(&folder.0, MARK, &mut mark[..]).ok().filter(|_| born.is_none());
        let mark = length.map(|length| String::from_utf8_lossy(&mark[..length]).into_owned());
        Self { inode: found.map(|found| found.ino()), born, mark }
    }
}

impl ForkRecord {
    pub fn new(workspace: &Utf8Path, copy: &Utf8Path, folder: &FolderHandle) -> Self {
        if FolderIdentity::of(folder).born.is_none() {
            let mark = random_token::<16>();
            let _ = rustix::fs::fsetxattr(&folder.0, MARK, mark.as_bytes(), rustix::fs::XattrFlags::empty());
        }
        let (workspace, copy, identity) = (workspace.to_owned(), copy.to_owned(), FolderIdentity::of(folder));
        Self { workspace, copy, identity, no_history: false, stamps: CopyStamps::default() }
    }

    /// Refuses unless `folder` is the very folder that was made as a fork of `workspace`.
    pub fn find(state: &StateFolder, workspace: &Utf8Path, copy: &Utf8Path, folder: &FolderHandle) -> ForkResult<Self> {
        let refused = |why: String| Err(ForkError::Refused(format!("{copy} was left as it is: {why}")));
        let found = Self::open(&location(state, copy)).ok();
        let Some((mut record, mut rest)) = found.filter(|(record, _)| record.identity == FolderIdentity::of(folder))
        else {
            let state = state.location();
            return refused(format!(
                "--reset takes only a fork, and the state folder {state} knows of none there. Fork to a new folder, \
                 or give the --state-dir that the fork was made with"
            ));
        };
        if record.workspace != workspace {
            return refused(format!("it is a fork of {}, not of {workspace}", record.workspace));
        }
        if record.identity.born.is_none() && record.identity.mark.is_none() {
            return refused("its file system cannot tell one folder from another. Remove it, and fork again".into());
        }
        let mut stamps = Vec::new();
        rest.read_to_end(&mut stamps).at(location(state, copy))?;
        record.stamps = CopyStamps::from_bytes(&stamps);
        Ok(record)
    }

    pub fn save(&self, state: &StateFolder) -> ForkResult<()> {
        let path = location(state, &self.copy);
        let draft = path.with_extension("new");
        let save = || {
            let head = serde_json::to_string(self)? + "\n";
            save_copy(head.as_bytes().chain(self.stamps.as_bytes()), &draft)?;
            std::fs::rename(&draft, &path)
        };
        save().at(&path)
    }

    /// The forks of `workspace` that lie in it.
    pub fn forks_inside(state: &StateFolder, workspace: &Utf8Path) -> Vec<Utf8PathBuf> {
        let entries = state.location().join(FOLDER).read_dir_utf8().into_iter().flatten().flatten();
        let records = entries.filter_map(|entry| Some(Self::open(entry.path()).ok()?.0));
        let inside = records.filter(|record| record.workspace == workspace && record.copy.starts_with(workspace));
        inside.filter(Self::is_in_place).map(|record| record.copy).collect()
    }

    fn is_in_place(&self) -> bool {
        FolderHandle::open(self.copy.as_std_path()).is_ok_and(|folder| FolderIdentity::of(&folder) == self.identity)
    }

    /// Drops the records of forks that are gone.
    pub fn forget_removed(state: &StateFolder) {
        for entry in state.location().join(FOLDER).read_dir_utf8().into_iter().flatten().flatten() {
            if Self::open(entry.path()).is_ok_and(|(record, _)| matches!(record.copy.try_exists(), Ok(false))) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }

    fn open(path: &Utf8Path) -> io::Result<(Self, BufReader<File>)> {
        let (mut reader, mut head) = (BufReader::new(File::open(path)?), String::new());
        reader.read_line(&mut head)?;
        Ok((serde_json::from_str(&head)?, reader))
    }
}

fn location(state: &StateFolder, copy: &Utf8Path) -> Utf8PathBuf {
    state.location().join(FOLDER).join(Digest::of(copy.as_str().as_bytes()).to_string())
}
