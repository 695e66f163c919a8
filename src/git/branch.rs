//! What a branch changed since it left its base, as a pull request shows it. This is for the operator: it hides nothing.

use std::collections::BTreeMap;

use super::program::GitProgram;
use super::revision::{CommitId, check_spelling};
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::MIB;

const OPTIONS: [&str; 6] =
    ["--patch", "--ignore-submodules=none", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color"];
/// Together these stay within git's limit on output.
const FILE_BYTES: usize = MIB;
const FILES_AT_ONCE: usize = 60;
const ALL_FILES_BYTES: usize = 256 * MIB;

pub struct BranchChange {
    pub merge_base: String,
    pub head: CommitId,
}

impl BranchChange {
    pub fn find(git: &GitProgram, base: &str, head: &str) -> Result<Self> {
        let commit = |option: &str, rev: &str| {
            let found = if rev.is_empty() || check_spelling(rev).is_err() { None } else { CommitId::find(rev, git)? };
            let advice = "Name one branch, tag or id. In a fresh clone, a branch may be only origin/NAME";
            found.ok_or_else(|| Failure::new(Code::NotFound, format!("{option} {rev:?} names no commit. {advice}.")))
        };
        let (from, to) = (commit("--base", base)?, commit("--head", head)?);
        match git.run(&["merge-base", from.as_str(), to.as_str()])? {
            (0, printed) => Ok(Self { merge_base: String::from_utf8_lossy(&printed).trim().to_owned(), head: to }),
            (1, _) => Err(Failure::new(
                Code::NotFound,
                format!("{base} and {head} share no commit. In a shallow clone, run `git fetch --unshallow` first."),
            )),
            (status, _) => Err(git.failure(status)),
        }
    }

    pub fn diff(&self, git: &GitProgram) -> Result<Vec<u8>> {
        // With no attributes, the branch cannot pass its own code off as binary.
        let attributes = format!("attr.tree={}", git.text(&["hash-object", "-t", "tree", "/dev/null"])?.trim());
        git.bytes(&[&["-c", &attributes, "diff"][..], &OPTIONS, &[&self.merge_base, self.head.as_str(), "--"]].concat())
    }

    /// What those of `paths` that are not large hold at `commit`.
    pub fn contents(git: &GitProgram, commit: &str, paths: &[&str]) -> Result<BTreeMap<String, Vec<u8>>> {
        let (mut contents, mut bytes) = (BTreeMap::new(), 0);
        for paths in paths.chunks(FILES_AT_ONCE) {
            let listed = git.text(&[&["ls-tree", "-z", "--long", commit, "--"], paths].concat())?;
            let blobs: Vec<_> = listed.split('\0').filter_map(small_blob).collect();
            bytes += blobs.iter().map(|(.., size)| size).sum::<usize>();
            if blobs.is_empty() || bytes > ALL_FILES_BYTES {
                continue;
            }
            // `show` prints one blob after another, with nothing between them.
            let arguments: Vec<_> = ["show"].into_iter().chain(blobs.iter().map(|(_, id, _)| *id)).collect();
            let printed = git.bytes(&arguments)?;
            let mut rest = &printed[..];
            for (path, _, size) in blobs {
                contents.extend(rest.split_off(..size).map(|content| (path.to_owned(), content.to_vec())));
            }
        }
        Ok(contents)
    }
}

/// Its path, id and size.
fn small_blob(entry: &str) -> Option<(&str, &str, usize)> {
    let (about, path) = entry.split_once('\t')?;
    let [_, "blob", id, size] = about.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    Some((path, id, size.parse().ok().filter(|size| *size <= FILE_BYTES)?))
}
