//! Every path of the workspace as it stood before the session's first command, ignored and hidden ones too.
//!
//! The journal has old contents, but only of what it saw change. The census tells of every change, whoever made it.

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};

use super::names;
use super::past::SessionPast;
use super::site::{Premises, Version, changed_ms, is_git_folder};
use crate::host::{read_start, save_copy};
use crate::jail::{FileKind, Stat};
use crate::search::{Stamp, SurveyEntry};
use crate::types::digest::Digest;
use crate::types::failure::{Failure, Result};
use crate::types::limits::MIB;
use crate::types::path::RelPath;

/// How much is read for digests, in all and of one file.
const DIGEST_BYTES: u64 = 64 * MIB as u64;
const DIGEST_FILE_BYTES: u64 = MIB as u64;

#[derive(Default, Serialize, Deserialize)]
pub struct Census(pub(super) BTreeMap<RelPath, Listed>);

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Listed {
    Folder,
    /// What it holds is not listed.
    Cache,
    /// Or a symlink.
    File {
        /// `None` if it had changed since the session began.
        stamp: Option<u64>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        ignored: bool,
        /// Of tests and set-up, where a wrong idea of the old content would matter most.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        digest: Option<Digest>,
    },
}

impl Census {
    /// Call before the session's first command.
    pub fn take(premises: &Premises) -> Result<()> {
        let unrecorded = |error| Failure::io("list the workspace in the state folder", error);
        let started_ms = SessionPast::read(premises.folder).map_err(unrecorded)?.started_ms;
        let (mut census, mut room) = (Self::default(), DIGEST_BYTES);
        premises.walk(|entry, stat| {
            let listed = if is_git_folder(entry) {
                return false;
            } else if premises.is_cache(entry) {
                Listed::Cache
            } else if stat.kind == FileKind::Folder {
                Listed::Folder
            } else {
                let stamp = (changed_ms(stat) <= started_ms).then(|| stamp_of(stat));
                let is_wanted = stamp.is_some() && stat.size <= room.min(DIGEST_FILE_BYTES) && wants_digest(entry);
                room -= if is_wanted { stat.size } else { 0 };
                let digest = is_wanted.then(|| digest_of(&Version::at(premises.jail, &entry.path).ok()?)).flatten();
                Listed::File { stamp, ignored: entry.ignored, digest }
            };
            census.0.insert(entry.path.clone(), listed);
            matches!(listed, Listed::Folder)
        })?;
        let json = serde_json::to_vec(&census).map_err(|error| unrecorded(error.into()))?;
        save_copy(&miniz_oxide::deflate::compress_to_vec_zlib(&json, 1)[..], &premises.folder.census())
            .map_err(unrecorded)
    }

    pub fn load(premises: &Premises) -> io::Result<Self> {
        let packed = read_start(&premises.folder.census(), usize::MAX)?;
        let json = miniz_oxide::inflate::decompress_to_vec_zlib(&packed).map_err(|_| io::ErrorKind::InvalidData)?;
        Ok(serde_json::from_slice(&json)?)
    }

    pub(super) fn has(&self, path: &RelPath) -> bool {
        self.0.contains_key(path)
    }

    pub(super) fn digest(&self, path: &RelPath) -> Option<Digest> {
        if let Some(Listed::File { digest, .. }) = self.0.get(path) { *digest } else { None }
    }
}

fn wants_digest(SurveyEntry { path, ignored, .. }: &SurveyEntry) -> bool {
    let is_telling = || names::is_test(path) || names::is_set_up(path) || path.name().ends_with(".rs");
    names::is_rewritten_by_installs(path) || (!ignored && is_telling())
}

pub(super) fn stamp_of(stat: &Stat) -> u64 {
    let hash = Digest::of_json(&Stamp::new(stat)).0;
    hash.as_bytes().first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

pub(super) fn digest_of(version: &Version) -> Option<Digest> {
    if let Version::File { bytes, .. } = version { Some(Digest::of(bytes)) } else { None }
}
